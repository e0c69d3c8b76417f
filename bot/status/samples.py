"""Samples of status answers and of the Home tab."""

from bot.kernel.listeners import usage
from bot.kernel.model.runs import State
from bot.kernel.samples import DAG, URL, SampleContext, Samples
from bot.runs.samples import sample_approval, sample_run
from bot.runs.views.lists import Page
from bot.status.rules import RUN_LISTS
from bot.status.views import help as help_views
from bot.status.views import status


def build(context: SampleContext) -> Samples:
    failed = sample_run(context, State.FAILED)
    commands, row = context.commands, status.DagRow(DAG, "", failed.run)
    runs = [sample_run(context, State.RUNNING), failed]
    page = Page(runs, 2)
    report = status.DagReport(DAG, "", URL, runs, may_trigger=True, may_operate=True)
    home = status.home(page, [row], [sample_approval(context)], commands, [], [])
    return Samples(
        {
            "status overview": status.overview({"mine": page}, "", [], [], []),
            "list of runs": status.run_list("mine", page, "mine", []),
            "list of DAGs": status.dag_list("sample_*", Page([row], 1), "sample_*", []),
            "suggested DAGs": status.suggestions("There is no DAG named “sample”.", [row]),
            "status of a DAG": status.dag_view(report),
            "help": usage(commands.status, help_views.examples(RUN_LISTS, {}), []),
            "introduction": help_views.introduction(commands.trigger, commands.status, commands.watch),
        },
        {"Home view": {"type": "home", "blocks": home}},
    )
