"""A booking's card, rows and notices. The notices are mrkdwn, and the other texts are plain."""

from collections.abc import Mapping, Sequence
from datetime import UTC, date, datetime
from enum import StrEnum
from typing import Any, NamedTuple

from bot.features.bookings.model import MAX_FAILURES, MAX_PER_PERSON, Booking, BookingSpec, NoticeData, Status
from bot.forms.model import quoted
from bot.forms.views import trigger_terms
from bot.kernel.model.dags import titled
from bot.kernel.model.timetable import Scope
from bot.kernel.outbox.views import details_button
from bot.kernel.text import count, duration, some
from bot.kernel.times.dates import day_words, span_words
from bot.kernel.times.of_day import clock_change
from bot.runs.views import buttons
from bot.runs.views.lists import PREVIEW_SIZE, Listing, Page
from bot.runs.views.parts import button_blocks, exact_values, room_for, value_lines
from bot.slack.blocks import Block, actions, button, confirmation, context, section
from bot.slack.messages import Message, menu_of
from bot.slack.size import CARD, Line, Size, blocks_of
from bot.slack.text import clip, dag_name, escape, named, when

TOO_MANY = f"You have {MAX_PER_PERSON} bookings, which is the limit. Cancel one first."
MUST_BE_LATER = "This form changes a booking, so it needs a time. To run the DAG now, open its form anew."
PERSON_LEFT = "The person who booked it is no longer active in Slack."
RIGHT_LOST = "The person who booked it no longer has the right to start this DAG here."
INVALID_VALUES = "Its values no longer fit the DAG's form."
KEEPS_FAILING = f"It has failed {MAX_FAILURES} times in a row."
AIRFLOW_LEFT = "Its Airflow was taken out of the bot's settings."
GAVE_UP = "I kept failing to check or start it."
NO_FORM = "The DAG's form cannot be opened."
TOO_LATE = "I was over an hour late."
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
    Scope.MISSING_AND_FAILED: "the missing and failed days",
    Scope.MISSING: "only the missing days",
    Scope.ALL: "all days, also those that have succeeded,",
}

_ROW_VALUES = 3
_SHOWN_SKIPS = 7
_CANCEL_QUESTION, _CANCEL_EFFECT = "Cancel this booking?", "It will start no more runs."


def ended_text(booking: Booking | None) -> str:
    if booking and booking.status is Status.CANCELLED:
        return "That booking was cancelled."
    return "That booking has no start left." if booking else "That booking is long over."


def validation_errors(errors: Mapping[str, str]) -> str:
    return some([f"{quoted(label)}: {error}" for label, error in errors.items()]).replace("., “", ". “")


def for_days(spec: BookingSpec, moment: datetime, today: date) -> str:
    """The days that a start is for, as words to put after its time."""
    span = spec.span_at(moment)
    return f", for {span_words(span, today)}" if span else ""


def days_lines(spec: BookingSpec) -> list[str]:
    if not spec.days:
        return []
    subject = "Each start" if spec.schedule.repeats else "It"
    return [f"{subject} runs {_SCOPES[spec.scope]} of “{spec.days}”."]


def _values_of_reruns(spec: BookingSpec) -> list[str]:
    may_rerun = spec.days and spec.conf and spec.scope is not Scope.MISSING
    return [_RERUN_VALUES] if may_rerun else []


def confirmation_text(spec: BookingSpec, now: datetime, is_paused: bool, may_operate: bool) -> list[str]:
    schedule, today = spec.schedule, spec.schedule.day_of(now)
    starts = [
        f"• {schedule.moment_words(one, now)}{for_days(spec, one, today)}" for one in schedule.upcoming(now)
    ]
    heading = (
        "It starts:" if not schedule.repeats else "Its next starts:" if starts[1:] else "Its only start:"
    )
    wall_times = (
        datetime.combine(schedule.day_of(one), schedule.at, schedule.local(one).tzinfo)
        for one in schedule.upcoming(now)
    )
    changes = [
        f"⚠️ {day_words(one.date(), today)}: {text}" for one in wall_times if (text := clock_change(one))
    ]
    remarks = {
        "Each new run gets the values as they are in the form now. A date among them does not move on.": (
            schedule.repeats and spec.conf
        ),
        "⚠️ You may run again only the days that you started yourself.": (
            spec.days and spec.scope is not Scope.MISSING and not may_operate
        ),
        "⚠️ The DAG is paused, and a booking never unpauses it. If it is still paused then, the run waits.": (
            is_paused
        ),
    }
    return [
        f"🗓️ {schedule.words}.",
        "\n".join([heading, *starts]),
        *changes,
        *days_lines(spec),
        *_values_of_reruns(spec),
        *(remark for remark, applies in remarks.items() if applies),
    ]


