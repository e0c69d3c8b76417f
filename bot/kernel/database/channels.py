"""Channels whose ID has changed, as a private one's does when it is shared with another organisation."""

from collections.abc import Mapping

from sqlalchemy import Column, Connection, select

from bot.kernel.database import tables

_moves = tables.channel_moves


def channel_columns() -> list[Column[str]]:
    """The audit trail stays as it was written."""
    return [
        column
        for table in tables.metadata.tables.values()
        for column in table.c
        if column.name in ("channel", "diverted_from") and table is not tables.audit
    ]


def moves(db: Connection) -> dict[str, str]:
    """From each old ID to the channel's present one."""
    found = {row.old_id: row.new_id for row in db.execute(select(_moves))}

    def latest(channel: str) -> str:
        for _ in found:
            channel = found.get(channel, channel)
        return channel

    return {old_id: latest(old_id) for old_id in found}


def current_id(db: Connection, channel: str) -> str:
    """For an ID that is stored outside the columns that `move_rows` updates."""
    return moves(db).get(channel, channel)


def record_move(db: Connection, old_id: str, new_id: str) -> None:
    """Slack may report one move twice."""
    db.execute(_moves.delete().where(_moves.c.old_id == old_id))
    db.execute(_moves.insert().values(old_id=old_id, new_id=new_id))


def move_rows(db: Connection, moved: Mapping[str, str]) -> None:
    """Safe to repeat."""
    for old_id, new_id in moved.items():
        for column in channel_columns():
            db.execute(column.table.update().where(column == old_id).values({column: new_id}))
