"""The digest: one message, the most urgent first. It mentions nobody."""

from collections import Counter
from collections.abc import Callable, Set
from datetime import datetime
from zoneinfo import ZoneInfo

from bot.features.digests.model import Concern, Digest, Entry, Topic
from bot.features.digests.rules import MAX_IN_TOPIC
from bot.features.upstream import views as upstream_views
from bot.features.upstream.model import StepStatus
from bot.kernel import text
from bot.kernel.facts import Complete, Fact, known
from bot.kernel.model.dags import DagRef
from bot.runs.views import buttons
from bot.runs.views.parts import paused
from bot.slack.blocks import Block, button, context, section
from bot.slack.messages import Message
from bot.slack.text import code, dag_name, escape, named, when

CAUSE_LIMIT = 200
_SECTION_LIMIT = 2900
# Slack is reported to refuse a message of about 13,000 characters.
_MESSAGE_LIMIT = 11_000
# An emoji, the heading, and its words after a number.
_TOPICS = {
    Topic.FAILING: ("❌", "Still failing", "failing"),
    Topic.LATE: ("⏰", "Late", "late"),
    Topic.DELAYED: ("🐢", "Delayed", "delayed"),
    Topic.WAITING: ("✋", "Waiting for a person", "waiting for a person"),
    Topic.PAUSED: ("⏸️", "Paused", "paused"),
    Topic.RUNNING_AGAIN: ("🟡", "Working again", "working again"),
    Topic.RECOVERED: ("✅", "Recovered", "recovered"),
    Topic.WORSENING: ("📉", "Slower, or needing retries", "slower or needing retries"),
}


def digest(composed: Digest, label: Callable[[str], str], hidden: Set[DagRef]) -> Message:
    """The lines about the `hidden` DAGs quote no error."""
    today = composed.at.astimezone(ZoneInfo(composed.zone))
    # The entry of a single DAG names it.
    about = (
        f" for {code(composed.about)}"
        if composed.about not in ("", *(one.dag.dag_id for one in composed.entries))
        else ""
    )
    title, gaps = f"*Digest*{about} · {today:%a} {today.day} {today:%b}", _gaps(composed)
    healthy = composed.healthy
    if not composed.entries:
        if isinstance(healthy, Complete):
            line = _all_well(title, healthy)
        else:
            line = f"⚠️ {title}: " + " ".join([*gaps, *_nothing_to_report(healthy)])
        return Message(line, [section(line)])
    counts = Counter(entry.topic for entry in composed.entries) + Counter(composed.left_out)
    title += ": " + ", ".join(f"{number:,} {_TOPICS[topic][2]}" for topic, number in counts.items())
    for most in range(MAX_IN_TOPIC, 0, -1):
        blocks = [section(f"📋 {title}")]
        for topic, number in counts.items():
            shown = [entry for entry in composed.entries if entry.topic is topic][:most]
            lines = [
                _line(entry, label(entry.dag.airflow), composed.at, bool(entry.dags & hidden))
                for entry in shown
            ]
            blocks += _topic_blocks(topic, list(zip(lines, map(_retry, shown), strict=True)), number)
        if len(Message("", blocks).markup()) <= _MESSAGE_LIMIT:
            break
    footer = [f"As of {when(healthy.read_at)}.", *_nothing_to_report(healthy), *gaps]
    return Message(f"📋 {title}", [*blocks, context(" ".join(footer))])


def _all_well(title: str, healthy: Complete[int]) -> str:
    if not healthy.value:
        return f"⚠️ {title}: it covers no DAG now. None matches, or its subscriber may view none."
    return f"✅ {title}: all is well" + (f" with {healthy.value:,} DAGs." if healthy.value > 1 else ".")


def _nothing_to_report(healthy: Fact[int]) -> list[str]:
    return [f"Nothing to report of {text.count(known(healthy), 'other DAG')}."] if known(healthy) else []


def _gaps(composed: Digest) -> list[str]:
    gaps = ["Airflow has not sent its list of DAGs, so some may be missing."] if composed.lacks_list else []
    if composed.unanswered:
        gaps.append(
            f"I do not know how {text.count(composed.unanswered, 'DAG')} did, as Airflow would not say."
        )
    if composed.past_limit:
        gaps.append(
            f"I did not read {text.count(composed.past_limit, 'DAG')}, past my limit for one digest. "
            "Those with a recent failure came first."
        )
    for one, number in Counter(composed.unchecked).items():
        why = f", because {one.gap}" if one.gap else ""
        gaps.append(f"I could not check {one.what} of {text.count(number, 'DAG')}{why}.")
    return gaps


def _topic_blocks(topic: Topic, rows: list[tuple[str, Block | None]], total: int) -> list[Block]:
    emoji, heading, _ = _TOPICS[topic]
    blocks = [section(f"{emoji} *{heading}*")]
    rows += [(f"And {total - len(rows):,} more.", None)] if total > len(rows) else []
    for line, offer in rows:
        # Lines without a button share a block, as a message may have only fifty.
        joined = f"{blocks[-1]['text']['text']}\n{line}"
        if offer or "accessory" in blocks[-1] or len(joined) > _SECTION_LIMIT:
            blocks.append(section(line, offer))
        else:
            blocks[-1] = section(joined)
    return blocks


