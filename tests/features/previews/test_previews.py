"""Pasted links to Airflow, and Share on a run's status."""

import uuid
from urllib.parse import quote

import pytest

from bot.airflow.links import Links
from bot.kernel.model.runs import RunRef
from bot.kernel.model.runs import Task as TaskInstance
from tests.support import runs
from tests.support.memory_airflow import Dag, Task, fail, succeed
from tests.support.slack import PUBLIC_URL, RELEASED_MANIFEST, Slack, manifest_with_previews

RULES = """
    [[rules]]
    who = "S0DATATEAM"
    allow = "retry"

    [[rules]]
    who = "U00SAMLEE"
    allow = "trigger"
    channels = "{private}"

    [[rules]]
    who = "U00SAMLEE"
    allow = "view"
"""
CAUSE = "row 3 has no region"


@pytest.fixture
def slack(request):
    with Slack(getattr(request, "param", None) or manifest_with_previews()) as sandbox:
        yield sandbox


def add_failed_run(airflow):
    """A run that failed before the bot started."""
    dag_id = f"previewed_{uuid.uuid4().hex[:8]}"
    tasks = Task("load", fail(CAUSE)), Task("publish", succeed(), after=["load"])
    airflow.declare(dag_id, Dag(dag_id, *tasks, params={"region": {"default": "north"}}))
    run_id = airflow.trigger(dag_id, {"region": "south"}, f"test__{uuid.uuid4().hex[:8]}+00:00")
    airflow.wait_run(dag_id, run_id, "failed")
    return RunRef("default", dag_id, run_id)


@pytest.mark.every_release
def test_a_link_is_previewed_as_far_as_its_sharer_and_channel_allow(
    start_on_each, each_airflow, slack, jane, sam
):
    failed = add_failed_run(each_airflow)
    rules = RULES.format(private=slack.channel("data-private").id)
    bot = start_on_each(rules, AIRFLOW_PUBLIC_URL=PUBLIC_URL)
    ui = Links(PUBLIC_URL, each_airflow.version[0])
    dag, run = ui.dag(failed.dag_id), ui.run(failed)
    load, publish, nothing = (
        ui.task(failed, TaskInstance(task_id=name)) for name in ("load", "publish", "nothing")
    )
    date = quote(runs.fetch(each_airflow, failed.dag_id, failed.run_id)["logical_date"])
    by_date = f"{PUBLIC_URL}/log?dag_id={failed.dag_id}&task_id=load&execution_date={date}"

    unknown = [
        ui.dag("no_such_dag"),
        ui.run(failed._replace(run_id="none")),
        # In Airflow 2 this may be a link to a group, which gets its run's preview.
        *([nothing] if each_airflow.version[0] > 2 else []),
        run.replace("/team", "/other"),
    ]
    silent = [jane.say(" ".join(unknown)), sam.say(run), slack.person("gus.guest").say(run)]
    said = jane.say(f"Look: {run}, {dag} {load} {publish} {by_date}.")
    preview = said.wait_preview(run)
    assert all(part in preview.text for part in ("Failed", failed.dag_id, "Task load failed", CAUSE, "as of"))
    assert "south" not in preview.text
    assert all(part in said.wait_preview(dag).text for part in ("Latest run: ❌ Failed", CAUSE))
    assert all(CAUSE in said.wait_preview(url).text for url in (load, by_date))
    assert "Blocked by a failed task · task publish" in said.wait_preview(publish).text
    assert CAUSE in sam.say(run, "data-private").wait_preview(run).text

    # The bot cannot see into the last two, so they may be shared too.
    for place in ("partner-connect", "leadership", slack.dm_between(jane, sam)):
        outside = jane.say(f"{run} {dag} {load}", place)
        for shown in map(outside.wait_preview, (run, dag, load)):
            assert "Failed" in shown.text
            assert not (CAUSE in shown.text or "Task load" in shown.text or shown.buttons)

    for_viewer = sam.click(preview, "Details").wait_text(CAUSE)
    assert "Share to channel" not in (*for_viewer.buttons, *for_viewer.menu_items)
    assert jane.click(said.wait_preview(dag), "Details").wait_text("the latest run of").ephemeral
    details = jane.click(preview, "Details").wait_text([failed.run_id, "south", CAUSE])
    assert details.ephemeral
    jane.click(details, "Share to channel")
    shared = slack.wait_message(containing=["Shared by jane.doe", "south", CAUSE])
    assert not (shared.buttons or shared.menu_items or shared.mentions)
    for place, why in (("partner-connect", "channel shared with"), ("leadership", "cannot tell who")):
        jane.click(jane.command(f"/dag-status {run}", place).wait_text(CAUSE), "Share to channel")
        text = slack.wait_message(place, ["Shared by", "Failed", why]).text
        assert CAUSE not in text and "south" not in text

    refused = "SELECT 1 FROM audit WHERE action = 'preview link' AND result = 'refused'"
    slack.wait(lambda: len(bot.sql(refused)) == 2, "both refusals")
    assert [message.unfurls for message in silent] == [{}, {}, {}]
    assert len(slack.calls_to("chat.unfurl")) == 5
    assert not slack.person("gus.guest").ephemerals and len(sam.ephemerals) == 1


@pytest.mark.slow
@pytest.mark.parametrize("slack", [RELEASED_MANIFEST], indirect=True)
def test_an_app_from_the_released_manifest_learns_how_to_get_previews(start_bot, airflow3, slack):
    report = start_bot(airflow3, AIRFLOW_PUBLIC_URL=PUBLIC_URL).run("doctor").stdout
    assert "Without links:read, links:write, links to Airflow get no preview." in report
    assert "dagbot setup --manifest" in report


def test_an_airflow_that_is_down_gives_a_doubtful_preview_or_none(
    start_in_process, memory_airflow, slack, jane
):
    failed = add_failed_run(memory_airflow)
    start_in_process(AIRFLOW_PUBLIC_URL=PUBLIC_URL)
    ui = Links(PUBLIC_URL, memory_airflow.version[0])
    run, unseen = ui.run(failed), ui.run(failed._replace(run_id="never_seen"))
    assert "as of" in jane.say(run).wait_preview(run).text
    memory_airflow.proxy.down()
    said = jane.say(f"{unseen} {run}")
    assert "may be incomplete because Airflow did not answer" in said.wait_preview(run).text
    assert list(said.unfurls) == [run]
    assert not jane.ephemerals
