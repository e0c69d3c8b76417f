"""A booking's card, its row in a list, and what its person is told of it."""

from collections.abc import Sequence
from datetime import UTC, datetime
from enum import StrEnum
from typing import NamedTuple

from bot.core.bookings.booking import Booking, Status
from bot.core.model.messages import MessageData
from bot.slack.views import buttons
from bot.slack.views.actions import trigger_terms
from bot.slack.views.blocks import Block, Message, actions, button, confirmation, context, section
from bot.slack.views.bookings import words
from bot.slack.views.menus import menu_of
from bot.slack.views.runs.run_parts import dag_name, value_lines
from bot.slack.views.text import clip, escape, named, when

_ROW_VALUES = 3
_CANCEL_QUESTION, _CANCEL_EFFECT = "Cancel this booking?", "It will start no more runs."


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
    # Skip it and cancel it.
    may_steer: bool = True
    hides_values: bool = False


def card(
    booking: Booking, env_label: str, without_details: bool, now: datetime, is_current: bool = True
) -> Message:
    """An edit gets a card of its own, and the earlier one is then no longer current."""
    dag, terms = dag_name(booking.dag_id, env_label), booking.terms
    if not is_current:
        text = f"✏️ This booking of {dag} was changed, and has a newer card."
        return Message(text, [section(text)])
    title = f"{_heading(booking)} · {dag}"
    lines = [title, f"{escape(booking.schedule.words)}.", *map(escape, words.days_lines(terms))]
    lines += _fate(booking, without_details, now)
    facts = [f"booked by {named(booking.user_name)}"]
    facts += [f"approved by {named(booking.approver_name)}"] if booking.approver_id else []
    blocks = [section("\n".join(lines)), context(" · ".join(facts))]
    if not without_details:
        others = map(escape, trigger_terms(terms.logical_date, "wait", terms.note))
        given = "\n".join(filter(None, [value_lines(terms.conf), *others]))
        blocks += [context(given)] if given else []
    return Message(title, blocks + _buttons(booking))


def _heading(booking: Booking) -> str:
    return {
        Status.ACTIVE: "🗓️ *Booked*",
        Status.ENDED: "🗓️ *Booking over*",
        Status.STOPPED: "🛑 *Booking stopped*",
        Status.CANCELLED: "🚫 *Booking cancelled*",
    }[booking.status]


def _fate(booking: Booking, without_details: bool, now: datetime) -> list[str]:
    if booking.status is Status.STOPPED:
        return [escape(f"{booking.reason} {'' if without_details else booking.detail}".strip())]
    if booking.status is Status.CANCELLED:
        return [
            f"Cancelled by {named(booking.cancelled_by_name)}. Runs that it has started are not affected."
        ]
    lines = [f"⚠️ Its start of {when(booking.missed_at)} did not happen."] if booking.missed_at else []
    if booking.skipped_at and booking.skipped_at > now:
        lines.append(f"⏭️ Its start of {when(booking.skipped_at)} is skipped.")
    starts = [f"• {words.start(booking, one)}" for one in booking.upcoming]
    return lines + (
        [f"Next start{'s' * (len(starts) > 1)}:", *starts] if starts else ["It has no start left."]
    )


def _offers(row: BookingRow, place: Place, cancel: Block) -> list[Block]:
    booking, value = row.booking, _value(row.booking, place)
    offers = [
        *([button("Skip next", buttons.SKIP_BOOKING, value)] if booking.can_skip else []),
        *([button("Edit", buttons.EDIT_BOOKING, value)] if row.is_own else []),
        cancel | {"value": value},
    ]
    return offers if booking.is_changeable and row.may_steer else []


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
    offers = _offers(BookingRow(booking, ""), Place.MESSAGE, cancel)
    return [actions(offers)] if offers else []


def rows(listed: Sequence[BookingRow], place: Place | None) -> list[Block]:
    """With no place, for a whole channel to see: they have no values and no menus."""
    blocks = []
    for row in listed:
        offers = _offers(row, place, button("Cancel…", buttons.ASK_CANCEL_BOOKING)) if place else []
        blocks.append(section(_row_text(row, place), menu_of(offers) if offers else None))
    return blocks


def _row_text(row: BookingRow, place: Place | None) -> str:
    booking = row.booking
    dag = f"{dag_name(booking.dag_id, row.env_label)} · " if place not in (None, Place.DAG) else ""
    if booking.next_at:
        title = f"🗓️ {dag}Next start {words.start(booking, booking.next_at)}"
    else:
        title = f"🛑 {dag}*Stopped.* {escape(booking.reason)}"
    who = "" if row.is_own and place else f" · by {named(booking.user_name)}"
    values = value_lines(booking.terms.conf).splitlines() if place and not row.hides_values else []
    given = " · ".join(values[:_ROW_VALUES] + ["…"] * (len(values) > _ROW_VALUES))
    return "\n".join(filter(None, [title, escape(booking.schedule.words) + who, given]))


def cancel_question(row: BookingRow, place: Place) -> Message:
    """For a list, whose menus cannot ask for a confirmation."""
    cancel = button("Cancel it", buttons.CANCEL_BOOKING, _value(row.booking, place), "danger")
    text = f"*{_CANCEL_QUESTION}* {_CANCEL_EFFECT}"
    return Message(text, [section(text), section(_row_text(row, Place.LIST)), actions([cancel])])


def notice(booking: Booking, data: MessageData, without_details: bool) -> Message:
    """Its buttons last for as long as there is something for them to do."""
    text = f"{data.markup} {'' if without_details else escape(clip(data.detail, 1500))}".strip()
    blocks = [section(text)]
    if data.moment and data.moment == booking.missed_at:
        value = booking_value(booking.id, data.moment)
        blocks.append(actions([button("Run now", buttons.RUN_BOOKING, value, "primary")]))
    elif data.request_pk == booking.request_pk and booking.status is Status.STOPPED:
        blocks += _buttons(booking)
    return Message(text, blocks)
