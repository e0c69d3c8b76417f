"""A sample of a digest."""

from datetime import timedelta

from bot.features.digests import views
from bot.features.digests.model import Concern, Digest, Entry
from bot.features.upstream.model import Chain, Step, StepStatus
from bot.kernel.model.dags import DagRef, Pause
from bot.kernel.samples import CAUSE, DAG, SampleContext, Samples, no_label


def build(context: SampleContext) -> Samples:
    failed = Step(dag_id=DAG.dag_id, status=StepStatus.FAILED, cause=CAUSE, run_pk=0, can_retry=True)
    since = context.now - timedelta(days=2)
    entries = (
        Entry(dag=DAG.ref, concern=Concern.FAILED, since=since, count=2, chain=Chain(steps=(failed,))),
        Entry(dag=DagRef("", "sample_stock"), concern=Concern.PAUSED, pause=Pause(by="sample", at=since)),
    )
    digest = Digest(about="sample_*", zone="UTC", since=since, at=context.now, dags=5, entries=entries)
    return Samples({"digest": views.digest(digest, no_label, hidden=set())})
