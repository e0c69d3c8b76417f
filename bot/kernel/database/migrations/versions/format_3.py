"""Format 3. Each step is a module in `migrations/format_3`."""

from bot.kernel.database.migrations.format_3 import (
    alerts,
    channel_moves,
    dags,
    follow_ups,
    jobs,
    outbox,
    ranges,
    runs,
    writes,
)

revision = "3"
down_revision = "2"


def upgrade() -> None:
    writes.upgrade()
    channel_moves.upgrade()
    dags.upgrade()
    ranges.upgrade()
    jobs.upgrade()
    outbox.upgrade()
    runs.upgrade()
    follow_ups.upgrade()
    alerts.upgrade()
