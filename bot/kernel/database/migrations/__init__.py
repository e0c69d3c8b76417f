"""Alembic migrations, applied at start by `bot.kernel.database.migrate`."""
