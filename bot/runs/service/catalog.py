"""Keeps one Airflow's list of DAGs current: in the store for restarts and replicas, and in the cache."""

import time
from datetime import datetime

from bot.airflow.load import Priority, at_least
from bot.kernel import clock
from bot.kernel.clock import Timer
from bot.kernel.database import environments
from bot.kernel.engine import Engine
from bot.kernel.environment import Environment
from bot.runs.hooks import NeedsPolling

BUSY_INTERVAL = 10
IDLE_INTERVAL = 900
# The whole list is read so rarely that it takes this share of an API worker. Its count is checked between.
LIST_SHARE = 0.004
ONE_PAGE = 100
_CHUNK = 500


class CatalogSync:
    def __init__(self, engine: Engine, env: Environment) -> None:
        self._db, self._env = engine.db, env
        self._needs = [need for need in engine.extensions(NeedsPolling) if need.needs_dags]
        self._read_at: datetime | None = None
        self._count, self._timer = 0, Timer()

    def sync(self) -> None:
        """Takes over what another replica has read, or reads Airflow's list when it is due."""
        env = self._env
        with self._db.read() as db:
            state = environments.state(db, env.name)
            if state.dags_read_at != self._read_at:
                env.catalog.replace(environments.load_dags(db, env.name))
                self._read_at, self._count = state.dags_read_at, len(env.catalog.snapshot())
            is_wanted = env.catalog.is_in_use or any(need.check(db, env.name) for need in self._needs)
        interval = max(BUSY_INTERVAL if is_wanted else IDLE_INTERVAL, state.dags_read_seconds / LIST_SHARE)
        if state.dags_read_at is None:
            # Searches and alerts cannot work without the first list, so it is not paced as a poll.
            with at_least(Priority.NORMAL):
                self._read_list()
        elif clock.since(state.dags_read_at) >= interval:
            self._read_list()
        elif is_wanted and self._timer.fires(BUSY_INTERVAL):
            # A list of one page costs no more than its count.
            count = env.api.dag_count() if self._count > ONE_PAGE else None
            if count != self._count:
                self._read_list()
                # Airflow 3's count leaves out the DAGs of broken files.
                self._count = count or self._count

    def _read_list(self) -> None:
        name, api = self._env.name, self._env.api
        before, asked_at = api.load.spent(), time.monotonic()
        dags = api.dags()
        with self._db.read() as db:
            stored = set(environments.load_dags(db, name))
        changed = [dag for dag in dags if dag not in stored]
        for start in range(0, len(changed), _CHUNK):
            with self._db.write() as db:
                environments.save_dags(db, name, changed[start : start + _CHUNK])
        gone, read_at = {dag.dag_id for dag in stored} - {dag.dag_id for dag in dags}, clock.now()
        with self._db.write() as db:
            environments.mark_dags_gone(db, name, gone)
            environments.set_dags_read(db, name, read_at, api.load.spent() - before)
        self._env.catalog.replace(dags, asked_at)
        self._read_at, self._count = read_at, len(dags)
        self._timer.restart()


def poll_dags(engine: Engine, env: Environment) -> None:
    engine.instance(CatalogSync, env).sync()
