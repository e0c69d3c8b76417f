"""The Home tab: what waits for this person, their usual DAGs, and their runs."""

from bot.kernel import access
from bot.kernel.access import Actor
from bot.kernel.actions import store as requests
from bot.kernel.actions.action import words_of
from bot.kernel.controls import usable_blocks
from bot.kernel.database import runs
from bot.kernel.engine import Engine
from bot.kernel.policy import Right
from bot.runs.sections import Query, Screen
from bot.runs.service.display import day_of
from bot.runs.views.card import approval
from bot.status.service.lists import dag_rows, run_page, sections
from bot.status.views import status

MAX_USUAL = 5
# Each takes up to six of the hundred blocks that Home may have.
MAX_APPROVALS = 5


def publish_home(engine: Engine, actor: Actor) -> None:
    may_trigger, may_approve = (
        access.permitted(engine, actor, right) for right in (Right.TRIGGER, Right.APPROVE)
    )
    query = Query(engine, actor)
    mine = run_page(query, "mine")
    with engine.db.read() as db:
        used = [
            engine.known_dag(ref) for ref in runs.recent_dags(db, actor.person.id, 4 * MAX_USUAL, by_use=True)
        ]
        usual = [dag for dag in used if dag and may_trigger(dag)][:MAX_USUAL]
        waiting = [
            request
            for request in requests.awaiting_approval(db)
            if request.user_id != actor.person.id
            and request.action in engine.actions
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
    above, below = sections(query, Screen.HOME)
    blocks = status.home(
        mine, dag_rows(engine, usual), approvals, engine.settings.file.commands, above, below
    )
    engine.slack.publish_home(actor.person.id, usable_blocks(engine, actor, blocks))
