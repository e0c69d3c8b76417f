from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.airflow.history import PauseRow
from bot.features.maintenance import rules as maintenance_rules
from bot.features.maintenance import views as maintenance_views
from bot.features.maintenance.rules import CatchUp, Hold, HoldState, Maintenance
from bot.kernel.errors import Refusal
from bot.kernel.model.dags import Dag, PauseChange
from bot.kernel.model.runs import Run, RunRef, State
from bot.runs.service import pauses
from bot.slack.size import WHOLE

NOW = datetime(2026, 3, 10, 12, tzinfo=UTC)
HOUR = timedelta(hours=1)
HOLD = Hold(
    id=1,
    airflow="prod",
    maintenance_pk=1,
    dag_id="sales_daily",
    state=HoldState.HELD,
    paused_at=NOW,
    logged_at=NOW,
)
PAUSE = Maintenance(
    id=1,
    airflow="prod",
    selector="tag:x",
    user_id="U1",
    user_name="jane",
    reason="why",
    timer_user_id="U1",
    created_at=NOW,
)


def logged(event, extra, dag_id="sales_daily", at=NOW + HOUR):
    return PauseRow(
        event_log_id=1, when=at, event=event, extra=extra, dag_id=dag_id, owner="bob"
    ).to_changes()


@pytest.mark.parametrize(
    ("event", "extra", "dag_id", "seen"),
    [
        ("patch_dag", '{"update_mask": "is_paused", "is_paused": false}', "sales_daily", "unpaused by bob"),
        ("patch_dag", '{"is_paused": true}', "sales_daily", "paused again by bob"),
        ("patch_dag", '{"scheduling_state": "active"}', "sales_daily", "unpaused by bob"),
        (
            "patch_dag",
            '{"update_mask": "scheduling_state", "scheduling_state": "draining"}',
            "sales_daily",
            "paused again",
        ),
        ("patch_dag", '{"update_mask": "nothing", "is_paused": true}', "sales_daily", None),
        ("patch_dag", '{"is_paused": true}', "sales_daily_2", None),
        ("paused", "[('dag_id', 'sales_daily'), ('is_paused', True)]", "sales_daily", "paused again"),
        ("cli_dag_pause", '{"full_command": "[]"}', "sales_daily", "paused again in Airflow"),
        ("cli_dag_pause", '{"full_command": "--treat-dag-id-as-regex"}', "^sales", "bulk pause"),
        ("cli_dag_pause", '{"full_command": "--treat-dag-id-as-regex"}', "^stock", None),
        ("api.patch_dags", '{"dag_id_pattern": "LES_d", "is_paused": true}', "", "bulk pause"),
        ("patch_dags", '{"dag_id_pattern": "~", "is_paused": true}', "", "bulk pause"),
        ("patch_dags", '{"dag_id_pattern": "stock", "is_paused": true}', "", None),
        ("patch_dags", '{"dag_id_pattern": "sales", "is_paused": false}', "", None),
    ],
)
def test_what_counts_as_a_change_in_the_log(event, extra, dag_id, seen):
    found = maintenance_rules.change_in_log(HOLD, logged(event, extra, dag_id))
    assert (seen in found) if seen else found is None


@given(st.sampled_from(["paused", "patch_dag", "patch_dags", "cli_dag_pause"]), st.text(), st.text())
def test_any_row_can_be_read(event, extra, dag_id):
    assert maintenance_rules.change_in_log(HOLD, logged(event, extra, dag_id, at=NOW)) is None


def change(is_paused, seconds):
    return PauseChange(is_paused=is_paused, by="bob", at=NOW + timedelta(seconds=seconds), dag_id=HOLD.dag_id)


def test_the_bots_own_requests_are_no_changes():
    log = [change(True, 0), change(False, 1), change(True, 2)]
    assert maintenance_rules.own_log_entry(log, is_recovered=False) == log[2].at
    assert maintenance_rules.own_log_entry(log, is_recovered=True) == log[0].at
    assert maintenance_rules.own_log_entry([], is_recovered=False) is None
    assert maintenance_rules.change_in_log(HOLD, log[:1]) is None
    resuming = HOLD.model_copy(update={"state": HoldState.RESUMING})
    assert maintenance_rules.change_in_log(resuming, log[:2]) is None
    assert maintenance_rules.change_in_log(resuming, log) == "paused again by bob in Airflow"


