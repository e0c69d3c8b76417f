"""The samples of digests and of owning an alert."""

from datetime import datetime, timedelta

from bot.features.alerts.model import Incident
from bot.features.digests import views as digest_views
from bot.features.digests.model import Concern, Digest, Entry
from bot.features.oncall import views as oncall_views
from bot.features.upstream.model import Chain, Step, StepStatus
from bot.kernel.model.dags import DagRef, Pause
from bot.runs.views.lists import Page
from bot.slack.blocks import Block, Message


def messages(incident: Incident, now: datetime, cause: str) -> dict[str, Message]:
    failed = Step(dag_id=incident.dag_id, standing=StepStatus.FAILED, cause=cause, run_pk=0, can_retry=True)
    since = now - timedelta(days=2)
    entries = (
        Entry(dag=incident.dag, concern=Concern.FAILED, since=since, count=2, chain=Chain(steps=(failed,))),
        Entry(dag=DagRef("", "sample_stock"), concern=Concern.PAUSED, pause=Pause(by="sample", at=since)),
    )
    told = Digest(about="sample_*", zone="UTC", since=since, at=now, dags=5, entries=entries)
    page = Page([incident.model_copy(update={"channel": "C00000000"})], 1)
    return {
        "digest": digest_views.digest(told, _no_label, hidden=set()),
        "list of open alerts": oncall_views.incident_list(page, "incidents", _no_label),
    }


def views(incident: Incident) -> dict[str, Block]:
    return {
        "form that hands an alert over": oncall_views.hand_form(incident, "", None),
        "form that resolves an alert": oncall_views.resolve_form(incident, "", None),
    }


def _no_label(_airflow: str) -> str:
    return ""
