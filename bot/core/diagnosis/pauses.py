"""Who paused a DAG."""

from datetime import timedelta

from bot.core.model.pauses import Pause, PauseChange

# Airflow logs the bot's own pause too, under the bot's account and by another clock.
SAME_CHANGE = timedelta(seconds=10)


def who_paused(in_slack: PauseChange | None, in_airflow: PauseChange | None) -> Pause:
    """From the last change that each record shows. After an unpause, neither shows the present pause."""
    if in_slack and in_airflow:
        is_same = in_airflow.is_paused == in_slack.is_paused and in_airflow.at - in_slack.at < SAME_CHANGE
        last: PauseChange | None = in_slack if is_same or in_slack.at > in_airflow.at else in_airflow
    else:
        last = in_slack or in_airflow
    if last is None or not last.is_paused:
        return Pause()
    return Pause(by=last.by, is_in_airflow=last is in_airflow, at=last.at)
