"""Airflow 3's `/wait`, against asking for each young run by its ID as the bot does."""

import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlsplit

import psutil
import requests

from benchmarks.figures import Figure
from benchmarks.seed import copy_name
from benchmarks.stage import Stage
from bot.runs.service.poller import MAX_YOUNG, YOUNG_RUN_SECONDS
from tests.support.airflow_client import run_path

SECONDS = 8


def wait(stage: Stage) -> Iterator[Figure]:
    """The API server's own processor time, as an open stream has no answer to time."""
    airflow = stage.airflow
    if airflow.version < (3, 1):
        return
    port, headers = urlsplit(airflow.url).port, {"Authorization": airflow.authorization}
    (pid,) = {
        one.pid for one in psutil.net_connections() if one.status == "LISTEN" and one.laddr.port == port
    }
    urls = [f"{airflow.url}/api/v2{run_path(copy_name(n), f'waiting__{n}')}" for n in range(MAX_YOUNG)]

    def by_id(url: str, until: float) -> None:
        with requests.Session() as session:
            while (asked_at := time.monotonic()) < until:
                session.get(url, headers=headers, timeout=30).raise_for_status()
                time.sleep(max(0, asked_at + YOUNG_RUN_SECONDS - time.monotonic()))

    def by_stream(url: str, until: float) -> None:
        query = {"interval": YOUNG_RUN_SECONDS}
        with requests.get(f"{url}/wait", query, headers=headers, stream=True, timeout=30) as stream:
            stream.raise_for_status()
            time.sleep(max(0, until - time.monotonic()))

    def percent_of_a_core(follow: Callable[[str, float], None]) -> float:
        server, until = psutil.Process(pid), time.monotonic() + SECONDS
        server.cpu_percent()
        with ThreadPoolExecutor(len(urls)) as pool:
            list(pool.map(follow, urls, [until] * len(urls)))
        return float(server.cpu_percent())

    stage.bot.stop()
    try:
        for how, follow in (("by their IDs", by_id), ("by `/wait`", by_stream)):
            yield Figure(f"The API server's time to follow five runs {how}", percent_of_a_core(follow), "%")
    finally:
        stage.restart()
