"""Subscriptions as people edit them, and time moved on behind a bot's back."""

from datetime import timedelta
from zoneinfo import ZoneInfo

from bot.kernel import clock
from tests.support.bot import MAIN_CHANNEL, watch


def edit(person, what, *events, channel=MAIN_CHANNEL):
    return with_more_options(person.click(watch(person, what, channel), "Edit").modal()).choose(
        "Tell us about", *events
    )


def with_more_options(form):
    """A subscription that no preset fits opens with them already."""
    if "More options" in form.wait_text("Which DAGs").buttons:
        form.click("More options")
    return form.wait_text("Time limits")


def clock_time(person, **from_now):
    """What the person's clock will show."""
    return f"{(clock.now() + timedelta(**from_now)).astimezone(ZoneInfo(person.user.zone)):%H:%M}"


def set_back(bot, table, column, where="true", **ago):
    moment = f"{clock.now() - timedelta(**ago):%Y-%m-%d %H:%M:%S.%f}"
    bot.sql(f"UPDATE {table} SET {column} = :moment WHERE {where}", moment=moment)


def make_digest_due(bot, **ago):
    set_back(bot, "subscriptions", "digest_due_at", "digest_due_at IS NOT NULL", **ago)
    set_back(bot, "jobs", "due_at", "kind = 'digest'", **ago)


def digests(slack):
    return slack.messages(containing="Digest")
