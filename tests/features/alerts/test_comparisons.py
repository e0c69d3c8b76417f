"""What an alert says has changed, and which runs a subscription is for."""

from datetime import UTC, datetime, timedelta

import pytest

from bot.features.alerts.model import Difference
from bot.features.alerts.rules.groups import difference
from bot.kernel.model.runs import DagVersion, Run, RunRef, State
from tests.support import runs
from tests.support.bot import alerts, watch
from tests.support.memory_airflow import Dag, Task, fail, held
from tests.support.oncall import edit

DAGS = [Dag("report", Task("load", fail("no such region", unless="works"))), held("ledger")]
ONE, TWO = DagVersion(number=1), DagVersion(number=2)
COMMIT = DagVersion(number=1, bundle_version="abc123")


def history(*days):
    """Each day is a state and a version. The last is the run that failed."""
    start = datetime(2026, 12, 1, tzinfo=UTC)
    return [
        Run(ref=RunRef("a", "d", str(day)), state=state, version=version, started_at=start + timedelta(day))
        for day, (state, version) in enumerate(days)
    ]


@pytest.mark.parametrize(
    ("before", "version", "is_said"),
    [
        ([(State.SUCCESS, ONE)], TWO, True),
        ([(State.SUCCESS, ONE)], COMMIT, True),
        ([(State.SUCCESS, ONE)], ONE, False),
        ([(State.SUCCESS, None)], TWO, False),
        ([], TWO, False),
        ([(State.SUCCESS, ONE), (State.FAILED, ONE)], TWO, False),
        ([(State.SUCCESS, ONE), (State.SUCCESS, ONE), (State.FAILED, TWO)], TWO, False),
    ],
)
def test_only_the_first_run_of_a_version_of_a_healthy_dag_is_pointed_out(before, version, is_said):
    latest = history(*before, (State.FAILED, version))
    assert difference(latest[-1], latest) == (Difference(version=version) if is_said else None)


def test_arguments_that_differ_from_the_last_success_are_named_and_not_quoted(
    bot_in_process, memory_airflow, slack, jane
):
    watch(jane, "report")
    bot_in_process.wait_told(memory_airflow.trigger("report", {"works": True, "region": "EMEA", "n": 1}))
    memory_airflow.trigger("report", {"region": "Atlantis", "n": 1})
    alert = slack.wait_message(containing="differs from the last success in region, works.")
    assert "Atlantis" not in alert.text


def test_scheduled_runs_only_leaves_out_a_manual_run(bot_in_process, memory_airflow, slack, jane):
    form = edit(jane, "ledger", "Failures", "Every success").choose("Which runs", "Scheduled runs only")
    assert form.submit().closed
    jane.command("/dag-watch").modal("(scheduled runs only)")
    for state in ("failed", "success"):
        bot_in_process.wait_told(runs.finish(memory_airflow, "ledger", state))
    assert alerts(slack) == []
    alert = slack.wait_message(containing=runs.finish(memory_airflow, "ledger", "failed", "scheduled"))
    bot_in_process.wait_told(runs.finish(memory_airflow, "ledger", "failed"))
    assert "still failed" not in alert.text
    assert "Airflow paused" not in alert.text
