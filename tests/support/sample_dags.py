"""DAGs that several modules declare in the in-memory Airflow."""

from tests.support.memory_airflow import Dag, Task, fail, succeed, wait

FAILING = Dag(
    "failing_python",
    Task("extract", succeed("read 3 rows")),
    Task("transform", fail("row 3 has no region", "checking the rows"), after=["extract"]),
    Task("load", succeed(), after=["transform"]),
)
QUICK = Dag("bot_quick", params={"region": {"default": "a b"}})


def gated(dag_id="gated", *tries, **options):
    """Its middle task runs until the test opens the gate, and then does as `tries` say."""
    middle = Task("wait_at_gate", *map(wait, tries or [succeed()]), after=["first"])
    tasks = Task("first"), middle, Task("last", after=["wait_at_gate"])
    return Dag(dag_id, *tasks, params={"label": {"default": "none"}}, **options)
