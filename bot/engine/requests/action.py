"""An action is declared once, as a subclass of `Action` in `actions/`. Its fields are its stored payload."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from typing import ClassVar, NamedTuple, Self

from sqlalchemy import Connection

from bot.airflow.errors import NotFound
from bot.core.maintenance.changes import unpaused_by
from bot.core.model.dags import Dag, Frozen
from bot.core.model.messages import Kind, MessageData, Outgoing
from bot.core.model.requests import Outcome, Request
from bot.core.model.runs import Run
from bot.core.model.tracking import TrackedRun
from bot.core.security.access import Person, Right
from bot.engine.runs import reconcile
from bot.engine.runtime.access import Actor
from bot.engine.runtime.engine import Engine
from bot.engine.runtime.environment import Environment
from bot.slack.views import actions as words
from bot.store import maintenance, messages, runs


class Origin(NamedTuple):
    """Who asks, about what, and from where."""

    actor: Actor
    dag: Dag
    # As the person saw it: `endings` tells whether it has moved on since.
    run: TrackedRun | None = None
    # The `ts` of the message that was clicked, if others can see that.
    message_ts: str | None = None


class Placement(NamedTuple):
    key: str
    run: TrackedRun | None = None
    # The message under which approval is asked and the result is told. With none, in the person's DM.
    thread: Outgoing | None = None


class Job(NamedTuple):
    """A request that is being carried out or closed."""

    engine: Engine
    request: Request
    stored_run: TrackedRun | None

    @classmethod
    def of(cls, engine: Engine, db: Connection, request: Request) -> Self:
        return cls(engine, request, runs.rows.get(db, request.run_pk))

    @property
    def env(self) -> Environment:
        return self.engine.environment(self.request.airflow)

    @property
    def env_label(self) -> str:
        return self.engine.env_label(self.request.airflow)

    @property
    def run(self) -> TrackedRun:
        assert self.stored_run is not None
        return self.stored_run

    @property
    def run_id(self) -> str:
        return self.stored_run.run_id if self.stored_run else ""

    @property
    def is_repeat(self) -> bool:
        """Whether an earlier try may have reached Airflow."""
        return self.request.attempts > 1

    def current_run(self) -> TrackedRun:
        with self.engine.db.read() as db:
            return runs.rows.one(db, self.run.id)

    def reread(self) -> Run:
        if (live := reconcile.reread(self.engine, self.env, self.run.ref)) is None:
            raise NotFound("This run was deleted in Airflow.")
        return live

    def unpause(self) -> None:
        """Also ends every maintenance's hold on the DAG."""
        self.env.catalog.remember(self.env.api.set_paused(self.request.dag_id, False))
        with self.engine.adding_work() as db:
            maintenance.let_go(db, self.request.dag, unpaused_by(self.request.user_name))

    def tell(self, db: Connection, what: str, markup: str, detail: str = "") -> None:
        """Once for each `what`, in the request's thread, or else in the person's DM."""
        request, data = self.request, MessageData(markup=markup, detail=detail)
        key, person = f"{what}:{request.id}", request.user_id
        if thread := messages.rows.get(db, request.thread_pk):
            messages.reply(db, key, Kind.NOTE, thread, user_id=person, data=data)
        else:
            messages.add(db, key, Kind.NOTE, request.airflow, person, user_id=person, data=data)


class Action(Frozen, ABC):
    """Only `name`, `place` and `perform` must be given. Its words are a row in `slack/views/actions.py`."""

    name: ClassVar[str]
    right: ClassVar[Right] = Right.OPERATE
    # On a DAG with `second_person`. Only an action that starts and changes no work may opt out.
    needs_approval: ClassVar[bool] = True

    @abstractmethod
    def place(self, engine: Engine, db: Connection, origin: Origin) -> Placement | None:
        """In the transaction that records the request. None for a double click; may raise a `Refusal`."""

    @abstractmethod
    def perform(self, job: Job) -> None:
        """Must be safe to repeat after a crash or a lost answer. `Unavailable` has it tried again."""

    def is_own(self, person_id: str, run: TrackedRun | None) -> bool:
        """Whether all that it changes is this person's, for which `trigger` does as well as `operate`."""
        return run is not None and run.owner_id == person_id

    def terms(self) -> Sequence[str]:
        """The preview that an approver agrees to, beside the run's arguments."""
        return ()

    def secrets(self, job: Job) -> Iterable[str]:
        """The values that Airflow's refusal may quote, and that must not outlive the request."""
        return ()

    def took_effect(self, job: Job) -> bool:
        """Asked before giving up, as a try whose answer was lost may have worked."""
        return False

    def audit_detail(self) -> str:
        return ""

    def approved(self, db: Connection, job: Job, approver: Person) -> Self:
        """Returns the payload to carry out."""
        return self

    def delayed(self, db: Connection, job: Job, reason: str) -> None:
        if job.is_repeat:
            job.tell(db, "delayed", words.delayed(job.request, job.env_label))

    def closed(self, db: Connection, job: Job, outcome: Outcome, reason: str) -> None:
        if job.request.is_withdrawn:
            return
        if outcome is Outcome.UNKNOWN:
            job.tell(db, "unknown", words.unknown(job.request, job.env_label))
        elif outcome is not Outcome.DONE:
            job.tell(db, "failed", words.not_done(job.request, job.env_label), reason)
        elif job.request.thread_pk:
            job.tell(db, "done", words.done(job.request, job.env_label))
