"""The kernel's recurring jobs: pruning old rows, and telling admins about jobs that keep failing."""

from contextlib import suppress
from datetime import datetime, timedelta

from sqlalchemy import Connection, and_, exists, or_

from bot.kernel import clock
from bot.kernel.actions.store import OPEN
from bot.kernel.database import environments, tables
from bot.kernel.database.records import Condition, Retention, prune
from bot.kernel.database.tables import dags, endings, messages, requests, runs
from bot.kernel.engine import Engine
from bot.kernel.jobs import store as jobs
from bot.kernel.jobs.runner import JobKind, NotYet
from bot.kernel.jobs.store import Job
from bot.kernel.model.runs import ACTIVE, UNSTARTED
from bot.kernel.outbox import store as outbox
from bot.kernel.outbox import views as outbox_views
from bot.kernel.outbox.model import NOTE_MESSAGE, MessageData
from bot.kernel.policy import MEMBERS, Right
from bot.slack.directory import GroupsRefused

# A run that no message shows is kept only to answer /dag-status and to know what was told.
KEEP_UNSHOWN = timedelta(days=7)
PRUNE_DELAY_SECONDS = 1
PRUNE_PAUSE_SECONDS = 0.25
CHECK_SECONDS = 60
REPORT_SECONDS = 3600


def _expired_messages(_now: datetime, old: datetime) -> Condition:
    replies = messages.alias("replies")
    run_is_recent = or_(runs.c.changed_at >= old, runs.c.state.in_(ACTIVE + UNSTARTED))
    return and_(
        messages.c.created_at < old,
        messages.c.due_at.is_(None),
        ~exists().where(replies.c.parent_pk == messages.c.id),
        ~exists().where(runs.c.id == messages.c.run_pk, run_is_recent),
    )


def _expired_runs(now: datetime, old: datetime) -> Condition:
    later = runs.alias("later")
    # A DAG's last scheduled run tells that it was paused only lately.
    is_superseded = (runs.c.run_type != "scheduled") | exists().where(
        later.c.airflow == runs.c.airflow,
        later.c.dag_id == runs.c.dag_id,
        later.c.run_type == "scheduled",
        later.c.due_at > runs.c.due_at,
    )
    is_unshown = ~runs.c.followed & (runs.c.changed_at < now - KEEP_UNSHOWN) & is_superseded
    return or_(runs.c.changed_at < old, is_unshown) & runs.c.state.not_in(ACTIVE + UNSTARTED)


RETENTION = (
    Retention(dags, lambda _now, old: dags.c.gone_at < old),
    Retention(
        requests,
        lambda _now, old: (requests.c.created_at < old) & requests.c.outcome.not_in(OPEN),
        keeps={runs: exists().where(requests.c.run_pk == runs.c.id)},
    ),
    Retention(messages, _expired_messages, keeps={runs: exists().where(messages.c.run_pk == runs.c.id)}),
    Retention(runs, _expired_runs),
    Retention(endings, lambda _now, _old: ~exists().where(runs.c.id == endings.c.run_pk)),
    *(
        Retention(table, None)
        for table in (tables.jobs, tables.environments, tables.channel_moves, tables.audit)
    ),
)


def prune_old_rows(engine: Engine, _job: Job) -> None:
    # The first round waits, to leave the database to the work that a start finds owed.
    if engine.stopping.wait(PRUNE_DELAY_SECONDS):
        return
    rules = [rule for feature in engine.features for rule in feature.retention]
    for _ in prune(engine.db, rules, clock.now(), timedelta(days=engine.settings.file.limits.keep_days)):
        if engine.stopping.wait(PRUNE_PAUSE_SECONDS):
            return


def report_failing_jobs(engine: Engine, job: Job) -> NotYet | None:
    """Leaves out the jobs of an Airflow that is down, as people are already told of the outage."""
    with engine.db.read() as db:
        reachable = {name for name in engine.environments if not environments.state(db, name).down_since}
        failing = [one for one in jobs.failing(db) if not one.airflow or one.airflow in reachable]
    if not failing:
        return None
    if job.attempts == 1:
        # An outage may have only just ended, so the jobs get time to succeed first.
        return NotYet(CHECK_SECONDS)
    markup = outbox_views.failing_jobs(
        [(one.label, engine.env_label(one.airflow), one.last_error) for one in failing]
    )
    admins = _admins(engine)
    with engine.adding_work() as db:
        for admin in admins:
            _tell_once_an_hour(db, admin, markup)
    return None


def _admins(engine: Engine) -> list[str]:
    """Those whom a rule names, alone or by a user group. A rule for all members names nobody."""
    policy, directory = engine.settings.policy, engine.directory
    rules = [rule for rule in policy.rules if rule.covers_all and Right.APPROVE in rule.allow]
    names = {name for rule in rules for name in rule.who} - {MEMBERS}
    people: set[str] = set()
    for name in names:
        # Unreadable groups may be why the jobs fail, so the admins who are known must still be told.
        with suppress(GroupsRefused):
            people |= directory.people_in(name)
    return [one for one in sorted(people) if policy.is_admin(directory.person(one), None)]


def _tell_once_an_hour(db: Connection, admin: str, markup: str) -> None:
    hour = int(clock.now().timestamp() // REPORT_SECONDS)
    previous = outbox.with_key(db, f"failing-jobs:{admin}:{hour - 1}")
    if not previous or clock.since(previous.created_at) >= REPORT_SECONDS:
        key = f"failing-jobs:{admin}:{hour}"
        outbox.add(db, key, NOTE_MESSAGE, "", admin, user_id=admin, data=MessageData(markup=markup))


PRUNE = JobKind("prune", prune_old_rows, every=3600, is_global=True)
REPORT_FAILING = JobKind("report_failing_jobs", report_failing_jobs, every=CHECK_SECONDS, is_global=True)
