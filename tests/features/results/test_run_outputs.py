"""A run's result, from a real task to the card's thread."""

import csv
import os
import signal
import uuid

import pytest

from bot.features.results.rules import output_of
from bot.kernel.model.runs import RunRef
from bot.kernel.model.xcoms import Source
from tests.support import runs
from tests.support.adapter import adapter_for
from tests.support.bot import run_id_on, trigger
from tests.support.proxy import Answer
from tests.support.result_dags import SOURCE


@pytest.fixture(scope="module")
def dag_id(airflow):
    name = f"results_{uuid.uuid4().hex[:8]}"
    airflow.add_dags(name, SOURCE.replace("NAME", name))
    yield name
    airflow.remove_dags(name)


def results(card):
    return [reply for reply in card.replies if "Result of" in reply.text]


def rows_of(file):
    return list(csv.reader(file.content.decode("utf-8-sig").splitlines()))


@pytest.mark.every_release
def test_a_result_follows_the_notice_and_reads_the_same_on_every_release(
    start_bot, airflow, proxy, dag_id, slack, jane
):
    bot = start_bot(proxy, f'[dags."{dag_id}_mapped"]\nresult = "count"')
    card, shared = (
        trigger(jane, dag_id, offer="long"),
        trigger(jane, dag_id, "partner-connect", offer="records"),
    )
    mapped = trigger(jane, f"{dag_id}_mapped")

    shown = card.wait_reply(["Result of", "500 rows", "first 5 of 500 rows", "=1+1"], timeout=200)
    assert "succeeded" in card.replies[0].text
    assert not shown.pings
    header, *rows = rows_of(card.wait_file())
    assert (header, len(rows), rows[-1]) == (["note", "n"], 500, ["'=1+1", "-500"])

    private = slack.wait_message(jane.dm, ["Result of", "is shared with another organisation"], timeout=200)
    header, *rows = [[cell["text"] for cell in row] for row in private.blocks[-1]["rows"]]
    assert header == ["at", "code", "day", "region", "took", "pair", "sum", "password"]
    first, second = (dict(zip(header, row, strict=True)) for row in rows)
    assert first == {
        "region": "<!channel> *north*",
        "day": "2026-12-29",
        "at": "2026-12-29 06:30:00+01:00",
        "took": "2:00:00",
        "sum": "1.5",
        "pair": '[1, "a"]',
        "code": "007",
        "password": " ",
    }
    assert (second["sum"], second["password"]) == ("-12", "••••••")
    assert not private.mentions

    mapped.wait_reply(["2 rows", "region\nnorth\nsouth", "From task count"], timeout=200)
    bot.wait_idle()
    assert [len(results(one)) for one in (card, shared, mapped)] == [1, 0, 1]
    read = {one.path.partition("?")[0] for one in proxy.log if "/xcomEntries/" in one.path}
    assert {(path.split("/")[-3], path.split("/")[-1]) for path in read} == {
        ("report", "dagbot_result"),
        ("count", "return_value"),
    }

    api, ref = adapter_for(airflow), RunRef("default", dag_id, run_id_on(card))

    def pushed(key):
        return output_of(api.run_outputs.read(ref, Source("report", key), []), [])

    assert pushed("digits").text == "123"
    assert pushed("tuple").text == "(1,a,b,2026-12-29,2.5,None)"
    assert pushed("tuple_of_tuples").rows == [["a", "1", "2026-12-29"], ["b", "2", ""]]
    assert pushed("tuple_of_records").rows == [["2026-12-29", "1"], ["", "2"]]
    assert pushed("moments").rows == [["2026-01-02 03:04:00+00:00"], ["(7)"]]


@pytest.mark.slow
def test_a_replica_that_wakes_after_another_sent_its_file_does_not_send_it_again(
    start_bot, airflow, dag_id, slack, jane
):
    def stop_process(_arguments):
        frozen.process.send_signal(signal.SIGSTOP)
        # On a busy machine, some of its threads run on for a moment after the signal.
        os.waitid(os.P_PID, frozen.process.pid, os.WSTOPPED)

    frozen = start_bot(airflow)
    freeze = slack.faults.after("upload", stop_process)
    card = trigger(jane, dag_id, offer="long")
    slack.wait(lambda: freeze.hits, "the upload", timeout=200)
    start_bot(airflow)
    card.wait_reply("Result of", timeout=200)
    card.wait_file()
    frozen.process.send_signal(signal.SIGCONT)
    slack.wait(lambda: "lease lost" in frozen.log, "the first replica to give way")
    frozen.wait_idle()
    assert len(slack.calls_to("files.completeUploadExternal")) == len(results(card)) == 1


@pytest.mark.slow
def test_what_cannot_be_shown_or_uploaded_is_said(start_bot, airflow, proxy, dag_id, slack, jane):
    bot = start_bot(proxy, f'[dags."{dag_id}_mapped"]\nresult = "cuont"')
    huge, outside = trigger(jane, dag_id, offer="huge"), trigger(jane, dag_id, "general", offer="long")
    misnamed, plain = trigger(jane, f"{dag_id}_mapped"), trigger(jane, dag_id)
    assert dag_id in huge.wait_reply("over 5 MB", timeout=200).links["Open in Airflow"]
    outside.wait_reply(["first 5 of 500 rows", "went by DM to jane.doe"], timeout=200)
    file = slack.wait(lambda: [file for one in slack.messages(jane.dm) for file in one.files])[0]
    assert len(rows_of(file)) == 501
    misnamed.wait_reply("My settings name task cuont", timeout=200)
    bot.wait_told(run_id_on(plain))
    assert results(plain) == []

    slack.disable_uploads()
    slack.faults.lose_answer("chat.postMessage", when=lambda sent: "Result" in sent["text"])
    refused = trigger(jane, dag_id, offer="long")
    refused.wait_reply("Slack refused the file", timeout=200)
    bot.wait_idle()
    assert len(results(refused)) == 1

    proxy.before(lambda _: Answer.json(500, {"detail": "No."}), "GET .*/xcomEntries/dagbot_result")
    broken = trigger(jane, dag_id, offer="digits")
    broken.wait_reply("I could not read it from Airflow", timeout=200)
    assert "succeeded" in broken.replies[0].text


@pytest.mark.slow
def test_a_result_is_dropped_if_its_run_is_cleared_or_its_person_loses_the_right(
    start_bot, airflow, proxy, dag_id, slack, jane
):
    settings = f'[dags."{dag_id}"]\nresult = "report"'
    bot = start_bot(proxy, settings)

    def clear(exchange):
        runs.clear(airflow, dag_id, run_id_on(card))

    proxy.before(clear, "GET .*/xcomEntries/return_value", times=1)
    card = trigger(jane, dag_id)
    card.wait_reply(["rows: 1250", "as of: 2026-12-29"], timeout=200)
    bot.wait_told(run_id_on(card), endings=2)
    assert ["succeeded" in reply.text for reply in card.replies] == [True, True, False]

    hang = proxy.hang(match="GET .*/xcomEntries/return_value")
    late = trigger(jane, dag_id)
    slack.wait(lambda: hang.hits, "the bot to ask for the result", timeout=200)
    bot.kill()
    proxy.heal()
    start_bot(proxy, settings, DAGBOT_ALLOW="U00SAMLEE").wait_idle()
    assert ["succeeded" in reply.text for reply in late.replies] == [True]
