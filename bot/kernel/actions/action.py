"""An action is declared once, as a subclass of `Action`. Its fields are its stored payload."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, ClassVar, NamedTuple, Self

from sqlalchemy import Connection

from bot.kernel.access import Actor
from bot.kernel.actions import store as requests
from bot.kernel.actions import views
from bot.kernel.actions.model import Outcome, Request
from bot.kernel.database import runs
from bot.kernel.engine import Engine
from bot.kernel.environment import Environment
from bot.kernel.model.dags import Dag, Frozen
from bot.kernel.model.tracking import TrackedRun
from bot.kernel.outbox import store as outbox
from bot.kernel.outbox.model import NOTE_MESSAGE, MessageData, Outgoing
from bot.kernel.policy import Person, Right
from bot.kernel.secrets.values import mask, mask_inside, seal, secret_values, unseal

_SEALED = "sealed"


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


class RequestContext(NamedTuple):
    """A request that is being carried out or closed."""

    engine: Engine
    request: Request
    stored_run: TrackedRun | None
    # An earlier attempt at the request has failed or was cut short.
    is_repeat: bool = False

    @classmethod
    def of(cls, engine: Engine, db: Connection, request: Request, is_repeat: bool = False) -> Self:
        return cls(engine, request, runs.rows.get(db, request.run_pk), is_repeat)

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
    def has_written(self) -> bool:
        """Whether a write of this request may have reached Airflow. If not, a change there is not its own."""
        with self.engine.db.read() as db:
            return requests.rows.one(db, self.request.id).has_written

    def current_run(self) -> TrackedRun:
        with self.engine.db.read() as db:
            return runs.rows.one(db, self.run.id)

    def tell(self, db: Connection, what: str, markup: str, detail: str = "") -> None:
        """Once for each `what`, in the request's thread, or else in the person's DM."""
        request, data = self.request, MessageData(markup=markup, detail=detail, request_pk=self.request.id)
        key, person = f"{what}:{request.id}", request.user_id
        if thread := outbox.rows.get(db, request.thread_pk):
            outbox.reply(db, key, NOTE_MESSAGE, thread, user_id=person, data=data)
        else:
            outbox.add(db, key, NOTE_MESSAGE, request.airflow, person, user_id=person, data=data)

    def tell_done(self, db: Connection, detail: str = "") -> None:
        words = words_of(self.engine, self.request)
        self.tell(db, "done", views.done(self.request, words, self.env_label), detail)


class Action(Frozen, ABC):
    """A subclass must give `name`, `words`, `place` and `perform`."""

    name: ClassVar[str]
    words: ClassVar[views.Words]
    right: ClassVar[Right] = Right.OPERATE
    # On a DAG with `second_person`. Only an action that starts and changes no work may opt out.
    needs_approval: ClassVar[bool] = True

    @abstractmethod
    def place(self, engine: Engine, db: Connection, origin: Origin) -> Placement | None:
        """In the transaction that records the request. None for a double click; may raise a `Refusal`."""

    @abstractmethod
    def perform(self, context: RequestContext) -> str | None:
        """Reads Airflow, changes only what is still as the preview showed, and returns what it changed.

        That text goes to the audit trail. It must be safe to repeat after a crash or a lost answer.
        `Unavailable` has it tried again.
        """

    def is_own(self, person_id: str, run: TrackedRun | None) -> bool:
        """Whether all that it changes is this person's, for which `trigger` does as well as `operate`."""
        return run is not None and run.owner_id == person_id

    def terms(self) -> Sequence[str]:
        """The preview that an approver agrees to, beside the run's arguments."""
        return ()

    def titled_terms(self, titles: Mapping[str, str]) -> Sequence[str]:
        """For terms that list values. `titles` are those of the DAG's arguments, by name."""
        return self.terms()

    def secrets(self, context: RequestContext) -> Iterable[str]:
        """The values that Airflow's refusal may quote, and that must not outlive the request."""
        return ()

    def took_effect(self, context: RequestContext) -> bool:
        """Asked before the person is told of a failure, as a write may have worked despite its error."""
        return False

    def audit_detail(self) -> str:
        return ""

    def approved(self, db: Connection, context: RequestContext, approver: Person) -> Self:
        """Returns the payload to carry out."""
        return self

    def delayed(self, db: Connection, context: RequestContext, reason: str) -> None:
        if context.is_repeat:
            context.tell(db, "delayed", views.delayed(context.request, self.words, context.env_label), reason)

    def closed(self, db: Connection, context: RequestContext, outcome: Outcome, reason: str) -> None:
        if context.request.is_withdrawn:
            return
        if outcome is Outcome.UNKNOWN:
            context.tell(db, "unknown", views.unknown(context.request, self.words, context.env_label))
        elif outcome is not Outcome.DONE:
            context.tell(db, "failed", views.not_done(context.request, self.words, context.env_label), reason)
        elif context.request.thread_pk:
            context.tell_done(db)


def words_of(engine: Engine, request: Request) -> views.Words:
    action = engine.actions.get(request.action)
    return action.words if action else views.UNKNOWN_ACTION


def to_store(engine: Engine, action: Action) -> dict[str, Any]:
    fields = action.model_dump()
    names = fields.get("secret_names", ())
    confs = {key: value for key, value in fields.items() if isinstance(value, dict)}
    secrets = [secret for conf in confs.values() for secret in secret_values(conf, names)]
    # A note may repeat a secret argument. IDs and times stay, whatever they resemble.
    masked = fields | {key: mask(conf, names) for key, conf in confs.items()}
    masked |= {"note": mask_inside(fields["note"], secrets)} if "note" in fields else {}
    return fields if masked == fields else masked | {_SEALED: seal(engine.sealing_key, fields)}


def opened(engine: Engine, request: Request) -> dict[str, Any] | None:
    """The action's fields with their secrets. None when the token has changed since they were stored."""
    if _SEALED not in request.payload:
        return request.payload
    fields: dict[str, Any] | None = unseal(engine.sealing_key, str(request.payload[_SEALED]))
    return fields
