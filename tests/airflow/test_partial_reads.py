"""A read that the bot's account may not make is partial, and never an empty answer."""

import pytest

from bot.kernel import clock
from bot.kernel.facts import Gap, Partial
from tests.support.adapter import adapter_for
from tests.support.memory_airflow import Dag

DAGS = [Dag("sales")]
READS = {
    "questions": ("hitlDetails", lambda api: api.open_questions()),
    "waiting tasks": ("taskInstances", lambda api: api.dependencies.waiting_tasks()),
    "consumers": ("/assets", lambda api: api.dependencies.consumers("sales")),
    "condition": ("/details", lambda api: api.dependencies.condition("sales")),
    "runs": ("/dagRuns", lambda api: api.dependencies.runs_for("sales", clock.after(-60), clock.now())),
    "last pause": ("/eventLogs", lambda api: api.history.last_pause_change("sales")),
    "pauses": ("/eventLogs", lambda api: api.history.pause_changes(clock.now())),
}


@pytest.mark.parametrize(("path", "read"), READS.values(), ids=READS)
def test_a_refused_read_is_partial(memory_airflow, path, read):
    memory_airflow.proxy.refuse(403, path)
    fact = read(adapter_for(memory_airflow))
    assert isinstance(fact, Partial)
    assert fact.gap is Gap.NO_RIGHT
