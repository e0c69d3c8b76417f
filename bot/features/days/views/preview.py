"""The preview that comes before a day or a range is run. An approver sees the same lines."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC, date, datetime
from typing import Any, NamedTuple

from bot.features.days.rules import DayStatus, Entry, by_day
from bot.features.days.rules.plan import AT_ONCE, Plan, Preview, RangeRequest, RangeSnapshot
from bot.features.days.views.calendar import (
    STATUS_WORDS,
    roughly,
    strip,
    those_days,
    unit,
    utc_note_blocks,
    which,
)
from bot.kernel import text
from bot.kernel.actions.model import Request
from bot.kernel.model.dags import titled
from bot.kernel.model.timetable import Choice, Difference, Scope
from bot.kernel.secrets.values import mask
from bot.kernel.times.dates import Span, data_date, data_date_words, days_words, span_words
from bot.runs.views.actions import code_remark
from bot.runs.views.parts import exact_values, value_lines
from bot.slack.blocks import Block, context, input_block, modal, option, plain, section
from bot.slack.text import code, dag_name, escape, named

DIFFERENCES = {
    Difference.APPEARED: "It got a run in Airflow after the preview.",
    Difference.DELETED: "Its run was deleted in Airflow after the preview.",
    Difference.RAN_AGAIN: "Its run was started again in Airflow after the preview.",
    Difference.MARKED: "Its run was marked in Airflow after the preview.",
    Difference.TASK_MARKED: "One of its tasks was marked in Airflow after the preview.",
}
NOT_STOPPED = "Someone else had set it to run again, so Cancel did not stop it."


class Line(NamedTuple):
    emoji: str
    text: str


def noun_of(snapshot: RangeSnapshot) -> str:
    return unit(snapshot.span, [entry.slot.logical_date for entry in snapshot.entries])


def what_happens(snapshot: RangeSnapshot, plan: Plan, today: date) -> list[Line]:
    """The days by what they have now, each kind with what will happen to it."""
    noun, taken, lines = noun_of(snapshot), {entry.slot.logical_date for entry in plan.work}, []
    for status, (emoji, word) in STATUS_WORDS.items():
        for is_taken in (True, False):
            entries = [
                entry
                for entry in snapshot.entries
                if entry.status is status and (entry.slot.logical_date in taken) == is_taken
            ]
            if entries and snapshot.is_single:
                lines.append(Line(emoji, _one(entries[0], is_taken, snapshot, today)))
            elif entries:
                work = "will run again, every task" if entries[0].run else "will start"
                word = "not made" if status is DayStatus.NO_RUN and noun == "run" else word
                days = f"{text.count(len(entries), noun)} {word} ({_which(entries, noun, today)})"
                lines.append(Line(emoji, f"{days}: {work if is_taken else 'left alone'}."))
    return lines + [Line("⚠️", text) for text in _blocked(snapshot, plan, today)]


def _which(entries: Sequence[Entry], noun: str, today: date) -> str:
    return which([entry.slot.logical_date for entry in entries], noun, today)


def _blocked(snapshot: RangeSnapshot, plan: Plan, today: date) -> Iterator[str]:
    no_new_run = (
        "the bot cannot work out the data interval"
        if snapshot.allows_manual_runs
        else "this DAG allows no manual runs"
    )
    reasons = {True: "Airflow would never start a cleared run of that earlier backfill", False: no_new_run}
    for has_run, reason in reasons.items():
        if entries := [entry for entry in plan.blocked if bool(entry.run) == has_run]:
            days = _which(entries, noun_of(snapshot), today).removeprefix("on ")
            yield f"Only a new Airflow backfill can run {days}: {reason}. {plan.no_backfill}".strip()


def _one(entry: Entry, is_taken: bool, snapshot: RangeSnapshot, today: date) -> str:
    run = "run" if not snapshot.others else "scheduled run" if snapshot.has_schedule else "run at 00:00 UTC"
    match entry.status:
        case DayStatus.MISSING | DayStatus.NO_RUN:
            return f"It has no {run} yet." + (" One will start." if is_taken else "")
        case DayStatus.DUE_NOW:
            return "Its run is due just now, so it is left to the scheduler."
        case DayStatus.NOT_DUE:
            due = data_date_words(entry.slot.due_at, today, with_time=True)
            return f"Its run is not due until {due}, so nothing will start."
        case DayStatus.OUTSIDE_DAG_DATES:
            return "It is outside the DAG's start and end dates, where no task would run."
    now = f"Its {run}: {STATUS_WORDS[entry.status][1]}."
    return f"{now} Every task will run again." if is_taken else f"{now} It is left alone."


def remarks(snapshot: RangeSnapshot, plan: Plan, request: RangeRequest, today: date) -> list[Line]:
    return (
        [Line(emoji, text) for emoji, text in _remarks(snapshot, plan, request, today)] if plan.work else []
    )


def _remarks(
    snapshot: RangeSnapshot, plan: Plan, request: RangeRequest, today: date
) -> Iterator[tuple[str, str]]:
    noun, reruns = noun_of(snapshot), len(plan.reruns)
    existing = "the existing run" if reruns == 1 else f"the {reruns:,} existing runs"
    if reruns and request.conf and plan.by_backfill:
        yield "⚠️", f"Your values will overwrite those of {existing}."
    elif reruns and request.conf:
        keeps = "it keeps its own" if reruns == 1 else "they keep their own"
        yield "⚠️", f"Your values cannot apply to {existing}: {keeps}."
        if snapshot.has_schedule:
            yield "ℹ️", f"Only an Airflow backfill can change them. {plan.no_backfill}".strip()
    if reruns and (remark := code_remark(snapshot.code)):
        yield "ℹ️", remark
    inferred = [entry.slot for entry in plan.new if entry.slot.is_inferred]
    if inferred and not plan.by_backfill:
        length = text.duration((inferred[0].due_at - inferred[0].logical_date).total_seconds())
        yield "ℹ️", f"Airflow lists no data intervals, so new runs get one of {length}, like the DAG's others."
    if request.note and (reruns or plan.by_backfill):
        yield (
            "⚠️",
            f"Your note cannot be added to {'the runs of a backfill' if plan.by_backfill else existing}.",
        )
    new_days = {entry.day for entry in plan.new}
    if others := [run for run in snapshot.others if data_date(run.logical_date) in new_days]:
        days = days_words((data_date(run.logical_date) for run in others), today)
        at = "at other times than the schedule's" if snapshot.has_schedule else "at other times of day"
        yield "ℹ️", f"There are also runs for {days} {at}. They are left alone."
    if snapshot.is_paused:
        yield "⏸️", _PAUSED[request.if_paused]
    if snapshot.depends_on_past:
        order = (
            ""
            if len(plan.work) == 1
            else f" They run one by one, oldest first, and stop at a {noun} that fails."
        )
        yield "ℹ️", f"Some tasks wait until they have succeeded in the run before.{order}"
    if plan.by_backfill and reruns:
        yield (
            "⚠️",
            f"The backfill clears {existing} at the start. If it is cancelled, those that have not started "
            "count as failed. If Airflow's database is locked at the start, Airflow 3.4 can delete them, "
            "with their history.",
        )
    if len(plan.work) > 1 and not plan.by_backfill and snapshot.max_active_runs == plan.choice.at_once:
        limit = text.count(plan.choice.at_once, "run")
        first = " A scheduled run that is due goes first." if snapshot.has_schedule else ""
        yield "ℹ️", f"The DAG allows {limit} at once.{first}"


_PAUSED = {
    "wait": "The DAG is paused, so nothing will run until someone unpauses it.",
    "unpause": "The DAG is unpaused too, which resumes its schedule.",
    "drain": "It runs although the DAG is paused, and so do the DAG's other waiting runs.",
}


def dates_of_one(plan: Plan, today: date) -> str:
    """For a plan of one run, exactly what its tasks will see."""
    slot = plan.work[0].slot

    def exact(moment: datetime) -> str:
        return data_date_words(moment.astimezone(UTC), today, with_time=True)

    interval = (
        f" · data from {exact(slot.start)} to {exact(slot.end)}"
        if slot.start and slot.end and slot.start != slot.end
        else ""
    )
    return f"For {exact(slot.logical_date)}{interval}"


def pace(plan: Plan) -> str:
    order = "newest first" if plan.choice.newest_first else "oldest first"
    how = f"{plan.choice.at_once} at once, {order}. " if len(plan.work) > 1 else ""
    if plan.seconds is None:
        return f"{how}I found no recent whole run that succeeded, so I cannot say how long it takes."
    return f"{how}It should take {roughly(plan.seconds)}."


def preview_lines(snapshot: RangeSnapshot, plan: Plan, request: RangeRequest, today: date) -> list[str]:
    return [
        f"For {span_words(snapshot.span, today)}"
        + (f", with the schedule read in {request.zone}" if request.zone else ""),
        *(
            line.text
            for line in (*what_happens(snapshot, plan, today), *remarks(snapshot, plan, request, today))
        ),
        *([dates_of_one(plan, today)] if len(plan.work) == 1 else []),
        pace(plan),
    ]


def retry_preview(logical_dates: Sequence[datetime], noun: str, today: date) -> str:
    days = f"{text.count(len(logical_dates), noun)} ({which(logical_dates, noun, today)})"
    return f"The failed tasks of {days} run again, and so do those after them."


def retry_left_alone(number: int) -> str:
    return f"Left alone, as changed since that message: {text.count(number, 'run')}." if number else ""


def backfill_started(request: Request, env_label: str, span: Span, today: date) -> str:
    return (
        f"📅 {named(request.user_name)} started an Airflow backfill of {dag_name(request.dag_id, env_label)} "
        f"for {span_words(span, today)}. {code(f'/dag-status {request.dag_id}')} shows how far it is."
    )


def values_preview(masked_conf: Mapping[str, Any], note: str) -> list[str]:
    return [*exact_values(masked_conf), *([f"Note: {note}"] if note else [])]


PREVIEW = "days_preview"
CHOOSE = "days_choose"
ZONE = "days_zone"
TITLE = "Preview"
State = Mapping[str, Mapping[str, Mapping[str, Any]]]

_INCOMPLETE = (
    "⚠️ The bot cannot work out the dates of this DAG's timetable, so it lists only the runs that Airflow "
    "made. For any other, enter its logical date under More options in the DAG's form."
)
_ORDERS = {"oldest": "Oldest first", "newest": "Newest first"}
_PLAIN_SCHEDULE = "plain"
_NOT_STARTED = (
    "⚠️ *Nothing has started yet.* Look over what your last choice does, then press the button again."
)


def preview_modal(
    preview: Preview, channel: str | None, today: date, can_go_back: bool = False, was_submitted: bool = False
) -> Block:
    request, snapshot, plan = preview.request, preview.snapshot, preview.plan
    blocks = [
        section(f"{dag_name(preview.dag.dag_id, preview.env_label)} for *{span_words(request.span, today)}*")
    ]
    blocks += _zone_question(preview) if preview.zones else []
    blocks += [_timetable_question(preview)] if preview.intervals else []
    submit = ""
    if snapshot and plan:
        blocks += _days(preview, snapshot, plan, today)
        submit = _submit_label(preview, snapshot, plan) if preview.can_start else ""
    blocks += [section(_NOT_STARTED)] if was_submitted and submit else []
    has_inputs = any(block["type"] == "input" for block in blocks)
    metadata = {"channel": channel, "draft": preview.key, "back": can_go_back}
    close = "Back" if can_go_back else "Cancel" if submit else "Close"
    # Slack wants a submit button wherever there is an input.
    return modal(TITLE, blocks, PREVIEW, submit or ("Start" if has_inputs else ""), metadata, close)


def _days(preview: Preview, snapshot: RangeSnapshot, plan: Plan, today: date) -> list[Block]:
    if not snapshot.entries:
        return [section(f"The schedule has no run for {those_days(snapshot.span)}.")]
    request = preview.request
    squares = strip(by_day((entry.day, entry.status) for entry in snapshot.entries), today)
    blocks = [section(squares)] if squares else []
    blocks.append(_lines(what_happens(snapshot, plan, today)))
    blocks += utc_note_blocks(preview.dag, snapshot.entries[0].slot.logical_date, today)
    blocks += [] if snapshot.is_complete else [section(_INCOMPLETE)]
    blocks += [context(dates_of_one(plan, today))] if len(plan.work) == 1 else []
    blocks += [] if snapshot.is_single else _inputs(preview, snapshot, plan)
    blocks += [_backfill_offer(snapshot, plan)] if plan.offers_backfill else []
    if not plan.work:
        return blocks + (
            [] if snapshot.is_single else [section("*With this choice there is nothing to run.*")]
        )
    if obstacle := preview.obstacle:
        return [*blocks, section(f"🚫 *{escape(obstacle)}*")]
    blocks += [_lines(lines)] if (lines := remarks(snapshot, plan, request, today)) else []
    if request.conf and (plan.new or plan.by_backfill):
        blocks.append(context(value_lines(titled(mask(request.conf, request.secret_names), preview.titles))))
    approval = " A second person has to approve it first." if preview.needs_approval else ""
    return [*blocks, section(escape(pace(plan)) + approval)]


def _lines(lines: Sequence[Line]) -> Block:
    return section("\n".join(f"{emoji} {escape(text)}" for emoji, text in lines))


def _submit_label(preview: Preview, snapshot: RangeSnapshot, plan: Plan) -> str:
    if preview.needs_approval:
        return "Request approval"
    if plan.by_backfill:
        return "Start backfill"
    if snapshot.is_single:
        return "Run again" if plan.reruns else "Start"
    return f"Start {text.count(len(plan.work), noun_of(snapshot))}"


def _select(
    name: str, label: str, labels: Mapping[str, str], chosen: str, kind: str = "static_select"
) -> Block:
    element = {
        "type": kind,
        "action_id": CHOOSE,
        "options": [option(text, value) for value, text in labels.items()],
        "initial_option": option(labels[chosen], chosen),
    }
    return input_block(name, label, element, dispatch=True)


def _inputs(preview: Preview, snapshot: RangeSnapshot, plan: Plan) -> list[Block]:
    noun, choice = noun_of(snapshot), preview.choice
    scopes = {
        Scope.MISSING_AND_FAILED.value: f"Missing and failed {noun}s",
        Scope.MISSING.value: f"Only missing {noun}s",
        Scope.ALL.value: f"All {noun}s, also those that succeeded",
    }
    blocks = [_select("scope", "What to run", scopes, choice.scope, "radio_buttons")]
    if len(plan.work) > 1 and not snapshot.depends_on_past:
        blocks += [
            _select("at_once", "How many at once", {str(n): str(n) for n in AT_ONCE}, str(choice.at_once)),
            _select("order", "Order", _ORDERS, "newest" if choice.newest_first else "oldest"),
        ]
    return blocks


def _backfill_offer(snapshot: RangeSnapshot, plan: Plan) -> Block:
    overwrites = snapshot.has_values and any(entry.run for entry in (*plan.work, *plan.blocked))
    ways = {
        "range": "Without a backfill" + (": existing runs keep their values" if overwrites else ""),
        "backfill": "As an Airflow backfill" + (", which overwrites their values" if overwrites else ""),
    }
    return _select("way", "How to run", ways, "backfill" if plan.by_backfill else "range", "radio_buttons")


def _zone_question(preview: Preview) -> list[Block]:
    element = {"type": "external_select", "action_id": ZONE, "min_query_length": 0}
    element |= {"placeholder": plain("Choose its time zone")}
    element |= {"initial_option": zone_options([preview.request.zone])[0]} if preview.request.zone else {}
    hint = (
        "Airflow does not say, and the DAG's runs fit several zones that give other times on these days. "
        "It is the zone of the DAG's start_date or timetable."
    )
    return [input_block("zone", "Which time zone is this DAG's schedule in?", element, hint, dispatch=True)]


def _timetable_question(preview: Preview) -> Block:
    options = {
        interval: option(f"CronTriggerTimetable with an interval of {interval}", interval)
        if interval
        else option("A plain cron schedule, or CronDataIntervalTimetable", _PLAIN_SCHEDULE)
        for interval in preview.intervals
    }
    element: Block = {"type": "radio_buttons", "action_id": CHOOSE, "options": list(options.values())}
    if (chosen := preview.request.interval) is not None and chosen in options:
        element["initial_option"] = options[chosen]
    hint = (
        "Airflow does not say. The DAG's runs fit each of these, but they give other logical dates or data "
        "intervals on these days. Look at schedule= in the DAG's code."
    )
    return input_block(
        "timetable", "Which kind of schedule does this DAG have?", element, hint, dispatch=True
    )


def zone_options(zones: Sequence[str]) -> list[Block]:
    return [option(zone.replace("_", " "), zone) for zone in zones]


def _chosen(state: State, name: str) -> str:
    entered = next(iter(state.get(name, {}).values()), {})
    return str((entered.get("selected_option") or {}).get("value", ""))


def choice_in(state: State, before: Choice) -> Choice:
    """An input that is not on the screen keeps its value, except that a backfill must be chosen in sight."""
    order = _chosen(state, "order")
    return Choice(
        scope=Scope(_chosen(state, "scope") or before.scope),
        at_once=int(_chosen(state, "at_once") or before.at_once),
        newest_first=order == "newest" if order else before.newest_first,
        as_backfill=_chosen(state, "way") == "backfill",
    )


def range_request_in(state: State, before: RangeRequest) -> RangeRequest:
    """With the answers that are on the screen."""
    kind = _chosen(state, "timetable")
    interval = "" if kind == _PLAIN_SCHEDULE else kind or before.interval
    return before.model_copy(update={"zone": _chosen(state, "zone") or before.zone, "interval": interval})
