"""Reads what a DAG's days have, previews running them, and turns a confirmed preview into a request."""

import secrets
from collections.abc import Sequence
from concurrent.futures import Future
from contextlib import suppress
from datetime import datetime, timedelta
from typing import NamedTuple

from bot.airflow.endpoints import PAGE_SIZE
from bot.airflow.errors import Forbidden, Rejected
from bot.airflow.load import submit
from bot.features.days import store
from bot.features.days.rules import (
    GRACE,
    Calendar,
    Days,
    DayStatus,
    Entry,
    calendar_of,
    entries_of,
    recent_span,
)
from bot.features.days.rules.plan import (
    Preview,
    RangeRequest,
    RangeSnapshot,
    backfill_would_help,
    is_in_scope,
    stranded,
)
from bot.features.days.rules.schedule import (
    CandidateSchedule,
    InferredSchedule,
    TooManyRuns,
    as_listed,
    infer_schedule,
    is_within_dag_dates,
    listing_order,
    without_skipped,
)
from bot.features.days.service import actions, range_runs
from bot.features.days.views.calendar import DaysReport, days_view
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
from bot.kernel.facts import Complete, Fact, Partial, known
from bot.kernel.model.dags import Dag, DagRef
from bot.kernel.model.runs import HISTORY_DEPTH, CodeVersion, Run, RunRef, usual_seconds_in_airflow
from bot.kernel.model.timetable import (
    MAX_RUNS,
    Backfill,
    BackfillOrder,
    Choice,
    DatedRun,
    Scope,
    Timetable,
    attempt_token,
    day_run_id,
    read_rule,
    runs_a_day,
)
from bot.kernel.model.tracking import TrackedRun
from bot.kernel.policy import Right
from bot.kernel.text import rank, simplify
from bot.kernel.times.dates import DAY, Span
from bot.runs.rules import new_run_id
from bot.slack.messages import Message

# The runs before a span show the DAG's zone and where a time delta counts from.
RUNS_BEFORE = 15
# That far back, clocks that change were on their other time.
OTHER_SEASON = 183 * DAY

# The answer goes by the command's response URL, which outlasts Slack's three seconds.
REPORT_TIMEOUT_SECONDS = 20


def read_days(
    engine: Engine, env: Environment, dag_id: str, timetable: Timetable, span: Span, for_preview: bool = False
) -> Fact[Days]:
    """Asks Airflow for more only while a run seems missing, or a preview lacks the exact dates."""
    if span.length * runs_a_day(timetable.expression) > MAX_RUNS:
        # Refuses too long a span before any run is read.
        infer_schedule(timetable, [], span)
    api, found, now = env.api.backfills, _runs_around(engine, env, dag_id, timetable, span), env.api.now()
    if isinstance(found, Partial):
        return found.map(lambda runs: Days(timetable, span, runs, InferredSchedule([]), now))
    rule, listed = read_rule(timetable.expression), None

    def infer(runs: list[DatedRun]) -> Days:
        schedule = infer_schedule(timetable, runs, span, listed)
        if listed is not None and isinstance(rule, str):
            real_dates = {*listed, *(run.logical_date for run in runs)}
            schedule = without_skipped(timetable, schedule, real_dates, now - GRACE)
        return Days(timetable, span, runs, schedule, now)

    def has_gaps(days: Complete[Days]) -> bool:
        gaps = (DayStatus.MISSING, DayStatus.NO_RUN) if for_preview else (DayStatus.MISSING,)
        options = [entries_of(days, candidate) for candidate in days.value.schedule.candidates]
        return all(any(entry.status in gaps for entry in entries) for entries in options)

    def is_uncertain(days: Complete[Days]) -> bool:
        return len(days.value.schedule.candidates) != 1 and (for_preview or has_gaps(days))

    days = found.map(infer)
    # A backfill counts a time delta from wherever it is asked to start, so its list says nothing of those.
    can_list = api.are_native and timetable.has_dates and not isinstance(rule, timedelta)
    if can_list and (is_uncertain(days) or has_gaps(days)):
        if span.length > MAX_RUNS:
            raise TooManyRuns
        with suppress(Forbidden, Rejected):
            listed = api.would_run(dag_id, listing_order(timetable, found.value, span))
            days = found.map(infer)
    if rule and is_uncertain(days):
        other_season = submit(api.runs_before, dag_id, now - OTHER_SEASON, RUNS_BEFORE)
        more = api.runs_before(dag_id, now, PAGE_SIZE) + other_season.result()
        days = found.map(lambda runs: infer(list({run.run_id: run for run in more + runs}.values())))
    return days


