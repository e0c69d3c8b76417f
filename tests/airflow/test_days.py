"""The dates that the bot works out, against those of twin DAGs that the real scheduler caught up."""

import re
from datetime import date, datetime, timedelta

import pytest

from bot.features.days.rules.plan import stranded
from bot.features.days.rules.schedule import infer_schedule, is_within_dag_dates
from bot.kernel.model.runs import CodeVersion, RunRef
from bot.kernel.model.timetable import BackfillOrder, Choice, Scope
from bot.kernel.times.dates import Span
from tests.support.adapter import adapter_for
from tests.support.airflow_client import wait_for
from tests.support.days import SCHEDULES, twin_dags


@pytest.fixture(scope="module")
def twins(airflow):
    airflow.add_dags("days_twins", twin_dags("days", SCHEDULES))
    yield
    airflow.remove_dags("days_twins")


def everything(api, dag_id):
    span = Span(date(2026, 1, 1), date(2026, 12, 31))
    return sorted(
        api.backfills.runs_between(dag_id, span.start, span.stop).value, key=lambda run: run.logical_date
    )


def dates(slots):
    return [(slot.logical_date, slot.start, slot.end) for slot in slots]


def caught_up(api, dag_id):
    def has_no_more_to_make():
        return (runs := everything(api, dag_id)) and not api.backfills.timetable(dag_id).upcoming and runs

    wait_for(has_no_more_to_make, f"{dag_id} to catch up")
    return everything(api, dag_id)


@pytest.mark.parametrize("name", SCHEDULES)
def test_dates_and_intervals_equal_the_schedulers(api, twins, name):
    made = caught_up(api, f"days_{name}_twin")
    span = Span(made[0].logical_date.date() - timedelta(1), made[-1].logical_date.date() + timedelta(1))
    timetable = api.backfills.timetable(f"days_{name}")
    if made[0].logical_date < timetable.start_date:
        # A trigger timetable's first interval may begin before the DAG does. That run has no task to run.
        early = RunRef(api.name, f"days_{name}_twin", made.pop(0).run_id)
        assert not api.tasks([early])[early]

    def worked_out(candidates):
        return [
            [slot for slot in candidate.slots if is_within_dag_dates(timetable, slot)]
            for candidate in candidates
        ]

    # With no run to go by, the zone and the kind may be open. The DAG's own are then among those offered.
    candidates = infer_schedule(timetable, [], span).candidates
    zone = SCHEDULES[name][1]
    offered = worked_out(
        candidate for candidate in candidates if zone in candidate.zones or not candidate.zones
    )
    (slots,) = (one for one in offered if dates(one) == dates(run.slot for run in made))

    # Runs on both sides of a gap settle the zone. Only one that crosses a change or a weekend tells the kind.
    of_ends = worked_out(infer_schedule(timetable, [made[0], made[-1]], span).candidates)
    assert slots in of_ends
    is_open = name in ("skipped_hour", "repeated_hour", "weekdays", "trigger_of_a_day")
    # On Airflow 3 a plain cron schedule has no interval, so it is like no other kind.
    assert len(of_ends) == (2 if is_open and slots[0].start != slots[0].end else 1)
    assert worked_out(infer_schedule(timetable, made, span).candidates) == [slots]

    if api.backfills.are_native:
        order = BackfillOrder.of(slots, Choice())
        assert api.backfills.would_run(f"days_{name}", order) == [slot.logical_date for slot in slots]

    slot, ref = slots[2], RunRef(api.name, f"days_{name}", "manual__by_hand")
    api.trigger(ref, {}, "", slot.logical_date, False, (slot.start, slot.end))
    (by_hand,) = api.backfills.runs_before(ref.dag_id, span.stop, 5)
    assert dates([by_hand.slot]) == dates([made[2].slot])


def test_runs_by_date_are_all_read_from_an_airflow_with_short_pages(api, proxy, twins):
    def cut(exchange):
        exchange.path = re.sub(r"(?<=[?&]limit=)\d+", "2", exchange.path)

    made = caught_up(api, "days_daily_twin")
    proxy.before(cut, "GET ")
    found = adapter_for(proxy).backfills.runs_before("days_daily_twin", api.now(), 50)
    assert len(made) > 2
    assert [run.run_id for run in found] == [run.run_id for run in made[::-1]]


def test_a_cancelled_backfill_strands_its_runs_until_another_takes_them(airflow, api, twins):
    if not api.backfills.are_native:
        assert api.backfills.latest("days_daily") == []
        return
    ticks = {"from_date": datetime.fromisoformat("2026-10-23T00:00Z"), "to_date": "2026-10-24T00:00Z"}
    order = BackfillOrder(**ticks, choice=Choice(scope=Scope.ALL))
    backfill = api.backfills.start("days_daily", order, {}, CodeVersion.UNVERSIONED)
    assert api.backfills.latest("days_daily")[0].is_from(order)
    api.backfills.set_paused(backfill.id, True)
    assert not api.backfills.get(backfill.id).is_cancelled
    api.backfills.cancel(backfill.id)
    api.backfills.cancel(backfill.id)
    runs = everything(api, "days_daily")[:2]
    assert [(run.state, run.ended_at) for run in runs] == [("failed", None)] * 2
    assert len(stranded(runs, api.backfills.latest("days_daily"))) == 2

    api.backfills.start("days_daily", order, {}, CodeVersion.UNVERSIONED)
    assert not stranded(runs, api.backfills.latest("days_daily"))
    airflow.set_paused("days_daily", False)
    airflow.wait_run("days_daily", runs[0].run_id)
