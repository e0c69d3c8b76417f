"""Which runs are shown with their data date."""

from datetime import date

from bot.core.days.dates import data_date, data_date_words
from bot.core.days.timetable import runs_a_day
from bot.core.model.tracking import TrackedRun


def run_day(run: TrackedRun, timetable: str, today: date) -> str:
    """Empty for a run that was simply started for now."""
    if run.logical_date is None:
        return ""
    is_for_another_day = data_date(run.logical_date) != data_date(run.started_at or run.created_at)
    if not (run.dated or run.run_type in ("scheduled", "backfill") or is_for_another_day):
        return ""
    return data_date_words(run.logical_date, today, with_time=runs_a_day(timetable) > 1)
