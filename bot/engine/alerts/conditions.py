"""Alerts once when a trouble begins, and once more when it is over."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from datetime import datetime

from bot.airflow.errors import Forbidden
from bot.core import clock
from bot.core.model.subscriptions import Event, Incident, Subscription
from bot.engine.alerts import incidents
from bot.engine.alerts.audience import audiences, wanting
from bot.engine.alerts.checks import AIRFLOW, OUTAGE_SECONDS, SCHEDULER, Trouble, Troubles
from bot.engine.runtime.engine import Engine
from bot.engine.runtime.environment import Environment
from bot.slack.views import alerts as views
from bot.store import alerts, environments, runs

MOST_CONFIRMATIONS = 50
NEW_DAGS_AT_ONCE = 500


class Conditions:
    def __init__(
        self, engine: Engine, env: Environment, airflow_time: Callable[[], datetime] | None = None
    ) -> None:
        self._engine, self._env = engine, env
        self._now = airflow_time or env.api.now
        self._troubles = Troubles(engine, env)

    def check(self) -> None:
        engine, env = self._engine, self._env
        with engine.db.read() as db:
            subscriptions = alerts.subscriptions_to(db, env.name)
            state = environments.state(db, env.name)
        self._announce_new_dags(subscriptions)
        of_outages = wanting(subscriptions, Event.OUTAGE)
        if state.down_since:
            # Nothing else can be known meanwhile, so nothing else begins or ends.
            if clock.since(state.down_since) >= OUTAGE_SECONDS:
                self._reconcile(
                    Event.OUTAGE, of_outages, [self._troubles.outage(AIRFLOW, of_outages)], lambda _: False
                )
            return
        # After a restart the stored runs and DAGs are old until they have been read again.
        is_current = state.ended_read_at and clock.since(state.ended_read_at) < OUTAGE_SECONDS
        if state.active_read_at and env.catalog.is_loaded.is_set() and is_current:
            self._check_schedules(subscriptions)
            self._check_health(subscriptions)

    def _check_schedules(self, subscriptions: list[Subscription]) -> None:
        troubles, now = self._troubles, self._now()
        slow, missed, deadline = (
            wanting(subscriptions, one) for one in (Event.SLOW, Event.MISSED, Event.DEADLINE)
        )
        if missed or deadline:
            troubles.learn_next_runs([*missed, *deadline])
        with self._engine.db.read() as db:
            overdue = alerts.open_incidents(db, self._env.name, Event.MISSED)
        self._reconcile(Event.SLOW, slow, troubles.slow(slow, now) if slow else ())
        self._reconcile(Event.MISSED, missed, troubles.missed(missed, now, overdue) if missed else ())
        self._reconcile(
            Event.DEADLINE,
            deadline,
            troubles.deadline(deadline, now) if deadline else (),
            self._has_succeeded,
        )

    def _has_succeeded(self, incident: Incident) -> bool:
        with self._engine.db.read() as db:
            return runs.has_scheduled_success(db, incident.dag, incident.anchor_due_at)

    def _check_health(self, subscriptions: list[Subscription]) -> None:
        outages, imports = wanting(subscriptions, Event.OUTAGE), wanting(subscriptions, Event.IMPORT_ERROR)
        is_down = outages and not self._env.api.scheduler_is_alive()
        self._reconcile(Event.OUTAGE, outages, [self._troubles.outage(SCHEDULER, outages)] if is_down else ())
        with suppress(Forbidden):
            self._reconcile(
                Event.IMPORT_ERROR, imports, self._troubles.import_errors(imports) if imports else ()
            )

    def _reconcile(
        self,
        event: Event,
        subscriptions: Sequence[Subscription],
        found: Iterable[Trouble],
        is_over: Callable[[Incident], bool] | None = None,
    ) -> None:
        engine, airflow, troubles = self._engine, self._env.name, list(found)
        with engine.db.read() as db:
            standing = alerts.open_incidents(db, airflow, event)
        told = {(incident.channel, incident.subject) for incident in standing}
        confirmations = 0
        for trouble in troubles:
            untold = [one for one in trouble.subscriptions if (one.channel, trouble.subject) not in told]
            hearing = audiences(engine, untold, trouble.dags, ping_owners=event is not Event.OUTAGE)
            confirmations += bool(hearing)
            if hearing and confirmations <= MOST_CONFIRMATIONS and trouble.confirm():
                with engine.adding_work() as db:
                    told |= {
                        (one.channel, one.subject)
                        for one in alerts.open_incidents(db, airflow, event, trouble.subject)
                    }
                    for audience in hearing:
                        if (audience.channel, trouble.subject) not in told:
                            incidents.open_incident(
                                engine,
                                db,
                                audience,
                                airflow,
                                event,
                                subject=trouble.subject,
                                **trouble.values,
                            )
                            told.add((audience.channel, trouble.subject))
        subjects = {trouble.subject: trouble for trouble in troubles}
        for incident in standing:
            here = [one for one in subscriptions if one.channel == incident.channel]
            if not here:
                with engine.db.write() as db:
                    alerts.incidents.update(db, incident.id, closed_at=clock.now(), is_dropped=True)
            elif is_over(incident) if is_over else incident.subject not in subjects:
                self._close(incident, here)
            elif incident.message_pk is None and incident.subject in subjects:
                self._announce_if_heard(incident, subjects[incident.subject])

    def _announce_if_heard(self, incident: Incident, trouble: Trouble) -> None:
        """It began under a mute, but another subscription here may want it by now."""
        here = [one for one in trouble.subscriptions if one.channel == incident.channel]
        if any(not audience.is_muted for audience in audiences(self._engine, here, trouble.dags)):
            with self._engine.adding_work() as db:
                if alerts.incidents.one(db, incident.id).message_pk is None:
                    incidents.announce(self._engine, db, incident)

    def _close(self, incident: Incident, subscriptions: Sequence[Subscription]) -> None:
        engine, markup = self._engine, None
        if incident.dag_id:
            hearing = audiences(engine, subscriptions, [self._env.catalog.get(incident.dag_id)])
            ping = hearing[0].mentions if hearing else None
        else:
            ping = incident.mentions
        if ping is not None:
            markup = views.over(incident, engine.env_label(incident.airflow), ping)
        with engine.adding_work() as db:
            incidents.close_incident(db, incident, markup)

    def _announce_new_dags(self, subscriptions: list[Subscription]) -> None:
        engine = self._engine
        with engine.db.read() as db:
            new = environments.unannounced_dags(db, self._env.name, NEW_DAGS_AT_ONCE)
        for dag, seen_at in new:
            hearing = audiences(
                engine, wanting(subscriptions, Event.NEW_DAG, seen_at), [dag], ping_owners=False
            )
            summary = " ".join(
                filter(None, [dag.description[:300], "It is paused." if dag.is_paused else ""])
            )
            with engine.adding_work() as db:
                environments.mark_announced(db, dag)
                for audience in hearing:
                    about = {"subject": dag.dag_id, "dag_id": dag.dag_id, "summary": summary}
                    incidents.open_incident(engine, db, audience, dag.airflow, Event.NEW_DAG, **about)
