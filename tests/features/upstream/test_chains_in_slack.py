"""Chains as people meet them: in /dag-status, on cards and in alerts."""

import pytest

from tests.support import chain_dags
from tests.support.bot import alerts, trigger, watch

DAY, RUN = "2026-12-29", "for_2026-12-29"
CAUSE = "The replica is 9 hours behind."
# A chain takes many requests in a row, and a busy Airflow is slow to answer each.
PATIENCE = 300
# Sam may view mart and clean, but not the root. Jane may retry it, and Vera may only look.
RULES = """
    [[rules]]
    who = "U0JANEDOE"
    allow = ["trigger", "operate"]

    [[rules]]
    who = "U00SAMLEE"
    allow = "trigger"
    dags = ["*_mart", "*_clean"]

    [[rules]]
    who = "U00VIEWER"
    allow = "view"
"""
FOLLOWERS = """
for name in ("report", "export"):
    with dag(name):
        sensor("wait", "ingest", failed_states=["failed"])

with dag("parent"):
    TriggerDagRunOperator(
        task_id="go", trigger_dag_id="PREFIX_child", wait_for_completion=True, poke_interval=2
    )

with dag("child"):
    extract()
"""


@pytest.fixture
def dags(airflow):
    with chain_dags.loaded(airflow, chain_dags.CHAIN, FOLLOWERS) as dags:
        yield dags


def test_from_a_late_table_to_a_retried_root_and_a_finished_table(dags, start_bot, airflow, slack, jane, sam):
    vera = slack.add_person("vera.viewer", id="U00VIEWER")
    for name in ("ingest", "clean"):
        dags.start(name, DAY)
    bot = start_bot(airflow, RULES)
    airflow.wait_run(dags.ingest, RUN, "failed")
    dags.wait_poked("clean", RUN, "wait_for_ingest")

    answer = jane.command(f"/dag-status {dags.mart}")
    chain = answer.wait_text(CAUSE)
    assert "has no runs" in answer.messages[0].text
    assert (
        f"{dags.mart} has {dags.customers}, but lacks {dags.orders}, which {dags.clean} makes. "
        f"{dags.clean} waits for {dags.ingest} (for Tue 29 Dec"
    ) in chain.text
    assert "in extract." in chain.text
    assert chain.buttons == [f"Retry {dags.ingest}", f"Open {dags.ingest}", "Notify me"]

    looking = vera.command(f"/dag-status {dags.clean} {RUN}", vera.dm).wait_text(CAUSE)
    assert looking.buttons == [f"Open {dags.ingest}", "Notify me"]
    vera.command(f"/dag-status {dags.clean} {DAY}").wait_text(CAUSE)
    cut = sam.command(f"/dag-status {dags.clean}").wait_text("waits for a DAG that cannot be named here.")
    sam.click(cut, "Notify me")
    sams_card = slack.wait_message(sam.dm, "cannot be named here")
    vera.click(looking, "Notify me")
    veras_card = slack.wait_message(vera.dm, ["Running", f"waits for {dags.ingest}", CAUSE], timeout=PATIENCE)
    for message in (cut, sams_card):
        assert dags.ingest not in str(message.blocks)
        assert "replica" not in str(message.blocks)
    jane.click(chain, "Open").wait_text(f"{dags.ingest} holds up {dags.clean} and {dags.mart}.")

    jane.click(chain, "Notify me").wait_text(f"when the next run of {dags.mart} ends")
    jane.click(chain, "Retry").wait_text(f"Retrying the failed tasks of {dags.ingest}")
    table = slack.wait_message(jane.dm, ["Succeeded", dags.mart], timeout=PATIENCE)
    assert table.wait_reply("succeeded").pings == {jane.id}
    assert "waits for" not in veras_card.wait_text("Succeeded").text
    assert bot.sql("SELECT 1 FROM next_run_followers") == []


@pytest.mark.slow
@pytest.mark.timeout(900)
def test_failures_with_one_root_share_its_alert_and_ping_once(dags, start_bot, airflow, slack, jane, ada):
    bot = start_bot(airflow, '[owners]\nairflow = "S0DATATEAM"')
    watch(jane, f"{dags.prefix}_*")
    # This channel hears nothing of the root.
    for name in (dags.report, dags.export):
        watch(jane, name, "general")
    dags.start("clean", DAY)
    dags.wait_poked("clean", RUN, "wait_for_ingest")
    for name in ("report", "export", "ingest"):
        dags.start(name, DAY)

    root = slack.wait_message(containing=["3 DAGs failed", dags.ingest, CAUSE], timeout=PATIENCE)
    root.wait_text(f"Holds up {dags.clean}, {dags.mart}", PATIENCE)
    theirs = slack.wait_message("general", [f"2 DAGs failed, waiting for {dags.ingest}", CAUSE])
    assert (root.pings, theirs.pings) == ({"S0DATATEAM"}, set())
    assert f"Retry {dags.ingest}" in theirs.buttons

    # The sensors would fail again at once if they were retried before their root has succeeded.
    preview = ada.click(root, "Retry all").modal(dags.export)
    assert preview.text.index(dags.ingest) < min(map(preview.text.index, (dags.report, dags.export)))
    assert preview.submit().closed
    root.wait_text("3 DAGs recovered", timeout=PATIENCE)
    theirs.wait_text("2 DAGs recovered")

    # The child fails with the same error as that root, so it runs once that incident is over.
    parent = trigger(ada, dags.parent, ada.dm)
    notice = parent.wait_reply(
        [f"{dags.parent} failed waiting for its run of {dags.child}, which failed", CAUSE], PATIENCE
    )
    assert f"Retry {dags.child}" in notice.buttons
    child = slack.wait_message(containing=["2 DAGs failed", dags.child, dags.parent], timeout=PATIENCE)
    parent.wait_text(f"Triggered {dags.child}")
    assert dags.child in parent.links[dags.child]
    bot.wait_idle()
    assert (set(alerts(slack)), alerts(slack, "general")) == ({root, child}, [theirs])
