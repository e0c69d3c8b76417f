"""Books through the form, and brings a booking's time without waiting for it."""

from datetime import timedelta
from zoneinfo import ZoneInfo

from bot.kernel import clock
from tests.support.slack import MAIN_CHANNEL


def far_time(person):
    """Half a day from now on their clock, so that no start comes by itself during a test."""
    return f"{clock.now().astimezone(ZoneInfo(person.user.zone)) + timedelta(hours=12):%H}:00"


def confirm(form):
    """From a filled-in form. Returns what the confirmation said."""
    submission = form.submit()
    assert submission.updated, submission
    said = form.wait_text("yet ·").text
    assert form.submit().closed
    return said


def book(person, command, channel=MAIN_CHANNEL, days="daily"):
    """Returns the booking's card."""
    slack = person.slack
    before = set(slack.messages(channel))
    confirm(person.command(f"/trigger {command} {days} at {far_time(person)}", channel).modal("Starts at"))
    return slack.wait(
        lambda: next((one for one in slack.messages(channel, "booked by") if one not in before), None),
        "its card",
    )


def bring_time(bot, ago=timedelta(0), which="status = 'active'"):
    """As if the next start of these bookings had been so long ago."""
    moment = f"{clock.now() - ago:%Y-%m-%d %H:%M:%S}.000000"
    # They are chosen first, as `which` may ask about the columns that are changed here.
    for (pk,) in bot.sql(f"SELECT id FROM bookings WHERE {which}"):
        bot.sql("UPDATE bookings SET next_at = :at, revision = revision + 1 WHERE id = :pk", at=moment, pk=pk)
        bot.make_due("booking", "bookings", f"id = {pk}")