def _retry(entry: Entry) -> Block | None:
    if entry.chain is None:
        return None
    own, root = entry.chain.steps[0], entry.chain.root
    # Where the root is hidden or running, the DAG's own run is still there to retry.
    step = root if root.can_retry else own
    if not step.can_retry:
        return None
    text = f"Retry {step.dag_id}" if step is not own else "Retry latest" if entry.count > 1 else "Retry"
    return button(text, buttons.RETRY_ROOT, f"{step.run_pk}:{step.endings}")


def _line(entry: Entry, env_label: str, now: datetime, is_hidden: bool) -> str:
    facts = [f"{dag_name(entry.dag.dag_id, env_label)} {_concern(entry, now, is_hidden)}"]
    facts += [paused(entry.pause, is_hidden)] if entry.pause and entry.concern is not Concern.PAUSED else []
    if entry.taken_by:
        facts.append(f"{named(entry.taken_by)} is on it")
    elif entry.owners and entry.topic is Topic.FAILING:
        facts.append(f"owner {text.some([code(owner, 60) for owner in entry.owners])}")
    return "\n".join([" · ".join(facts), *_reason(entry, now, is_hidden)])


def _concern(entry: Entry, now: datetime, is_hidden: bool) -> str:
    since, task = when(entry.since) if entry.since else "", code(entry.task_id, 120)
    took, usual = (text.duration(seconds or 0) for seconds in (entry.seconds, entry.usual_seconds))
    return {
        Concern.FAILED: _failed(entry, now),
        Concern.TASK_FAILED: f"had {f'its task {task}' if entry.task_id else 'a task'} fail in the run that "
        f"ended {since}, which Airflow counts as a success",
        Concern.TASK_FAILING: f"is still running, but its task {task} failed {since}".rstrip(),
        Concern.BROKEN_FILE: "is in a file that does not import",
        Concern.MISSED_DEADLINE: "has missed its deadline" + (since and f" of {since}"),
        Concern.STALE: f"has had no success for over {took}",
        Concern.AT_RISK: f"may miss its deadline of {since}",
        Concern.HELD_UP: "is held up",
        Concern.NOT_STARTED: f"has not started the run that was due {since}",
        Concern.QUEUED: f"has had a run queued since {since}",
        Concern.RUNNING_LONG: f"has run for {took}"
        + (f", and usually takes {usual}" if entry.usual_seconds else ""),
        Concern.QUESTION: f"waits for an answer to {task}" + (since and f" since {since}"),
        Concern.APPROVAL: f"has a request that waits for approval since {since}",
        Concern.PAUSED: f"is {paused(entry.pause, is_hidden)}" if entry.pause else "is paused",
        Concern.RUNNING_AGAIN: f"has succeeded since, but {entry.count:,} of its latest runs "
        f"{'is' if entry.count == 1 else 'are'} still failed",
        Concern.RECOVERED: f"had a failed run, which succeeded {since}",
        Concern.SLOWER: f"took about {took} in its last {entry.count} successes, up from {usual}",
        Concern.RETRIES: f"needed retries in {entry.count} of its last {entry.out_of} successes, "
        f"most often of {task}",
    }[entry.concern]


def _failed(entry: Entry, now: datetime) -> str:
    since, least = entry.since or now, "at least " if entry.may_be_more else ""
    days = (now - since).days
    span = f"for {least}{text.count(days, 'day')}" if days else f"since {least}{when(since)}"
    # Not "has been failing": beside a failed day of a backfill, its other runs may succeed.
    if entry.count > 1:
        return f"has had failures {span} · {least}{entry.count:,} failed runs"
    return f"has had a failed run {span}"


def _reason(entry: Entry, now: datetime, is_hidden: bool) -> list[str]:
    if entry.chain is None or entry.concern is Concern.RUNNING_AGAIN:
        return []
    if entry.is_marked:
        return ["Its last failed run was marked as failed."]
    chain = entry.chain.without_causes(lambda _dag_id: is_hidden)
    last = chain.steps[-1]
    cause = code(last.cause, CAUSE_LIMIT) if last.cause else ""
    if chain.leads_upstream:
        return [" ".join(filter(None, [f"🔗 {upstream_views.sentence(chain, now.date())}", cause]))]
    task = (
        f"{'At' if last.status is StepStatus.RUNNING else 'In'} {code(upstream_views.task_of(last), 120)}"
        if last.task
        else ""
    )
    until = f" {when(last.reason_until)}." if last.reason_until else ""
    said = [task and task + (":" if cause else "."), cause, escape(last.reason) + until]
    return [line] if (line := " ".join(filter(None, said))) else []
