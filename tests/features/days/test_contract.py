"""What counts as changed since a preview, and how a range shares a DAG with its schedule."""

from datetime import UTC, datetime, timedelta

import pytest

from bot.features.days.rules import GRACE, DayStatus, Entry
from bot.features.days.rules.plan import changed_dates, effect_on
from bot.features.days.rules.ranges import Phase, RangeRun, ShownFailures, room_in_dag
from bot.kernel.model.dags import Dag
from bot.kernel.model.runs import State
from bot.kernel.model.timetable import DatedRun, Slot
from bot.kernel.times.dates import DAY

NOW = datetime(2027, 1, 4, 12, tzinfo=UTC)
SECOND = timedelta(seconds=1)
FIRST, BETWEEN, LAST = (NOW - DAY * ago for ago in (9, 8, 7))


@pytest.mark.parametrize(
    ("facts", "active", "since", "expected"),
    [
        ({"next_run_at": NOW + SECOND}, 1, None, (1, None)),
        ({}, 0, None, (1, None)),
        ({}, 1, None, (0, NOW)),
        ({}, 1, NOW - GRACE, (0, NOW - GRACE)),
        # The scheduler has had its chance.
        ({}, 1, NOW - GRACE - SECOND, (1, None)),
        # It has no chance while the DAG is full, so that time does not count.
        ({}, 2, NOW - GRACE - SECOND, (0, NOW)),
        ({"is_paused": True}, 1, None, (1, None)),
        ({"has_import_errors": True}, 1, None, (1, None)),
        ({"next_run_at": None}, 0, None, (2, None)),
    ],
)
def test_a_range_keeps_a_place_free_for_a_run_that_is_due(facts, active, since, expected):
    dag = Dag("default", "orders", max_active_runs=2, next_run_at=NOW)._replace(**facts)
    assert room_in_dag(dag, active, since, NOW) == expected


def run(date, state=State.FAILED, **changes):
    fields = {"run_id": f"scheduled__{date}", "state": state, "started_at": date, "run_type": "scheduled"}
    return DatedRun(slot=Slot(logical_date=date), **fields | changes)


WORK = [
    Entry(slot=Slot(logical_date=FIRST), status=DayStatus.FAILED, run=run(FIRST)),
    Entry(slot=Slot(logical_date=LAST), status=DayStatus.MISSING),
]


@pytest.mark.parametrize(
    ("listed", "runs", "expected"),
    [
        ([FIRST, LAST], [run(FIRST), run(BETWEEN, State.SUCCESS)], set()),
        ([FIRST, LAST], [], {FIRST}),
        ([FIRST, LAST], [run(FIRST, State.SUCCESS)], {FIRST}),
        ([FIRST, LAST], [run(FIRST, started_at=NOW)], {FIRST}),
        ([FIRST, LAST], [run(FIRST), run(LAST)], {LAST}),
        ([FIRST, BETWEEN, LAST], [run(FIRST), run(BETWEEN)], {BETWEEN}),
        ([FIRST, LAST], [run(FIRST), run(BETWEEN, State.RUNNING)], {BETWEEN}),
        ([FIRST], [run(FIRST)], {LAST}),
    ],
)
def test_a_backfill_is_checked_against_the_previewed_dates_states_and_attempts(listed, runs, expected):
    assert changed_dates(WORK, listed, runs) == expected


def test_a_backfill_is_credited_only_with_runs_of_its_type_that_have_changed():
    taken = [run(date, State.QUEUED, run_type="backfill") for date in (FIRST, LAST)]
    assert effect_on(WORK, taken) == (WORK, [])
    assert effect_on(WORK, [run(FIRST, run_type="backfill"), run(LAST, State.QUEUED)]) == ([], [])
    assert effect_on(WORK, []) == ([], WORK[:1])


def test_the_failures_of_the_longest_range_fit_into_a_button():
    runs = [
        RangeRun.model_construct(
            id=index,
            phase=Phase.STARTED,
            status=DayStatus.SUCCEEDED if index % 3 else DayStatus.FAILED,
            token_before=NOW,
        )
        for index in range(1000)
    ]
    shown = ShownFailures.of(runs)
    assert shown.among(runs) == runs[::3]
    assert len(f"{shown.positions}:{shown.latest_token}") < 400
