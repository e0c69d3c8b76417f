"""A subscription's summary of its DAGs, at a set time."""

from bot.airflow.load import Priority
from bot.features.digests import service
from bot.features.digests.model import DIGEST_MESSAGE
from bot.kernel.engine import Engine
from bot.kernel.feature import Feature
from bot.kernel.jobs.runner import Poll
from bot.kernel.outbox.render import MessageKind


def _digests(engine: Engine, _env: object) -> service.Digests:
    return service.Digests(engine)


FEATURE = Feature(
    polls=[Poll(lambda engine, env: engine.instance(_digests, env).send_due(), 5, Priority.HIGH)],
    messages=[MessageKind(DIGEST_MESSAGE, service.render_digest)],
)
