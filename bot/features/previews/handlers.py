"""A link to Airflow that someone posted, and Share on a run's status."""

import structlog

from bot.features.previews.service import previews
from bot.kernel import access
from bot.kernel.calls import LINK_SHARED, Call
from bot.kernel.listeners import Listeners
from bot.kernel.policy import TRIGGER_OR_RETRY
from bot.runs.service.display import tracked_run
from bot.runs.service.report import run_to_share
from bot.runs.views import buttons
from bot.slack.gateway import SlackError

log = structlog.get_logger()


def register(listen: Listeners) -> None:
    listen.event(LINK_SHARED, preview_link)
    listen.action(buttons.SHARE_RUN, share_run)


def preview_link(call: Call) -> None:
    engine, event = call.engine, call.event
    try:
        if made := previews(engine, call.actor, [link["url"] for link in event.get("links", ())]):
            engine.slack.unfurl(call.channel or "", event["message_ts"], event.get("unfurl_id"), made)
    except SlackError as error:
        log.warning("no preview of a link", cause=str(error))


def share_run(call: Call) -> None:
    run = tracked_run(call.engine, buttons.numbers(call.value)[0])
    access.require(call.engine, call.actor, TRIGGER_OR_RETRY, call.engine.dag(run.dag), "share", run)
    call.share(
        f"{run.dag_id} {run.run_id}", lambda is_shared: run_to_share(call.engine, call.actor, run, is_shared)
    )
