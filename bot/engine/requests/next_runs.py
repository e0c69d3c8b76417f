"""Notify me for a DAG that still waits to start: the person follows its next run once there is one."""

from bot.core.model.dags import DagRef
from bot.core.security.access import Right
from bot.engine.requests.following import follow
from bot.engine.runs.endings import add_notice
from bot.engine.runtime import access
from bot.engine.runtime.access import Actor
from bot.engine.runtime.engine import Engine
from bot.engine.runtime.environment import Environment
from bot.store import endings, next_runs, runs


def follow_next_run(engine: Engine, actor: Actor, ref: DagRef) -> None:
    env = engine.environment(ref.airflow)
    access.require(engine, actor, Right.VIEW, engine.dag(ref), "notify me")
    since = env.ask(env.api.now).wait()
    with engine.db.write() as db:
        next_runs.add(db, ref, actor.person.id, actor.channel, since)
        actor.record(db, "notify me", "done", ref)


def attach_followers(engine: Engine, env: Environment) -> None:
    with engine.db.read() as db:
        found = [(one, next_runs.next_run(db, one)) for one in next_runs.followers(db, env.name)]
    for follower, seen in found:
        if seen is None:
            continue
        actor = Actor(engine.directory.person(follower.user_id, certain=True), follower.channel)
        dag = env.catalog.get(follower.dag_id)
        may_view = access.may(engine, actor, Right.VIEW, dag)
        with engine.adding_work() as db:
            if not (next_runs.take(db, follower) and may_view):
                continue
            run = runs.rows.one(db, seen.id)
            card = follow(db, access.in_dm_if_viewer(engine, actor, dag), run)
            # A short run is first seen when it is over.
            if run.ended_at and (ending := endings.numbered(db, run.id, run.endings)):
                add_notice(db, card, ending)
                endings.diagnose_soon(db, ending.id)
