"""A digest comes once, and subscriptions can be declared and overseen."""

from datetime import UTC, datetime

import pytest

from bot.airflow import load
from tests.support import chain_dags
from tests.support.bot import watch
from tests.support.memory_airflow import Dag, Task, fail, held
from tests.support.oncall import clock_time, digests, make_digest_due

DAGS = [Dag("sales_root", Task("extract", fail())), held("sales_second")]


def test_a_digest_comes_at_its_time_and_once_after_an_outage(bot_in_process, slack, jane):
    command = f"/dag-watch sales_root digest {clock_time(jane, hours=6)}"
    jane.command(command).wait_text(["now gets", jane.user.zone, "The next digest"])
    jane.command(command).wait_text("already gets")
    for hours, so_far in ((5, 0), (1, 1), (10 * 24, 2)):
        bot_in_process.skip_time(hours * 3600)
        bot_in_process.pass_time(30, step=10)
        assert len(digests(slack)) == so_far
    assert "all is well" in digests(slack)[0].text
    jane.command("/dag-watch sales_root digest off").wait_text("has stopped")
    jane.command("/dag-watch").modal("Nothing is watched")


def test_a_digest_is_on_time_while_airflow_is_busy(bot_in_process, memory_airflow, slack, jane):
    jane.command(f"/dag-watch sales_* digest {clock_time(jane, hours=6)}").wait_text("The next digest")
    levels = []
    memory_airflow.proxy.before(lambda _: levels.append(load._priority.get()), "/dags/sales_")
    # Polls are what a busy Airflow slows down, so here none runs at all.
    bot_in_process.skip_time(6 * 3600)
    bot_in_process.jobs.empty_queues()
    bot_in_process.skip_time(1)
    bot_in_process.jobs.empty_queues()
    assert len(digests(slack)) == 1
    assert set(levels) == {load.Priority.HIGH}


def test_a_dag_that_answers_500_does_not_hold_the_digest_up(bot_in_process, memory_airflow, slack, jane):
    jane.command(f"/dag-watch sales_* digest {clock_time(jane, hours=6)}").wait_text("The next digest")
    memory_airflow.proxy.refuse(500, "/dags/sales_second/dagRuns")
    bot_in_process.skip_time(6 * 3600)
    slack.wait_message(containing=["Digest", "1 DAG"], timeout=5)


@pytest.mark.slow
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


@pytest.mark.slow
def test_an_alert_and_a_digest_name_what_a_failure_holds_up(bot3, airflow3, dags3, slack, ada):
    watch(ada, f"{dags3.prefix}_*")
    ada.command(f"/dag-watch {dags3.prefix}_* digest {clock_time(ada, hours=6)}").wait_text("The next digest")
    airflow3.trigger(dags3.root)
    slack.wait_message(containing=["Failed", dags3.root, "holds up", dags3.mart])
    make_digest_due(bot3, seconds=1)
    slack.wait_message(containing=["Digest", "1 failing, 1 delayed", "is held up"])


def test_declared_subscriptions_are_fixed_and_admins_see_all(
    start_in_process, memory_airflow, slack, jane, ada
):
    declared = f"""
        [[subscriptions]]
        channel = "{slack.channel().id}"
        dags = "sales_*"
        digest = "{clock_time(ada, hours=6)}"
        zone = "{ada.user.zone}"
    """
    bot = start_in_process(declared)
    slack.wait_message(containing="settings turned on alerts")
    watch(jane, "sales_second", jane.dm)
    memory_airflow.trigger("sales_root")
    alert = slack.wait_message(containing=["Failed", "sales_root"])
    bot.skip_time(6 * 3600)
    slack.wait_message(containing=["Digest", "1 failing"])

    ada.command("/dag-watch remove sales_*").wait_text("fixed in dagbot.toml")
    jane.command("/dag-watch all").wait_text("Only admins")
    ada.click(alert, "Mute for an hour")
    alert.wait_reply("muted")
    everything = ada.command("/dag-watch all").modal(["Fixed in dagbot.toml", "in the DM of", "is muted in"])
    assert "Edit" not in everything.buttons
    everything.click("Mute for a day", near="sales_*")
    slack.wait_message(containing="muted the alerts")
    everything.click("Remove")
    slack.wait_message(jane.dm, "ada.ops turned off alerts")

    bot.stop()
    bot = start_in_process(declared + 'mentions = "U0JANEDOE"')
    slack.wait_message(containing="settings changed the alerts")
    assert bot.sql("SELECT 1 FROM mutes WHERE subscription_pk IS NOT NULL")
    bot.stop()
    start_in_process("# Nothing is declared.")
    slack.wait_message(containing="settings turned off alerts")
    alert.wait_text("No longer followed")


NAMED_COPIES = """
with dag("regions"):

    @task(map_index_template="{{ task.op_kwargs.region }}")
    def load(region):
        if region == "EMEA":
            raise ValueError("no rows")

    load.expand(region=["AMER", "EMEA"])
"""


@pytest.mark.slow
def test_a_digest_calls_a_failed_copy_by_its_name(start_bot, airflow3, slack, ada):
    with chain_dags.loaded(airflow3, NAMED_COPIES) as dags:
        airflow3.wait_run(dags.regions, airflow3.trigger(dags.regions), "failed")
        bot = start_bot(airflow3)
        ada.command(f"/dag-watch {dags.regions} digest {clock_time(ada, hours=6)}").wait_text("next digest")
        make_digest_due(bot, seconds=1)
        slack.wait_message(containing=["Digest", "load[EMEA]", "no rows"])
