"""Pauses from Slack, and what is resumed when they end."""

import uuid
from datetime import timedelta

import pytest

from bot.features.maintenance.service import WATCH_SECONDS
from bot.kernel import clock
from tests.support.bot import watch
from tests.support.days import day
from tests.support.harness.bot import BotInProcess
from tests.support.memory_airflow import Dag
from tests.support.oncall import set_back, with_more_options
from tests.support.proxy import Answer
from tests.support.slack import MAIN_CHANNEL
from tests.support.waiting import wait_for

EVERYONE = """
    [[rules]]
    who = "members"
    allow = "operate"
"""
RULES = """
    [[rules]]
    who = "U00ADAOPS"
    allow = "operate"

    [[rules]]
    who = "S0DATATEAM"
    allow = "view"

    [[rules]]
    who = "S0DATATEAM"
    allow = "operate"
    dags = "{}"
"""


class Dags:
    """`e`, or `owing`, misses a run a day, and never gets a slot for one. `ab` is outside the pattern."""

    def __init__(self, airflow):
        self.airflow, self.stem = airflow, f"mt{uuid.uuid4().hex[:6]}"
        self.pattern = f"{self.stem}_?"
        self.a, self.b, self.c, self.d, self.e, self.ab = (f"{self.stem}_{end}" for end in [*"abcde", "ab"])
        self.owing = self.e
        plain = [Dag(one) for one in (self.a, self.b, self.c, self.d, self.ab)]
        for slots in (1, 0):
            daily = {"schedule": "0 0 * * *", "start": day(12), "catchup": True, "max_active_runs": slots}
            airflow.declare(self.stem, *plain, Dag(self.owing, paused=True, **daily))
        wait_for(
            lambda: self._read(self.owing)["max_active_runs"] == 0, what="Airflow to read the file again"
        )
        airflow.set_paused(self.owing, False)

    def _read(self, dag_id):
        return self.airflow.api("GET", f"/dags/{dag_id}")

    def paused(self):
        every = (self.a, self.b, self.c, self.d, self.e, self.ab)
        return {dag_id for dag_id in every if self._read(dag_id)["is_paused"]}

    def toggle(self, dag_id):
        self.airflow.set_paused(dag_id, False)
        self.airflow.set_paused(dag_id, True)


@pytest.fixture
def dags(memory_airflow):
    return Dags(memory_airflow)


def open_form(person, what, channel=MAIN_CHANNEL):
    status = person.command(f"/dag-status {what}", channel).wait_text(what)
    return person.click(status, "Pause these…" if what[-1] in "?*" else "Pause").modal("Why")


def pause(person, what, why, until="In 1 hour", channel=MAIN_CHANNEL):
    before = set(person.slack.messages(channel))
    assert open_form(person, what, channel).fill("Why", why).choose("Resume", until).submit().closed
    slack = person.slack
    card = slack.wait(lambda: next(iter(set(slack.messages(channel, what)) - before), None), "its card")
    return card.wait_text(f"{person.name} paused")


def resume(person, card):
    assert person.click(card, "Resume…").modal("paused this").submit().closed
    return card.wait_reply("ended the pause")


def run_out(bot, hours):
    if isinstance(bot, BotInProcess):
        bot.skip_time(hours * 3600)
        return
    timed = "until IS NOT NULL AND finished_at IS NULL"
    bot.sql(f"UPDATE maintenances SET until = created_at WHERE {timed}")
    bot.make_due("maintenance", "maintenances", timed)


def line(message, start):
    return next(one for one in message.text.splitlines() if start in one)


