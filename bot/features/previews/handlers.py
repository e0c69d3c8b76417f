"""A link to Airflow that someone posted."""

import structlog

from bot.features.previews.service import previews
from bot.kernel.listeners import LINK_SHARED, Call, Listeners
from bot.slack.gateway import SlackError

log = structlog.get_logger()


def register(listen: Listeners) -> None:
    listen.event(LINK_SHARED, preview_link)


def preview_link(call: Call) -> None:
    engine, event = call.engine, call.event
    try:
        if made := previews(engine, call.actor, [link["url"] for link in event.get("links", ())]):
            engine.slack.unfurl(call.channel or "", event["message_ts"], event.get("unfurl_id"), made)
    except SlackError as error:
        log.warning("no preview of a link", cause=str(error))
