"""What a run is called: its ID, and the day that it is for."""

import re
import unicodedata
from datetime import date, datetime
from zoneinfo import ZoneInfo

from bot.kernel.model.timetable import runs_a_day
from bot.kernel.model.tracking import TrackedRun
from bot.kernel.policy import Person
from bot.kernel.times.dates import data_date, data_date_words

_LONGEST_NAME = 80
# Letters that Unicode does not take apart into a plain letter and an accent.
_SPELLINGS = str.maketrans(
    {"ß": "ss", "æ": "ae", "Æ": "Ae", "œ": "oe", "Œ": "Oe", "þ": "th", "Þ": "Th", "'": "", "’": ""}
    | dict(zip("øØłŁđĐðÐı", "oOlLdDdDi", strict=True))
)
_RUN_ID = re.compile(r"manual__(.+)_\d{4}-\d\d-\d\dT[\d:.]+[+-]\d{4,6}(?:__for_.+)?")


def instantiator(person: Person) -> str:
    """Their user name made legal, or their ID when nothing is left that names them."""
    letters = unicodedata.normalize("NFKD", person.name.translate(_SPELLINGS))
    bare = "".join(letter for letter in letters if not unicodedata.combining(letter))
    # Airflow 3.4 refuses two dots in a row.
    name = re.sub(r"\.+", ".", re.sub(r"[^A-Za-z0-9_.-]+", "-", bare))[:_LONGEST_NAME].strip("._-")
    return name if re.search("[A-Za-z]", name) or (name and name == person.name) else person.id


def new_run_id(person: Person, moment: datetime) -> str:
    return f"manual__{instantiator(person)}_{moment.astimezone(ZoneInfo(person.zone)):%Y-%m-%dT%H:%M:%S.%f%z}"


def instantiator_in(run_id: str) -> str:
    """Empty for a run that the bot did not name."""
    return match[1] if (match := _RUN_ID.fullmatch(run_id)) else ""


def run_day(run: TrackedRun, timetable: str, today: date) -> str:
    """Empty for a run that was simply started for now."""
    if run.logical_date is None:
        return ""
    is_for_another_day = data_date(run.logical_date) != data_date(run.started_at or run.created_at)
    if not (run.dated or run.run_type in ("scheduled", "backfill") or is_for_another_day):
        return ""
    return data_date_words(run.logical_date, today, with_time=runs_a_day(timetable) > 1)
