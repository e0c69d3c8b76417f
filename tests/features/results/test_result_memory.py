"""A result at the size limit, from Airflow's answer to the file, takes under 100 MB whatever its shape.

`pytest -s -m "slow or not slow"` on this file prints each figure. As a script, it is the measured process.
"""

import json
import re
import subprocess
import sys
import threading
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import pytest

from bot.features.results.rules import output_of
from bot.features.results.views import Origin, file_of, output_message
from bot.kernel import clock
from bot.kernel.model.runs import RunRef, State
from bot.kernel.model.xcoms import OFFERED_KEY, Obstacle, Source
from bot.kernel.samples import SampleContext
from bot.kernel.settings.file import Commands
from bot.runs.samples import sample_run
from tests.support.adapter import adapter
from tests.support.airflow_client import ROOT
from tests.support.bot import trigger
from tests.support.result_shapes import SHAPES, TOO_MUCH

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="It reads the peak from /proc.")
LIMIT = 100_000_000
QUICK = {"short texts", "text with one secret"}


def answer_for(value, major):
    """Airflow 2 indents its answers and escapes what is not ASCII. A deep value is indented already."""
    answer = f'{{"key":"{OFFERED_KEY}","map_index":-1,"value":{value}}}'
    return (
        json.dumps(json.loads(answer), indent=2) if major == 2 and "\n" not in answer else answer
    ).encode()


def serve(answers, major):
    """Stands in for Airflow, which needs minutes to store and send all these."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            address = urlsplit(self.path)
            if address.path.endswith("/version"):
                body = json.dumps({"version": f"{major}.11.0"}).encode()
            elif address.path.endswith("/xcomEntries"):
                indexes = range(len(answers)) if len(answers) > 1 else [-1]
                rows = [{"dag_id": "d", "task_id": "t", "map_index": index} for index in indexes]
                body = json.dumps({"xcom_entries": rows, "total_entries": len(rows)}).encode()
            else:
                body = answers[int(parse_qs(address.query)["map_index"][0])]
            self.send_response(200)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_):
            pass

    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return server


def measure(value, major):
    server = serve([answer_for(one, major) for one in ([value] if isinstance(value, str) else value)], major)
    try:
        command = [sys.executable, "-m", "tests.features.results.test_result_memory", str(server.server_port)]
        return json.loads(subprocess.run(command, cwd=ROOT, stdout=subprocess.PIPE, check=True).stdout)
    finally:
        server.shutdown()
        server.server_close()


@pytest.mark.parametrize(
    ("shape", "major"),
    [
        pytest.param(shape, major, marks=() if shape in QUICK and major == 3 else pytest.mark.slow)
        for major in (3, 2)
        for shape in SHAPES
        if f"Airflow {5 - major}" not in shape
    ],
)
def test_a_result_at_the_limit_is_shown_in_under_100_mb(shape, major):
    measured = measure(SHAPES[shape](), major)
    print(f"\n{shape}, Airflow {major}: {measured}")
    assert measured["obstacle"] is None
    assert measured["growth"] < LIMIT


@pytest.mark.parametrize("shape", [pytest.param(one, marks=pytest.mark.slow) for one in TOO_MUCH])
def test_a_result_beyond_a_limit_is_refused_in_under_100_mb(shape):
    value, obstacle = TOO_MUCH[shape]
    measured = measure(value(), 3)
    print(f"\n{shape}: {measured}")
    assert measured["obstacle"] == obstacle.name
    assert measured["growth"] < LIMIT


LARGE_RESULTS = """
    from airflow import DAG
    from airflow.decorators import task

    with DAG("NAME", schedule=None, params={"shape": ""}):

        @task
        def report(params=None, ti=None):
            shapes = {
                "list": lambda: ["ab"] * 1_000_000,
                "text": lambda: "😀" + "abcd " * 1_040_000,
                "records": lambda: [{"id": n, "note": f"😀 row {n}"} for n in range(130_000)],
            }
            ti.xcom_push("dagbot_result", shapes[params["shape"]]())

        report()
"""


@pytest.mark.slow
@pytest.mark.timeout(900)
def test_the_bot_uploads_three_large_results_at_once_in_under_100_mb(start_bot, airflow, jane, request):
    airflow.add_dags(name := f"large_{uuid.uuid4().hex[:8]}", LARGE_RESULTS.replace("NAME", name))
    request.addfinalizer(lambda: airflow.remove_dags(name))
    bot = start_bot(airflow)
    bot.wait_idle()
    idle = _memory("VmRSS", bot.process.pid)
    # A channel gets one result at a time in any case.
    cards = {
        "1,000,000 rows": trigger(jane, name, shape="list"),
        "5,200,000 characters": trigger(jane, name, "data-private", shape="text"),
        "130,000 rows": trigger(jane, name, jane.dm, shape="records"),
    }
    for size, card in cards.items():
        card.wait_reply(["Result of", size, "has all of it"], timeout=600)
    growth = _memory("VmHWM", bot.process.pid) - idle
    print(f"\nAirflow {airflow.release}: idle {idle:,}, growth {growth:,}")
    assert growth < LIMIT


def _memory(field, pid="self"):
    return 1024 * int(re.search(rf"{field}:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1])


def _handle_one_result(port):
    api = adapter(url=f"http://127.0.0.1:{port}", token="made-up")
    origin = Origin(
        sample_run(SampleContext("U0JANEDOE", Commands(), clock.now()), State.FAILED),
        Source("t", OFFERED_KEY),
    )
    idle, secrets, file = _memory("VmRSS"), ["run-secret"], None
    read = api.run_outputs.read(RunRef("default", "d", "r"), origin.source, secrets)
    found = read if isinstance(read, Obstacle) else output_of(read, secrets)
    if not isinstance(found, Obstacle):
        file = file_of(found)
        output_message(origin, found)
    return {
        "growth": _memory("VmHWM") - idle,
        "file": file and len(file.content),
        "obstacle": found.name if isinstance(found, Obstacle) else None,
    }


if __name__ == "__main__":
    print(json.dumps(_handle_one_result(sys.argv[1])))