def read_calendar(engine: Engine, env: Environment, dag_id: str) -> Calendar | None:
    timetable = env.api.backfills.timetable(dag_id)
    if not (span := recent_span(timetable, env.api.now())):
        return None
    return calendar_of(read_days(engine, env, dag_id, timetable, span))


def _runs_around(
    engine: Engine, env: Environment, dag_id: str, timetable: Timetable, span: Span
) -> Fact[list[DatedRun]]:
    api, rule, asked_at = env.api.backfills, read_rule(timetable.expression), clock.now()
    stop = span.stop + (rule if isinstance(rule, timedelta) else timedelta())
    limit = span.length * runs_a_day(timetable.expression) + RUNS_BEFORE
    # One page is usually all of it.
    page = api.runs_before(dag_id, stop, limit) if limit <= PAGE_SIZE else None
    within: Fact[list[DatedRun]]
    if page is not None and (len(page) < limit or page[-1].logical_date < span.start):
        earlier = [run for run in page if run.logical_date < span.start]
        within = Complete([run for run in page if run.logical_date >= span.start], asked_at)
        may_be_more = len(page) == limit
    else:
        asked = submit(api.runs_before, dag_id, span.start, RUNS_BEFORE)
        within, earlier = api.runs_between(dag_id, span.start, stop), asked.result()
        may_be_more = len(earlier) == RUNS_BEFORE
    # Runs that were started by hand may hide that the schedule had begun before the span.
    if may_be_more and timetable.kind.is_due_by_time and not any(run.stands_for_schedule for run in earlier):
        earlier = api.runs_before(dag_id, span.start, PAGE_SIZE)
    with engine.db.read() as db:
        results = store.results(db, DagRef(env.name, dag_id), span.start, span.stop)
    return within.map(
        lambda runs: [
            run.model_copy(update={"result": results.get((run.run_id, run.state, attempt_token(run)))})
            for run in runs + earlier
        ]
    )


def days_report(engine: Engine, actor: Actor, dag: Dag, span: Span) -> Message | RunRef:
    """Returns the run itself for a day that has exactly one, so that its status is shown."""
    env = engine.environment(dag.airflow)
    answer = env.ask(
        lambda: read_days(engine, env, dag.dag_id, env.api.backfills.timetable(dag.dag_id), span)
    )
    days = answer.wait(REPORT_TIMEOUT_SECONDS)
    timetable, _, found, schedule, now = known(days)
    calendar = calendar_of(days)
    runs = sorted((run for run in found if span.holds(run.logical_date)), key=lambda run: run.logical_date)
    will_run = timetable.kind.is_due_by_time and not timetable.is_paused and len(schedule.candidates) == 1
    slots = schedule.candidates[0].slots if will_run else []
    next_due = next(
        (slot.due_at for slot in slots if slot.due_at > now and is_within_dag_dates(timetable, slot)), None
    )
    if span.length == 1 and len(runs) == 1 and not (calendar.missing or next_due):
        return RunRef(*dag.ref, runs[0].run_id)
    may_run, label = access.may(engine, actor, Right.TRIGGER, dag), engine.env_label(dag.airflow)
    listed = days.map(lambda _: runs)
    return days_view(DaysReport(dag, label, span, now.date(), listed, calendar, next_due, may_run))


# A placeholder is on the screen meanwhile.
PREVIEW_TIMEOUT_SECONDS = 60


class _DagReads(NamedTuple):
    """What does not depend on the days, and so is read beside them."""

    backfills: Future[list[Backfill]]
    depends_on_past: Future[bool]
    latest_runs: Future[list[Run]]
    code: Future[CodeVersion]


def open_preview(engine: Engine, actor: Actor, dag: Dag, request: RangeRequest, form_id: str = "") -> Preview:
    return keep(engine, actor, build_preview(engine, actor, dag, request, form_id))


