"""An Airflow of the benchmark's own, holding only its DAGs."""

import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from uv import find_uv_bin

from tests.support import chain_dags
from tests.support.airflow_client import Airflow
from tests.support.airflow_servers import Servers

HERE = Path(__file__).parent
CHAINS = [f"bench_chain{index}" for index in range(3)]


class _OwnServers(Servers):
    def start_empty(self, release: str) -> Airflow:
        """Without the tests' DAGs, some of which run on a schedule."""
        self._start(release)
        return Airflow(**self._read(release)["airflow"])


@contextmanager
def own_airflow(release: str) -> Iterator[Airflow]:
    with tempfile.TemporaryDirectory(prefix="dagbot-bench-") as folder:
        servers = _OwnServers(folder)
        try:
            airflow = servers.start_empty(release)
            _install_notifier(airflow)
            airflow.add_dags("bench", (HERE / "dag_file.py").read_text())
            chains = ((chain_dags.HEADER + chain_dags.CHAIN).replace("PREFIX", name) for name in CHAINS)
            airflow.add_dags("chains", "".join(chains))
            # Airflow 3's API stops answering for seconds while it serves its first task.
            airflow.wait_run("bench_failing", airflow.trigger("bench_failing"), "failed")
            yield airflow
        finally:
            servers.stop([release])


def _install_notifier(airflow: Airflow) -> None:
    """Into a folder on this server's path, as its virtual environment also serves the tests."""
    places = ["--python", f"{airflow.venv}/bin/python", "--target", str(airflow.home / "config")]
    pins = str(HERE / "notifier-requirements.txt")
    subprocess.run([find_uv_bin(), "--quiet", "pip", "install", "--no-deps", *places, "-r", pins], check=True)
