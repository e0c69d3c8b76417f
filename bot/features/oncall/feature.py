"""Who is on an alert: taking it, handing it over, escalation and runbooks."""

from bot.airflow.load import Priority
from bot.features.oncall import handlers, sections, service
from bot.kernel.feature import Feature
from bot.kernel.jobs.runner import Poll

FEATURE = Feature(
    polls=[
        Poll(lambda engine, _env: service.escalate_due(engine), 10),
        Poll(service.find_runbooks, 3, Priority.LOW),
    ],
    handlers=[handlers.register],
    extensions=[*sections.SECTIONS],
)
