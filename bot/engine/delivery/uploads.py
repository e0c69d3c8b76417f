"""Puts a file into a conversation once."""

from bot.core.model.messages import Outgoing
from bot.engine.delivery.routes import Route
from bot.engine.runtime.engine import Engine
from bot.engine.runtime.fencing import WRITE_MARGIN_SECONDS, LeaseLost
from bot.store import leases, messages, tables

# The bot may post in any public channel, but may upload only where it is a member.
NOT_A_MEMBER = {"not_in_channel", "channel_not_found"}


def upload_once(engine: Engine, message: Outgoing, to: Route, name: str, title: str, content: bytes) -> None:
    """After a crash the file is looked for by its name, which must be this message's alone."""
    if message.sending_since and engine.slack.find(to.channel, to.thread_ts, name, message.sending_since):
        return
    file = engine.slack.upload(name, title, content)
    with engine.db.write() as db:
        # This replica may have been frozen since it claimed the message, while another sent the file.
        if not leases.is_held(db, tables.messages, message.id, WRITE_MARGIN_SECONDS):
            raise LeaseLost
        messages.begin_sending(db, message)
    engine.slack.share(file, to.channel, to.thread_ts)
