"""`[[subscriptions]]` and `runbook_url`."""

from datetime import time

import pytest

from bot.kernel.model.dags import Selector
from bot.kernel.settings.file import AlertOptions, Event

START = '[[subscriptions]]\nchannel = "c0123"\n'


def test_a_limit_turns_its_event_on(load):
    (declared,) = load(
        START
        + """
        dags = "Tag: Finance"
        events = "failures, import error"
        deadline = 07:00:00
        stale_hours = 26
        digest = "8:30am"
        digest_days = ["mon", "Fri"]
        zone = "europe/berlin"
        escalate_to = "S0123"
        """
    ).file.subscriptions
    assert (declared.channel, declared.selector) == ("C0123", Selector("tag", "finance"))
    assert declared.options == AlertOptions(
        events=(Event.FAILURE, Event.DEADLINE, Event.STALE, Event.IMPORT_ERROR),
        deadline=time(7),
        stale_hours=26,
        digest=time(8, 30),
        digest_days=(0, 4),
        zone="Europe/Berlin",
        escalate_to=("S0123",),
    )


@pytest.mark.parametrize(
    ("toml", "problem"),
    [
        (START, "subscriptions.1.dags is missing"),
        (START + 'dags = "a, b"', "should be one DAG"),
        (START + 'dags = "a"\nevents = "fail"', "is not one of failure"),
        (START + 'dags = "a"\nevents = []', "needs “events”"),
        (START + 'dags = "a"\nevents = "deadline"', "needs “deadline”"),
        (START + 'dags = "a"\ndigest = "08:30"', "needs a “zone”"),
        (START + 'dags = "a"\ndigest = "08:30"\nzone = "Europe/Berln"', "such as Europe/Berlin"),
        (START + 'dags = "a"\nescalate_minutes = 5', "needs “escalate_to”"),
        (START + 'dags = "a"\nairflow = "prod"', "names no known Airflow"),
        (START + 'dags = "a"\ndiggest = "08:30"', "Did you mean digest?"),
        ('[[subscriptions]]\nchannel = "#data"\ndags = "a"', "not a Slack channel ID"),
        ('[subscriptions]\nchannel = "C0123"', "begin with [[subscriptions]]"),
        ('[dags.a]\nrunbook_url = "https://me:s3cret@example.com"', "with no password"),
    ],
)
def test_a_slip_stops_the_start_and_is_named(refusal, toml, problem):
    assert problem in refusal(toml)


def test_a_dags_own_runbook_comes_before_that_of_a_pattern(load):
    settings = load(
        '[dags."s*"]\nrunbook_url = "https://a.example"\n[dags.sales]\nrunbook_url = "https://b.example"'
    )
    assert [settings.runbook_url(name) for name in ("sales", "stock", "x")] == [
        "https://b.example",
        "https://a.example",
        "",
    ]
