"""No query gets slower as finished work piles up.

Every function of the store is called on a short history and on one ten times as long, all of it about the
DAG, person and channel that the call names. SQLite counts the steps that it takes, so no clock is involved.
"""

import inspect
from itertools import product

import pytest
import sqlalchemy as sa

from bot.kernel.database import environments, tables
from bot.kernel.database.connection import Database
from bot.kernel.database.migrations import migrate
from bot.kernel.database.records import MissingRow, Records
from tests.support.history import add_history
from tests.support.samples import TEXT, sample
from tests.support.stores import STORES, listen_to_changes, short_name

SHORT, LONG = 500, 5000
MAY_GROW = {
    "incidents.last_closed": "It looks back through one channel's incidents, up to a limit.",
    "incidents.to_review": "It looks through one DAG's incidents.",
    "runs.started_by": "It lists one person's runs.",
    "runs.recent_dags": "It counts one person's runs.",
    "days.made_by": "It lists one person's runs.",
}
NO_SAMPLES = {
    "bookings.skip": "By its row ID.",
    "bookings.record_occurrence": "By its row ID.",
    "forms.save": "An insert.",
    "forms.load": "By its key, as `forms.forget` is.",
    "staleness.mark": "Its callers give it their conditions.",
}


def store_functions():
    for module in STORES:
        for name, function in inspect.getmembers(module, inspect.isfunction):
            label = f"{short_name(module)}.{name}"
            is_public = function.__module__ == module.__name__ and not name.startswith("_")
            takes_connection = function.__annotations__.get("db") is sa.Connection
            if is_public and takes_connection and label not in NO_SAMPLES:
                yield pytest.param(label, function, id=label)


def add_one_row_each(db):
    models = {
        one.table: one.model for module in STORES for one in vars(module).values() if isinstance(one, Records)
    }
    environments.register(db, [TEXT])
    for table, model in models.items():
        values = {name: value for name, value in sample(model).model_dump().items() if name in table.c}
        for column in table.c:
            if not (column.nullable or column.default) and values.get(column.name) is None:
                values[column.name] = sample(getattr(column.type, "impl", column.type).python_type)
        db.execute(table.insert(), values)


@pytest.fixture(scope="module")
def databases(tmp_path_factory):
    both = [Database(f"sqlite:///{tmp_path_factory.mktemp('growth')}/dagbot.db") for _ in range(2)]
    for database, runs in zip(both, (SHORT, LONG), strict=True):
        migrate(database)
        listen_to_changes(database)
        with database.write() as db:
            add_one_row_each(db)
            add_history(db, range(runs), TEXT, [TEXT], [TEXT], TEXT)
    yield both
    for database in both:
        database.close()


def calls_of(function):
    """With and without what is optional, and for each table that it may be given."""
    hints = function.__annotations__
    parameters = inspect.signature(function).parameters.values()
    names = [one.name for one in parameters if one.name != "db" and not one.kind.name.startswith("VAR")]
    queues = [table for table in tables.metadata.sorted_tables if "attempts" in table.c]
    for table in queues if sa.Table in hints.values() else [None]:
        for is_full in (True, False):
            yield {name: table if hints[name] is sa.Table else sample(hints[name], is_full) for name in names}


def steps_of(database, function, arguments, is_idle):
    """Each statement of the call, with SQLite's steps for it."""
    steps = []

    def step():
        steps[-1][1] += 1

    with database.read() as db:
        db.exec_driver_sql("BEGIN")
        # A query may stop at the first row that matches, so it is also tried where none does.
        for table in tables.metadata.sorted_tables if is_idle else ():
            if "id" in table.c:
                db.execute(table.delete().where(table.c.id == 1))
        sqlite = db.connection.driver_connection
        sa.event.listen(db, "before_cursor_execute", lambda _db, _cursor, sql, *_: steps.append([sql, 0]))
        sqlite.set_progress_handler(step, 1)
        try:
            if inspect.isgenerator(result := function(db, **arguments)):
                list(result)
        except (sa.exc.IntegrityError, sa.exc.NoResultFound, MissingRow):
            # It adds a row that is there, or reads one that it was not given.
            pass
        finally:
            sqlite.set_progress_handler(None, 1)
    return steps


@pytest.mark.parametrize(("label", "function"), list(store_functions()))
def test_a_query_takes_no_more_steps_after_ten_times_the_history(databases, label, function):
    grown = set()
    for arguments, is_idle in product(calls_of(function), (False, True)):
        short, long = (steps_of(database, function, arguments, is_idle) for database in databases)
        pairs = zip(short, long, strict=True)
        grown |= {
            " ".join(sql[sql.find("WHERE") :].split())
            for (sql, few), (_, many) in pairs
            if many > 1.5 * few + 100
        }
    assert bool(grown) == (label in MAY_GROW), "\n\n".join(grown) or "It no longer needs its exception."
