"""A DAG's schedule in words."""

from datetime import UTC, datetime, timedelta

from croniter import croniter

from bot.kernel.model.dags import Dag, ScheduleKind
from bot.kernel.model.timetable import read_rule
from bot.kernel.text import duration

_WITH_ASSETS = {
    ScheduleKind.ASSET_OR_TIME: ", and also whenever its assets are updated",
    ScheduleKind.ASSET_AND_TIME: ", but only once its assets are updated",
}
_WHOLE_UNITS = {86_400: "day", 3600: "hour", 60: "minute"}
_DAY_MINUTES = 24 * 60
# Zones reach from UTC-11 to UTC+14, so one clock time fits two of them outside these offsets.
_SURE_OFFSETS = range(-10 * 60 + 1, 13 * 60)


def schedule_words(dag: Dag, now: datetime) -> str:
    rule = read_rule(dag.timetable)
    if rule is None:
        return dag.schedule
    time = _delta_words(rule) if isinstance(rule, timedelta) else _cron_words(dag, rule, now)
    return time + _WITH_ASSETS.get(dag.kind, "")


def _delta_words(delta: timedelta) -> str:
    seconds = int(delta.total_seconds())
    # `duration` would round away the minutes of more than a day.
    length = str(delta) if delta.days and seconds % 3600 else duration(seconds)
    return f"Every {_WHOLE_UNITS.get(seconds, length)}"


def _cron_words(dag: Dag, expression: str, now: datetime) -> str:
    """Airflow's API does not tell a DAG's time zone, so only the offset at its next run is ever named."""
    words = dag.schedule
    minutes, hours, *days = croniter(expression).expanded
    if hours == ["*"]:
        return words
    times = [] if minutes == ["*"] else [int(hour) * 60 + int(minute) for hour in hours for minute in minutes]
    if 1 <= len(times) <= 4 and days == [["*"]] * 3:
        *first, last = (f"{time // 60:02}:{time % 60:02}" for time in times)
        words = "Daily at " + " and ".join(filter(None, [", ".join(first), last]))
    offset = ""
    if len(times) == 1 and dag.next_run_at and dag.next_run_at > now and not dag.is_paused:
        offset = _offset(times[0], dag.next_run_at)
    return f"{words}, in the DAG's time zone" + (f" ({offset} at its next run)" if offset else "")


def _offset(local_minutes: int, moment: datetime) -> str:
    utc = moment.astimezone(UTC)
    ahead = (local_minutes - utc.hour * 60 - utc.minute) % _DAY_MINUTES
    for offset in (ahead, ahead - _DAY_MINUTES):
        if offset in _SURE_OFFSETS and offset % 15 == 0:
            hours, minutes = divmod(abs(offset), 60)
            sign = "+" if offset > 0 else "-"
            return "UTC" + (f"{sign}{hours}" if offset else "") + (f":{minutes:02}" if minutes else "")
    return ""