@pytest.mark.every_release
def test_only_what_it_paused_and_nobody_changed_is_resumed(start_on_each, each_airflow, slack, jane, sam):
    dags = Dags(each_airflow)
    each_airflow.set_paused(dags.d, True)
    bot = start_on_each(EVERYONE)
    form = open_form(jane, dags.pattern).wait_text(["To be paused (4)", "not mine to resume (1)"])
    assert dags.ab not in form.text
    form.fill("Why", "new <!channel> warehouse").choose("Resume", "At the time below")
    form.pick("Time", clock.now() - timedelta(hours=1))
    assert "has passed" in form.submit().errors["Time"]
    form.pick("Time", clock.now() + timedelta(hours=2))
    assert form.submit().replay().closed
    card = slack.wait_message(containing=["jane.doe paused 4 DAGs", "new <!channel> warehouse", "until"])
    card.wait_text(["will start the missed runs", f"{dags.owing} (about 1"])
    assert not card.mentions
    assert ("audit log" in card.text) == (each_airflow.release == "3.0")
    if each_airflow.release == "3.0":
        pytest.skip("Its audit log does not tell a pause from an unpause, which the card has just said.")
    assert dags.paused() == {dags.a, dags.b, dags.c, dags.d, dags.e}
    sam.command(f"/dag-status {dags.a}").wait_text(["paused by jane.doe until", "warehouse"])
    sam.command(f"/dag-status paused {dags.pattern}").wait_text(["paused by jane.doe until", "warehouse"])

    # A second pause joins the first on `a`. In Airflow, `b` is paused anew while the bot is away.
    overlap = pause(sam, f"{dags.a}*", "a slower job", "When someone presses Resume")
    each_airflow.set_paused(dags.c, False)
    bot.kill()
    dags.toggle(dags.b)
    run_out(bot, hours=2)
    bot.start()
    ended_notice = card.wait_reply("The time is up")
    assert dags.paused() == {dags.a, dags.ab, dags.b, dags.d}
    assert line(ended_notice, "Resumed:").endswith(f": {dags.e}")
    assert dags.a in line(ended_notice, "for another pause")
    assert "paused again by admin in Airflow" in line(ended_notice, dags.b)
    assert "unpaused by admin in Airflow" in line(ended_notice, dags.c)
    assert dags.owing in line(ended_notice, "Catch-up now starts")
    assert not card.wait_text("Pause over").buttons
    assert "jane.doe" not in sam.command(f"/dag-status {dags.b}").wait_text("Paused").text

    assert not resume(jane, overlap).mentions
    assert dags.paused() == {dags.b, dags.d}
    bot.wait_idle()
    assert len(slack.messages(containing="Why:")) == 2
    results = bot.sql("SELECT action, result, user_name FROM audit WHERE dag_id = :id ORDER BY id", id=dags.e)
    assert results == [
        ("pause", "requested", "jane.doe"),
        ("pause", "done", "jane.doe"),
        ("unpause", "done", "dagbot"),
    ]


def test_without_the_audit_log_it_says_what_it_cannot_see(
    start_in_process, memory_airflow, dags, slack, jane, sam
):
    memory_airflow.proxy.refuse(403, "/eventLogs")
    bot = start_in_process(EVERYONE)
    card = pause(jane, dags.pattern, "secret merger", channel="partner-connect")
    jane.click(card, "Details").modal("I may not notice if someone unpauses").close()
    assert "merger" not in card.text

    # What passes through the bot needs no log.
    sam.click(sam.command(f"/dag-status {dags.a}").wait_text("Paused"), "Unpause")
    card.wait_text("unpaused by sam.lee in Slack")
    memory_airflow.set_paused(dags.a, True)
    memory_airflow.set_paused(dags.b, False)
    own = pause(sam, dags.b, "my own reason", "When someone presses Resume")

    assert jane.click(card, "Change the time…").modal().choose("Resume", "In 4 hours").submit().closed
    card.wait_reply("jane.doe changed the time")
    run_out(bot, hours=4)
    card.wait_reply(["The time is up", "I cannot rule out"])
    assert dags.paused() == {dags.a, dags.b}
    status = sam.command(f"/dag-status {dags.b}").wait_text("my own reason")
    assert sam.click(status, "Resume…").modal(dags.b).submit().closed
    own.wait_reply("sam.lee ended the pause")
    assert dags.paused() == {dags.a}


