"""What a plan will do, as plain text. The preview shows these lines, and an approver agrees to the same."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC, date, datetime
from typing import Any, NamedTuple

from bot.features.days.rules.calendar import DayStatus, Entry
from bot.features.days.rules.plan import Plan, RangeRequest, RangeSnapshot
from bot.features.days.views.calendar import STANDINGS, roughly, unit, which
from bot.kernel import text
from bot.kernel.actions.model import Request
from bot.kernel.model.timetable import Difference
from bot.kernel.times.dates import Span, data_date, data_date_words, days_words, span_words
from bot.runs.views.actions import code_remark
from bot.runs.views.parts import exact_values
from bot.slack.text import code, dag_name, named

DIFFERENCES = {
    Difference.APPEARED: "It got a run in Airflow after the preview.",
    Difference.DELETED: "Its run was deleted in Airflow after the preview.",
    Difference.RAN_AGAIN: "Its run was cleared in Airflow after the preview.",
    Difference.MARKED: "Its run was marked in Airflow after the preview.",
    Difference.TASK_MARKED: "One of its tasks was marked in Airflow after the preview.",
}
NOT_STOPPED = "Someone else had cleared its run, so Cancel did not stop it."


class Line(NamedTuple):
    emoji: str
    text: str


def noun_of(survey: RangeSnapshot) -> str:
    return unit([entry.slot.logical_date for entry in survey.entries])


def what_happens(survey: RangeSnapshot, plan: Plan, today: date) -> list[Line]:
    """The days by what they have now, each kind with what will happen to it."""
    noun, taken, lines = noun_of(survey), {entry.slot.logical_date for entry in plan.work}, []
    for standing, (emoji, word) in STANDINGS.items():
        for is_taken in (True, False):
            entries = [
                entry
                for entry in survey.entries
                if entry.standing is standing and (entry.slot.logical_date in taken) == is_taken
            ]
            if entries and survey.is_single:
                lines.append(Line(emoji, _one(entries[0], is_taken, survey, today)))
            elif entries:
                work = "will run again, every task" if entries[0].run else "will start"
                days = f"{text.count(len(entries), noun)} {word} ({_which(entries, noun, today)})"
                lines.append(Line(emoji, f"{days}: {work if is_taken else 'left alone'}."))
    return lines + [Line("⚠️", text) for text in _blocked(survey, plan, today)]


def _which(entries: Sequence[Entry], noun: str, today: date) -> str:
    return which([entry.slot.logical_date for entry in entries], noun, today)


def _blocked(survey: RangeSnapshot, plan: Plan, today: date) -> Iterator[str]:
    no_new_run = (
        "the bot cannot work out the data interval"
        if survey.allows_manual_runs
        else "this DAG allows no manual runs"
    )
    reasons = {True: "Airflow would never start a cleared run of that earlier backfill", False: no_new_run}
    for has_run, reason in reasons.items():
        if entries := [entry for entry in plan.blocked if bool(entry.run) == has_run]:
            days = _which(entries, noun_of(survey), today).removeprefix("on ")
            yield f"Only a new Airflow backfill can run {days}: {reason}. {plan.no_backfill}".strip()


def _one(entry: Entry, is_taken: bool, survey: RangeSnapshot, today: date) -> str:
    run = "run" if not survey.others else "scheduled run" if survey.has_schedule else "run at 00:00 UTC"
    match entry.standing:
        case DayStatus.MISSING:
            return f"It has no {run} yet." + (" One will start." if is_taken else "")
        case DayStatus.NOT_DUE:
            due = data_date_words(entry.slot.due_at, today, with_time=True)
            return f"Its run is not due until {due}, so nothing will start."
        case DayStatus.OUT_OF_FORCE:
            return "It is outside the DAG's start and end dates, where no task would run."
    now = f"Its {run}: {STANDINGS[entry.standing][1]}."
    return f"{now} Every task will run again." if is_taken else f"{now} It is left alone."


def remarks(survey: RangeSnapshot, plan: Plan, wish: RangeRequest, today: date) -> list[Line]:
    return [Line(emoji, text) for emoji, text in _remarks(survey, plan, wish, today)] if plan.work else []


def _remarks(survey: RangeSnapshot, plan: Plan, wish: RangeRequest, today: date) -> Iterator[tuple[str, str]]:
    noun, reruns = noun_of(survey), len(plan.reruns)
    existing = "the existing run" if reruns == 1 else f"the {reruns:,} existing runs"
    if reruns and wish.conf and plan.by_backfill:
        yield "⚠️", f"Your values will overwrite those of {existing}."
    elif reruns and wish.conf:
        keeps = "it keeps its own" if reruns == 1 else "they keep their own"
        yield "⚠️", f"Your values cannot apply to {existing}: {keeps}."
        if survey.has_schedule:
            yield "ℹ️", f"Only an Airflow backfill can change them. {plan.no_backfill}".strip()
    if reruns and (remark := code_remark(survey.code)):
        yield "ℹ️", remark
    inferred = [entry.slot for entry in plan.new if entry.slot.is_inferred]
    if inferred and not plan.by_backfill:
        length = text.duration((inferred[0].due_at - inferred[0].logical_date).total_seconds())
        yield "ℹ️", f"Airflow lists no data intervals, so new runs get one of {length}, like the DAG's others."
    if wish.note and (reruns or plan.by_backfill):
        yield (
            "⚠️",
            f"Your note cannot be added to {'the runs of a backfill' if plan.by_backfill else existing}.",
        )
    new_days = {entry.day for entry in plan.new}
    if others := [run for run in survey.others if data_date(run.logical_date) in new_days]:
        days = days_words((data_date(run.logical_date) for run in others), today)
        at = "at other times than the schedule's" if survey.has_schedule else "at other times of day"
        yield "ℹ️", f"There are also runs for {days} {at}. They are left alone."
    if survey.is_paused:
        yield "⏸️", _PAUSED[wish.if_paused]
    if survey.depends_on_past:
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
    if len(plan.work) > 1 and not plan.by_backfill and survey.max_active_runs == plan.choice.at_once:
        limit = text.count(plan.choice.at_once, "run")
        first = " A scheduled run that is due goes first." if survey.has_schedule else ""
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
    return f"ds = {data_date(slot.logical_date)} · logical date {exact(slot.logical_date)}{interval}"


def pace(plan: Plan) -> str:
    order = "newest first" if plan.choice.newest_first else "oldest first"
    how = f"{plan.choice.at_once} at once, {order}. " if len(plan.work) > 1 else ""
    if plan.seconds is None:
        return f"{how}No recent run has succeeded, so there is no telling how long it takes."
    return f"{how}It should take {roughly(plan.seconds)}."


def terms(survey: RangeSnapshot, plan: Plan, wish: RangeRequest, today: date) -> list[str]:
    return [
        f"For {span_words(survey.span, today)}"
        + (f", with the schedule read in {wish.zone}" if wish.zone else ""),
        *(line.text for line in (*what_happens(survey, plan, today), *remarks(survey, plan, wish, today))),
        *([dates_of_one(plan, today)] if len(plan.work) == 1 else []),
        pace(plan),
    ]


def retry_terms(logical_dates: Sequence[datetime], noun: str, today: date) -> str:
    days = f"{text.count(len(logical_dates), noun)} ({which(logical_dates, noun, today)})"
    return f"The failed tasks of {days} run again, and so do those after them."


def retry_left_alone(number: int) -> str:
    return f"Left alone, as changed since that message: {text.count(number, 'run')}." if number else ""


def backfill_started(request: Request, env_label: str, span: Span, today: date) -> str:
    return (
        f"📅 {named(request.user_name)} started an Airflow backfill of {dag_name(request.dag_id, env_label)} "
        f"for {span_words(span, today)}. {code(f'/dag-status {request.dag_id}')} shows how far it is."
    )


def value_terms(masked_conf: Mapping[str, Any], note: str) -> list[str]:
    return [*exact_values(masked_conf), *([f"Note: {note}"] if note else [])]
