"""Samples of status answers and of the Home tab."""

from bot.kernel.listeners import usage
from bot.kernel.model.runs import State
from bot.kernel.samples import DAG, URL, SampleContext, Samples
from bot.runs.samples import sample_approval, sample_run
from bot.runs.views.lists import Page
from bot.status import views
from bot.status.rules import RUN_LISTS


def build(context: SampleContext) -> Samples:
    failed = sample_run(context, State.FAILED)
    commands, row = context.commands, views.DagRow(DAG, "", failed.run)
    runs = [sample_run(context, State.RUNNING), failed]
    page = Page(runs, 2)
    report = views.DagReport(DAG, "", URL, runs, may_trigger=True, may_operate=True)
    home = views.home(page, [row], [sample_approval(context)], commands, [], [])
    return Samples(
        {
            "status overview": views.overview({"mine": page}, "", [], [], []),
            "list of runs": views.run_list("mine", page, "mine", []),
            "list of DAGs": views.dag_list("sample_*", Page([row], 1), "sample_*", []),
            "suggested DAGs": views.suggestions("There is no DAG named “sample”.", [row]),
            "status of a DAG": views.dag_view(report),
            "help": usage(commands.status, views.examples(RUN_LISTS, {}), []),
            "introduction": views.introduction(commands.trigger, commands.status, commands.watch),
        },
        {"Home view": {"type": "home", "blocks": home}},
    )
