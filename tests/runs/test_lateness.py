from datetime import UTC, datetime, timedelta

import pytest

from bot.kernel.model.dags import Dag, ScheduleKind
from bot.kernel.model.tracking import RunTimes
from bot.runs.rules import Late, lateness

NOW = datetime(2027, 1, 4, 12, tzinfo=UTC)


def ago(minutes):
    return None if minutes is None else NOW - timedelta(minutes=minutes)


@pytest.mark.parametrize(
    ("next_run", "started", "queued", "overdue"),
    [
        (60, 120, None, 60),
        (1, 120, None, None),
        (60, 60, None, None),
        (-30, 120, 60, 60),
        (None, None, None, None),
    ],
    ids=["never made", "only just due", "started since the DAG was read", "queued", "no schedule"],
)
def test_a_dag_is_overdue_from_its_oldest_run_that_has_not_started(next_run, started, queued, overdue):
    dag = Dag("main", "dag", next_run_at=ago(next_run))
    times = RunTimes(ago(started), ago(queued))
    assert lateness(dag, times, None, NOW) == (overdue and Late(ago(overdue)))
    assert lateness(dag._replace(is_paused=True), times, None, NOW) is None


def test_a_run_that_also_needs_assets_is_late_only_once_it_is_queued():
    dag = Dag("prod", "sales", kind=ScheduleKind.ASSET_AND_TIME, next_run_at=ago(60))
    assert lateness(dag, RunTimes(), None, NOW) is None
    assert lateness(dag, RunTimes(queued=ago(60)), None, NOW) == Late(ago(60))


def test_a_missed_deadline_makes_even_a_paused_dag_late():
    missed = Late(ago(1), is_deadline=True)
    assert lateness(Dag("prod", "sales", is_paused=True), RunTimes(), missed, NOW) == missed
