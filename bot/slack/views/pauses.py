"""How a pause is worded, in statuses, digests and alerts about late DAGs."""

from bot.core.model.pauses import Pause
from bot.slack.views.text import code, named, when


def paused(pause: Pause, without_details: bool = False) -> str:
    """To follow "is" or "was". A shared channel is not told why."""
    by = f" by {named(pause.by)}" if pause.by else ""
    where = " in Airflow" if pause.is_in_airflow else ""
    since = f" since {when(pause.at)}" if pause.at and not pause.until else ""
    until = f" until {when(pause.until)}" if pause.until else ""
    why = f" (why: {code(pause.reason)})" if pause.reason and not without_details else ""
    return f"paused{by}{where}{since}{until}{why}"
