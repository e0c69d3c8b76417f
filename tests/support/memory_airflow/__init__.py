"""An Airflow 3.4 in memory, which answers the real adapter's REST calls without a socket.

tests/airflow/contract runs the same tests on it and on real servers. Anything added here needs a test there.

It does not model assets, backfills, pools that fill up, task groups, loops, branching, sensors, DAGs that
trigger or wait for others, timeouts, code versions, time zones, accounts, masked Variables, XComs that are
not plain JSON, or Airflow 2. Its lists of assets and backfills are always empty, and a log has only the
declared lines and error. A call, key, sort order or trigger rule that it does not know raises `NotModelled`.
"""

from tests.support.memory_airflow.declarations import Dag, Task, ask, fail, held, skip, succeed, wait
from tests.support.memory_airflow.server import MemoryAirflow
from tests.support.memory_airflow.state import NotModelled

__all__ = ["Dag", "MemoryAirflow", "NotModelled", "Task", "ask", "fail", "held", "skip", "succeed", "wait"]
