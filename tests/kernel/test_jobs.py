"""The runner of jobs, with kinds that are made for each test."""

import threading
from types import SimpleNamespace

import pytest

from bot.airflow.errors import Forbidden, Unavailable
from bot.airflow.load import Priority
from bot.kernel import clock
from bot.kernel.database import tables
from bot.kernel.database.connection import Database
from bot.kernel.database.migrations import migrate
from bot.kernel.database.records import MissingRow
from bot.kernel.jobs import leases
from bot.kernel.jobs import store as jobs
from bot.kernel.jobs.runner import (
    GIVE_UP_SECONDS,
    MAX_UNEXPECTED_ERRORS,
    MIN_ATTEMPTS_TO_GIVE_UP,
    JobKind,
    JobRunner,
    NotYet,
)


class Stage:
    """A runner for the Airflows "a" and "b". `runs` has every job that it has run."""

    def __init__(self, database, time):
        self.database, self.time, self.runs, self.abandoned = database, time, [], []
        self.engine = SimpleNamespace(
            db=database, work_added=threading.Event(), environments=["a", "b"], message_kinds={}
        )

    def kind(self, run=lambda _job: None, name="work", **options):
        def recorded(_engine, job):
            self.runs.append(job)
            return run(job)

        return JobKind(
            name, recorded, abandon=lambda _engine, _db, job: self.abandoned.append(job), **options
        )

    def start(self, *kinds):
        self.runner = JobRunner(self.engine, kinds)

    def add(self, key="1", airflow="a", kind="work", seconds=0, add=jobs.add):
        with self.database.write() as db:
            add(db, kind, airflow, key, clock.after(seconds))

    def take(self, runner=None):
        with self.database.read() as db:
            return [jobs.rows.one(db, pk) for pk in (runner or self.runner).take(db)]

    def run_after(self, seconds=0):
        """One round. Returns how many jobs it ran."""
        self.time.advance(seconds)
        before = len(self.runs)
        for job in self.take():
            self.runner.run(job.id)
        return len(self.runs) - before

    def queue_recurring(self):
        with self.database.write() as db:
            self.runner.queue_recurring(db)

    def stored(self):
        with self.database.read() as db:
            return jobs.rows.where(db, jobs.c.kind != "abandon_orphans")


@pytest.fixture
def stage(tmp_path, injected_clock):
    database = Database(f"sqlite:///{tmp_path}/dagbot.db")
    migrate(database)
    yield Stage(database, injected_clock)
    database.close()


def raising(error):
    def run(_job):
        raise error

    return run


def test_a_job_runs_once_at_the_soonest_time_for_which_it_was_added(stage):
    stage.start(stage.kind())
    for seconds in (30, 10, 20):
        stage.add(seconds=seconds)
    assert [stage.run_after(seconds) for seconds in (9, 2, 60)] == [0, 1, 0]
    assert stage.stored() == []


def test_a_job_that_is_added_during_its_run_runs_again(stage):
    stage.start(stage.kind(lambda _job: stage.add() if len(stage.runs) == 1 else None))
    stage.add()
    assert [stage.run_after() for _ in range(3)] == [1, 1, 0]


def test_removing_a_job_stops_its_next_run_and_lets_a_running_one_finish(stage):
    def remove(job):
        with stage.database.write() as db:
            jobs.add(db, "work", "a", job.key)
            for key in ("1", "2"):
                jobs.remove(db, "work", "a", key)
        stage.add("written afterwards", seconds=99)

    stage.start(stage.kind(remove))
    stage.add("1")
    stage.add("2", seconds=5)
    assert [stage.run_after(seconds) for seconds in (0, 10)] == [1, 0]
    assert [job.key for job in stage.stored()] == ["written afterwards"]


def test_not_yet_keeps_the_attempt_count_and_a_next_time_resets_it(stage):
    results = [lambda: NotYet(5), lambda: clock.after(5), lambda: None]
    stage.start(stage.kind(lambda _job: results.pop(0)()))
    stage.add()
    assert [stage.run_after(seconds) for seconds in (0, 4, 2, 4, 2)] == [1, 0, 1, 0, 1]
    assert [(job.attempts, job.failing_since) for job in stage.runs] == [(1, None), (2, None), (1, None)]


@pytest.mark.parametrize(
    ("error", "longest"), [(Unavailable("Down."), 20), (Forbidden("Not this DAG."), 300)]
)
def test_a_failing_job_backs_off_and_holds_up_no_other(stage, error, longest):
    stage.start(stage.kind(lambda job: raising(error)(job) if job.key == "1" else None))
    stage.add()
    assert sum(stage.run_after(300) for _ in range(12)) == 12
    stage.add(add=jobs.add_if_absent)
    stage.add("2")
    assert [stage.run_after(seconds) for seconds in (0, longest - 1, 2)] == [1, 0, 1]
    assert [(job.key, job.last_error) for job in stage.stored()] == [("1", str(error))]


