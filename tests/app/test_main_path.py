import re
from urllib.parse import quote

import requests

from tests.support import runs
from tests.support.bot import run_id_on, trigger
from tests.support.memory_airflow import held
from tests.support.sample_dags import QUICK

DAGS = [QUICK, held("held_main")]


def test_a_run_gets_one_live_card_and_one_notice(start_bot, airflow, slack, jane, gate):
    bot = start_bot(airflow, DAGBOT_OUTPUT_URL="gs://bucket/runs/{dag_id}/{run_id}")
    card = trigger(jane, "gated", gate=gate)
    run_id = run_id_on(card)
    assert re.fullmatch(r"manual__jane\.doe_\d{4}-\d\d-\d\dT[\d:.]{15}-0[78]00", run_id)
    card.wait_text(["Running", "1 of 3 tasks done", "Now: wait_at_gate", "by jane.doe", f"gate = {gate}"])
    assert "Running or queued" in jane.command("/dag-status").wait_text(["Your runs (1)", "gated"]).text

    in_airflow = runs.fetch(airflow, "gated", run_id)
    assert in_airflow["conf"] == {"gate": str(gate)}
    assert "Jane Doe (U0JANEDOE)" in in_airflow["note"]
    folder = "https://console.cloud.google.com/storage/browser/bucket/runs/gated"
    label = "Graph View" if airflow.release.startswith("2.") else "Open in Airflow"
    links = card.links
    assert links.pop("Run output") == f"{folder}/{quote(run_id)}"
    assert links.pop("All outputs") == folder
    assert quote(run_id, safe="") in links[label]
    assert requests.get(links[label], timeout=60).ok

    gate.write_text("go")
    notice = card.wait_reply("succeeded")
    assert notice.pings == {jane.id}
    card.wait_text(["Succeeded", "3 of 3 tasks done", "took"])
    bot.wait_idle()
    assert slack.messages(replies=True) == [card, notice]


def test_the_bot_restarts_during_a_run_and_the_thread_goes_on(bot_in_process, memory_airflow, slack, jane):
    card = trigger(jane, "held_main")
    card.wait_text("Queued")
    bot_in_process.kill()
    runs.succeed(memory_airflow, "held_main", run_id_on(card))
    bot_in_process.start()
    notice = card.wait_reply("succeeded")
    card.wait_text("Succeeded")
    bot_in_process.restart().wait_idle()
    assert slack.messages(replies=True) == [card, notice]
    assert list(card.links) == ["Open in Airflow"]


def test_the_card_reaches_the_person_where_the_bot_cannot_post(start_in_process, slack, jane, sam):
    start_in_process()
    for place in ("leadership", slack.dm_between(jane, sam)):
        slack.channel(place).members.add(jane.id)
        card = trigger(jane, "bot_quick", place)
        assert card.channel_id == jane.dm.id
        assert card.wait_reply("succeeded").pings == {jane.id}
        assert "region = a b" in card.wait_text("Succeeded").text
    assert trigger(jane, "bot_quick", "general").channel_id == slack.channel("general").id


def test_a_template_takes_arguments_variables_and_the_persons_name(start_in_process, memory_airflow, jane):
    memory_airflow.set_variable("bot_bucket", "reports\n")
    toml = """
        [dags.bot_quick]
        output_url = "s3://{var.bot_bucket}/{dag_id}/{instantiator}/{params.region}"
    """
    start_in_process(toml)
    card = trigger(jane, "bot_quick").wait_text("Run output")
    console = "https://s3.console.aws.amazon.com/s3/buckets/reports?prefix="
    assert card.links["Run output"] == f"{console}bot_quick/jane.doe/a%20b/"
    assert card.links["All outputs"] == f"{console}bot_quick/"


def test_what_people_type_stays_text(start_in_process, jane):
    start_in_process()
    card = trigger(jane, "bot_quick", region="<!channel> @here <https://example.com|click> `x`")
    card.wait_reply("succeeded")
    assert not card.mentions
    assert list(card.links) == ["Open in Airflow"]
    assert "<!channel> @here" in card.text
