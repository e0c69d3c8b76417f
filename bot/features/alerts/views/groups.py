"""Messages about several incidents: the alert of a group, the overflow list, and the details of each."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import NamedTuple

from bot.features.alerts.model import FAILING, UNRESOLVED, Incident, IncidentRun, Phase, Status
from bot.features.alerts.views import alerts, words
from bot.features.alerts.views.alerts import Extras
from bot.features.alerts.views.words import EVENTS, heading, is_over, subject
from bot.features.causes.rules.matching import headline, host_of
from bot.features.upstream import views as upstream_views
from bot.features.upstream.views import LineageDisplay
from bot.kernel import text
from bot.kernel.settings.file import Event
from bot.runs.views import buttons, parts
from bot.runs.views.failures import cause_block
from bot.runs.views.parts import RunDisplay
from bot.slack import size
from bot.slack.blocks import Block, actions, button, context, modal, section
from bot.slack.messages import Message, menu_of
from bot.slack.size import Line
from bot.slack.text import code, dag_name, link, mentions, named, when

PAGE_SIZE = 25
_HEADLINE_WORDS, _HEADLINE_LENGTH = 14, 140
_MAX_LISTED = 10


class GroupDisplay(NamedTuple):
    """The incidents of one alert, and what its reader may be shown of them."""

    incidents: Sequence[Incident]
    env_label: str
    # Quoted from one of these incidents. Empty if the reader may not see it.
    cause: str = ""
    # The lineage of one that waits for a DAG which is not among them.
    from_upstream: LineageDisplay | None = None
    held_up: Sequence[str] = ()
    may_hold_up_more: bool = False
    without_details: bool = False


def _failures(incidents: Sequence[Incident]) -> list[Incident]:
    return [one for one in incidents if one.event is Event.FAILURE]


def _runs(incidents: Sequence[Incident]) -> list[IncidentRun]:
    return [run for one in _failures(incidents) for run in one.runs]


def _dags(incidents: Sequence[Incident]) -> str:
    return text.count(len({one.dag for one in incidents}), "DAG")


def about(incidents: Sequence[Incident], env_label: str) -> str:
    is_one = len({(one.dag, one.dag_id or one.subject) for one in incidents}) == 1
    return subject(incidents[0], env_label) if is_one else _dags(incidents)


def _has_recovered(incidents: Sequence[Incident]) -> bool:
    """Each failed run has succeeded by running, and nothing is late any more."""
    delays = (one for one in incidents if one.event is not Event.FAILURE)
    are_runs_fixed = bool(_runs(incidents)) and all(map(words.all_succeeded, _failures(incidents)))
    return are_runs_fixed and all(one.phase in (Phase.RECOVERED, Phase.TOO_LATE) for one in delays)


def title(incidents: Sequence[Incident], env_label: str) -> str:
    if len(incidents) == 1:
        return words.title(incidents[0], env_label)
    failures, left = _failures(incidents), [one for one in incidents if not one.closed_at]
    is_task = all(run.status is Status.TASK_FAILED for run in _runs(incidents))
    what = (
        f"{_dags(failures)} {'had a task fail' if is_task else 'failed'}"
        if failures
        else f"{_dags(incidents)} held up"
    )
    where = f" in {code(env_label)}" if env_label else ""
    if not left and _has_recovered(incidents):
        return f"✅ *{_dags(failures)} recovered*{where}"
    if not left:
        is_resolved = any(one.phase is Phase.RESOLVED for one in incidents)
        return f"{'☑️ *Resolved' if is_resolved else '🏁 *Over'}* · earlier, {what}{where}"
    is_failing = any(one.phase is Phase.OPEN and one.having(*FAILING) for one in left)
    return f"{'❌' if is_failing else '🟡' if failures else '⏰'} *{what}*{where}"


def alert(message_pk: int, shown: GroupDisplay, ping: Sequence[str], extras: Extras) -> Message:
    incidents = shown.incidents
    left = [one for one in incidents if not one.closed_at]
    first = title(incidents, shown.env_label)
    if left and shown.from_upstream and (chain := shown.from_upstream.chain) and chain.root.dag_id:
        first += f", waiting for {code(chain.root.dag_id, 120)}"
    if quoted := shown.cause and _short(shown.cause):
        first += f"{': ' if left else '. The error was '}{quoted}"
    first = f"{first} {mentions(ping)}".strip()
    names = list(dict.fromkeys(code(one.dag_id, 120) for one in (*left, *incidents)))
    began_at = min(one.began_at for one in incidents)
    if left:
        second = [text.some(names), f"since {when(began_at)}", _owners(left), extras.on_it_elsewhere]
        progress = "" if extras.is_retrying else _progress(incidents)
        more = [extras.retry_progress, progress, words.paused_by_airflow(left)]
        more += [_held_up(shown, 2), extras.precedent]
    else:
        ended_at = max(one.closed_at for one in incidents if one.closed_at)
        second = [
            text.some(names),
            f"began {when(began_at)}",
            f"lasted {text.duration((ended_at - began_at).total_seconds())}",
        ]
        more = [] if _has_recovered(incidents) else [_resolvers(incidents) or ", ".join(_tally(incidents))]
    lines = [first, " · ".join(filter(None, second))]
    # The error that the first line quotes is not counted.
    room = parts.room_for(size.CARD, shown.without_details, first.replace(quoted, ""), lines[1])
    lines += [line.markup for line in room.take_if_room(map(Line, more))]
    details = button("Details", buttons.SHOW_ALERTS, f"{message_pk}:0")
    controls = _controls(left, shown, details, extras) if left else [details]
    return Message(first, [section("\n".join(lines)), actions(controls)])


def _short(cause: str) -> str:
    """A long line keeps its start, the host that failed, and its end, where a wrapper has the reason."""
    said, half, host = headline(cause).split(), _HEADLINE_WORDS // 2, host_of(cause)
    if len(said) > _HEADLINE_WORDS:
        start, middle, end = said[:half], said[half : 2 - half], said[2 - half :]
        naming = [word for word in middle if host and host in word.lower()][:1]
        said = [*start, *(["…", *naming] if naming else middle[:1]), "…", *end]
    return code(" ".join(said), _HEADLINE_LENGTH)


def _controls(left: Sequence[Incident], shown: GroupDisplay, details: Block, extras: Extras) -> list[Block]:
    offers = upstream_views.root_buttons(shown.from_upstream)[:1]
    if not extras.is_retrying and (failed := [one for one in left if one.having(Status.FAILED)]):
        offers.append(alerts.retry_all_button(failed[0]))
    untaken = next((one for one in left if not one.ownership.owner_id), left[0])
    return [*offers, *alerts.ownership_buttons(untaken), details]


def _owners(left: Sequence[Incident]) -> str:
    owners = Counter(one.ownership.owner_name for one in left if one.ownership.owner_id)
    if len(owners) == 1 and owners.total() == len(left):
        return words.on_it(left[0])
    said = [f"{named(name)} is on {number:,}" for name, number in owners.items()]
    return f"🙋 {text.some(said, 2)}" if said else ""


def _resolvers(incidents: Sequence[Incident]) -> str:
    names = dict.fromkeys(
        named(one.ownership.resolved_by) for one in incidents if one.phase is Phase.RESOLVED
    )
    failed = sum(run.status is Status.FAILED for run in _runs(incidents))
    left = f", with {text.count(failed, 'run')} still failed" if failed else ""
    return f"{text.some(list(names), 2)} resolved it{left}." if names else ""


def _progress(incidents: Sequence[Incident]) -> str:
    """Empty while each DAG simply has one failed run."""
    runs, left = _runs(incidents), _runs([one for one in incidents if not one.closed_at])
    numbers = {
        "still failed": sum(run.status is Status.FAILED for run in left),
        "being retried": sum(run.status is Status.RUNNING for run in left),
        "recovered": sum(run.status is Status.SUCCEEDED for run in runs),
        "ended otherwise": sum(run.status not in (*UNRESOLVED, Status.SUCCEEDED) for run in runs),
    }
    again = [one for one in incidents if one.phase is Phase.RUNNING_AGAIN]
    if numbers["still failed"] == len(runs) == len({one.dag for one in _failures(incidents)}) and not again:
        return ""
    said = ", ".join(f"{number:,} {label}" for label, number in numbers.items() if number)
    return " · ".join(
        filter(None, [said and f"Runs: {said}", f"{_dags(again)} working again" if again else ""])
    )


def _held_up(shown: GroupDisplay, most: int) -> str:
    """The DAGs that are late because of it come first."""
    late = {
        one.dag_id: one for one in shown.incidents if one.event is not Event.FAILURE and not one.closed_at
    }
    if not _failures(shown.incidents):
        late = {}
    names = [f"{code(dag_id, 120)} ({heading(one).text.lower()})" for dag_id, one in late.items()]
    names += [code(dag_id, 120) for dag_id in shown.held_up if dag_id not in late]
    maybe = ", and maybe others" if shown.may_hold_up_more and len(names) <= most else ""
    return f"⏳ Holds up {text.some(names, most)}{maybe}" if names else ""


def moved(incident: Incident | None, env_label: str, url: str) -> Message:
    """In the place of a message whose incidents have all gone to another."""
    where = link(url, "another alert") if url else "another alert"
    line = f"↪️ {subject(incident, env_label) if incident else 'What was listed here'} is now part of {where}."
    return Message(line, [section(line)])


def split(person: str, incident: Incident, env_label: str) -> str:
    return f"✂️ {named(person)} gave a run of {subject(incident, env_label)} an alert of its own."


def overflow(
    message_pk: int, incidents: Sequence[Incident], label: Callable[[str], str], ping: Sequence[str]
) -> Message:
    left, event = [one for one in incidents if not is_over(one)], incidents[0].event
    what = f"{text.count(len(incidents), 'more alert')}: {EVENTS[event].opened.text.lower()}"
    first = f"{EVENTS[event].opened.emoji} *{what}*" if left else f"🏁 *Over* · earlier, {what}"
    first = f"{first} {mentions(ping)}".strip()
    names = list(dict.fromkeys(subject(one, label(one.airflow)) for one in left or incidents))
    lead = "Not over yet: " if 0 < len(left) < len(incidents) else ""
    still_open = [one for one in incidents if not one.closed_at]
    facts = ["Too many at once to post each", *_tally(incidents), _owners(still_open)]
    offers = [button(f"Show all {len(incidents):,}", buttons.SHOW_ALERTS, f"{message_pk}:0")]
    if not all(one.ownership.owner_id for one in still_open):
        offers.append(button("I'm on it", buttons.TAKE_ALERTS, str(message_pk)))
    listing = section(f"{first}\n{lead}{text.some(names, _MAX_LISTED)}")
    return Message(first, [listing, context(" · ".join(filter(None, facts))), actions(offers)])


def _tally(incidents: Sequence[Incident]) -> list[str]:
    endings = Counter(heading(one).text for one in incidents if is_over(one))
    return [f"{number:,} {ending[0].lower()}{ending[1:]}" for ending, number in endings.items()]


def all_over(incidents: Sequence[Incident]) -> str:
    if _has_recovered(incidents):
        runs = len({run.run_pk for run in _runs(incidents)})
        return f"✅ All {runs:,} runs have recovered." if runs > 1 else "✅ The failed run has recovered."
    these = "It is" if len(incidents) == 1 else f"All {len(incidents):,} are"
    return f"🏁 {these} over: {', '.join(_tally(incidents))}."


def introduction(shown: GroupDisplay, extras: Extras) -> list[Block]:
    """The top of Details, with all that the alert has no room for."""
    incidents = shown.incidents
    runbooks = {one.runbook: one.dag_id for one in incidents if one.runbook and not shown.without_details}
    links = [link(url, dag_id) for url, dag_id in runbooks.items()]
    lines = [
        _progress(incidents),
        words.paused_by_airflow(incidents),
        _held_up(shown, _MAX_LISTED),
        extras.precedent,
        f"📖 Runbooks: {text.some(links, 5)}" if links else "",
    ]
    blocks = [
        section(title(incidents, shown.env_label)),
        *([cause_block(shown.cause)] if shown.cause else []),
    ]
    noted = next((one for one in incidents if one.ownership.note), incidents[0])
    if note := alerts.note_blocks(noted, shown.without_details):
        blocks += [context(f"{named(noted.ownership.resolved_by)} resolved it with this note:"), *note]
    return blocks + [section(line) for line in lines if line]


def run_row(incident: Incident, run: IncidentRun, shown: RunDisplay, has_others: bool = True) -> Block:
    """One run in Details. It can be split off only from an alert that has other runs or incidents."""
    (emoji, word), name = parts.status(shown.run), dag_name(incident.dag_id, shown.env_label)
    lines = [
        f"{emoji} {name}{parts.for_day(shown.day)} · {word.lower()}",
        link(shown.airflow_link.url, run.run_id) if shown.airflow_link else code(run.run_id, 120),
    ]
    cause = shown.ending.cause or shown.ending.explanation if shown.ending else ""
    if run.status in FAILING and not shown.without_details:
        lines += [_short(cause)] if cause else []
        lines += filter(None, [words.difference(incident, False) if run == incident.runs[0] else ""])
    offers = [button("Details", buttons.SHOW_RUN, buttons.run_value(shown.run))]
    if has_others and run.status in UNRESOLVED and not incident.closed_at:
        offers.append(button("Split off", buttons.SPLIT_RUN, f"{incident.id}:{run.run_pk}"))
    return section("\n".join(lines), menu_of(offers) if offers[1:] else offers[0])


def listing(
    message_pk: int, top: Sequence[Block], rows: Sequence[Block], page: int, total: int, channel: str | None
) -> Block:
    first = page * PAGE_SIZE
    count = f"{first + 1:,} to {first + len(rows):,} of {total:,}" if rows else "None that you may view."
    blocks = [*top, *rows, *([] if top and total <= 1 else [context(count)])]
    if page:
        blocks.append(actions([button("Previous", buttons.SHOW_ALERTS, f"{message_pk}:{page - 1}")]))
    if first + len(rows) < total:
        blocks.append(actions([button("Next", buttons.SHOW_ALERTS, f"{message_pk}:{page + 1}")]))
    return modal("Details", blocks, metadata={"channel": channel, "message": message_pk})
