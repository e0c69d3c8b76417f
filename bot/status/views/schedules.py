"""A DAG's schedule in plain words."""

import re
from datetime import UTC, datetime

from bot.kernel.model.dags import Dag
from bot.kernel.text import duration

_CLOCK_TIME = r"(\d\d):(\d\d)"
_INTERVAL = re.compile(r"Every (?:(\d+) days?, )?(\d+):(\d\d):(\d\d)")
_DAY_MINUTES = 24 * 60
# Zones reach from UTC-11 to UTC+14, so one clock time fits two of them outside these offsets.
_SURE_OFFSETS = range(-10 * 60 + 1, 13 * 60)


def schedule_words(dag: Dag, now: datetime) -> str:
    """Airflow's API does not tell a DAG's time zone, so only the offset at its next run is ever named."""
    text = dag.schedule
    if interval := _INTERVAL.fullmatch(text):
        days, hours, minutes, seconds = (int(part or 0) for part in interval.groups())
        length = ((days * 24 + hours) * 60 + minutes) * 60 + seconds
        whole = {86_400: "Every day", 3600: "Every hour", 60: "Every minute"}
        return whole.get(length, text if days and (minutes or seconds) else f"Every {duration(length)}")
    times = re.findall(_CLOCK_TIME, text)
    if not times:
        return text
    if re.fullmatch(rf"At {_CLOCK_TIME}((, | and ){_CLOCK_TIME})*", text):
        text = f"Daily at {text.removeprefix('At ')}"
    offset = ""
    if len(times) == 1 and dag.schedule.startswith("At ") and dag.next_run_at and dag.next_run_at > now:
        offset = "" if dag.is_paused else _offset(int(times[0][0]) * 60 + int(times[0][1]), dag.next_run_at)
    return f"{text}, in the DAG's time zone" + (f" ({offset} at its next run)" if offset else "")


def _offset(local_minutes: int, moment: datetime) -> str:
    utc = moment.astimezone(UTC)
    ahead = (local_minutes - utc.hour * 60 - utc.minute) % _DAY_MINUTES
    for offset in (ahead, ahead - _DAY_MINUTES):
        if offset in _SURE_OFFSETS and offset % 15 == 0:
            hours, minutes = divmod(abs(offset), 60)
            sign = "+" if offset > 0 else "-"
            return "UTC" + (f"{sign}{hours}" if offset else "") + (f":{minutes:02}" if minutes else "")
    return ""
