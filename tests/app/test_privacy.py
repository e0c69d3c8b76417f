"""Personal data and a sensitive DAG's details are planted, and everything that Slack received is searched."""

import uuid

import pytest

from bot.airflow.links import Links
from bot.kernel.model.runs import RunRef, Task
from tests.support import runs
from tests.support.bot import run_id_on, trigger, watch
from tests.support.days import preview, span
from tests.support.oncall import clock_time, edit, make_digest_due
from tests.support.slack import PUBLIC_URL, Slack, manifest_with_previews

# The word after it says where the detail was planted.
MARK = "Zq7Mark"
ROW = ("maria.okafor@gmail.com", "+44 7911 123456", "4111111111111111", "DE89370400440532013000")
DAGS = f"""
    from datetime import datetime

    import airflow
    from airflow import DAG
    from airflow.operators.python import PythonOperator
    from airflow.operators.trigger_dagrun import TriggerDagRunOperator


    def work(params, ti):
        ti.xcom_push("output_url", "https://out.example/{MARK}Link")
        if params["who"] != "{MARK}Works":
            raise ValueError("no salary for {MARK}Error")
        return "{MARK}Result"


    def load():
        raise ValueError("db7.internal refused row 48213: ({", ".join(ROW)})")


    with DAG("NAME_hr", schedule=None, start_date=datetime(2020, 1, 1), params={{"who": "nobody"}}):
        PythonOperator(task_id="work", python_callable=work)

    with DAG("NAME_parent", schedule=None):
        TriggerDagRunOperator(
            task_id="start", trigger_dag_id="NAME_hr", wait_for_completion=True, poke_interval=1
        )

    with DAG("NAME_open", schedule=None):
        PythonOperator(task_id="load", python_callable=load)

    if not airflow.__version__.startswith(("2.", "3.0")):
        from airflow.providers.standard.operators.hitl import HITLOperator

        with DAG("NAME_hr_asks", schedule=None, params={{"who": "nobody"}}):
            HITLOperator(task_id="ask", subject="Pay {MARK}Question?", options=["{MARK}Yes", "No"])
"""
OUTAGE = f"""
    from airflow import DAG
    from airflow.operators.bash import BashOperator

    for number in range(7):
        with DAG(f"NAME_{{number}}", schedule=None):
            BashOperator(task_id="work", bash_command="echo 'ERROR: no salary for {MARK}Error'; exit 1")
"""
# Jane and Sam may start runs, and so read their own. Sam also approves. Ada may read every log.
SETTINGS = """
    [[rules]]
    who = "members"
    allow = "trigger"

    [[rules]]
    who = "U00SAMLEE"
    allow = "approve"

    [[rules]]
    who = "U00ADAOPS"
    allow = "logs"

    [[rules]]
    dags = "*_asks"
    second_person = true

    [dags."private_*_hr*"]
    sensitive = true
    result = "work"
"""


@pytest.fixture
def slack():
    with Slack(manifest_with_previews()) as sandbox:
        yield sandbox


@pytest.fixture(scope="module")
def dags_on():
    """Gives the prefix of the DAGs' IDs, and adds them to each Airflow once."""
    name, used = f"private_{uuid.uuid4().hex[:8]}", []

    def add(airflow):
        if airflow not in used:
            airflow.add_dags(name, DAGS.replace("NAME", name))
            used.append(airflow)
        return name

    yield add
    for airflow in used:
        runs.forget(airflow, f"{name}%")
        airflow.remove_dags(name)


def received(slack):
    files = [file.content for file in slack.workspace.files.values()]
    return str([[call.arguments for call in slack.calls], [ack.answer for ack in slack.acks], files])


def around(text, *needles):
    return [text[max(0, at - 300) : at + 100] for needle in needles if (at := text.find(needle)) >= 0]


