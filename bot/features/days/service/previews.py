"""Makes the preview of a day or a range, and turns a confirmed one into a request."""

import secrets
from collections.abc import Sequence
from concurrent.futures import Future
from contextlib import suppress
from datetime import datetime
from typing import NamedTuple

from bot.airflow.errors import Forbidden, Rejected
from bot.airflow.load import submit
from bot.features.days import store
from bot.features.days.rules.calendar import DayStatus, Entry, entries_of
from bot.features.days.rules.plan import (
    Preview,
    RangeRequest,
    RangeSnapshot,
    backfill_would_help,
    stranded,
    takes,
)
from bot.features.days.rules.schedule import CandidateSchedule, as_listed
from bot.features.days.service import rerun, run_days
from bot.features.days.service.reading import Days, read_days
from bot.forms import store as form_store
from bot.forms.model import MAX_OPTIONS
from bot.forms.rules.options import RUN_ID_KEY
from bot.forms.service import trigger
from bot.forms.service.drafts import FormGone
from bot.kernel import access, clock
from bot.kernel.access import Actor
from bot.kernel.actions.service import signature
from bot.kernel.engine import Engine
from bot.kernel.environment import Environment
from bot.kernel.errors import Refusal
from bot.kernel.model.dags import Dag
from bot.kernel.model.runs import HISTORY_DEPTH, CodeVersion, Run, RunRef, usual_seconds_in_airflow
from bot.kernel.model.timetable import Backfill, BackfillOrder, Choice, DatedRun, Scope, day_run_id
from bot.kernel.model.tracking import TrackedRun
from bot.kernel.policy import Right
from bot.kernel.text import rank, simplify
from bot.runs.rules import new_run_id

# A placeholder is on the screen meanwhile.
READING_SECONDS = 60


class _AboutDag(NamedTuple):
    """What does not depend on the days, and so is read beside them."""

    backfills: Future[list[Backfill]]
    depends_on_past: Future[bool]
    latest_runs: Future[list[Run]]
    code: Future[CodeVersion]


def open_preview(engine: Engine, actor: Actor, dag: Dag, wish: RangeRequest, form_id: str = "") -> Preview:
    return keep(engine, actor, with_snapshot(engine, actor, dag, wish, form_id))


def with_snapshot(engine: Engine, actor: Actor, dag: Dag, wish: RangeRequest, form_id: str) -> Preview:
    _require(engine, actor, dag)
    env = engine.environment(dag.airflow)
    preview = Preview(
        form_id=form_id or secrets.token_hex(8),
        dag=dag,
        env_label=engine.env_label(dag.airflow),
        needs_approval=engine.settings.policy.needs_second_person(dag),
        wish=wish,
    )
    return env.ask(lambda: _with_snapshot(engine, env, actor, preview)).wait(READING_SECONDS)


def changed(engine: Engine, actor: Actor, preview: Preview, wish: RangeRequest, choice: Choice) -> Preview:
    if wish == preview.wish:
        return keep(engine, actor, preview.but(choice=choice))
    return open_preview(engine, actor, preview.dag, wish, preview.form_id)


def matching_zones(preview: Preview, query: str, own_zone: str) -> list[str]:
    zones = sorted(preview.zones, key=lambda zone: (zone != "UTC", zone != own_zone, zone))
    return [zones[index] for index in rank(query, [simplify(zone) for zone in zones], MAX_OPTIONS)]


def _require(engine: Engine, actor: Actor, dag: Dag) -> None:
    """Someone who may only retry can still rerun a day."""
    if not access.may(engine, actor, Right.RETRY, dag):
        access.require(engine, actor, Right.TRIGGER, dag, run_days.FillDays.name)


def require_rerun(engine: Engine, actor: Actor, run: TrackedRun) -> None:
    with engine.db.read() as db:
        is_own = run.run_id in store.made_by(db, run.dag, actor.person.id)
    access.require(engine, actor, Right.RETRY, engine.dag(run.dag), rerun.Rerun.name, run, is_own)


