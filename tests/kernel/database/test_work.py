from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from datetime import timedelta
from pathlib import Path

import pytest
from sqlalchemy import func, select

from bot.features.alerts.store import subscriptions
from bot.features.days import store as day_store
from bot.kernel import clock
from bot.kernel.database import audit, environments, runs, tables
from bot.kernel.database.connection import StoreUnavailable
from bot.kernel.database.records import prune
from bot.kernel.jobs import leases
from bot.kernel.model.dags import Dag, DagRef, Selector
from bot.kernel.model.runs import Result, State
from bot.kernel.model.timetable import Choice
from bot.kernel.model.tracking import Findings, NewEnding
from bot.kernel.outbox import store as outbox
from bot.kernel.outbox.model import CARD_MESSAGE, NOTE_MESSAGE
from bot.kernel.policy import Person
from bot.kernel.settings.file import AlertOptions, Event
from bot.kernel.times.dates import Span
from bot.runs import store as endings
from bot.runs.service.reconcile import add_notice
from tests.support.stores import RETENTION


def add_card(connection, name, state=State.RUNNING):
    times = {"changed_at": clock.now(), "created_at": clock.now()}
    run = runs.rows.add(connection, airflow="a", dag_id="d", run_id=name, state=state, followed=True, **times)
    return run, outbox.add(connection, name, CARD_MESSAGE, "a", "C1", run_pk=run.id)


def send(connection, pk):
    assert leases.claim(connection, tables.messages, pk)
    outbox.set_posted(connection, outbox.rows.one(connection, pk), f"1.{pk}", "digest")


def due(connection):
    return [one.id for one in outbox.due(connection)]


def test_a_write_does_not_wait_for_the_connections_that_readers_hold(db):
    with ExitStack() as readers:
        with pytest.raises(StoreUnavailable):
            for _ in range(100):
                readers.enter_context(db.read())
        with db.write() as connection:
            add_card(connection, "run")
    with db.read() as connection:
        assert runs.rows.count(connection) == 1


def test_every_table_has_one_retention_rule_and_is_in_the_manual():
    names = sorted(tables.metadata.tables)
    assert sorted(rule.table.name for rule in RETENTION) == names
    manual = (Path(__file__).parents[3] / "docs/operations.md").read_text()
    section = manual.partition("### How long rows are kept")[2].partition("\n#")[0]
    first_cells = " ".join(line.split("|")[1] for line in section.splitlines() if line.startswith("|"))
    assert [name for name in names if f"`{name}`" not in first_cells] == []


def test_of_many_workers_one_gets_a_row_until_its_lease_runs_out(db, monkeypatch):
    with db.write() as connection:
        _, card = add_card(connection, "run")

    def claim(_=None):
        with db.write() as connection:
            return leases.claim(connection, tables.messages, card.id)

    with ThreadPoolExecutor(4) as pool:
        assert sum(pool.map(claim, range(8))) == 1
    later = clock.after(leases.LEASE_SECONDS + 1)
    monkeypatch.setattr(clock, "now", lambda: later)
    assert claim()


def test_another_replica_may_lead_well_within_15_seconds(db, monkeypatch):
    with db.write() as connection:
        environments.register(connection, ["a"])
        assert environments.lead(connection, "a")
        monkeypatch.setattr(leases, "PROCESS", "another")
        assert not environments.lead(connection, "a")
        later = clock.after(10)
        monkeypatch.setattr(clock, "now", lambda: later)
        assert environments.lead(connection, "a")


def test_a_reply_waits_for_its_parent_and_a_change_during_a_delivery_is_not_lost(db):
    with db.write() as connection:
        _, card = add_card(connection, "run")
        reply = outbox.reply(connection, "reply", NOTE_MESSAGE, card)
        assert outbox.reply(connection, "reply", NOTE_MESSAGE, card) == reply
        assert due(connection) == [card.id]
        assert leases.claim(connection, tables.messages, card.id)
        runs.set_problem(connection, card.run_pk, "Airflow is away.")
        outbox.set_posted(connection, card, "1.1", "digest")
        assert due(connection) == [card.id, reply.id]