def for_approver(spec: BookingSpec, first: datetime, is_change: bool, titles: Mapping[str, str]) -> list[str]:
    return [
        *(exact_values(titled(spec.conf, titles)) or ["No values."]),
        f"When: {spec.schedule.words}",
        *([f"First start: {spec.schedule.moment_words(first, first)}"] if spec.schedule.repeats else []),
        *days_lines(spec),
        *_values_of_reruns(spec),
        *trigger_terms(spec.logical_date, "wait", spec.note),
        *(["One approval covers all of its starts."] if spec.schedule.repeats else []),
        *(["These terms replace those of an earlier booking."] if is_change else []),
    ]


def editing(booking: Booking, zone: str, now: datetime, needs_approval: bool) -> list[str]:
    """The notices at the top of the edit form."""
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
    """A start's time and the days that it is for, in mrkdwn."""
    return when(moment) + escape(for_days(booking.spec, moment, booking.schedule.day_of(moment)))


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


def stopped(booking: Booking, env_label: str, is_for_owner: bool) -> str:
    whose = "Your booking" if is_for_owner else f"The booking by {named(booking.user_name)}"
    reason = booking.reason
    if is_for_owner and reason == RIGHT_LOST:
        reason = "You no longer have the right to start this DAG where you booked it."
    return f"🛑 {whose} of {_dag(booking, env_label)} has stopped. {escape(reason)}"


def skipped(booking: Booking, env_label: str, now: datetime, by: str = "") -> str:
    """With `by`, the text is for the booking's owner. Without, it is for the person who skipped."""
    assert booking.skipped_at is not None
    dag, moment = _dag(booking, env_label), when(booking.skipped_at)
    start = f"the start of {dag} that {'you' if by else 'was'} booked for {moment}"
    then = f"The next is {when(booking.next_at)}." if booking.next_at else "It was the last."
    earlier = booking.skipped(now)[:-1]
    also = f" Already skipped: {_moments(earlier)}." if earlier else ""
    return f"⏭️ {f'{named(by)} skipped' if by else 'Skipped'} {start}.{also} {then}"


def _moments(moments: Sequence[datetime]) -> str:
    return some([when(moment) for moment in moments], _SHOWN_SKIPS)


def blocked(booking: Booking, env_label: str) -> str:
    assert booking.next_at is not None
    return (
        f"⚠️ As things stand, your booking of {_dag(booking, env_label)} will not start "
        f"{when(booking.next_at)}. {escape(booking.reason)}"
    )


def cancelled(booking: Booking, env_label: str, by: str = "") -> str:
    who = f"{named(by)} cancelled your" if by else "Cancelled the"
    return f"🚫 {who} booking of {_dag(booking, env_label)}: {escape(booking.schedule.words)}."


# The name of the list in /dag-status.
LATER = "later"
_LIST_TITLE = "Booked for later"


class Place(StrEnum):
    """Where a booking's button is, and so what to draw again after a press."""

    MESSAGE = "message"
    HOME = "home"
    LIST = "list"
    DAG = "dag"


class BookingRow(NamedTuple):
    booking: Booking
    env_label: str
    is_own: bool = True
    # Whether the reader may skip and cancel the booking.
    may_change: bool = True
    hides_values: bool = False
    # Of the DAG's arguments, by name.
    titles: Mapping[str, str] = {}

    @property
    def values(self) -> dict[str, Any]:
        return titled(self.booking.spec.conf, self.titles)


