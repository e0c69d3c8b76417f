"""The schedules that teams write, on real servers: their kinds, and which of their days are missing."""

import re

import pytest

from bot.kernel.model.dags import ScheduleKind
from tests.support.adapter import adapter_for
from tests.support.days import dag_file, day, preview, span, words

MORE_IMPORTS = """
from dateutil.relativedelta import relativedelta
from airflow.timetables.trigger import DeltaTriggerTimetable as DeltaTriggers

try:
    from airflow.sdk import Asset, AssetAlias, AssetAndTimeSchedule as AndTime, AssetOrTimeSchedule
    from airflow.timetables.trigger import MultipleCronTriggerTimetable as Several

    def OrTime(timetable, assets):
        return AssetOrTimeSchedule(timetable=timetable, assets=assets)
except ImportError:
    from airflow.datasets import Dataset as Asset, DatasetAlias as AssetAlias
    from airflow.timetables.datasets import DatasetOrTimeSchedule

    def OrTime(timetable, assets):
        return DatasetOrTimeSchedule(timetable=timetable, datasets=assets)

ASSETS, AT_SIX = [Asset("s3://timetables/orders")], Triggers("0 6 * * *", timezone="UTC")
"""
DESCRIPTIONS = [
    "0 6 * * *",
    "@daily",
    "1 day, 0:00:00",
    "None",
    "Never on holidays",
    "Asset",
    "Daily asset report",
]
EVERY_DAY = [5, 4, 3, 2]
UNKNOWN, NOT_CHECKED = None, "its dates depend on the day of the month"


def schedules(version):
    """By name: the schedule, its kind, and how many days ago its missing days are."""
    dates = ", ".join(f'at("{day(ago)}T05:00")' for ago in (5, 3, -400))
    listed = [5, 3] if version >= (3,) else UNKNOWN
    found = {
        "manual": ("None", ScheduleKind.MANUAL, []),
        "once": ('"@once"', ScheduleKind.ONCE, []),
        "continuous": ('"@continuous"', ScheduleKind.CONTINUOUS, []),
        "asset": ("ASSETS", ScheduleKind.ASSET, []),
        "alias": ('[AssetAlias("timetables")]', ScheduleKind.ASSET, []),
        "preset": ('"@daily"', ScheduleKind.TIME, EVERY_DAY),
        "delta": ("timedelta(days=1)", ScheduleKind.TIME, EVERY_DAY),
        "delta_trigger": ("DeltaTriggers(timedelta(days=1))", ScheduleKind.TIME, EVERY_DAY),
        "trigger": (
            'Triggers("0 6 * * *", timezone="UTC", interval=timedelta(days=1))',
            ScheduleKind.TIME,
            EVERY_DAY,
        ),
        "or_time": ("OrTime(AT_SIX, ASSETS)", ScheduleKind.ASSET_OR_TIME, EVERY_DAY),
        "monthly": ("relativedelta(months=1)", ScheduleKind.CUSTOM, NOT_CHECKED),
        "events": (f"Events([{dates}])", ScheduleKind.CUSTOM, listed),
        "or_events": (f"OrTime(Events([{dates}]), ASSETS)", ScheduleKind.ASSET_OR_TIME, listed),
    }
    for index, description in enumerate(DESCRIPTIONS):
        found[f"events_{index}"] = (
            f"Events([{dates}], description={description!r})",
            ScheduleKind.CUSTOM,
            listed,
        )
    if version >= (3, 4):
        found["several"] = (
            'Several("0 6 * * *", "0 18 * * *", timezone="UTC")',
            ScheduleKind.CUSTOM,
            EVERY_DAY,
        )
        found["and_time"] = ("AndTime(timetable=AT_SIX, assets=ASSETS)", ScheduleKind.ASSET_AND_TIME, [])
    return found


@pytest.fixture
def declared(airflow):
    if airflow.version[:2] not in ((2, 11), (3, 4)):
        pytest.skip("Other releases lack some of these timetables.")
    found = schedules(airflow.version)
    dags = [
        (f"kinds_{name}", schedule, "UTC", str(day(8)), "catchup=True, max_active_runs=1", True)
        for name, (schedule, _, _) in found.items()
    ]
    airflow.add_dags("timetables", dag_file(dags).replace("\nzone =", f"{MORE_IMPORTS}\nzone =", 1))
    yield found
    airflow.remove_dags("timetables")


@pytest.mark.slow
def test_each_schedule_has_its_kind_and_its_missing_days(declared, bot, airflow, jane):
    dags = {dag.dag_id: dag for dag in adapter_for(airflow).dags()}
    assert {name: dags[f"kinds_{name}"].kind for name in declared} == {
        name: kind for name, (_, kind, _) in declared.items()
    }
    for name, (_, _, missing) in declared.items():
        if missing is NOT_CHECKED:
            continue
        report = jane.command(f"/dag-status kinds_{name} {span(5, 2)}").wait_text(words(2)).text
        assert ("cannot tell whether a run is missing" in report) == (missing is UNKNOWN), name
        gaps = re.search(r"no run: (.*)\.", report)
        named = f"{words(5)} to {words(2)}" if missing == EVERY_DAY else ", ".join(map(words, missing or []))
        assert (gaps[1] if gaps else "") == named, name
        if missing and not name.startswith("events_"):
            assert f"{named}): will start" in preview(jane, f"kinds_{name} for {span(5, 2)}").text, name

    between_events = jane.command(f"/dag-status kinds_events {day(4)}").wait_text("There is no run")
    assert ("cannot tell" in between_events.text) == (airflow.version < (3,))