def test_pruning_spares_unfinished_work_and_the_audit_trail(db):
    with db.write() as connection:
        (running, _), _, (owed, _) = pairs = [
            add_card(connection, name) for name in ("running", "told", "owed")
        ]
        for run, card in pairs[1:]:
            add_notice(
                connection,
                card,
                endings.add(connection, run, NewEnding(Findings(Result.DELETED), clock.now())),
            )
        for _, card in pairs:
            send(connection, card.id)
        send(connection, outbox.with_key(connection, f"notice:{pairs[1][1].id}:1").id)
        audit.record(connection, Person("U1"), None, "trigger", "done")
    assert sum(prune(db, RETENTION, clock.now(), timedelta(days=90))) == 0
    assert sum(prune(db, RETENTION, clock.after(100 * 86_400), timedelta(days=90))) > 0
    with db.read() as connection:
        assert [run.id for run in runs.rows.where(connection)] == [running.id, owed.id]
        assert [one.run_pk for one in outbox.rows.where(connection)] == [running.id, owed.id, owed.id]
        assert [ending.run_pk for ending in endings.rows.where(connection)] == [owed.id]
        assert connection.scalar(select(func.count()).select_from(tables.audit)) == 1


def test_only_the_overdue_messages_of_an_unknown_airflow_are_given_up(db):
    with db.write() as connection:
        _, card = add_card(connection, "run")
        outbox.abandon_orphans(connection, [CARD_MESSAGE], ["b"], clock.after(-60))
        outbox.abandon_orphans(connection, [CARD_MESSAGE], ["a"], clock.after(60))
        assert due(connection) == [card.id]
        outbox.abandon_orphans(connection, [CARD_MESSAGE], ["b"], clock.after(60))
        assert due(connection) == []


def test_a_dags_subscriptions_are_those_that_match_it(db):
    dag = Dag("a", "sales", tags=("daily",))
    covering = [Selector("dag", "sales", "a"), Selector("tag", "daily"), Selector("pattern", "s*")]
    others = [Selector("dag", "sales", "b"), Selector("dag", "stock", "a"), Selector("tag", "sales")]
    with db.write() as connection:
        for selector in covering + others:
            subscriptions.subscribe(connection, "C1", "U1", selector, AlertOptions())
        assert [one.selector for one in subscriptions.subscriptions_covering(connection, dag)] == covering


def test_the_database_picks_subscriptions_by_what_they_ask_for(db):
    plain, of_tasks = AlertOptions(), AlertOptions(events=(Event.SLOW, Event.TASK_FAILURE))
    escalating = AlertOptions(escalate_to=("U2",))
    with db.write() as connection:
        for options in (plain, of_tasks, escalating):
            subscriptions.subscribe(connection, "C1", "U1", Selector("dag", "sales", "a"), options)

        def wanting(airflow, event):
            return [one.options for one in subscriptions.subscriptions_wanting(connection, airflow, event)]

        assert wanting("a", Event.TASK_FAILURE) == [of_tasks]
        assert wanting("a", Event.FAILURE) == [plain, escalating]
        assert wanting("b", Event.FAILURE) == []


def test_a_ranges_cancel_stays_due_until_a_look_that_knows_of_it(db):
    today = clock.now().date()
    with db.write() as connection:
        before = day_store.add(connection, DagRef("a", "d"), Span(today, today), Choice())
        day_store.set_cancelled(connection, before.id, Person("U1", "jane"))
        day_store.set_checked(connection, before)
        cancelled = day_store.rows.one(connection, before.id)
        assert cancelled.checked_at is None
        day_store.set_checked(connection, cancelled)
        assert day_store.rows.one(connection, before.id).checked_at
