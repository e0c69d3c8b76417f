"""Samples of status answers and of the Home tab."""

from bot.kernel.facts import Complete
from bot.kernel.help import listed
from bot.kernel.model.runs import State
from bot.kernel.samples import DAG, URL, SampleContext, Samples
from bot.runs.samples import sample_approval, sample_run
from bot.runs.views.lists import Page, list_message
from bot.status.rules import RUN_LISTS, Age
from bot.status.views import pages as views
from bot.status.views.dag import DagReport, dag_view, details_modal


def build(context: SampleContext) -> Samples:
    failed = sample_run(context, State.FAILED)
    commands, row = context.commands, views.DagRow(DAG, "", failed.run)
    runs = [sample_run(context, State.RUNNING), failed]
    mine = Complete(views.run_listing("mine", Page(runs, 2)), context.now)
    dags = Complete(views.dag_listing("", Page([row], 1)), context.now)
    report = DagReport(DAG, "", URL, Complete(runs, context.now), Age("", context.now), True, True)
    home = views.home(mine, [row], [sample_approval(context)], commands, [], [])
    introduction = views.introduction(commands.trigger, commands.status, commands.watch)
    return Samples(
        {
            "status overview": views.overview({"mine": mine}, "", [], []),
            "list of runs, corrected": views.corrected(list_message(mine, "mine")),
            "list of DAGs": views.partly_understood(
                "sample_*", views.matching_dags(dags, "sample_*", "sample_*", [])
            ),
            "answer to a request for a change": views.nothing_done(dag_view(report), "run", DAG.dag_id),
            "suggested DAGs": views.suggestions("There is no DAG named “sample”.", [row]),
            "status of a DAG": dag_view(report),
            "status of a DAG, failed": dag_view(report._replace(runs=Complete([failed], context.now))),
            "help": listed(commands.status, views.examples(RUN_LISTS, []), [DAG], []),
            "introduction": views.not_understood(introduction),
        },
        {
            "Home view": {"type": "home", "blocks": home.blocks},
            "details of a DAG": details_modal(report, None),
        },
    )
