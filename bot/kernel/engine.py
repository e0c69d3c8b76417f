"""What every use case works with: the settings, the store, Slack and each Airflow."""

import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, TypeVar, cast

import structlog
from sqlalchemy import Connection

from bot.airflow.interface import Airflow
from bot.kernel.database import channels, environments, staleness
from bot.kernel.database.connection import Database, StoreUnavailable
from bot.kernel.environment import TIMEOUT_SECONDS, Environment
from bot.kernel.errors import Refusal
from bot.kernel.model.dags import Dag, DagRef
from bot.kernel.settings.load import Settings, with_moved_channels
from bot.slack.directory import Directory
from bot.slack.gateway import Gateway

if TYPE_CHECKING:
    from bot.kernel.feature import Feature

T = TypeVar("T")

log = structlog.get_logger()
# Slack reports a channel's new ID only once, so the bot tries again by itself if the database is away.
MOVE_RETRY_PAUSES = (0, 1, 5, 30, 60, 300)


class Engine:
    def __init__(
        self,
        settings: Settings,
        db: Database,
        slack: Gateway,
        airflows: list[Airflow],
        features: Sequence["Feature"],
    ) -> None:
        self.features = features
        self.actions = {action.name: action for feature in features for action in feature.actions}
        self.message_kinds = {kind.name: kind for feature in features for kind in feature.messages}
        self._instances: dict[tuple[object, str], Any] = {}
        staleness.listen(db, [feature.on_change for feature in features])
        self.settings, self.db, self.slack = settings, db, slack
        self.directory = Directory(slack, settings.policy.groups)
        with db.write() as connection:
            environments.register(connection, settings.airflows)
        ui_urls = {name: airflow.public_url or airflow.url for name, airflow in settings.airflows.items()}
        self.environments = {api.name: Environment(api, ui_urls[api.name], db) for api in airflows}
        self.work_added = threading.Event()
        # Set when the bot shuts down. Long work waits on it instead of sleeping.
        self.stopping = threading.Event()
        # From each channel's old ID to its present one.
        self.channel_moves: dict[str, str] = {}
        self._written_settings, self._moving = settings, threading.Lock()
        self.follow_channel_moves()

    def extensions(self, kind: type[T]) -> list[T]:
        """What the features offer of this type, in the order in which the features are listed."""
        return [one for feature in self.features for one in feature.extensions if isinstance(one, kind)]

    def instance(self, make: Callable[["Engine", Environment], T], env: Environment) -> T:
        """This process's one `make(engine, env)`, for state that outlives a poll or a job."""
        key = (make, env.name)
        return cast(T, self._instances.get(key) or self._instances.setdefault(key, make(self, env)))

    def record_channel_move(self, old_id: str, new_id: str) -> None:
        for pause in MOVE_RETRY_PAUSES:
            time.sleep(pause)
            try:
                with self.db.write() as db:
                    channels.record_move(db, old_id, new_id)
                self.follow_channel_moves()
            except StoreUnavailable as error:
                log.warning("database unavailable", cause=error.cause)
            else:
                log.info("a channel has a new ID", old_id=old_id, new_id=new_id)
                return
        log.error("a channel's new ID could not be stored", old_id=old_id, new_id=new_id)

    def follow_channel_moves(self) -> None:
        """Applies the ID changes that any replica has recorded, to the settings and to the stored rows."""
        with self._moving:
            with self.db.read() as db:
                moves = channels.moves(db)
            if moves == self.channel_moves:
                return
            # The settings go first, so that no row is in a channel that its rule does not cover yet.
            self.settings = with_moved_channels(self._written_settings, moves)
            with self.db.write() as db:
                channels.move_rows(db, moves)
            self.channel_moves = moves

    @property
    def sealing_key(self) -> str:
        """Stored secrets are encrypted with it. Every replica has it, and the database does not."""
        assert self.settings.env.slack_bot_token
        return self.settings.env.slack_bot_token.get_secret_value()

    def environment(self, airflow: str) -> Environment:
        if airflow not in self.environments:
            raise Refusal(f"The bot is no longer connected to the Airflow “{airflow}”.")
        return self.environments[airflow]

    def env_label(self, airflow: str) -> str:
        """The environment's name to show; with a single Airflow, people never meet one."""
        return airflow if len(self.environments) > 1 else ""

    def titles(self, db: Connection, dag: DagRef) -> dict[str, str]:
        """Of the DAG's arguments, by name."""
        env = self.environments.get(dag.airflow)
        return env.catalog.titles(db, dag.dag_id) if env else {}

    def known_dag(self, ref: DagRef) -> Dag | None:
        """Never asks Airflow."""
        return (
            self.environments[ref.airflow].catalog.known(ref.dag_id)
            if ref.airflow in self.environments
            else None
        )

    def dag(self, ref: DagRef, seconds: float = TIMEOUT_SECONDS) -> Dag:
        env = self.environment(ref.airflow)
        return env.catalog.known(ref.dag_id) or env.ask(env.catalog.get, ref.dag_id).wait(seconds)

    @contextmanager
    def adding_work(self) -> Iterator[Connection]:
        """A transaction after which the workers look for rows at once."""
        with self.db.write() as db:
            yield db
        self.work_added.set()
