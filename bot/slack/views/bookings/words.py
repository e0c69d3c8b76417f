"""What is said of a booking. The notices are mrkdwn, and all else is plain text."""

from collections.abc import Mapping
from datetime import date, datetime

from bot.core.bookings.booking import MOST_A_PERSON, MOST_FAILURES, Booking, Status, Terms
from bot.core.days.dates import span_words
from bot.core.days.plan import Scope
from bot.core.forms.model import quoted
from bot.core.text.words import count, duration, some
from bot.slack.views.actions import trigger_terms
from bot.slack.views.runs.run_parts import dag_name, exact_values
from bot.slack.views.text import escape, named, when

TOO_MANY = f"You have {MOST_A_PERSON} bookings, which is the limit. Cancel one first."
MUST_BE_LATER = "This form changes a booking, so it needs a time. To run the DAG now, open its form anew."
PERSON_LEFT = "The person who booked it is no longer active in Slack."
RIGHT_LOST = "The person who booked it no longer has the right to start this DAG here."
MISFIT = "Its values no longer fit the DAG's form."
KEEPS_FAILING = f"It has failed {MOST_FAILURES} times in a row."
AIRFLOW_LEFT = "Its Airflow was taken out of the bot's settings."
BOT_FAULT = "The bot kept failing to start it."
TOO_LATE = "I could not start it within an hour of its time."
ZONE_UNKNOWN = (
    "Airflow does not say which time zone this DAG is in, and for these days that matters. "
    "Start them from the DAG's form, which asks for the zone."
)
TIMETABLE_UNKNOWN = (
    "Airflow does not say which kind of schedule this DAG has, and for these days that matters. "
    "Start them from the DAG's form, which asks for the kind."
)
STILL_PAUSED = "The DAG is paused, and what this booking started last is still waiting."
STILL_UNAPPROVED = "This booking's last start is still waiting for approval."

_RERUN_VALUES = "A day that runs again keeps its own values, unless Airflow runs it in a backfill with yours."
_SCOPES = {
    Scope.MISSING_AND_FAILED: "Of those days, the missing and the failed ones run.",
    Scope.MISSING: "Of those days, only the missing ones run.",
    Scope.ALL: "All of those days run, also those that have succeeded.",
}


def over(booking: Booking | None) -> str:
    if booking and booking.status is Status.CANCELLED:
        return "That booking was cancelled."
    return "That booking has no start left." if booking else "That booking is long over."


def misfits(errors: Mapping[str, str]) -> str:
    return some([f"{quoted(label)}: {error}" for label, error in errors.items()]).replace("., “", ". “")


def for_days(terms: Terms, moment: datetime, today: date) -> str:
    """To follow a start."""
    span = terms.span_at(moment)
    return f", for {span_words(span, today)}" if span else ""


def days_lines(terms: Terms) -> list[str]:
    if not terms.days:
        return []
    counted = ", counted from the day of each start" if terms.schedule.repeats else ""
    return [f"For {terms.days}{counted}. {_SCOPES[terms.scope]}"]


def _values_of_reruns(terms: Terms) -> list[str]:
    may_rerun = terms.days and terms.conf and terms.scope is not Scope.MISSING
    return [_RERUN_VALUES] if may_rerun else []


def confirmation(terms: Terms, now: datetime, is_paused: bool, may_operate: bool) -> list[str]:
    schedule, today = terms.schedule, terms.schedule.day_of(now)
    starts = [
        f"• {schedule.moment_words(one, now)}{for_days(terms, one, today)}" for one in schedule.upcoming(now)
    ]
    heading = (
        "It starts:" if not schedule.repeats else "Its next starts:" if starts[1:] else "Its only start:"
    )
    remarks = {
        "Each new run gets the values as they are in the form now. A date among them does not move on.": (
            schedule.repeats and terms.conf
        ),
        "⚠️ You may run again only the days that you started yourself.": (
            terms.days and terms.scope is not Scope.MISSING and not may_operate
        ),
        "⚠️ The DAG is paused, and a booking never unpauses it. If it is still paused then, the run waits.": (
            is_paused
        ),
    }
    return [
        f"🗓️ {schedule.words}.",
        "\n".join([heading, *starts]),
        *days_lines(terms),
        *_values_of_reruns(terms),
        *(remark for remark, applies in remarks.items() if applies),
    ]


