"""The samples of a run's result."""

from bot.core.model.deliverables import OFFERED_KEY, Deliverable, Obstacle, Source
from bot.core.security.access import DEFAULT_CONTACT
from bot.slack.views.blocks import Message
from bot.slack.views.runs import deliverables as views
from bot.slack.views.runs.run_parts import RunDisplay


def deliverable_samples(shown: RunDisplay, url: str) -> dict[str, Message]:
    origin = views.Origin(shown, Source("load", OFFERED_KEY), url)
    sales = Deliverable(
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
