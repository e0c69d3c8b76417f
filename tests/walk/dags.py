"""The DAGs of a walk. Most tasks wait in a closed pool until a step marks them, so few need a worker."""

from functools import partial

from tests.support.memory_airflow import Dag, Task, ask, fail, succeed
from tests.support.memory_airflow.declarations import CLOSED_POOL, dag_file

SCHEDULES = ("0 0 * * *", "30 6 * * *", "15 21 * * *", None)
PARAMS = {"region": {"default": "north", "type": "string"}, "limit": {"default": 5, "type": "integer"}}
_parked = partial(Task, pool=CLOSED_POOL)

SHAPES = {
    "line": lambda name: Dag(name, _parked("pull", succeed()), Task("load", after=["pull"]), params=PARAMS),
    "daily": lambda name: Dag(name, _parked("work", succeed()), schedule=SCHEDULES[0]),
    "flaky": lambda name: Dag(name, Task("a", fail("no region"), succeed()), Task("b", after=["a"])),
    "mapped": lambda name: Dag(name, _parked("part", copies=[[succeed()]] * 2), Task("join", after=["part"])),
    "question": lambda name: Dag(name, Task("ask", ask("Publish?")), Task("publish", after=["ask"])),
    "quick": lambda name: Dag(name, schedule=SCHEDULES[1], params=PARAMS),
    "teardown": lambda name: Dag(
        name,
        Task("open", is_setup=True),
        _parked("work", succeed(), after=["open"]),
        Task("last", after=["work"]),
        Task("close", after=["open", "last"], is_teardown=True),
    ),
}
# The in-memory Airflow has no time zones, sensors or assets. PREFIX stands for the walker's own.
_IMPORTS = """
import pendulum
from airflow import __version__

if __version__ < "3":
    from airflow.datasets import Dataset as Asset
    from airflow.sensors.external_task import ExternalTaskSensor
else:
    from airflow.providers.standard.sensors.external_task import ExternalTaskSensor
    from airflow.sdk import Asset


def plain_dag(name, schedule=None, zone="UTC"):
    start = pendulum.datetime(2024, 1, 1, tz=zone)
    return DAG("PREFIX_" + name, schedule=schedule, start_date=start, catchup=False)


def parked(task_id):
    return PythonOperator(task_id=task_id, python_callable=print, pool="POOL")
"""
SOURCES = {
    ("berlin",): """
with plain_dag("berlin", "0 0 * * *", "Europe/Berlin"):
    parked("work")
""",
    ("feed", "sensor"): """
with plain_dag("feed", "0 0 * * *"):
    parked("work")

with plain_dag("sensor", "0 0 * * *"):
    ExternalTaskSensor(
        task_id="wait",
        external_dag_id="PREFIX_feed",
        failed_states=["failed"],
        mode="reschedule",
        poke_interval=7200,
    ) >> EmptyOperator(task_id="use")
""",
    ("maker", "user"): """
with plain_dag("maker"):
    publish = PythonOperator(task_id="publish", python_callable=print, outlets=[Asset("PREFIX_orders")])
    parked("work") >> publish

with plain_dag("user", [Asset("PREFIX_orders")]):
    parked("work")
""",
}
SHAPES_PER_FILE = 2


def shapes_on(airflow, is_real):
    shapes = [shape for shape in SHAPES if shape != "question" or airflow.version >= (3, 1)]
    return shapes + list(SOURCES) * is_real


class DagFile:
    """One walker's DAGs. A step may change those that are `declared`, and then `deploy` the file again."""

    def __init__(self, airflow, prefix, shapes):
        self._airflow, self.prefix = airflow, prefix
        self.declared = [SHAPES[shape](f"{prefix}_{shape}") for shape in shapes if shape in SHAPES]
        self._written = [shape for shape in shapes if shape in SOURCES]
        self.dag_ids = [dag.dag_id for dag in self.declared]
        self.dag_ids += [f"{prefix}_{name}" for names in self._written for name in names]

    def deploy(self):
        source = dag_file(self.declared)
        if self._written:
            more = _IMPORTS + "".join(SOURCES[shape] for shape in self._written)
            source += more.replace("PREFIX", self.prefix).replace("POOL", CLOSED_POOL)
        self._airflow.declare(self.prefix, *self.declared, source=source)
