"""One JSON line for each event, from the bot and its libraries alike, with every secret removed."""

import logging
from collections.abc import Sequence
from typing import Any

import structlog
from structlog.typing import EventDict, Processor, WrappedLogger

from bot.kernel.secrets.redaction import redact

# Not "dagbot": at each request, Bolt resets the level of the logger that is named after its app.
_OWN_LOGGER = "bot"


def configure_logs(level: str, secrets: Sequence[str]) -> None:
    def remove_secrets(_logger: WrappedLogger, _method: str, event: EventDict) -> EventDict:
        # The logging machinery's own entries start with an underscore.
        return {k: v if k.startswith("_") else clean(v) for k, v in event.items() if v is not None}

    def clean(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: clean(item) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return [clean(item) for item in value]
        if value is None or isinstance(value, int | float):
            return value
        return redact(value if isinstance(value, str) else repr(value), secrets)

    shared: list[Processor] = [
        structlog.contextvars.merge_contextvars,
        structlog.stdlib.add_log_level,
        structlog.processors.TimeStamper("iso"),
        structlog.processors.format_exc_info,
        remove_secrets,
    ]
    formatter = structlog.stdlib.ProcessorFormatter
    structlog.configure(
        [*shared, formatter.wrap_for_formatter],
        wrapper_class=structlog.make_filtering_bound_logger(level.upper()),
        logger_factory=lambda *_: logging.getLogger(_OWN_LOGGER),
        cache_logger_on_first_use=True,
    )
    handler = logging.StreamHandler()
    handler.setFormatter(
        formatter(
            processors=[
                formatter.remove_processors_meta,
                structlog.processors.JSONRenderer(ensure_ascii=False),
            ],
            foreign_pre_chain=shared,
        )
    )
    # At their debug level the libraries log whole payloads, with what people typed.
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    logging.captureWarnings(True)
    logging.getLogger(_OWN_LOGGER).setLevel(level.upper())
    # They warn of what is expected here, such as a job that is still running when it is next due.
    for chatty in ("apscheduler", "slack_bolt", "urllib3", "waitress.queue"):
        logging.getLogger(chatty).setLevel(logging.ERROR)
    # It repeats errors that the bot logs itself.
    logging.getLogger("slack_sdk").setLevel(logging.CRITICAL)