def keep(engine: Engine, actor: Actor, preview: Preview) -> Preview:
    with engine.db.write() as db:
        form_store.save(db, preview, actor.person.id)
    return preview


def load(engine: Engine, actor: Actor, key: str) -> Preview:
    with engine.db.read() as db:
        if (preview := form_store.load(db, key, actor.person.id, Preview)) is None:
            raise FormGone
    _require(engine, actor, engine.known_dag(preview.dag.ref) or preview.dag)
    return preview


def _with_snapshot(engine: Engine, env: Environment, actor: Actor, preview: Preview) -> Preview:
    wish, dag_id, api = preview.wish, preview.dag.dag_id, env.api
    about = _AboutDag(
        submit(api.backfills.latest, dag_id),
        submit(api.backfills.depends_on_past, dag_id),
        submit(api.latest_runs, dag_id, HISTORY_DEPTH),
        submit(api.code_version, dag_id),
    )
    days = read_days(engine, env, dag_id, wish.span)
    if days.timetable.is_partitioned:
        raise Refusal("This DAG's runs are for partitions, not for days. Backfill it in Airflow.")
    readings = days.schedule.readings or [_only_what_ran(days, wish)]
    # Of a day that has several of the schedule's runs, this one among them, all are meant.
    if wish.only and not any(
        r.slots[1:] and wish.only in {s.logical_date for s in r.slots} for r in readings
    ):
        readings = [CandidateSchedule([run.slot for run in days.runs if run.logical_date == wish.only])]
        if not readings[0].slots:
            raise Refusal("Airflow no longer has this run.")
    zones = tuple(dict.fromkeys(zone for reading in readings for zone in reading.zones))
    if any(len(reading.zones) < len(zones) for reading in readings):
        preview = preview.but(zones=zones)
        readings = [reading for reading in readings if wish.zone in reading.zones]
    if readings[1:]:
        preview = preview.but(intervals=tuple(reading.interval for reading in readings))
        readings = [reading for reading in readings if reading.interval == wish.interval]
    if not readings:
        return preview.but()
    entries = entries_of(days.timetable, readings[0].slots, days.runs, env.api.now())
    survey = _read_snapshot(engine, env, actor, preview, days, entries, about)
    return preview.but(survey=survey, choice=survey.first_choice(wish.scope))


def _only_what_ran(days: Days, wish: RangeRequest) -> CandidateSchedule:
    if not (reading := as_listed(days.timetable, set(), days.runs, wish.span)).slots and not wish.only:
        raise Refusal(
            "The bot cannot work out the dates of this DAG's timetable, and Airflow does not list them. "
            "Which logical date should the run have? Enter it under More options in the DAG's form."
        )
    return reading


def _read_snapshot(
    engine: Engine,
    env: Environment,
    actor: Actor,
    preview: Preview,
    days: Days,
    entries: Sequence[Entry],
    about: _AboutDag,
) -> RangeSnapshot:
    dag, span, api = preview.dag, preview.wish.span, env.api.backfills
    with engine.db.read() as db:
        taken, own = store.dates_taken(db, dag.ref), store.made_by(db, dag.ref, actor.person.id)
    entries = [
        entry.model_copy(update={"standing": DayStatus.TAKEN}) if entry.slot.logical_date in taken else entry
        for entry in entries
    ]
    existing = [entry.run for entry in entries if entry.run]
    backfills = []
    with suppress(Forbidden):
        backfills = about.backfills.result() if days.timetable.has_dates else []
    dates = {entry.slot.logical_date for entry in entries}
    survey = RangeSnapshot(
        span=span,
        entries=tuple(entries),
        read_at=env.api.now(),
        others=tuple(
            r
            for r in days.runs
            if span.holds(r.logical_date) and r.logical_date not in dates and not preview.wish.only
        ),
        has_schedule=days.timetable.has_dates,
        is_complete=bool(days.schedule.readings or preview.wish.only),
        is_paused=days.timetable.is_paused,
        depends_on_past=about.depends_on_past.result(),
        max_active_runs=dag.max_active_runs,
        usual_seconds=usual_seconds_in_airflow(about.latest_runs.result(), lambda _: False),
        code=about.code.result(),
        has_values=bool(preview.wish.conf),
        allows_manual_runs=days.timetable.allows_manual_runs,
        stranded=stranded(existing, backfills)
        if api.are_native
        # Airflow 2's scheduler starts no run of a backfill.
        else frozenset(run.logical_date for run in existing if run.run_type == "backfill"),
        forbidden=_forbidden(engine, actor, dag, existing, own),
    )
    if not backfill_would_help(survey, [entry for entry in entries if takes(Scope.ALL, entry)]):
        return survey
    reason = _no_backfill(engine, actor, preview, survey, backfills)
    return survey.model_copy(update={"no_backfill": reason})


