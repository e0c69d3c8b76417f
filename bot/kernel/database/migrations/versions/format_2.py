"""Format 2. Each step is a module in `migrations/format_2`."""

from bot.kernel.database.migrations.format_2 import (
    bookings,
    incidents,
    indexes,
    lineages,
    maintenance,
    on_call,
    ranges,
    renames,
    results,
    secrets,
    task_failures,
    task_marks,
)

revision = "2"
down_revision = "1"


def upgrade() -> None:
    secrets.upgrade()
    renames.upgrade()
    results.upgrade()
    incidents.upgrade()
    task_marks.upgrade()
    task_failures.upgrade()
    ranges.upgrade()
    lineages.upgrade()
    bookings.upgrade()
    maintenance.upgrade()
    on_call.upgrade()
    indexes.upgrade()
