"""The Home tab: what waits for this person, their usual DAGs, and their runs."""

from bot.core.security.access import Right
from bot.engine.alerts.questions import is_open_to
from bot.engine.reports.booking_lists import booking_page
from bot.engine.reports.incident_lists import owned_preview
from bot.engine.reports.lists import dag_rows, run_page
from bot.engine.reports.offers import usable_blocks
from bot.engine.runs.display import day_of
from bot.engine.runtime import access
from bot.engine.runtime.access import Actor
from bot.engine.runtime.engine import Engine
from bot.slack.views import status as views
from bot.slack.views.runs.card import approval
from bot.slack.views.runs.questions import offer
from bot.store import questions, requests, runs

MOST_USUAL = 5
# Each takes up to six of the hundred blocks that Home may have.
MOST_APPROVALS = 5


def publish_home(engine: Engine, actor: Actor) -> None:
    may_trigger, may_approve = (
        access.permitted(engine, actor, right) for right in (Right.TRIGGER, Right.APPROVE)
    )
    mine = run_page(engine, actor, "mine", "", 0, views.PAGE_SIZE)
    with engine.db.read() as db:
        used = [
            engine.known_dag(ref)
            for ref in runs.recent_dags(db, actor.person.id, 4 * MOST_USUAL, by_use=True)
        ]
        usual = [dag for dag in used if dag and may_trigger(dag)][:MOST_USUAL]
        waiting = [
            request
            for request in requests.awaiting_approval(db)
            if request.user_id != actor.person.id
            and (dag := engine.known_dag(request.dag))
            and may_approve(dag)
        ]
        approvals = [
            approval(one, run, engine.env_label(one.airflow), [], False, day_of(engine, run))
            for one in waiting[:MOST_APPROVALS]
            for run in [runs.rows.get(db, one.run_pk)]
        ]
        asked = [one for name in engine.environments for one in questions.still_open(db, name)]
    rows = dag_rows(engine, usual)
    theirs = [
        one
        for one in asked
        if (dag := engine.known_dag(one.question.run.dag))
        and may_approve(dag)
        and is_open_to(engine, one.question, actor.person.id)
    ]
    offers = [offer(one, engine.env_label(one.airflow)) for one in theirs[: views.MOST_QUESTIONS]]
    booked = booking_page(engine, actor, "", 0, views.PREVIEW_SIZE)
    commands, owned = engine.settings.file.commands, owned_preview(engine, actor)
    blocks = views.home(mine, rows, approvals, commands, offers, booked, owned)
    engine.slack.publish_home(actor.person.id, usable_blocks(engine, actor, blocks))
