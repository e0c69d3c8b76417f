"""A digest comes once, and subscriptions can be declared and overseen."""

from datetime import UTC, datetime

import pytest

from tests.support.bot import watch
from tests.support.oncall import clock_time, digests, make_digest_due

pytestmark = pytest.mark.slow


def test_a_digest_comes_once_from_two_replicas_and_after_an_outage(start_bot, airflow3, dags3, slack, jane):
    first, second = start_bot(airflow3), start_bot(airflow3)
    command = f"/dag-watch {dags3.root} digest {clock_time(jane, hours=6)}"
    jane.command(command).wait_text(["now gets", jane.user.zone, "The next digest"])
    jane.command(command).wait_text("already gets")

    def wait_next(number):
        slack.wait(lambda: len(digests(slack)) >= number, "a digest")
        ((due_at,),) = first.sql("SELECT digest_due_at FROM subscriptions")
        assert datetime.fromisoformat(f"{due_at}Z") > datetime.now(UTC)
        first.wait_idle()
        assert len(digests(slack)) == number

    make_digest_due(first, seconds=1)
    wait_next(1)
    assert "all is well" in digests(slack)[0].text

    # After ten days without a digest, it is killed as soon as it has queued one.
    second.stop()
    first.stop()
    make_digest_due(first, days=10)
    first.start()
    slack.wait(lambda: len(first.sql("SELECT 1 FROM messages WHERE kind = 'digest'")) == 2, "it to be queued")
    first.restart()
    wait_next(2)

    jane.command(f"/dag-watch {dags3.root} digest off").wait_text("has stopped")
    assert not first.sql("SELECT 1 FROM subscriptions")


def test_declared_subscriptions_are_fixed_and_admins_see_all(start_bot, airflow3, dags3, slack, jane, ada):
    declared = f"""
        [[subscriptions]]
        channel = "{slack.channel().id}"
        dags = "{dags3.prefix}_*"
        digest = "{clock_time(ada, hours=6)}"
        zone = "{ada.user.zone}"
    """
    bot = start_bot(airflow3, declared)
    slack.wait_message(containing="settings turned on alerts")
    watch(jane, dags3.other, jane.dm)
    airflow3.trigger(dags3.root)
    alert = slack.wait_message(containing=["Failed", dags3.root, "holds up", dags3.mart])
    make_digest_due(bot, seconds=1)
    slack.wait_message(containing=["Digest", "1 failing, 1 late", "is held up"])

    ada.command(f"/dag-watch remove {dags3.prefix}_*").wait_text("fixed in dagbot.toml")
    jane.command("/dag-watch all").wait_text("Only admins")
    ada.click(alert, "Mute for an hour")
    alert.wait_reply("muted")
    everything = ada.command("/dag-watch all").modal(["Fixed in dagbot.toml", "in the DM of", "is muted in"])
    assert "Edit" not in everything.buttons
    everything.click("Mute for a day", near=f"{dags3.prefix}_*")
    slack.wait_message(containing="muted the alerts")
    everything.click("Remove")
    slack.wait_message(jane.dm, "ada.ops turned off alerts")

    bot.stop()
    bot = start_bot(airflow3, declared + 'mentions = "U0JANEDOE"')
    slack.wait_message(containing="settings changed the alerts")
    assert bot.sql("SELECT 1 FROM mutes WHERE subscription_pk IS NOT NULL")
    bot.stop()
    start_bot(airflow3, "# Nothing is declared.")
    slack.wait_message(containing="settings turned off alerts")
    alert.wait_text("No longer followed")
