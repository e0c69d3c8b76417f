"""A sample of what a DAG waits for."""

from bot.features.upstream import views
from bot.features.upstream.model import Chain, Edge, Lineage, Step, StepStatus, Via
from bot.kernel.facts import Gap
from bot.kernel.samples import CAUSE, DAG, SampleContext, Samples


def build(context: SampleContext) -> Samples:
    root = Step(dag_id="sample_orders", status=StepStatus.FAILED, edge=Edge(via=Via.SENSOR), cause=CAUSE)
    lineage = Lineage(chain=Chain(steps=(Step(dag_id=DAG.dag_id, status=StepStatus.WAITING), root)))
    chain = views.follow_up(views.LineageDisplay(lineage, DAG.airflow, context.now.date()))
    return Samples({"chain": chain, "chain that could not be read": views.unchecked(DAG.dag_id, Gap.ERROR)})