def posted(slack, *people):
    """Every post, edit and preview, except those in these people's DMs."""
    private = {one for person in people for one in (person.id, slack.channel(person.dm).id)}
    calls = [one for name in ("postMessage", "update", "unfurl") for one in slack.calls_to(f"chat.{name}")]
    return str([call.arguments for call in calls if call.arguments.get("channel") not in private])


def test_someone_without_logs_is_sent_no_detail_and_no_personal_data(
    start_bot, airflow, dags_on, slack, jane, sam, ada
):
    name = dags_on(airflow)
    secret, parent, ordinary = (f"{name}_{end}" for end in ("hr", "parent", "open"))
    bot = start_bot(airflow, SETTINGS, AIRFLOW_PUBLIC_URL=PUBLIC_URL)
    watch(jane, f"{name}_*")
    watch(sam, secret, sam.dm)
    jane.command(f"/dag-watch {name}_* digest {clock_time(jane, hours=6)}").wait_text("The next digest")
    run_id, open_id = airflow.trigger(secret, {"who": f"{MARK}Argument"}), airflow.trigger(ordinary)
    alert = slack.wait_message(
        containing=["Failed", secret, "Task work failed", "Sensitive DAG"], timeout=200
    )
    slack.wait_message(sam.dm, ["Failed", secret, "Sensitive DAG"])
    masked = slack.wait_message(containing=[ordinary, "db7.internal refused row 48213"], timeout=200)
    assert "(‹e-mail address›, ‹phone number›, ‹card number›, ‹bank number›)" in masked.text

    status = jane.command(f"/dag-status {secret} {run_id}").wait_text(["Failed", "Sensitive DAG"])
    jane.click(status, "Share to channel")
    slack.wait_message(containing=["Shared by", run_id, "Sensitive DAG"])
    jane.click(jane.command(f"/dag-status {secret}").wait_text("Sensitive DAG"), "Share")
    jane.command("/dag-status").wait_text(secret)
    jane.command(f"/dag-status {ordinary} {open_id}").wait_text("‹e-mail address›")
    jane.click(alert, "Run again").modal("These are the defaults").close()
    form = jane.command(f"/trigger {secret}").modal()
    assert form.options("recent run") == []
    form.close()
    jane.home()
    ui, ref = Links(PUBLIC_URL, airflow.version[0]), RunRef("default", secret, run_id)
    links = [ui.dag(secret), ui.run(ref), ui.task(ref, Task(task_id="work"))]
    links += [ui.task(RunRef("default", ordinary, open_id), Task(task_id="load"))]
    said = ada.say(" ".join(links))
    assert all("Failed" in said.wait_preview(url).text for url in links)

    parent_id = airflow.trigger(parent)
    alert.wait_text(["2 DAGs failed", secret, parent], timeout=200)
    jane.click(alert, "Details").modal(parent_id).close()
    jane.command(f"/dag-status {parent} {parent_id}").wait_text(["failed waiting for", secret, "in work"])
    make_digest_due(bot, seconds=1)
    slack.wait_message(containing=["Digest", secret, "‹e-mail address›", "Sensitive DAG"])
    bot.wait_idle()
    assert around(received(slack), MARK, *ROW, "another organisation") == []

    details = [f"{MARK}{place}" for place in ("Argument", "Error")]
    ada.command(f"/dag-status {secret} {run_id}").wait_text(details)
    ada.command(f"/dag-status {parent} {parent_id}").wait_text(f"{MARK}Error")
    ada.click(masked, "Show log").modal(list(ROW))
    assert around(posted(slack), MARK, *ROW) == []


