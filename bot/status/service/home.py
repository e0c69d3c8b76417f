"""The Home tab: what waits for this person, their usual DAGs, and their runs."""

from bot.features.alerts.service.lists import owned_preview
from bot.features.bookings.service.display import booking_page
from bot.features.questions import store as question_store
from bot.features.questions.service import is_open_to
from bot.features.questions.views import offer
from bot.kernel import access
from bot.kernel.access import Actor
from bot.kernel.actions import store as requests
from bot.kernel.actions.action import words_of
from bot.kernel.database import runs
from bot.kernel.engine import Engine
from bot.kernel.policy import Right
from bot.runs.service.display import day_of
from bot.runs.views.card import approval
from bot.status.service.lists import dag_rows, run_page
from bot.status.service.offers import usable_blocks
from bot.status.views import status

MAX_USUAL = 5
# Each takes up to six of the hundred blocks that Home may have.
MAX_APPROVALS = 5


def publish_home(engine: Engine, actor: Actor) -> None:
    may_trigger, may_approve = (
        access.permitted(engine, actor, right) for right in (Right.TRIGGER, Right.APPROVE)
    )
    mine = run_page(engine, actor, "mine", "", 0, status.PAGE_SIZE)
    with engine.db.read() as db:
        used = [
            engine.known_dag(ref) for ref in runs.recent_dags(db, actor.person.id, 4 * MAX_USUAL, by_use=True)
        ]
        usual = [dag for dag in used if dag and may_trigger(dag)][:MAX_USUAL]
        waiting = [
            request
            for request in requests.awaiting_approval(db)
            if request.user_id != actor.person.id
            and (dag := engine.known_dag(request.dag))
            and may_approve(dag)
        ]
        approvals = [
            approval(
                one, words_of(engine, one), run, engine.env_label(one.airflow), [], False, day_of(engine, run)
            )
            for one in waiting[:MAX_APPROVALS]
            for run in [runs.rows.get(db, one.run_pk)]
        ]
        asked = [one for name in engine.environments for one in question_store.still_open(db, name)]
    rows = dag_rows(engine, usual)
    theirs = [
        one
        for one in asked
        if (dag := engine.known_dag(one.question.run.dag))
        and may_approve(dag)
        and is_open_to(engine, one.question, actor.person.id)
    ]
    offers = [offer(one, engine.env_label(one.airflow)) for one in theirs[: status.MAX_QUESTIONS]]
    booked = booking_page(engine, actor, "", 0, status.PREVIEW_SIZE)
    commands, owned = engine.settings.file.commands, owned_preview(engine, actor)
    blocks = status.home(mine, rows, approvals, commands, offers, booked, owned)
    engine.slack.publish_home(actor.person.id, usable_blocks(engine, actor, blocks))