@pytest.mark.parametrize(
    ("run_type", "hours", "counts"),
    [("scheduled", 1, True), ("scheduled", -1, False), ("backfill", 1, False)],
)
def test_a_scheduled_run_shows_an_unpause(run_type, hours, counts):
    run = Run(
        ref=RunRef("prod", "sales_daily", "x"),
        state=State.SUCCESS,
        run_type=run_type,
        started_at=NOW + hours * HOUR,
    )
    assert bool(maintenance_rules.change_in_runs(HOLD, [run])) is counts


@pytest.mark.parametrize(
    ("timetable", "hours", "end", "runs"),
    [
        ("0 * * * *", 6, None, 7),
        ("0 * * * *", -1, None, 0),
        ("0 * * * *", 6, NOW + 2 * HOUR, 3),
        ("0 6 * * *", 49, None, 3),
        ("0:30:00", 2, None, 5),
        ("* * * * *", 1000, None, maintenance_rules.MAX_COUNTED_RUNS),
        ("after each workday", 1, None, None),
    ],
)
def test_the_runs_that_catch_up_starts(timetable, hours, end, runs):
    assert (
        maintenance_rules.catch_up_runs(
            CatchUp(timetable=timetable, first_due=NOW, end=end), NOW + hours * HOUR
        )
        == runs
    )


def test_only_many_runs_get_a_warning():
    hold = HOLD.model_copy(update={"catch_up": CatchUp(timetable="0 * * * *", first_due=NOW)})
    assert not maintenance_rules.large_catch_ups([hold, HOLD], NOW + 3 * HOUR)
    assert maintenance_rules.large_catch_ups([hold, HOLD], NOW + 4 * HOUR) == {"sales_daily": 5}


def test_the_end_of_a_pause():
    assert maintenance_rules.read_until("4", None, NOW) == NOW + 4 * HOUR
    assert maintenance_rules.read_until(maintenance_rules.BY_HAND, None, NOW) is None
    assert maintenance_rules.read_until(maintenance_rules.AT_A_TIME, NOW + HOUR, NOW) == NOW + HOUR
    for choice, picked in [
        ("4", NOW + HOUR),
        *((maintenance_rules.AT_A_TIME, at) for at in (None, NOW, NOW + 9000 * HOUR)),
    ]:
        with pytest.raises(Refusal):
            maintenance_rules.read_until(choice, picked, NOW)


def test_too_many_dags_are_refused():
    dags = [Dag("prod", f"d{number}") for number in range(maintenance_rules.MAX_DAGS + 1)]
    assert (
        len(maintenance_rules.preview(dags, lambda dag: dag.dag_id != "d0", ()).chosen)
        == maintenance_rules.MAX_DAGS
    )
    with pytest.raises(Refusal, match="501 DAGs"):
        maintenance_rules.preview(dags, lambda _: True, ())


def test_of_overlapping_pauses_the_last_to_end_is_told():
    short, long = (PAUSE.model_copy(update={"until": NOW + hours * HOUR}) for hours in (1, 2))
    assert pauses.longest([long.pause, short.pause]).until == long.until
    assert pauses.longest([short.pause, PAUSE.pause]).until is None


@pytest.mark.parametrize("length", [8, 250])
def test_the_largest_pause_loses_no_line_to_slacks_limit(length):
    states = list(HoldState)[2:]
    holds = [
        HOLD.model_copy(
            update={
                "dag_id": f"d{number}".ljust(length, "x"),
                "state": (state := states[number % len(states)]),
                "detail": f"{number} {'y' * 300}" * (state in ("changed", "not paused", "not resumed")),
                "catch_up": CatchUp(timetable="0 * * * *", first_due=NOW - 99 * HOUR),
            }
        )
        for number in range(maintenance_rules.MAX_DAGS)
    ]
    unchecked = PAUSE.model_copy(update={"is_unchecked": True})
    assert "Look in Airflow" in maintenance_views.card(0, unchecked, holds, "", False, WHOLE).markup()
    ended_notice = maintenance_views.ended_notice(unchecked, holds, "", NOW)
    assert (
        len(ended_notice) < 3000
        and "Catch-up" in ended_notice
        and maintenance_views.WAS_UNCHECKED in ended_notice
    )