def card(
    message_pk: int, row: BookingRow, now: datetime, is_current: bool = True, limit: Size = CARD
) -> Message:
    """An edit gets a card of its own, and the earlier one is then no longer current."""
    booking, without_details = row.booking, row.hides_values
    dag, spec = dag_name(booking.dag_id, row.env_label), booking.spec
    if not is_current:
        text = f"✏️ This booking of {dag} was changed, and has a newer card."
        return Message(text, [section(text)])
    title, schedule = f"{_heading(booking)} · {dag}", f"{escape(booking.schedule.words)}."
    facts = [f"booked by {named(booking.user_name)}"]
    facts += [f"approved by {named(booking.approver_name)}"] if booking.approver_id else []
    room = room_for(limit, without_details, title, schedule, " ".join(facts))
    said = room.take(_status_lines(booking, without_details, now))
    said += room.take_if_room(Line(escape(line)) for line in days_lines(spec))
    blocks = blocks_of([Line(title), Line(schedule), *said])
    if not without_details:
        others = map(escape, trigger_terms(spec.logical_date, "wait", spec.note))
        given = " · ".join(filter(None, [value_lines(row.values, " · "), *others]))
        blocks += [context(given)] if given else []
    offers = [*_buttons(booking), *([details_button(message_pk)] if room.is_cut else [])]
    on_phone = "\n".join([title, schedule, *(line.markup for line in said[:1])])
    return Message(on_phone, [*blocks, context(" · ".join(facts)), *button_blocks(offers)])


def _heading(booking: Booking) -> str:
    return {
        Status.ACTIVE: "🗓️ *Booked*",
        Status.ENDED: "🗓️ *Booking over*",
        Status.STOPPED: "🛑 *Booking stopped*",
        Status.CANCELLED: "🚫 *Booking cancelled*",
    }[booking.status]


def _status_lines(booking: Booking, without_details: bool, now: datetime) -> list[Line]:
    """The most important first."""
    why = escape(f"{booking.reason} {'' if without_details else booking.detail}".strip())
    if booking.status is Status.STOPPED:
        return [Line(why)]
    if booking.status is Status.CANCELLED:
        return [
            Line(
                f"Cancelled by {named(booking.cancelled_by_name)}. Runs that it has started are not affected."
            )
        ]
    if booking.is_blocked and booking.next_at:
        will_not = f"⚠️ As things stand, it will not start {when(booking.next_at)}."
        lines = [Line(f"{will_not} {why}", f"{will_not} {escape(booking.reason)}")]
    elif starts := [start(booking, one) for one in booking.upcoming]:
        first = f"Next start: {starts[0]}"
        lines = [Line("\n".join([first, *(f"Then: {one}" for one in starts[1:])]), first)]
    else:
        lines = [Line("It has no start left.")]
    news = [Line(f"⚠️ Its start of {when(booking.missed_at)} did not happen.")] if booking.missed_at else []
    if skips := booking.skipped(now):
        subject, verb = ("starts", "are") if skips[1:] else ("start", "is")
        short = f"⏭️ {count(len(skips), 'start')} {verb} skipped."
        news.append(Line(f"⏭️ Its {subject} of {_moments(skips)} {verb} skipped.", short))
    # With news to tell, the later starts give way.
    return [*(line.shortened if news and not booking.is_blocked else line for line in lines), *news]


def _offers(row: BookingRow, place: Place, cancel: Block) -> list[Block]:
    booking, value = row.booking, _value(row.booking, place)
    offers = [
        *([button("Skip next", buttons.SKIP_BOOKING, value)] if booking.can_skip else []),
        *([button("Edit", buttons.EDIT_BOOKING, value)] if row.is_own else []),
        cancel | {"value": value},
    ]
    return offers if booking.is_changeable and row.may_change else []


def _value(booking: Booking, place: Place) -> str:
    return booking_value(booking.id, booking.next_at, place)


def booking_value(pk: int, moment: datetime | None, place: Place = Place.MESSAGE) -> str:
    """`moment` is the start that the person saw, which tells a stale button from a current one."""
    return f"{pk}:{int(moment.timestamp()) if moment else 0}:{place}"


def read_booking_value(value: str) -> tuple[int, datetime | None, Place]:
    pk, epoch, place = value.split(":")
    return int(pk), datetime.fromtimestamp(int(epoch), UTC) if int(epoch) else None, Place(place)


