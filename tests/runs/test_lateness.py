from datetime import UTC, datetime, timedelta

import pytest

from bot.kernel.model.dags import Dag
from bot.runs.rules import overdue_since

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
    assert overdue_since(dag, ago(started), ago(queued), NOW) == ago(overdue)
    assert overdue_since(dag._replace(is_paused=True), ago(started), ago(queued), NOW) is None