def test_lost_answers_refusals_and_an_outage_at_the_end(start_in_process, memory_airflow, dags, slack, jane):
    bot = start_in_process(EVERYONE)
    memory_airflow.proxy.lose_answer(f"PATCH .*/{dags.a}\\?", times=3)
    memory_airflow.proxy.before(
        lambda _: Answer.json(404, {"detail": "No such DAG"}), f"PATCH .*/{dags.b}\\?"
    )
    card = pause(jane, dags.pattern, "upgrade")
    card.wait_reply(["I could not pause", dags.b])
    assert dags.paused() == {dags.a, dags.c, dags.d, dags.e}
    memory_airflow.api(
        "PATCH", "/dags", {"is_paused": True}, {"dag_id_pattern": dags.c, "update_mask": "is_paused"}
    )

    memory_airflow.proxy.down()
    run_out(bot, hours=1)
    card.wait_reply("Airflow is not answering")
    memory_airflow.proxy.heal()
    memory_airflow.proxy.lose_answer(f"PATCH .*/{dags.d}\\?")
    ended_notice = card.wait_reply("The time is up")
    assert dags.paused() == {dags.c}
    assert line(ended_notice, "Resumed:").endswith(f": {dags.a}, {dags.d}, {dags.e}")
    assert "bulk pause" in line(ended_notice, dags.c)

    # A pause that Airflow could not take in time is not made later.
    form = open_form(jane, dags.ab).fill("Why", "too late").choose("Resume", "In 1 hour")
    memory_airflow.proxy.down()
    assert form.submit().closed
    late = slack.wait_message(containing=["is pausing", "Airflow is not answering"])
    bot.skip_time(3000)
    late.wait_text(["I paused nothing", "I gave up"])
    assert dags.paused() == {dags.c}


def test_rights_hold_for_the_list_the_button_and_the_timer(start_in_process, dags, slack, jane, ada):
    bot = start_in_process(RULES.format(f"{dags.stem}_[ab]"))
    card = pause(jane, dags.pattern, "upgrade")
    assert dags.paused() == {dags.a, dags.b}
    form = open_form(jane, dags.pattern).wait_text(["both are over (2)", "lack the “operate” right (3)"])
    bot.stop()
    run_out(bot, hours=1)
    start_in_process(RULES.format(dags.a))
    assert form.fill("Why", "typed with care").choose("Resume", "In 1 hour").submit().updated
    assert "Other DAGs match now" in form.text and form.value("Why") == "typed with care"
    form.close()
    card.wait_reply("I resumed nothing")
    jane.click(card, "Resume…").wait_text("You need the “operate” right")
    assert dags.paused() == {dags.a, dags.b}
    resume(ada, card)
    assert not dags.paused()


def test_a_held_dag_is_not_called_late(start_in_process, dags, slack, jane):
    bot = start_in_process(EVERYONE)
    card = pause(jane, dags.owing, "upgrade")
    # Within minutes of its end the pause still counts, and the DAG is now active and days behind.
    resume(jane, card)
    form = with_more_options(jane.click(watch(jane, dags.pattern), "Edit").modal())
    assert form.choose("Tell us about", "does not start").submit().closed
    set_back(bot, "subscriptions", "since", days=30)
    bot.pass_time(60, step=20)
    assert not slack.messages(containing="Did not start")
    bot.skip_time(3600)
    slack.wait_message(containing=["Did not start", dags.owing])


def test_a_card_says_when_a_paused_dag_has_left_airflow_and_come_back(
    bot_in_process, memory_airflow, slack, ada
):
    memory_airflow.declare("leaving", Dag("leaving"))
    modal = ada.click(ada.command("/dag-status leaving").wait_text(), "Pause").modal("Why")
    modal.fill("Why", "an upgrade")
    modal.choose("Resume", "When someone presses Resume")
    modal.submit()
    card = slack.wait_message(MAIN_CHANNEL, "until someone presses Resume")
    memory_airflow.remove_dags("leaving")
    bot_in_process.pass_time(WATCH_SECONDS)
    card.wait_text("No longer in Airflow: leaving")
    memory_airflow.declare("leaving", Dag("leaving", paused=True))
    bot_in_process.pass_time(2 * WATCH_SECONDS)
    assert "No longer" not in card.text
    assert "Resume…" in card.buttons
