"""A DAG's calendar, its days and its ranges in /dag-status, and who may rerun a day."""

from functools import partial

from bot.features.days import store
from bot.features.days.rules.ranges import Range
from bot.features.days.service.days import days_report, read_calendar
from bot.features.days.service.ranges import range_display
from bot.features.days.views.calendar import (
    calendar_blocks,
    has_all_days,
    repair_buttons,
    short_calendar,
    utc_note_blocks,
)
from bot.features.days.views.ranges import RangeDisplay, range_row, range_summary
from bot.kernel import access, clock
from bot.kernel.access import Actor, ControlRule, Reader, hides_details
from bot.kernel.engine import Engine
from bot.kernel.environment import Deadline
from bot.kernel.errors import Refusal
from bot.kernel.help import Example
from bot.kernel.lookup import known_or_bare
from bot.kernel.model.dags import Dag
from bot.kernel.model.runs import RunRef
from bot.kernel.policy import Right
from bot.kernel.times.phrases import looks_like_a_date
from bot.kernel.times.typed import read_span
from bot.runs.sections import (
    DagPart,
    DagQuery,
    DagQuestion,
    DagSection,
    FinishSection,
    GroupRow,
    Query,
    RunGroups,
)
from bot.runs.service.display import tracked_run
from bot.runs.views import buttons
from bot.slack.blocks import Block
from bot.slack.messages import Message

NO_CALENDAR = "Its calendar could not be read from Airflow just now."


def _calendar(query: DagQuery) -> FinishSection:
    engine, env, deadline = query.engine, query.engine.environment(query.dag.airflow), Deadline()
    should_ask = query.dag.kind.has_dates and not query.is_airflow_down
    answer = env.ask(read_calendar, engine, env, query.dag.dag_id) if should_ask else None

    def finish(dag: Dag) -> DagPart:
        try:
            calendar = answer.wait(deadline.left) if answer else None
        except Refusal:
            return DagPart(caveat=NO_CALENDAR)
        if not calendar:
            return DagPart()
        may_trigger, today = query.offers(Right.TRIGGER, dag), calendar.span.last
        blocks = calendar_blocks(calendar, dag.ref, today, may_trigger)
        return DagPart(
            blocks and blocks + utc_note_blocks(dag, dag.next_logical_date, today),
            calendar=short_calendar(calendar, today),
            has_all_days=has_all_days(calendar),
            buttons=repair_buttons(calendar, dag.ref, query.offers(Right.RETRY, dag)) if may_trigger else [],
        )

    return finish


def _display(engine: Engine, reader: Reader, range_: Range) -> RangeDisplay:
    is_hidden = hides_details(engine, reader, range_.dag, range_.user_id)
    with engine.db.read() as db:
        return range_display(engine, db, range_, is_hidden)


def _ranges_of_dag(query: DagQuery) -> FinishSection:
    def finish(dag: Dag) -> DagPart:
        with query.engine.db.read() as db:
            ranges = store.under_way_for(db, dag.ref)
        displays = [_display(query.engine, query.reader, one) for one in ranges]
        return DagPart(
            summary=[range_summary(one) for one in displays],
            run_rows=[range_row(one, query.is_private) for one in displays],
            run_ids={run.run_id for one in displays for run in one.runs},
        )

    return finish


def _ranges_in_list(query: Query, owner_id: str | None) -> tuple[list[GroupRow], set[int]]:
    def draw(range_: Range) -> Block:
        return range_row(_display(query.engine, Reader(query.actor), range_), True)

    with query.engine.db.read() as db:
        ranges = (
            store.started_by(db, query.airflows, owner_id)
            if owner_id
            else store.under_way(db, query.airflows)
        )
        # A run that the person retried by itself stays in their list, whoever's range it is in.
        run_pks = store.unfinished_run_pks(db) if ranges and not owner_id else set()
    return [GroupRow(one.dag, one.finished_at, partial(draw, one)) for one in ranges], run_pks


def _days(engine: Engine, actor: Actor, dag: Dag, typed: str) -> Message | RunRef:
    return days_report(engine, actor, dag, read_span(typed, clock.local(actor.person.zone)))


def _may_rerun(engine: Engine, actor: Actor, _action_id: str, value: str) -> bool:
    """A run that the person started as part of a range counts as their own."""
    run = tracked_run(engine, buttons.numbers(value)[0])
    with engine.db.read() as db:
        is_own = run.owner_id == actor.person.id or run.run_id in store.made_by(db, run.dag, actor.person.id)
    return access.may(engine, actor, Right.RETRY, known_or_bare(engine, run.dag), is_own)


SECTIONS = (
    DagSection(-10, _calendar),
    DagSection(0, _ranges_of_dag),
    RunGroups(_ranges_in_list),
    DagQuestion(
        looks_like_a_date, _days, [Example("{dag} yesterday", "How did that day go?", needs_schedule=True)]
    ),
    ControlRule([buttons.RERUN_DAY], _may_rerun),
)
