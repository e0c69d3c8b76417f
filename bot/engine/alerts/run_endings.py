"""Turns endings into the alerts that subscriptions ask for."""

from sqlalchemy import Connection

from bot.airflow.errors import Unavailable
from bot.core.model.messages import Kind, MessageData
from bot.core.model.runs import State
from bot.core.model.subscriptions import Event, Incident, Subscription
from bot.core.model.tracking import Ending, TrackedRun
from bot.engine.alerts import incidents
from bot.engine.alerts.audience import Audience, audiences, wanting
from bot.engine.runtime.engine import Engine
from bot.engine.runtime.environment import Environment
from bot.engine.runtime.worker import Timer, report
from bot.slack.gateway import SlackUnavailable
from bot.slack.views import notes
from bot.store import alerts, endings, messages, runs
from bot.store.database import StoreUnavailable

BATCH = 200
SET_ASIDE_SECONDS = 30


class Alerter:
    def __init__(self, engine: Engine, env: Environment) -> None:
        self._engine, self._env = engine, env
        self._set_aside: set[int] = set()
        self._timer = Timer()

    def tell_endings(self) -> None:
        if self._timer.fires(SET_ASIDE_SECONDS):
            self._set_aside.clear()
        with self._engine.db.read() as db:
            untold = endings.awaiting_alerts(db, self._env.name, BATCH, self._set_aside)
            subscriptions = alerts.subscriptions_to(db, self._env.name) if untold else []
        for ending in untold:
            try:
                self._tell(ending, subscriptions)
            except (SlackUnavailable, StoreUnavailable, Unavailable):
                # They all wait, as a recovery must not overtake its failure.
                raise
            except Exception as error:
                report(error, ending=ending.id)
                self._set_aside.add(ending.id)

    def _tell(self, ending: Ending, subscriptions: list[Subscription]) -> None:
        engine = self._engine
        with engine.db.read() as db:
            run = runs.rows.one(db, ending.run_pk)
        dags = [self._env.catalog.get(run.dag_id)]
        of_failures = audiences(
            engine,
            wanting(subscriptions, Event.FAILURE, ending.at if ending.state is State.FAILED else None),
            dags,
        )
        is_success = ending.state is State.SUCCESS
        of_successes = (
            audiences(engine, wanting(subscriptions, Event.SUCCESS, ending.at), dags, False)
            if is_success
            else []
        )
        with engine.adding_work() as db:
            if not endings.take_for_alerts(db, ending.id):
                return
            told = {card.channel for card in messages.cards(db, run.id)}
            standing = {
                one.channel: one for one in alerts.open_incidents(db, run.airflow, Event.FAILURE, run.dag_id)
            }
            if is_success:
                told |= self._recover(db, run, list(standing.values()), of_failures)
            for audience in of_failures if ending.state is State.FAILED else of_successes:
                if audience.channel in told:
                    continue
                if not is_success and audience.channel in standing:
                    self._repeat(db, standing[audience.channel], audience, run, ending)
                    continue
                event = Event.SUCCESS if is_success else Event.FAILURE
                anchor = {"anchor_pk": run.id, "anchor_due_at": run.due_at} if run.is_scheduled else {}
                about = {
                    "subject": run.dag_id,
                    "dag_id": run.dag_id,
                    "run_pk": run.id,
                    "ending_pk": ending.id,
                }
                incidents.open_incident(engine, db, audience, run.airflow, event, **about, **anchor)

    def _recover(
        self,
        db: Connection,
        run: TrackedRun,
        standing: list[Incident],
        hearing: list[Audience],
    ) -> set[str]:
        """Returns the channels in which this success closed an incident."""
        closed = [incident for incident in standing if incident.is_closed_by(run)]
        for incident in closed:
            audience = next((one for one in hearing if one.channel == incident.channel), None)
            ping = audience.mentions if audience else ()
            markup = notes.recovered(incident, self._engine.env_label(run.airflow), run.run_id, ping)
            incidents.close_incident(db, incident, markup if audience else None)
        return {incident.channel for incident in closed if incident.message_pk}

    def _repeat(
        self, db: Connection, incident: Incident, audience: Audience, run: TrackedRun, ending: Ending
    ) -> None:
        count = incident.count + 1
        is_later = run.is_scheduled and incident.precedes(run)
        anchor = {"anchor_pk": run.id, "anchor_due_at": run.due_at} if is_later else {}
        alerts.incidents.update(db, incident.id, count=count, run_pk=run.id, ending_pk=ending.id, **anchor)
        message = incidents.message_of(db, incident)
        if message is None or incidents.is_past_storm(message):
            if not audience.is_muted:
                alerts.incidents.update(db, incident.id, mentions=audience.mentions)
                incidents.announce(self._engine, db, alerts.incidents.one(db, incident.id))
            return
        if message.kind is Kind.STORM:
            return
        endings.diagnose_soon(db, ending.id)
        messages.rows.update(db, message.id, run_pk=run.id)
        if audience.is_muted or not (message.ts or message.sending_since):
            return
        data = MessageData(count=count)
        if unsent := messages.unsent_reply(db, message.id, Kind.REPEAT):
            messages.rows.update(db, unsent.id, run_pk=run.id, subject_pk=ending.id, data=data)
        else:
            key, delay = f"repeat:{incident.id}:{ending.id}", incidents.HOLD_SECONDS
            messages.reply(
                db, key, Kind.REPEAT, message, run_pk=run.id, subject_pk=ending.id, data=data, delay=delay
            )