def test_the_requester_and_the_approver_get_details_in_private(
    start_bot, airflow3, dags_on, slack, jane, sam
):
    name, viewer = dags_on(airflow3), slack.add_person("vic.viewer")
    bot = start_bot(airflow3, SETTINGS)
    card = trigger(jane, f"{name}_hr", who=f"{MARK}Works")
    asking = trigger(jane, f"{name}_hr_asks", who=f"{MARK}Approved").wait_text("Approval needed")
    viewer.click(asking, "Show values").wait_text("you need the “logs” right")
    sam.click(asking, "Show values").modal(f"{MARK}Approved").close()
    sam.click(asking, "Approve")

    slack.wait_message(jane.dm, [f"{MARK}Result", "because the DAG is marked as sensitive"], timeout=200)
    own = jane.command(f"/dag-status {name}_hr {run_id_on(card)}").wait_text(f"{MARK}Works")
    # A button that was posted before the DAG was marked can be pressed by anyone.
    viewer.click(own.button("Show graph"))
    slack.wait_message(viewer.dm, "you need the “logs” right to see its graph")
    assert not slack.workspace.files
    jane.click(own, "Show graph")
    slack.wait(lambda: slack.workspace.files, "the graph")
    assert jane.run_again(card.wait_text("Succeeded")).value("who") == f"{MARK}Works"

    question = asking.wait_reply("waiting for an answer", timeout=200)
    viewer.command(f"/dag-status {name}_hr_asks {run_id_on(asking)}").wait_text("is waiting for an answer")
    form = sam.click(question, "Answer…").modal(f"{MARK}Question")
    assert form.choose(form.labels[0], f"{MARK}Yes").submit().closed
    question.wait_text("@sam.lee answered it")

    booking = jane.command(f"/trigger {name}_hr who={MARK}Booked tomorrow at 09:00").modal()
    booking.submit()
    assert booking.wait_text("Nothing is booked yet").submit().closed
    slack.wait_message(containing=["Booked", "Sensitive DAG"])
    jane.dag_details(f"{name}_hr", f"{MARK}Booked").close()
    assert MARK not in viewer.dag_details(f"{name}_hr", "Booked for later").text

    assert preview(jane, f"{name}_hr who={MARK}Range for {span(3, 2)}").submit().closed
    slack.wait_message(containing=["Ended with failures", "Task work failed", "Sensitive DAG"], timeout=200)
    bot.wait_idle()
    assert around(posted(slack, jane), MARK) == []
    assert around(str([message.blocks for message in viewer.ephemerals]), MARK) == []
    assert "another organisation" not in received(slack)


@pytest.mark.slow
def test_the_details_of_a_shared_alert_have_errors_only_for_those_with_logs(
    start_bot, airflow3, dags_on, slack, jane, ada
):
    name = f"{dags_on(airflow3)}_hr_outage"
    airflow3.add_dags(name, OUTAGE.replace("NAME", name))
    try:
        start_bot(airflow3, SETTINGS)
        watch(jane, f"{name}_*")
        run_ids = [airflow3.trigger(f"{name}_{number}") for number in range(7)]
        summary = slack.wait_message(containing="7 DAGs failed", timeout=200)
        ada.command(f"/dag-status {name}_0 {run_ids[0]}").wait_text(f"{MARK}Error")
        ada.click(summary, "Details").modal(f"{MARK}Error")
        listing = jane.click(summary, "Details").modal(f"{name}_0")
        assert MARK not in listing.text
        assert around(posted(slack), MARK) == []
    finally:
        airflow3.remove_dags(name)


@pytest.mark.slow
def test_the_import_error_of_a_sensitive_dags_file_is_left_out(start_bot, airflow3, dags_on, slack, jane):
    name = f"{dags_on(airflow3)}_hr_broken"
    airflow3.add_dags(f"file_{name}", f"from airflow import DAG\ndag = DAG('{name}', schedule=None)")
    try:
        bot = start_bot(airflow3, SETTINGS)
        assert edit(jane, name, "stops importing").submit().closed
        airflow3.add_dags(f"file_{name}", f"from airflow import DAG\nraise ValueError('{MARK}')", broken=True)
        slack.wait_message(containing=["Does not import", "Sensitive DAG"], timeout=200)
        bot.wait_idle()
        assert around(received(slack), MARK) == []
    finally:
        airflow3.remove_dags(f"file_{name}")
