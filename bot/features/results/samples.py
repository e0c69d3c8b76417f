"""Samples of a run's result."""

from bot.features.results import views
from bot.kernel.model.runs import State
from bot.kernel.model.xcoms import OFFERED_KEY, Obstacle, RunOutput, Source
from bot.kernel.outbox import views as outbox_views
from bot.kernel.policy import DEFAULT_CONTACT
from bot.kernel.samples import URL, SampleContext, Samples
from bot.runs.samples import sample_run


def build(context: SampleContext) -> Samples:
    origin = views.Origin(sample_run(context, State.FAILED), Source("load", OFFERED_KEY), URL)
    sales = RunOutput(
        fields=[("total", "1250"), ("currency", "EUR")],
        columns=["region", "sales"],
        rows=[["APAC", "1250"], ["EMEA", ""]],
        caption="regions",
    )
    too_large = views.obstacle_message(origin, Obstacle.TOO_LARGE, DEFAULT_CONTACT)
    return Samples(
        {
            "deliverable (a run's result)": views.output_message(origin, sales),
            "result that is not shown": views.kept_from_shared_channel(too_large, "C00000000"),
            "result of a sensitive DAG": views.result_of_sensitive_dag(
                outbox_views.note("1,250 rows"), "C00000000"
            ),
        },
        files={"A CSV file": ("sample.csv", b"region,sales\r\nAPAC,1250\r\n")},
    )
