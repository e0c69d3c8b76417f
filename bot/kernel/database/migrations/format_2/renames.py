"""Tables, columns and keys that have a new name."""

import sqlalchemy as sa
from alembic import op


def upgrade() -> None:
    op.rename_table("sites", "environments")
    op.execute("ALTER TABLE subscriptions RENAME COLUMN wishes TO options")
    db, drafts = op.get_bind(), sa.table("drafts", sa.column("id"), sa.column("data", sa.JSON))
    for pk, data in db.execute(sa.select(drafts)).all():
        if "env" in data:
            data["env_label"] = data.pop("env")
            db.execute(drafts.update().where(drafts.c.id == pk).values(data=data))
