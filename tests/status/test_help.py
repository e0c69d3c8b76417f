"""`help` gives a few examples that the person who asked can type as they stand."""

import re
import textwrap

import pytest

from tests.support.memory_airflow import Dag, Task

DAGS = [
    Dag("billing", Task("load"), schedule="0 6 * * *", tags=["money"], paused=True),
    Dag("survey", Task("load"), tags=["research"]),
]
RULES = """
    [[rules]]
    who = "U0JANEDOE"
    dags = ["survey"]
    allow = ["trigger"]

    [[rules]]
    who = "U00SAMLEE"
    allow = ["view"]

    [[rules]]
    who = "U00ADAOPS"
    allow = ["trigger", "operate", "approve"]
"""
# Of a small phone, with the keyboard closed.
COLUMNS, ROWS = 40, 20


@pytest.fixture
def bot(start_in_process):
    return start_in_process(RULES, DAGBOT_ALLOW=None, DAGBOT_ADMINS=None)


def examples(person, command):
    return re.findall(rf"^{command}.*", person.command(f"{command} help").text, re.MULTILINE)


@pytest.mark.parametrize("command", ["/trigger", "/dag-status", "/dag-watch"])
def test_help_leads_with_examples_and_fits_a_phone(bot, ada, command):
    lines = ada.command(f"{command} help").text.splitlines()
    assert lines[0].startswith(command)
    assert sum(len(textwrap.wrap(line, COLUMNS)) for line in lines) <= ROWS


def test_the_examples_name_only_dags_that_the_person_may_use(bot, jane, ada):
    assert examples(jane, "/trigger") == ["/trigger", "/trigger survey", "/trigger survey friday at 9am"]
    assert "/trigger billing for yesterday" in examples(ada, "/trigger")
    assert "/dag-status tag:research" in examples(jane, "/dag-status")
    assert "/dag-watch all" in examples(ada, "/dag-watch")
    assert "/dag-watch all" not in examples(jane, "/dag-watch")


def test_a_viewer_is_told_which_right_a_command_needs(bot, sam):
    assert "You need the “trigger” right to use /trigger here." in sam.command("/trigger help").text
    assert "/dag-status billing" in examples(sam, "/dag-status")


def test_every_example_of_a_status_gets_an_answer(bot, ada):
    for typed in examples(ada, "/dag-status"):
        assert "as of" in ada.command(typed).wait_text().text.lower() or "yesterday" in typed, typed
