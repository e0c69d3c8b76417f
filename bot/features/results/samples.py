"""The samples of a run's result."""

from bot.features.results import views
from bot.kernel.model.xcoms import OFFERED_KEY, Obstacle, RunOutput, Source
from bot.kernel.policy import DEFAULT_CONTACT
from bot.runs.views.parts import RunDisplay
from bot.slack.blocks import Message


def deliverable_samples(shown: RunDisplay, url: str) -> dict[str, Message]:
    origin = views.Origin(shown, Source("load", OFFERED_KEY), url)
    sales = RunOutput(
        fields=[("total", "1250"), ("currency", "EUR")],
        columns=["region", "sales"],
        rows=[["APAC", "1250"], ["EMEA", ""]],
        caption="regions",
    )
    too_large = views.obstacle_message(origin, Obstacle.TOO_LARGE, DEFAULT_CONTACT)
    return {
        "deliverable of a run": views.deliverable_message(origin, sales),
        "result that is not shown": views.kept_from_shared_channel(too_large, "C00000000"),
    }
