"""Format 3 carries on with the ranges and requests that release 0.2.0 left open."""

from datetime import datetime

import pytest
import sqlalchemy as sa
from alembic import command

from bot.features.days import store as day_store
from bot.features.days.rules import DayStatus
from bot.features.days.rules.ranges import Change, Phase, Step
from bot.kernel.database import environments, tables
from bot.kernel.database.connection import Database
from bot.kernel.database.migrations import _config, migrate

DATE = datetime.fromisoformat("2026-12-01T06:00")
EMPTY = {str: "", int: 0, bool: False, dict: {}, datetime: DATE}


class OldDatabase:
    def __init__(self, database):
        self.database, config = database, _config()
        database.prepare_file()
        with database.write() as db:
            config.attributes["connection"] = db
            command.upgrade(config, "2")

    def add(self, name, **values):
        with self.database.write() as db:
            table = sa.Table(name, sa.MetaData(), autoload_with=db)
            required = {
                column.name: {} if isinstance(column.type, sa.JSON) else EMPTY[column.type.python_type]
                for column in table.c
                if not (column.nullable or column.primary_key)
            }
            return db.scalar(table.insert().returning(table.c.id), required | values)

    def add_range(self, *days, **facts):
        span = ["2026-12-01", "2026-12-02"]
        pk = self.add("ranges", span=span, secret_names=[], run_id_stem="manual__jane", **facts)
        for day in days:
            slot = {"logical_date": f"{DATE}Z"}
            self.add(
                "range_runs", range_pk=pk, slot=slot, **{"standing": "waiting", "step": "backfill"} | day
            )
        return pk

    def days_after_upgrade(self, pk):
        migrate(self.database)
        with self.database.read() as db:
            assert not day_store.rows.one(db, pk).finished_at
            return day_store.runs_of(db, pk)


@pytest.fixture
def old(address):
    database = Database(address)
    yield OldDatabase(database)
    database.close()


def test_a_range_follows_its_backfill_or_runs_its_days_itself(old):
    def add(phase, **facts):
        return old.add_range({"phase": phase, "is_new": True}, {"phase": phase, "run_id": "there"}, **facts)

    ordered = add("starting", backfill_before=6, backfill_id=7, needs_backfill=True)
    by_itself = [add("planned"), add("starting", backfill_before=0)]
    waiting, ordering = (
        add("planned", needs_backfill=True),
        add("starting", needs_backfill=True, backfill_before=0),
    )

    assert {(day.step, day.phase) for day in old.days_after_upgrade(ordered)} == {
        (Step.BACKFILL, Phase.STARTING)
    }
    for pk in by_itself:
        assert [(day.step, day.phase, day.run_id) for day in old.days_after_upgrade(pk)] == [
            (Step.CREATE, Phase.PLANNED, "manual__jane__for_2026-12-01T06:00:00"),
            (Step.CLEAR, Phase.PLANNED, "there"),
        ]
    for pk, why in ((waiting, "a separate choice"), (ordering, "If Airflow made one")):
        days = old.days_after_upgrade(pk)
        assert [(day.status, why in day.reason) for day in days] == [(DayStatus.LEFT_ALONE, True)] * 2


def test_a_range_is_credited_only_with_what_it_did(old):
    pk = old.add_range(
        {"step": "create", "phase": "started", "is_new": True},
        {"step": "create", "phase": "started", "is_new": False},
        {"step": "clear", "phase": "started", "standing": "succeeded", "mark_before": DATE},
        {"step": "clear", "phase": "planned", "mark_before": DATE},
    )
    assert [(day.status, day.changes, bool(day.token_after)) for day in old.days_after_upgrade(pk)] == [
        (DayStatus.WAITING, (Change.CREATED,), False),
        (DayStatus.LEFT_ALONE, (), False),
        (DayStatus.SUCCEEDED, (Change.CLEARED,), True),
        (DayStatus.WAITING, (), False),
    ]


def test_only_a_request_whose_preview_needed_a_backfill_gets_one(old):
    for needs_backfill in (True, False):
        old.add(
            "requests", action="rerun days", payload={"by_backfill": True, "needs_backfill": needs_backfill}
        )
    migrate(old.database)
    with old.database.read() as db:
        actions = db.scalars(sa.select(tables.requests.c.action).order_by(tables.requests.c.id))
        assert list(actions) == ["backfill", "rerun days"]


def test_a_stored_dag_keeps_no_schedule_that_was_read_from_free_text(old):
    schedules = {"by_hand": "", "on_assets": "Triggered by datasets", "events": "0 6 * * *"}
    for dag_id, words in schedules.items():
        stored = {"airflow": "main", "dag_id": dag_id, "schedule": words, "timetable": words}
        old.add("dags", airflow="main", dag_id=dag_id, dag=stored)
    migrate(old.database)
    with old.database.read() as db:
        found = {dag.dag_id: (dag.kind, dag.timetable) for dag in environments.load_dags(db, "main")}
    assert found == {"by_hand": ("manual", ""), "on_assets": ("asset", ""), "events": ("custom", "")}
