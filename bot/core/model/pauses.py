"""What is known of how a DAG came to be paused."""

from datetime import datetime

from bot.core.model.dags import Frozen


class Pause(Frozen):
    """Statuses, digests and alerts word it with `views.pauses.paused`."""

    # A name in Slack or in Airflow. Empty where nothing shows who it was.
    by: str = ""
    is_in_airflow: bool = False
    at: datetime | None = None
    # Only a pause from Slack has these. `until` is when the bot is to resume it.
    reason: str = ""
    until: datetime | None = None


class PauseChange(Frozen):
    """A pause or an unpause in Airflow's event log."""

    is_paused: bool
    by: str
    at: datetime
    dag_id: str = ""
    # Of a change of many DAGs: a regular expression for their IDs.
    pattern: str = ""
