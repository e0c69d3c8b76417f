"""The samples of digests and of owning an alert."""

from datetime import datetime, timedelta

from bot.core.model.chains import Chain, Standing, Step
from bot.core.model.dags import DagRef
from bot.core.model.digests import Concern, Digest, Entry
from bot.core.model.incidents import Incident
from bot.core.model.pauses import Pause
from bot.slack.views import status
from bot.slack.views.alerting import digest, ownership
from bot.slack.views.blocks import Block, Message


def messages(incident: Incident, now: datetime, cause: str) -> dict[str, Message]:
    failed = Step(dag_id=incident.dag_id, standing=Standing.FAILED, cause=cause, run_pk=0, can_retry=True)
    since = now - timedelta(days=2)
    entries = (
        Entry(dag=incident.dag, concern=Concern.FAILED, since=since, count=2, chain=Chain(steps=(failed,))),
        Entry(dag=DagRef("", "sample_stock"), concern=Concern.PAUSED, pause=Pause(by="sample", at=since)),
    )
    told = Digest(about="sample_*", zone="UTC", since=since, at=now, dags=5, entries=entries)
    page = status.Page([incident.model_copy(update={"channel": "C00000000"})], 1)
    return {
        "digest": digest.digest(told, _no_label, hidden=set()),
        "list of open alerts": status.incident_list(page, "incidents", _no_label),
    }


def views(incident: Incident) -> dict[str, Block]:
    return {
        "form that hands an alert over": ownership.hand_form(incident, "", None),
        "form that resolves an alert": ownership.resolve_form(incident, "", None),
    }


def _no_label(_airflow: str) -> str:
    return ""
