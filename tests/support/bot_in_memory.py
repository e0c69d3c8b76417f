"""The bot's pure decisions and real views, with dictionaries for its store and for one channel."""

from datetime import UTC, datetime
from itertools import count

from bot.core.alerts import audience, failures, life, storms
from bot.core.alerts import runs as incident_runs
from bot.core.alerts.storms import Step
from bot.core.model.dags import Dag, DagRef
from bot.core.model.incidents import Incident
from bot.core.model.messages import Kind, MessageData, Outgoing
from bot.core.model.results import CancelStage
from bot.core.model.runs import ACTIVE, State
from bot.core.model.tracking import Ending, TrackedRun
from bot.core.runs import readings
from bot.slack.views import notes
from bot.slack.views.alerting import alerts as alert_views
from bot.slack.views.alerting import storms as storm_views
from bot.slack.views.runs.run_parts import RunDisplay
from bot.slack.views.text import mentions

AIRFLOW, CHANNEL = "prod", "C1"
START = datetime(2026, 3, 10, tzinfo=UTC)


def changed(model, **values):
    return model.model_copy(update=values)


class BotInMemory:
    def __init__(self):
        self.now, self._ids = START, count(1)
        self.runs, self.endings, self.incidents, self.messages = {}, {}, {}, {}
        self.subscriptions, self.mutes, self.untold = [], [], []
        # The runs that have a card in the channel, and the text of each post that is new.
        self.carded, self.posted = set(), []

    def read(self, run, evidence, asked_at):
        stored = self.runs.get(run.ref)
        if not readings.is_news(run, stored, asked_at):
            return
        times = run.model_dump(
            include={"run_type", "logical_date", "due_at", "started_at", "ended_at", "state"}
        )
        values = times | {"ending_mark": readings.ending_mark(run), "changed_at": self.now}
        new = TrackedRun(id=next(self._ids), created_at=self.now, **run.ref._asdict(), **values)
        self.runs[run.ref] = tracked = changed(stored, **values) if stored else new
        if run.state in ACTIVE:
            return
        told = readings.ending_of(run, stored, readings.Clocks(self.now, self.now, START), evidence)
        result, number, pk = told.result, tracked.endings + 1, next(self._ids)
        self.runs[run.ref] = changed(
            tracked, state=result.state, result=result, endings=number, cancel=CancelStage.NOT_ASKED
        )
        self.endings[pk] = Ending(
            id=pk,
            airflow=AIRFLOW,
            run_pk=tracked.id,
            number=number,
            state=result.state,
            result=result,
            at=told.at,
        )
        self.untold += [self.endings[pk]] if told.needs_alerts else []

    def miss(self, ref, asked_at):
        stored = self.runs.get(ref)
        if stored and readings.deletion_of(stored, asked_at) is not readings.Deletion.IGNORE:
            self.runs[ref] = changed(stored, state=State.DELETED, changed_at=self.now)

    def cancel(self, ref):
        self.runs[ref] = changed(self.runs[ref], cancel=CancelStage.TAKEN)

    def review(self):
        untold, self.untold = self.untold, []
        for dag_id in sorted({run.dag_id for run in self.runs.values()}):
            stored = {run.id: run for run in self.runs.values() if run.dag_id == dag_id}
            last = {one.run_pk: one for one in self.endings.values()}
            cards = {run.id: [CHANNEL] for run in stored.values() if run.run_id in self.carded}
            its_endings = [one for one in untold if one.run_pk in stored]
            dag_runs = incident_runs.gather(DagRef(AIRFLOW, dag_id), stored, last, its_endings, cards)
            its = [one for one in self.incidents.values() if one.dag_id == dag_id]
            standing = [one for one in its if not one.closed_at or one is its[-1]]
            for decision in failures.review(CHANNEL, standing, dag_runs, self._audience(dag_id), self.now):
                self._apply(decision)

    def follow_up(self):
        for incident in list(self.incidents.values()):
            if decision := life.follow(incident, self._audience(incident.dag_id), self.now):
                self._apply(decision)

    def restart(self):
        self.incidents = {
            pk: Incident.model_validate_json(one.model_dump_json()) for pk, one in self.incidents.items()
        }

    def _audience(self, dag_id):
        dags = [Dag(AIRFLOW, dag_id)]
        hearing = audience.audiences(self.subscriptions, dags, lambda _: bool, self.mutes, {}, self.now)
        return hearing.get(CHANNEL, audience.Audience())

    def _apply(self, decision):
        incident, ping = changed(decision.incident, id=decision.incident.id or next(self._ids)), decision.ping
        self.incidents[incident.id] = incident
        around = self._surroundings(incident)
        step, message, singles = storms.place(decision, around, self.now)
        about = {"run_pk": incident.run_pk, "subject_pk": incident.ending_pk}
        if step is Step.POST_ALERT:
            message = self._add(Kind.ALERT, subject_pk=incident.id, ping=ping)
        elif step is Step.START_STORM:
            absorbed = [self.messages.pop(one.id) for one in singles if one.is_unsent]
            ping += tuple(slack_id for one in absorbed for slack_id in one.data.ping)
            message = self._add(Kind.STORM, ping=ping, earlier=[one.id for one in singles])
            for other in [other for one in absorbed for other in self.told_by(one)]:
                self.incidents[other.id] = changed(other, message_pk=message.id)
        elif step in (Step.JOIN_STORM, Step.PING_IN_THREAD) and message.is_unsent:
            self.messages[message.id] = changed(
                message, data=changed(message.data, ping=message.data.ping + ping)
            )
        elif step in (Step.JOIN_STORM, Step.PING_IN_THREAD) and ping:
            self._add(Kind.NOTE, message, markup=alert_views.also_concerns(ping, incident, ""))
        elif step is Step.PING_ON_CARD:
            self.posted.append(mentions(ping))
        elif step is Step.POST_REPEAT:
            self._add(Kind.REPEAT, message, **about, count=incident.count, ping=ping)
        elif step is Step.UPDATE_REPEAT:
            self.messages[message.id] = changed(
                message, **about, data=changed(message.data, count=incident.count)
            )
        elif step is Step.POST_PHASE:
            self._add(Kind.NOTE, message, markup=alert_views.phase_note(incident, ""))
        elif step is Step.POST_STORM_OVER:
            self._add(Kind.NOTE, message, markup=storm_views.over(self.told_by(message)))
        if step in (Step.POST_ALERT, Step.START_STORM, Step.JOIN_STORM):
            left = around.own.id if around.own and around.own.kind is Kind.STORM else None
            self.incidents[incident.id] = changed(
                incident, message_pk=message.id, storm_pk=incident.storm_pk or left
            )

    def _surroundings(self, incident):
        own, since = self.messages.get(incident.message_pk), self.now - storms.WINDOW
        recent = [
            message
            for message in self.roots()
            if any(
                one.message_pk == message.id
                and (one.opened_at >= since or (not one.closed_at and message.created_at >= since))
                for one in self.incidents.values()
            )
        ]
        replies = [
            one
            for one in self.messages.values()
            if own and one.parent_pk == own.id and one.created_at >= since
        ]
        others = (
            [one for one in self.told_by(own) if not one.closed_at and one.id != incident.id] if own else []
        )
        return storms.Surroundings(own, recent, replies, len(others))

    def _add(self, kind, parent=None, run_pk=None, subject_pk=None, **data):
        pk = next(self._ids)
        self.messages[pk] = Outgoing(
            id=pk,
            key=str(pk),
            kind=kind,
            airflow=AIRFLOW,
            channel=CHANNEL,
            parent_pk=parent and parent.id,
            run_pk=run_pk,
            subject_pk=subject_pk,
            data=MessageData(**data),
            created_at=self.now,
        )
        return self.messages[pk]

    def roots(self):
        return [one for one in self.messages.values() if not one.parent_pk]

    def told_by(self, message):
        pks = {message.id, *message.data.earlier}
        return [one for one in self.incidents.values() if pks & {one.message_pk, one.storm_pk}]

    def send(self):
        for message in [one for one in self.messages.values() if one.is_unsent]:
            self.messages[message.id] = changed(message, ts="1")
            self.posted.append(self.render(message).text)

    def _shown(self, run_pk, ending_pk):
        run = next(one for one in self.runs.values() if one.id == run_pk)
        return RunDisplay(run, self.endings.get(ending_pk), "", None, self.now)

    def render(self, message):
        data = message.data
        if message.kind is Kind.ALERT:
            return self.alert_of(self.incidents[message.subject_pk], data.ping)
        if message.kind is Kind.STORM:
            return storm_views.summary(message.id, self.told_by(message), lambda _: "", data.ping)
        if message.kind is Kind.REPEAT:
            return alert_views.repeat(self._shown(message.run_pk, message.subject_pk), data.count, data.ping)
        return notes.note(data.markup)

    def alert_of(self, incident, ping=()):
        """A row of a storm's list has the same heading and lines."""
        return alert_views.alert(
            incident, "", self._shown(incident.run_pk, incident.ending_pk), None, False, ping
        )