@pytest.mark.parametrize(
    "error", [Unavailable("postgresql://bot:hunter2secret@db"), KeyError("hunter2secret")]
)
def test_the_stored_error_has_no_secret(stage, error):
    stage.start(stage.kind(raising(error)))
    stage.add()
    stage.run_after()
    (job,) = stage.stored()
    assert job.last_error
    assert "hunter2" not in job.last_error


@pytest.mark.parametrize(("error", "tries"), [(MissingRow(), 1), (KeyError(), MAX_UNEXPECTED_ERRORS)])
def test_a_hopeless_job_is_given_up_and_a_recurring_one_never(stage, error, tries):
    recurring = stage.kind(raising(error), "recurring", every=10, is_global=True)
    stage.start(stage.kind(raising(error)), recurring)
    stage.queue_recurring()
    stage.add()
    assert sum(stage.run_after(300) for _ in range(15)) == 15 + tries
    assert [job.kind for job in stage.abandoned + stage.stored()] == ["work", "recurring"]


def test_an_outage_ends_a_job_only_after_days_and_many_attempts(stage):
    stage.start(stage.kind(raising(Unavailable("Down."))))
    stage.add()
    stage.run_after()
    stage.run_after(GIVE_UP_SECONDS)
    (job,) = stage.stored()
    with stage.database.write() as db:
        jobs.rows.update(db, job.id, attempts=MIN_ATTEMPTS_TO_GIVE_UP)
    stage.run_after(20)
    assert (len(stage.abandoned), stage.stored()) == (1, [])


def test_a_recurring_job_runs_for_each_airflow_or_once_in_all(stage):
    stage.start(stage.kind(name="each", every=10), stage.kind(name="once", every=10, is_global=True))
    stage.queue_recurring()
    assert [stage.run_after(seconds) for seconds in (0, 9, 2)] == [3, 0, 3]
    assert {(job.kind, job.airflow) for job in stage.runs} == {("each", "a"), ("each", "b"), ("once", "")}


def test_urgent_kinds_start_first_and_busy_jobs_take_only_their_own_places(stage):
    stage.start(stage.kind(concurrency=2), stage.kind(name="urgent", priority=Priority.HIGH))
    for key in range(5):
        stage.add(key)
    stage.add(kind="urgent")
    assert [job.label for job in stage.take()] == ["urgent 1", "work 0", "work 1"]
    stage.add(9, "b")
    assert [job.label for job in stage.take()] == ["work 9"]


def test_an_exclusive_job_waits_for_one_that_another_replica_runs(stage):
    def run(_job):
        if len(stage.runs) == 1:
            other.run(taken_by_other.id)
            seen.append((len(stage.runs), stage.take(other)))

    kind, seen = stage.kind(run, is_exclusive=True), []
    stage.start(kind)
    other = JobRunner(stage.engine, [kind])
    stage.add("2")
    (taken_by_other,) = stage.take(other)
    stage.add("1", seconds=-5)
    assert [stage.run_after() for _ in range(2)] == [1, 1]
    assert seen == [(1, [])]


def test_a_job_that_has_lost_its_lease_writes_nothing_and_runs_again(stage):
    def run(job):
        if job.attempts == 1:
            stage.time.advance(leases.LEASE_SECONDS + 1)
        stage.add(f"written by attempt {job.attempts}", seconds=99)

    stage.start(stage.kind(run))
    stage.add()
    assert [stage.run_after() for _ in range(2)] == [1, 1]
    assert [job.key for job in stage.stored()] == ["written by attempt 2"]


def test_jobs_that_no_replica_can_run_are_given_up_after_an_hour(stage):
    stage.start(stage.kind())
    stage.add(airflow="left")
    stage.add(kind="removed")
    stage.queue_recurring()
    stage.run_after()
    assert len(stage.stored()) == 2
    stage.run_after(3601)
    assert ([job.airflow for job in stage.abandoned], stage.stored(), stage.runs) == (["left"], [], [])


def test_dispatch_takes_no_more_steps_with_thousands_of_jobs_due(stage):
    def steps_with(more):
        with stage.database.write() as db:
            db.execute(tables.jobs.insert(), [{**row, "key": f"{more}:{n}"} for n in range(more)])
        stage.start(stage.kind(), stage.kind(name="idle"))
        steps = []
        with stage.database.read() as db:
            db.connection.driver_connection.set_progress_handler(lambda: steps.append(1), 1)
            assert len(stage.runner.take(db)) == 1
            db.connection.driver_connection.set_progress_handler(None, 1)
        return len(steps)

    row = {"kind": "work", "airflow": "a", "due_at": clock.now()}
    few = steps_with(5)
    assert steps_with(3000) < 2 * few
