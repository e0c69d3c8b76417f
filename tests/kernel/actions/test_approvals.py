import csv
import io
import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support import runs
from tests.support.bot import run_id_on, submit, trigger
from tests.support.memory_airflow import held

DAG = "held_approval"
DAGS = [held(DAG)]
RULES = """
    [[rules]]
    who = "members"
    allow = "trigger"

    [[rules]]
    who = ["S0DATATEAM", "U00SAMLEE"]
    allow = "approve"

    [[rules]]
    dags = "held_approval"
    second_person = true
"""


@pytest.fixture
def guarded(start_in_process):
    return start_in_process(RULES)


def test_two_clicks_at_once_start_one_run_with_the_values_shown(
    start_in_process, memory_airflow, jane, sam, ada
):
    guarded = start_in_process(RULES)
    card = trigger(jane, DAG, label="a & b", pin="swordfish")
    card.wait_text(["Approval needed", 'label = "a & b"', 'pin = "••••••"'])
    assert {sam.id, "S0DATATEAM"} <= card.pings
    approve = card.button("Approve")
    assert "cannot approve your own" in jane.click(approve).text
    assert runs.run_ids(memory_airflow, DAG) == []
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda person: person.click(approve), (sam, ada)))
    card.wait_text(["Queued", "by jane.doe", "approved by"])
    guarded.wait_idle()
    assert runs.run_ids(memory_airflow, DAG) == [run_id_on(card)]
    run = runs.fetch(memory_airflow, DAG, run_id_on(card))
    assert run["conf"] == {"label": "a & b", "pin": "swordfish"}
    assert "Jane Doe (U0JANEDOE). Approved by" in run["note"]
    assert len(guarded.sql("SELECT 1 FROM audit WHERE action = 'approve' AND result = 'done'")) == 1


def test_retry_and_run_again_do_not_get_round_it(guarded, memory_airflow, slack, jane, ada):
    card = trigger(jane, DAG)
    ada.click(card, "Approve")
    card.wait_text("Queued")
    runs.mark(memory_airflow, DAG, run_id_on(card), "failed")
    jane.click(card, "Retry")
    request = card.wait_reply(["Approval needed", "retry the failed tasks"])
    assert jane.run_again(card).submit().closed
    slack.wait_message(containing=["Approval needed", "wants to start"])
    guarded.wait_idle()
    assert memory_airflow.run_ids(DAG) == [run_id_on(card)]
    assert runs.fetch(memory_airflow, DAG, run_id_on(card))["state"] == "failed"
    ada.click(request, "Approve")
    assert not card.wait_reply("retried the failed tasks").pings
    assert runs.fetch(memory_airflow, DAG, run_id_on(card))["state"] == "queued"


def test_a_rejected_or_expired_request_starts_nothing_and_keeps_no_secret(guarded, memory_airflow, jane, ada):
    rejected, expired = (
        trigger(jane, DAG, pin="swordfish"),
        trigger(jane, DAG, label="later", pin="swordfish"),
    )
    late = expired.button("Approve")

    def stored():
        """Read while the bot runs, as SQLite removes its log when it stops."""
        return b"".join(path.read_bytes() for path in guarded.folder.glob("dagbot.db*"))

    # The ordinary value shows that the search looks in the right place.
    assert b'"later"' in stored()
    assert b"swordfish" not in stored()
    ada.click(rejected, "Reject")
    assert rejected.wait_reply(["did not start", "rejected it"]).pings == {jane.id}
    guarded.skip_time(24 * 3600)
    expired.wait_reply("Nobody approved it in time")
    assert "has expired" in ada.click(late).text
    assert memory_airflow.run_ids(DAG) == []
    assert b"swordfish" not in stored()
    assert guarded.engine.db.fault is None


def test_a_request_made_in_a_dm_reaches_the_approvers(guarded, slack, jane, sam, ada):
    guest = slack.person("gus.guest")
    slack.group().members.add(guest.id)
    card = trigger(jane, DAG, jane.dm)
    copy = slack.wait_message(sam.dm, "Approval needed")
    ada.home("Approval needed").click("Approve")
    copy.wait_text("Approved by @ada.ops")
    card.wait_text("Queued")
    assert not slack.messages(guest.dm)


def test_a_runaway_is_stopped_and_the_audit_trail_tells_of_it(start_in_process, slack, jane):
    bot = start_in_process("[limits]\ntriggers_per_minute = 1")
    mallory = slack.add_person("=sum(a1)")
    submit(mallory, DAG)
    form = mallory.command(f"/trigger {DAG} label=again").modal()
    assert "the limit" in " ".join(form.submit().errors.values())
    jane.command("/dag-watch held_approv*").wait_text("gets alerts")
    bot.wait_idle()

    def audit(*arguments):
        return bot.run("audit", *arguments).stdout

    rows = json.loads(audit("--format", "JSON", "--dag", "HELD_APP*", "--person", mallory.id))
    assert sorted((row["action"], row["result"]) for row in rows) == [
        ("trigger", one) for one in ("done", "refused", "requested")
    ]
    assert {row["channel"] for row in rows} == {slack.channel().id}
    assert {row["user_name"] for row in csv.DictReader(io.StringIO(audit("--format", "csv")))} == {
        "'=sum(a1)",
        "jane.doe",
    }
    assert "subscribe" in audit("--person", "@Jane.Doe", "--since", rows[0]["at"][:10])
    assert len(audit("--until", "2020-01-01").splitlines()) == 1
