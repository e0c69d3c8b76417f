from datetime import UTC, datetime

import pytest

from bot.kernel.model.dags import Dag
from bot.status.views.schedules import schedule_words

NOW = datetime(2027, 1, 4, 12, tzinfo=UTC)
ZONE = ", in the DAG's time zone"


@pytest.mark.parametrize(
    ("schedule", "next_run", "words"),
    [
        ("At 02:00", "05T02:00", f"Daily at 02:00{ZONE} (UTC at its next run)"),
        ("At 02:00", "04T20:30", f"Daily at 02:00{ZONE} (UTC+5:30 at its next run)"),
        ("At 22:00, only on Monday", "05T06:00", f"At 22:00, only on Monday{ZONE} (UTC-8 at its next run)"),
        # Honolulu or Kiritimati.
        ("At 02:00", "05T12:00", f"Daily at 02:00{ZONE}"),
        # An overdue run may be from before the clocks changed.
        ("At 02:00", "01T01:00", f"Daily at 02:00{ZONE}"),
        ("At 02:00 and 14:00", "05T02:00", f"Daily at 02:00 and 14:00{ZONE}"),
        ("Every 5 minutes", "05T02:00", "Every 5 minutes"),
        ("Every 1 day, 0:00:00", "05T02:00", "Every day"),
        ("Every 2:30:00", "05T02:00", "Every 2\u00a0h 30\u00a0min"),
        ("", "05T02:00", ""),
    ],
)
def test_a_schedule_says_what_is_known_of_its_zone(schedule, next_run, words):
    dag = Dag("main", "dag", schedule=schedule, next_run_at=datetime.fromisoformat(f"2027-01-{next_run}Z"))
    assert schedule_words(dag, NOW) == words