def build_preview(engine: Engine, actor: Actor, dag: Dag, request: RangeRequest, form_id: str) -> Preview:
    _require(engine, actor, dag)
    env = engine.environment(dag.airflow)
    with engine.db.read() as db:
        titles = engine.titles(db, dag.ref)
    preview = Preview(
        titles=titles,
        form_id=form_id or secrets.token_hex(8),
        dag=dag,
        env_label=engine.env_label(dag.airflow),
        needs_approval=engine.settings.policy.needs_second_person(dag),
        request=request,
    )
    return env.ask(lambda: _read_preview(engine, env, actor, preview)).wait(PREVIEW_TIMEOUT_SECONDS)


def changed(engine: Engine, actor: Actor, preview: Preview, request: RangeRequest, choice: Choice) -> Preview:
    if request == preview.request:
        return keep(engine, actor, preview.but(choice=choice))
    return open_preview(engine, actor, preview.dag, request, preview.form_id)


def matching_zones(preview: Preview, query: str, own_zone: str) -> list[str]:
    zones = sorted(preview.zones, key=lambda zone: (zone != "UTC", zone != own_zone, zone))
    return [zones[index] for index in rank(query, [simplify(zone) for zone in zones], MAX_OPTIONS)]


def _require(engine: Engine, actor: Actor, dag: Dag) -> None:
    """Someone who may only retry can still rerun a day."""
    if not access.may(engine, actor, Right.RETRY, dag):
        access.require(engine, actor, Right.TRIGGER, dag, actions.FillDays.name)


def require_rerun(engine: Engine, actor: Actor, run: TrackedRun) -> None:
    with engine.db.read() as db:
        is_own = run.run_id in store.made_by(db, run.dag, actor.person.id)
    access.require(engine, actor, Right.RETRY, engine.dag(run.dag), actions.Rerun.name, run, is_own)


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


def _read_preview(engine: Engine, env: Environment, actor: Actor, preview: Preview) -> Preview:
    request, dag_id, api = preview.request, preview.dag.dag_id, env.api
    about = _DagReads(
        submit(api.backfills.latest, dag_id),
        submit(api.backfills.depends_on_past, dag_id),
        submit(api.latest_runs, dag_id, HISTORY_DEPTH),
        submit(api.code_version, dag_id),
    )
    timetable = api.backfills.timetable(dag_id)
    if timetable.is_partitioned:
        raise Refusal("This DAG's runs are for partitions, not for days. Backfill it in Airflow.")
    if request.span.has_hours and not timetable.has_dates:
        raise Refusal(
            "This DAG has no time schedule, so it has no runs to pick by the hour. Give whole days."
        )
    read = range_runs.all_of(read_days(engine, env, dag_id, timetable, request.span, for_preview=True))
    days = read.value
    candidates = days.schedule.candidates or [_only_what_ran(days, request)]
    # For one of several scheduled runs of a day, the whole day is meant. For any other run, only that run.
    if request.only and not any(
        r.slots[1:] and request.only in {s.logical_date for s in r.slots} for r in candidates
    ):
        candidates = [CandidateSchedule([run.slot for run in days.runs if run.logical_date == request.only])]
        if not candidates[0].slots:
            raise Refusal("Airflow no longer has this run.")
    zones = tuple(dict.fromkeys(zone for candidate in candidates for zone in candidate.zones))
    if any(len(candidate.zones) < len(zones) for candidate in candidates):
        preview = preview.but(zones=zones)
        candidates = [candidate for candidate in candidates if request.zone in candidate.zones]
    if candidates[1:]:
        preview = preview.but(intervals=tuple(candidate.interval for candidate in candidates))
        candidates = [candidate for candidate in candidates if candidate.interval == request.interval]
    if not candidates:
        return preview.but()
    entries = entries_of(read, candidates[0])
    snapshot = _read_snapshot(engine, env, actor, preview, days, entries, about)
    return preview.but(snapshot=snapshot, choice=snapshot.first_choice(request.scope))


def _only_what_ran(days: Days, request: RangeRequest) -> CandidateSchedule:
    if (
        not (candidate := as_listed(days.timetable, set(), days.runs, request.span)).slots
        and not request.only
    ):
        raise Refusal(
            "The bot cannot work out the dates of this DAG's timetable, and Airflow does not list them. "
            "Which logical date should the run have? Enter it under More options in the DAG's form."
        )
    return candidate