def _no_backfill(
    engine: Engine, actor: Actor, preview: Preview, survey: RangeSnapshot, backfills: Sequence[Backfill]
) -> str:
    api = engine.environment(preview.dag.airflow).api.backfills
    if not survey.has_schedule:
        return "Airflow has none for a DAG without a schedule."
    if not api.are_native:
        return "On Airflow 2, only the command “airflow dags backfill” starts one."
    if not access.may(engine, actor, Right.OPERATE, preview.dag):
        return "To start one, you need the “operate” right."
    if preview.wish.wants_run_id:
        return "A backfill cannot pass each run its own ID, which this DAG needs."
    if not all(one.completed_at for one in backfills):
        return "Another backfill of this DAG is under way. Ask again when it is over."
    slots = [entry.slot for entry in survey.entries if takes(Scope.ALL, entry)]
    try:
        listed = api.would_run(preview.dag.dag_id, BackfillOrder.of(slots, Choice(scope=Scope.ALL)))
    except (Forbidden, Rejected):
        return "Airflow does not let the bot start one for these days."
    is_exact = listed == [slot.logical_date for slot in slots]
    return "" if is_exact else "The bot starts none, as Airflow would take other dates than these."


def _forbidden(
    engine: Engine, actor: Actor, dag: Dag, existing: Sequence[DatedRun], own: set[str]
) -> frozenset[datetime]:
    may = {
        is_own: engine.settings.policy.decide(actor.person, Right.RETRY, dag, actor.channel, is_own).allowed
        for is_own in (True, False)
    }
    return frozenset(run.logical_date for run in existing if not may[run.run_id in own])


def confirm(engine: Engine, actor: Actor, preview: Preview) -> None:
    """However often it is called for one preview, its days run once."""
    wish, plan, dag = preview.wish, preview.plan, engine.dag(preview.dag.ref)
    if not (plan and preview.can_start):
        raise Refusal(preview.obstacle or "With this choice there is nothing to run.")
    if wish.if_paused != "wait":
        access.require(engine, actor, Right.OPERATE, dag, "unpause")
    if not plan.is_one_run:
        run_days.submit(engine, actor, dag, preview)
    elif run := plan.work[0].run:
        rerun.submit(engine, actor, RunRef(*dag.ref, run.run_id), preview)
    else:
        slot = plan.work[0].slot
        run_id = day_run_id(new_run_id(actor.person, clock.now()), slot)
        action = trigger.Trigger(
            conf=wish.conf | ({RUN_ID_KEY: run_id} if wish.wants_run_id else {}),
            signature=signature("Started from Slack", actor),
            note=wish.note,
            if_paused=wish.if_paused,
            view_id=preview.form_id,
            run_id=run_id,
            logical_date=slot.logical_date,
            interval=slot.interval,
            secret_names=wish.secret_names,
        )
        trigger.submit(engine, actor, dag, action)
