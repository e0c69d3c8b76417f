"""What someone with only `view` can make others see, and what they learn of a hidden DAG."""

import json
import re

import pytest

from tests.support import runs
from tests.support.bot import run_id_on, trigger, watch
from tests.support.memory_airflow import held
from tests.support.slack import PUBLIC_URL, Slack, manifest_with_previews

SHOWN, HIDDEN, MISSING = "viewers_shown", "viewers_secret_a", "viewers_secret_b"
RULES = """
    [[rules]]
    who = "U00ADAOPS"
    allow = ["trigger", "operate"]

    [[rules]]
    who = "U00SAMLEE"
    allow = "retry"

    [[rules]]
    who = "U0JANEDOE"
    allow = "view"
    tags = "viewers"

    [[rules]]
    who = "U0JANEDOE"
    allow = "trigger"
    dags = "some_other_dag"
"""
DAGS = [held(SHOWN, tags=["viewers"]), held(HIDDEN)]


@pytest.fixture
def slack():
    with Slack(manifest_with_previews()) as sandbox:
        yield sandbox


def controls(screen):
    return {*screen.buttons, *screen.menu_items}


def test_a_viewer_leaves_no_trace_in_a_channel(start_in_process, memory_airflow, slack, jane, sam, ada):
    bot = start_in_process(RULES, AIRFLOW_PUBLIC_URL=PUBLIC_URL)
    card = trigger(ada, SHOWN)
    run_id = run_id_on(card.wait_text("Queued"))
    assert "“trigger” or “retry” right" in jane.command(f"/dag-watch {SHOWN}").text
    assert "“trigger” or “retry” right" in jane.command("/dag-watch tag:viewers digest 08:30").text
    watch(jane, SHOWN, jane.dm)
    jane.click(card, "Notify me").wait_text("in your DM")
    jane.click(card, "Show graph").wait_text("to your DM")
    runs.mark(memory_airflow, SHOWN, run_id, "failed")
    slack.wait_message(jane.dm, ["@jane.doe", SHOWN], replies=True)
    bot.wait_told(run_id)
    assert not [one for one in slack.messages(replies=True) if "jane" in one.text]

    as_viewer, on_call, as_operator = (
        controls(person.command(f"/dag-status {SHOWN} {run_id}").wait_text(run_id))
        for person in (jane, sam, ada)
    )
    assert as_viewer == {"Show graph"}
    assert on_call - as_viewer == {"Retry", "Tasks…", "Share to channel"}
    assert "Run again" in as_operator
    assert "Share to channel" not in controls(jane.command(f"/dag-status {SHOWN}").wait_text(SHOWN))

    link = f"{PUBLIC_URL}/dags/{SHOWN}"
    jane.say(link)
    refused = "SELECT 1 FROM audit WHERE action = 'preview link' AND result = 'refused'"
    slack.wait(lambda: bot.sql(refused), "the viewer's link to be refused")
    sam.say(link).wait_preview(link)
    assert len(slack.calls_to("chat.unfurl")) == 1


def answers(person, name):
    """All that the person is shown for this name, with the name itself taken out."""
    typed = [
        f"/dag-status {words}"
        for words in (
            name,
            name.upper(),
            f"default/{name}",
            f"{name} yesterday",
            f"{name} manual__2027-01-01",
            f"failed {name}",
            f"{PUBLIC_URL}/dags/{name}",
        )
    ] + [f"/dag-watch {words}" for words in (name, f"{name} digest 08:30", f"remove {name}")]
    shown = [person.command(one, person.dm).message.blocks for one in typed]
    shown.append(person.command(f"/dag-status {name}*").message.blocks[0])
    form = person.command(f"/trigger {name}").modal()
    slack = person.slack
    slack.wait(lambda: "Loading" not in form.text, "the form")
    shown.append(form.text)
    form.close()
    before = set(person.ephemerals)
    person.say(f"@dagbot how is {name}?")
    (answer,) = slack.wait(lambda: set(person.ephemerals) - before, "an answer")
    shown.append(answer.blocks)
    # Slack gives each block a random ID.
    return [re.sub(f'{name}|"block_id": "[^"]*"', "", json.dumps(one), flags=re.IGNORECASE) for one in shown]


def test_a_hidden_dag_and_a_missing_one_get_the_same_answer(start_in_process, memory_airflow, jane):
    proxy = memory_airflow.proxy
    bot = start_in_process(RULES, AIRFLOW_PUBLIC_URL=PUBLIC_URL)
    while_up = answers(jane, HIDDEN)
    assert "There is no DAG named" in while_up[0]
    assert while_up == answers(jane, MISSING)
    assert {row.dag_id for row in bot.sql("SELECT dag_id FROM audit WHERE result = 'refused'")} == {HIDDEN}
    proxy.down()
    assert answers(jane, HIDDEN) == answers(jane, MISSING)


def test_so_they_do_before_the_list_of_dags_is_read(start_in_process, memory_airflow, slack, jane):
    proxy = memory_airflow.proxy
    proxy.error_page(match=r"/dags\?")
    start_in_process(RULES)
    assert SHOWN in jane.command(f"/dag-status {SHOWN}").wait_text("Paused").text
    hidden, missing = (jane.command(f"/dag-status {one}").text.replace(one, "") for one in (HIDDEN, MISSING))
    assert "There is no DAG named" in hidden
    assert hidden == missing