def _read_snapshot(
    engine: Engine,
    env: Environment,
    actor: Actor,
    preview: Preview,
    days: Days,
    entries: Sequence[Entry],
    about: _DagReads,
) -> RangeSnapshot:
    dag, span, api = preview.dag, preview.request.span, env.api.backfills
    with engine.db.read() as db:
        taken, own = store.dates_taken(db, dag.ref), store.made_by(db, dag.ref, actor.person.id)
    entries = [
        entry.model_copy(update={"status": DayStatus.TAKEN}) if entry.slot.logical_date in taken else entry
        for entry in entries
    ]
    existing = [entry.run for entry in entries if entry.run]
    backfills = []
    with suppress(Forbidden):
        backfills = about.backfills.result() if days.timetable.has_dates else []
    dates = {entry.slot.logical_date for entry in entries}
    snapshot = RangeSnapshot(
        span=span,
        entries=tuple(entries),
        read_at=env.api.now(),
        others=tuple(
            r
            for r in days.runs
            if span.holds(r.logical_date) and r.logical_date not in dates and not preview.request.only
        ),
        has_schedule=days.timetable.has_dates,
        is_complete=bool(days.schedule.candidates or preview.request.only),
        is_paused=days.timetable.is_paused,
        depends_on_past=about.depends_on_past.result(),
        max_active_runs=dag.max_active_runs,
        usual_seconds=usual_seconds_in_airflow(about.latest_runs.result(), lambda _: False),
        code=about.code.result(),
        has_values=bool(preview.request.conf),
        allows_manual_runs=days.timetable.allows_manual_runs,
        stranded=stranded(existing, backfills)
        if api.are_native
        # Airflow 2's scheduler starts no run of a backfill.
        else frozenset(run.logical_date for run in existing if run.run_type == "backfill"),
        forbidden=_forbidden(engine, actor, dag, existing, own),
    )
    if not backfill_would_help(snapshot, [entry for entry in entries if is_in_scope(Scope.ALL, entry)]):
        return snapshot
    reason = _no_backfill(engine, actor, preview, snapshot, backfills)
    return snapshot.model_copy(update={"no_backfill": reason})


def _no_backfill(
    engine: Engine, actor: Actor, preview: Preview, snapshot: RangeSnapshot, backfills: Sequence[Backfill]
) -> str:
    api = engine.environment(preview.dag.airflow).api.backfills
    if not snapshot.has_schedule:
        return "Airflow has none for a DAG without a time schedule."
    if not api.are_native:
        return "On Airflow 2, only the command “airflow dags backfill” starts one."
    if not access.may(engine, actor, Right.OPERATE, preview.dag):
        return "To start one, you need the “operate” right."
    if preview.request.wants_run_id:
        return "A backfill cannot pass each run its own ID, which this DAG needs."
    if not all(one.completed_at for one in backfills):
        return "Another backfill of this DAG is under way. Ask again when it is over."
    slots = [entry.slot for entry in snapshot.entries if is_in_scope(Scope.ALL, entry)]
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
    request, plan, dag = preview.request, preview.plan, engine.dag(preview.dag.ref)
    if not (plan and preview.can_start):
        raise Refusal(preview.obstacle or "With this choice there is nothing to run.")
    if request.if_paused != "wait":
        access.require(engine, actor, Right.OPERATE, dag, "unpause")
    if not plan.is_one_run:
        actions.submit_days(engine, actor, dag, preview)
    elif run := plan.work[0].run:
        actions.submit_rerun(engine, actor, RunRef(*dag.ref, run.run_id), preview)
    else:
        slot = plan.work[0].slot
        run_id = day_run_id(new_run_id(actor.person, clock.now()), slot)
        action = trigger.Trigger(
            conf=request.conf | ({RUN_ID_KEY: run_id} if request.wants_run_id else {}),
            signature=signature("Started from Slack", actor),
            note=request.note,
            if_paused=request.if_paused,
            view_id=preview.form_id,
            run_id=run_id,
            logical_date=slot.logical_date,
            interval=slot.interval,
            secret_names=request.secret_names,
        )
        trigger.submit(engine, actor, dag, action)