def _buttons(booking: Booking) -> list[Block]:
    asks = confirmation(_CANCEL_QUESTION, _CANCEL_EFFECT, "Cancel it", "Keep it")
    cancel = button("Cancel", buttons.CANCEL_BOOKING, style="danger", confirm=asks)
    return _offers(BookingRow(booking, ""), Place.MESSAGE, cancel)


def rows(listed: Sequence[BookingRow], place: Place | None) -> list[Block]:
    """Rows without a place are for a whole channel, so they have no values and no menus."""
    blocks = []
    for row in listed:
        offers = _offers(row, place, button("Cancel…", buttons.ASK_CANCEL_BOOKING)) if place else []
        blocks.append(section(_row_text(row, place), menu_of(offers) if offers else None))
    return blocks


def booking_list(page: Page[BookingRow]) -> Listing:
    empty = "You have booked nothing. To book a run, choose a time under When in its DAG's form."
    return Listing(_LIST_TITLE, empty, page, rows(page.items, Place.LIST))


def first_rows(listed: Sequence[BookingRow], place: Place | None) -> list[Block]:
    """For part of a page. Home gets a button for the rest, because it has no command line."""
    if not listed:
        return []
    is_cut = len(listed) > PREVIEW_SIZE
    more = button(f"Show all {len(listed):,}", buttons.STATUS, buttons.status_value(LATER))
    title = f"*{_LIST_TITLE}* ({f'the first {PREVIEW_SIZE} of ' if is_cut else ''}{len(listed):,})"
    return [
        section(title, more if is_cut and place is Place.HOME else None),
        *rows(listed[:PREVIEW_SIZE], place),
    ]


def summary(active: Sequence[Booking]) -> list[Line]:
    """For a DAG's status, whose Details has the rows."""
    starts = [one.next_at for one in active if one.next_at and not one.is_blocked]
    lines = [f"🗓️ Next booked start: {when(min(starts))}."] if starts else []
    if blocked := sum(one.is_blocked for one in active):
        lines.insert(0, f"⚠️ {count(blocked, 'booking')} will not start as things stand.")
    return [Line(line) for line in lines]


def _row_text(row: BookingRow, place: Place | None) -> str:
    booking = row.booking
    dag = f"{dag_name(booking.dag_id, row.env_label)} · " if place not in (None, Place.DAG) else ""
    if booking.next_at and booking.is_blocked:
        detail = booking.detail if place and not row.hides_values else ""
        why = escape(clip(f"{booking.reason} {detail}".strip(), 500))
        title = f"⚠️ {dag}*Will not start* {when(booking.next_at)}. {why}"
    elif booking.next_at:
        title = f"🗓️ {dag}Next start {start(booking, booking.next_at)}"
    else:
        title = f"🛑 {dag}*Stopped.* {escape(booking.reason)}"
    who = "" if row.is_own and place else f" · by {named(booking.user_name)}"
    values = value_lines(row.values).splitlines() if place and not row.hides_values else []
    given = " · ".join(values[:_ROW_VALUES] + ["…"] * (len(values) > _ROW_VALUES))
    return "\n".join(filter(None, [title, escape(booking.schedule.words) + who, given]))


def cancel_question(row: BookingRow, place: Place) -> Message:
    """For a list, whose menus cannot ask for a confirmation."""
    cancel = button("Cancel it", buttons.CANCEL_BOOKING, _value(row.booking, place), "danger")
    text = f"*{_CANCEL_QUESTION}* {_CANCEL_EFFECT}"
    return Message(text, [section(text), section(_row_text(row, Place.LIST)), actions([cancel])])


def notice(booking: Booking, data: NoticeData, without_details: bool) -> Message:
    """A notice keeps its buttons only while they still have something to do."""
    text = f"{data.markup} {'' if without_details else escape(clip(data.detail, 1500))}".strip()
    blocks = [section(text)]
    if data.moment and data.moment == booking.missed_at:
        value = booking_value(booking.id, data.moment)
        blocks.append(actions([button("Run now", buttons.RUN_BOOKING, value, "primary")]))
    elif data.request_pk == booking.request_pk and (booking.status is Status.STOPPED or booking.is_blocked):
        blocks += button_blocks(_buttons(booking))
    return Message(text, blocks)
