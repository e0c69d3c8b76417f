from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

from sqlalchemy import func, select

from bot.core import clock
from bot.core.days.dates import Span
from bot.core.days.plan import Choice
from bot.core.model.dags import Dag, DagRef
from bot.core.model.messages import Kind
from bot.core.model.results import Result
from bot.core.model.runs import State
from bot.core.model.selectors import Selector
from bot.core.model.subscriptions import AlertOptions, Event
from bot.core.model.tracking import Findings, NewEnding
from bot.core.security.access import Person
from bot.engine.runs.endings import record_ending
from bot.store import alerts, audit, endings, environments, leases, messages, ranges, runs, tables
from bot.store.prune import prune


def add_card(connection, name, state=State.RUNNING):
    times = {"changed_at": clock.now(), "created_at": clock.now()}
    run = runs.rows.add(connection, airflow="a", dag_id="d", run_id=name, state=state, followed=True, **times)
    return run, messages.add(connection, name, Kind.CARD, "a", "C1", run_pk=run.id)


def send(connection, pk):
    assert leases.claim(connection, tables.messages, pk)
    messages.set_posted(connection, messages.rows.one(connection, pk), f"1.{pk}", "digest")


def due(connection):
    return [one.id for one in messages.due(connection, extras=False)]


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
        reply = messages.reply(connection, "reply", Kind.NOTE, card)
        assert messages.reply(connection, "reply", Kind.NOTE, card) == reply
        assert due(connection) == [card.id]
        assert leases.claim(connection, tables.messages, card.id)
        runs.set_problem(connection, card.run_pk, "Airflow is away.")
        messages.set_posted(connection, card, "1.1", "digest")
        assert due(connection) == [card.id, reply.id]


def test_pruning_spares_unfinished_work_and_the_audit_trail(db):
    with db.write() as connection:
        (running, _), (told, _), (owed, _) = pairs = [
            add_card(connection, name) for name in ("running", "told", "owed")
        ]
        for run in (told, owed):
            record_ending(connection, run, NewEnding(Findings(Result.DELETED), clock.now()))
        for _, card in pairs:
            send(connection, card.id)
        send(connection, messages.with_key(connection, f"notice:{pairs[1][1].id}:1").id)
        audit.record(connection, Person("U1"), None, "trigger", "done")
    assert sum(prune(db, clock.now(), timedelta(days=90))) == 0
    assert sum(prune(db, clock.after(100 * 86_400), timedelta(days=90))) > 0
    with db.read() as connection:
        assert [run.id for run in runs.rows.where(connection)] == [running.id, owed.id]
        assert [one.run_pk for one in messages.rows.where(connection)] == [running.id, owed.id, owed.id]
        assert [ending.run_pk for ending in endings.rows.where(connection)] == [owed.id]
        assert connection.scalar(select(func.count()).select_from(tables.audit)) == 1


def test_only_the_overdue_messages_of_an_unknown_airflow_are_given_up(db):
    with db.write() as connection:
        _, card = add_card(connection, "run")
        messages.abandon_orphans(connection, ["b"], clock.after(-60))
        messages.abandon_orphans(connection, ["a"], clock.after(60))
        assert due(connection) == [card.id]
        messages.abandon_orphans(connection, ["b"], clock.after(60))
        assert due(connection) == []


def test_a_dags_subscriptions_are_those_that_match_it(db):
    dag = Dag("a", "sales", tags=("daily",))
    covering = [Selector("dag", "sales", "a"), Selector("tag", "daily"), Selector("pattern", "s*")]
    others = [Selector("dag", "sales", "b"), Selector("dag", "stock", "a"), Selector("tag", "sales")]
    with db.write() as connection:
        for selector in covering + others:
            alerts.subscribe(connection, "C1", "U1", selector, AlertOptions())
        assert [one.selector for one in alerts.subscriptions_covering(connection, dag)] == covering


def test_the_database_picks_subscriptions_by_what_they_ask_for(db):
    plain, of_tasks = AlertOptions(), AlertOptions(events=(Event.SLOW, Event.TASK_FAILURE))
    escalating = AlertOptions(escalate_to=("U2",))
    with db.write() as connection:
        for options in (plain, of_tasks, escalating):
            alerts.subscribe(connection, "C1", "U1", Selector("dag", "sales", "a"), options)

        def wanting(airflow, event):
            return [one.options for one in alerts.subscriptions_wanting(connection, airflow, event)]

        assert wanting("a", Event.TASK_FAILURE) == [of_tasks]
        assert wanting("a", Event.FAILURE) == [plain, escalating]
        assert wanting("b", Event.FAILURE) == []
        assert [one.options for one in alerts.escalating_subscriptions(connection)] == [escalating]


def test_a_ranges_cancel_stays_due_until_a_look_that_knows_of_it(db):
    today = clock.now().date()
    with db.write() as connection:
        before = ranges.add(connection, DagRef("a", "d"), Span(today, today), Choice())
        ranges.set_cancelled(connection, before.id, Person("U1", "jane"))
        ranges.set_checked(connection, before)
        cancelled = ranges.rows.one(connection, before.id)
        assert cancelled.checked_at is None
        ranges.set_checked(connection, cancelled)
        assert ranges.rows.one(connection, before.id).checked_at
