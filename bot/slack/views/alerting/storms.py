"""The summary of many alerts at once, and the list that its button opens."""

from collections import Counter
from collections.abc import Callable, Sequence

from bot.core.model.incidents import Incident, Phase, Status
from bot.core.model.subscriptions import Event
from bot.core.text import words
from bot.slack.views import buttons
from bot.slack.views.alerting import incident_words
from bot.slack.views.alerting.alerts import retry_all
from bot.slack.views.alerting.incident_words import EVENTS, heading, is_over, subject
from bot.slack.views.blocks import Block, Message, actions, button, context, modal, section
from bot.slack.views.runs import run_parts as parts
from bot.slack.views.runs.failures import failed_words
from bot.slack.views.runs.run_parts import RunDisplay
from bot.slack.views.text import clip, fenced, mentions, named, when

PAGE_SIZE = 25
_MOST_NAMED = 10


def summary(
    message_pk: int, incidents: Sequence[Incident], label: Callable[[str], str], ping: Sequence[str]
) -> Message:
    if not incidents:
        moved = "Each DAG of this summary has failed again since, and has a newer alert."
        return Message(moved, [section(moved)])
    left = [one for one in incidents if not is_over(one)]
    if left:
        title = f"{EVENTS[left[0].event].opened.emoji} *{_happened(incidents)}*"
    else:
        title = f"{_emoji_when_over(incidents)} *Over* · earlier, {_happened(incidents)}"
    title = f"{title} {mentions(ping)}".strip()
    names = list(dict.fromkeys(subject(one, label(one.airflow)) for one in left or incidents))
    lead = "Not over yet: " if 0 < len(left) < len(incidents) else ""
    facts = [f"Since {when(min(one.began_at for one in incidents))}", *_tally(incidents)]
    if failed := sum(len(one.having(Status.FAILED)) for one in left):
        facts.append(f"{words.count(failed, 'run')} still failed")
    show = button(f"Show all {len(incidents):,}", buttons.SHOW_STORM, f"{message_pk}:0")
    listing = section(f"{title}\n{lead}{words.some(names, _MOST_NAMED)}")
    still_open = [one for one in incidents if not one.closed_at]
    if owners := Counter(one.ownership.owner_name for one in still_open if one.ownership.owner_id):
        facts.append(
            "🙋 " + words.some([f"{named(name)} is on {number:,}" for name, number in owners.items()])
        )
    take = (
        [button("I'm on it", buttons.TAKE_STORM, str(message_pk))] if len(still_open) > owners.total() else []
    )
    return Message(title, [listing, context(" · ".join(facts)), actions([show, *take])])


def _happened(incidents: Sequence[Incident]) -> str:
    if (
        incidents[0].event is Event.SUCCESS
        and len({heading(one) for one in incidents} | {EVENTS[Event.SUCCESS].opened}) > 1
    ):
        return f"{len(incidents):,} runs ended that Airflow counts as successes"
    if incidents[0].event is not Event.FAILURE:
        return f"{len(incidents):,} {EVENTS[incidents[0].event].many}"
    dags = len({one.dag for one in incidents})
    runs = len({run.run_pk for one in incidents for run in one.runs})
    only_tasks = any(one.having(Status.TASK_FAILED, Status.PARTLY_SUCCEEDED) for one in incidents)
    counted = words.count(dags, "DAG") if runs <= dags else f"{runs:,} runs of {words.count(dags, 'DAG')}"
    return f"{counted} {'had failures' if only_tasks else 'failed'}"


def _emoji_when_over(incidents: Sequence[Incident]) -> str:
    emojis = {heading(one).emoji for one in incidents}
    return emojis.pop() if len(emojis) == 1 else "🏁"


def _tally(incidents: Sequence[Incident]) -> list[str]:
    phases = Counter(
        heading(one).text if is_over(one) else "running again"
        for one in incidents
        if is_over(one) or one.phase is Phase.RUNNING_AGAIN
    )
    return [f"{number:,} {text[0].lower()}{text[1:]}" for text, number in phases.items()]


def over(incidents: Sequence[Incident]) -> str:
    if all(one.event is Event.FAILURE and one.phase is Phase.RECOVERED for one in incidents):
        return f"✅ All {len(incidents):,} have recovered."
    return f"{_emoji_when_over(incidents)} All {len(incidents):,} are over: {', '.join(_tally(incidents))}."


def listing(
    message_pk: int,
    rows: Sequence[Block],
    page: int,
    total: int,
    channel: str | None,
) -> Block:
    blocks = list(rows)
    first = page * PAGE_SIZE
    blocks.append(
        context(f"{first + 1:,} to {first + len(rows):,} of {total:,}" if rows else "None that you may view.")
    )
    if page:
        blocks.append(actions([button("Previous", buttons.SHOW_STORM, f"{message_pk}:{page - 1}")]))
    if first + len(rows) < total:
        blocks.append(actions([button("Next", buttons.SHOW_STORM, f"{message_pk}:{page + 1}")]))
    return modal("Alerts in this summary", blocks, metadata={"channel": channel})


def row_without_details(incident: Incident, env_label: str) -> Block:
    """For someone whom the alert mentions, and who may not view its DAG."""
    title = incident_words.title(incident, env_label)
    if incident.closed_at:
        return section(title)
    lines = filter(None, [title, incident_words.on_it(incident)])
    return section("\n".join(lines), button("Resolve", buttons.RESOLVE_ALERT, str(incident.id)))


def row(incident: Incident, env_label: str, shown: RunDisplay | None) -> Block:
    lines = [incident_words.title(incident, env_label), *incident_words.summary(incident)]
    if not is_over(incident):
        lines += filter(None, [incident_words.on_it(incident)])
        ending = shown.ending if shown else None
        lines += [failed_words(ending.failed)] if ending and ending.failed and ending.failed.first else []
        error = ending.cause if ending else incident.finding.error
        if error and not (shown and shown.without_details):
            lines.append(fenced(error if ending else clip(error, 300)))
    if shown is None:
        return section("\n".join(lines))
    details = button("Details", buttons.SHOW_RUN, buttons.run_value(shown.run))
    return section("\n".join([*lines, *parts.links(shown)[:1]]), retry_all(incident) or details)