def for_approver(terms: Terms, first: datetime, is_change: bool) -> list[str]:
    return [
        *(exact_values(terms.conf) or ["No arguments."]),
        f"When: {terms.schedule.words}",
        *([f"First start: {terms.schedule.moment_words(first, first)}"] if terms.schedule.repeats else []),
        *days_lines(terms),
        *_values_of_reruns(terms),
        *trigger_terms(terms.logical_date, "wait", terms.note),
        *(["One approval covers all of its starts."] if terms.schedule.repeats else []),
        *(["These terms replace those of an earlier booking."] if is_change else []),
    ]


def editing(booking: Booking, zone: str, now: datetime, needs_approval: bool) -> list[str]:
    """For the top of the form."""
    schedule, is_active = booking.schedule, booking.status is Status.ACTIVE
    notices = [f"As it stands: {schedule.words}."]
    if not is_active:
        notices.append(f"⚠️ It has stopped, and saving sets it going again. {booking.reason} {booking.detail}")
    if needs_approval:
        notices.append(f"The change needs approval.{' Until then the booking runs as it is.' * is_active}")
    if zone != schedule.zone:
        notices.append(f"⚠️ Your time zone is now {zone}, and the times below are read in that.")
    if booking.skipped_at and booking.skipped_at > now:
        notices.append("⚠️ Saving undoes Skip next.")
    return notices


def _dag(booking: Booking, env_label: str) -> str:
    return dag_name(booking.dag_id, env_label)


def start(booking: Booking, moment: datetime) -> str:
    """With the days that it is for, in mrkdwn."""
    return when(moment) + escape(for_days(booking.terms, moment, booking.schedule.day_of(moment)))


def not_started(booking: Booking, env_label: str, moment: datetime, earlier: int = 0) -> str:
    more = f" Nor did the {count(earlier, 'start')} before it, which I will not make up." if earlier else ""
    return f"⚠️ {_dag(booking, env_label)} did not start as you booked it: {start(booking, moment)}.{more}"


def dropped(booking: Booking, env_label: str, number: int) -> str:
    assert booking.next_at is not None
    return (
        f"⚠️ Your booking of {_dag(booking, env_label)} missed {count(number, 'start')}, "
        f"beginning with that of {when(booking.next_at)}. I will not make up for that."
    )


def nothing_to_run(booking: Booking, env_label: str, moment: datetime) -> str:
    return f"ℹ️ Your booking of {_dag(booking, env_label)} had nothing to run: {start(booking, moment)}."


def late(moment: datetime, seconds: float) -> str:
    return f"🕒 This was booked for {when(moment)}, and I got to it {duration(seconds // 60 * 60)} late."


def stopped(booking: Booking, env_label: str, is_to_its_person: bool) -> str:
    whose = "Your booking" if is_to_its_person else f"The booking by {named(booking.user_name)}"
    reason = booking.reason
    if is_to_its_person and reason == RIGHT_LOST:
        reason = "You no longer have the right to start this DAG where you booked it."
    return f"🛑 {whose} of {_dag(booking, env_label)} has stopped. {escape(reason)}"


def skipped(booking: Booking, env_label: str, by: str = "") -> str:
    """With `by`, for the booking's person; without, for whoever did it."""
    assert booking.skipped_at is not None
    dag, moment = _dag(booking, env_label), when(booking.skipped_at)
    start = f"the start of {dag} that {'you' if by else 'was'} booked for {moment}"
    then = f"The next is {when(booking.next_at)}." if booking.next_at else "It was the last."
    return f"⏭️ {f'{named(by)} skipped' if by else 'Skipped'} {start}. {then}"


def cancelled(booking: Booking, env_label: str, by: str = "") -> str:
    who = f"{named(by)} cancelled your" if by else "Cancelled the"
    return f"🚫 {who} booking of {_dag(booking, env_label)}: {escape(booking.schedule.words)}."
