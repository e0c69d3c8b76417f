from datetime import UTC, datetime

import pytest

from bot.airflow.payloads import DagRow
from bot.status.views.schedule import schedule_words

NOW = datetime(2027, 1, 4, 12, tzinfo=UTC)
ZONE = ", in the DAG's time zone"


@pytest.mark.parametrize(
    ("summary", "description", "next_run", "words"),
    [
        ("0 2 * * *", "At 02:00", "05T02:00", f"Daily at 02:00{ZONE} (UTC at its next run)"),
        ("0 2 * * *", "At 02:00", "04T20:30", f"Daily at 02:00{ZONE} (UTC+5:30 at its next run)"),
        ("0 22 * * 1", "At 22:00, Mondays", "05T06:00", f"At 22:00, Mondays{ZONE} (UTC-8 at its next run)"),
        # Honolulu or Kiritimati.
        ("0 2 * * *", "At 02:00", "05T12:00", f"Daily at 02:00{ZONE}"),
        # An overdue run may be from before the clocks changed.
        ("0 2 * * *", "At 02:00", "01T01:00", f"Daily at 02:00{ZONE}"),
        ("0 2,14 * * *", "At 02:00 and 14:00", "05T02:00", f"Daily at 02:00 and 14:00{ZONE}"),
        ("*/5 * * * *", "Every 5 minutes", "05T02:00", "Every 5 minutes"),
        ("1 day, 0:00:00", "", "05T02:00", "Every day"),
        ("2:30:00", "", "05T02:00", "Every 2\u00a0h 30\u00a0min"),
        ("", "Never, external triggers only", "05T02:00", ""),
        # A list of events, in its author's words.
        ("At 02:00", "At 02:00", "05T02:00", "At 02:00"),
        (
            *("Asset or 1:00:00", "Triggered by assets or ", "05T02:00"),
            "Every hour, and also whenever its assets are updated",
        ),
        (
            *("Asset and 0 2 * * *", "Triggered by assets and At 02:00", "01T02:00"),
            f"Daily at 02:00{ZONE}, but only once its assets are updated",
        ),
    ],
)
def test_a_schedule_says_what_is_known_of_its_zone(summary, description, next_run, words):
    row = DagRow(
        dag_id="dag",
        timetable_summary=summary,
        timetable_description=description,
        next_dagrun_run_after=f"2027-01-{next_run}Z",
    )
    assert schedule_words(row.to_dag("main", (3, 4)), NOW) == words
