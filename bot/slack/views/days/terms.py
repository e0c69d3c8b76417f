"""What a plan will do, as plain text. The preview shows these lines, and an approver agrees to the same."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC, date, datetime
from typing import Any, NamedTuple

from bot.core.days.calendar import Entry, Standing
from bot.core.days.dates import data_date, data_date_words, days_words, span_words
from bot.core.days.plan import Plan, Survey
from bot.core.forms.day_preview import Wish
from bot.core.text import words
from bot.slack.views.days.strip import STANDINGS, roughly, unit, which
from bot.slack.views.runs.run_parts import exact_values


class Line(NamedTuple):
    emoji: str
    text: str


def noun_of(survey: Survey) -> str:
    return unit([entry.slot.logical_date for entry in survey.entries])


def what_happens(survey: Survey, plan: Plan, today: date) -> list[Line]:
    """The days by what they have now, each kind with what will happen to it."""
    noun, taken, lines = noun_of(survey), {entry.slot.logical_date for entry in plan.work}, []
    for standing, (emoji, word) in STANDINGS.items():
        if not (entries := [entry for entry in survey.entries if entry.standing is standing]):
            continue
        dates = [entry.slot.logical_date for entry in entries]
        fate = (
            "left alone"
            if dates[0] not in taken
            else "will run again, every task"
            if entries[0].run
            else "will start"
        )
        if survey.is_single:
            lines.append(Line(emoji, _one(entries[0], dates[0] in taken, survey, today)))
        else:
            named = which(dates, noun, today)
            lines.append(Line(emoji, f"{words.count(len(dates), noun)} {word} ({named}): {fate}."))
    return lines


def _one(entry: Entry, is_taken: bool, survey: Survey, today: date) -> str:
    run = "run" if not survey.others else "scheduled run" if survey.has_schedule else "run at 00:00 UTC"
    match entry.standing:
        case Standing.MISSING:
            return f"It has no {run} yet. One will start."
        case Standing.NOT_DUE:
            due = data_date_words(entry.slot.due_at, today, with_time=True)
            return f"Its run is not due until {due}, so nothing will start."
        case Standing.OUT_OF_FORCE:
            return "It is outside the DAG's start and end dates, where no task would run."
    now = f"Its {run}: {STANDINGS[entry.standing][1]}."
    return f"{now} Every task will run again." if is_taken else f"{now} It is left alone."


def remarks(survey: Survey, plan: Plan, wish: Wish, today: date) -> list[Line]:
    return [Line(emoji, text) for emoji, text in _remarks(survey, plan, wish, today)] if plan.work else []


def _remarks(survey: Survey, plan: Plan, wish: Wish, today: date) -> Iterator[tuple[str, str]]:
    noun, reruns = noun_of(survey), len(plan.reruns)
    existing = "the existing run" if reruns == 1 else f"the {reruns:,} existing runs"
    if reruns and wish.conf and plan.by_backfill:
        yield "⚠️", f"Your values will overwrite those of {existing}."
    elif reruns and wish.conf:
        keeps = "it keeps its own" if reruns == 1 else "they keep their own"
        yield "⚠️", f"Your values cannot apply to {existing}: {keeps}."
    if wish.note and (reruns or plan.by_backfill):
        yield (
            "⚠️",
            f"Your note cannot be added to {'the runs of a backfill' if plan.by_backfill else existing}.",
        )
    new_days = {entry.day for entry in plan.new}
    if others := [run for run in survey.others if data_date(run.logical_date) in new_days]:
        named = days_words((data_date(run.logical_date) for run in others), today)
        at = "at other times than the schedule's" if survey.has_schedule else "at other times of day"
        yield "ℹ️", f"There are also runs for {named} {at}. They are left alone."
    if survey.is_paused:
        yield "⏸️", _PAUSED[wish.if_paused]
    if survey.depends_on_past:
        order = (
            ""
            if len(plan.work) == 1
            else f" They run one by one, oldest first, and stop at a {noun} that fails."
        )
        yield "ℹ️", f"Some tasks wait until they have succeeded in the run before.{order}"
    if plan.by_backfill and reruns > 1:
        yield (
            "ℹ️",
            "Airflow's backfill clears them all at the start. If it is cancelled, the rest count as failed.",
        )
    if len(plan.work) > 1 and not plan.by_backfill and survey.max_active_runs == plan.choice.at_once:
        limit = words.count(plan.choice.at_once, "run")
        yield (
            "ℹ️",
            f"The DAG allows {limit} at once"
            + (", so scheduled runs may have to wait." if survey.has_schedule else "."),
        )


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


def terms(survey: Survey, plan: Plan, wish: Wish, today: date) -> list[str]:
    return [
        f"For {span_words(survey.span, today)}"
        + (f", with the schedule read in {wish.zone}" if wish.zone else ""),
        *(line.text for line in (*what_happens(survey, plan, today), *remarks(survey, plan, wish, today))),
        *([dates_of_one(plan, today)] if len(plan.work) == 1 else []),
        pace(plan),
    ]


def retry_terms(logical_dates: Sequence[datetime], noun: str, today: date) -> str:
    named = f"{words.count(len(logical_dates), noun)} ({which(logical_dates, noun, today)})"
    return f"The failed tasks of {named} run again, and so do those after them."


def value_terms(masked_conf: Mapping[str, Any], note: str) -> list[str]:
    return [*exact_values(masked_conf), *([f"Note: {note}"] if note else [])]
