"""What /dag-status shows of pauses, and its buttons for them."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from bot.core.diagnosis.pauses import from_slack
from bot.core.model.maintenance import Maintenance
from bot.core.model.pauses import Pause
from bot.core.model.selectors import Selector
from bot.slack.views import buttons
from bot.slack.views.blocks import Block, button, section
from bot.slack.views.maintenance.card import resume_button
from bot.slack.views.pauses import paused
from bot.slack.views.text import code, escape

MOST_SHOWN = 2


class PauseReport(NamedTuple):
    """Of one DAG."""

    pause: Pause | None = None
    holding: Sequence[Maintenance] = ()
    without_details: bool = False

    @property
    def is_its_own(self) -> bool:
        """One pause holds this DAG and no other, so that Resume does all that Unpause would."""
        return len(self.holding) == 1 and not self.holding[0].selector and self.holding[0].is_standing


def pause_blocks(report: PauseReport, may_operate: bool) -> list[Block]:
    pause, holding, without_details = report
    if not holding:
        return [section(f"It has been {paused(pause)}.")] if pause and pause.at else []
    blocks = []
    for one in holding[-MOST_SHOWN:]:
        among = f", with the others of {code(one.selector)}" if one.selector else ""
        label = "Resume all…" if one.selector else "Resume…"
        offer = resume_button(one, label) if may_operate and one.is_standing else None
        blocks.append(section(f"It is {paused(from_slack([one]), without_details)}{among}.", offer))
    return blocks


def pause_offers(selector: Selector, counts: Mapping[str, int], with_names: bool) -> list[Block]:
    """By Airflow, how many of the DAGs the reader may pause. One pause never spans two Airflows."""
    return [
        section(
            f"You may pause {count:,} of these" + (f" in *{escape(airflow)}*." if with_names else "."),
            button(
                "Pause these…",
                buttons.PAUSE_THESE,
                buttons.selector_value(selector._replace(airflow=airflow)),
            ),
        )
        for airflow, count in list(counts.items())[:5]
    ]
