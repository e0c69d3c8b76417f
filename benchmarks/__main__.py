"""`python -m benchmarks`: progress goes to stderr, and the tables to stdout."""

import argparse
import os
import signal
import sys
import tempfile
import time
import traceback
from collections.abc import Callable, Iterator, Sequence
from itertools import product
from pathlib import Path

from benchmarks import causes, forms, load, notices, status, waiting
from benchmarks.figures import Figure, Results
from benchmarks.seed import SIZES, Size, seed
from benchmarks.server import own_airflow
from benchmarks.stage import PATIENCE_SECONDS, Conditions, Stage
from tests.support.airflow_client import Airflow
from tests.support.postgres import find_binaries
from tests.support.slack import Slack

RELEASES = ("3.4", "2.11")
# The rows that leave work behind, or restart the bot, are last.
ROWS: dict[str, Callable[[Stage], Iterator[Figure]]] = {
    "load": load.load,
    "form": forms.form,
    "search": forms.search,
    "young": notices.young,
    "submit": forms.submission,
    "any": notices.any_run,
    "cause": causes.cause,
    "chain": causes.chain,
    "preview": forms.preview,
    "status": status.status,
    "memory": load.memory,
    "heavy": load.heavy,
    "storm": status.in_a_storm,
    "wait": waiting.wait,
    "start": load.start,
    "history": load.history,
}


def _amount(text: str) -> float:
    if not 0 <= (amount := float(text)) < float("inf"):
        raise argparse.ArgumentTypeError("it must be 0 or more")
    return amount


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description="Measure the bot.")
    for name, choices in (("--releases", RELEASES), ("--sizes", SIZES), ("--rows", ROWS)):
        parser.add_argument(name, nargs="+", choices=choices, default=list(choices), help="default: all")
    for name, default, meaning in (
        ("--slack-ms", 150, "a round trip to Slack"),
        ("--airflow-ms", 40, "a round trip to Airflow"),
        ("--window", 60, "seconds for `load` and `heavy`"),
    ):
        parser.add_argument(name, type=_amount, default=default, help=f"{meaning} (default: {default})")
    parser.add_argument("--save", type=Path, help="a file that gathers the figures of several runs")
    return parser


def _say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def measure(
    airflow: Airflow, size: Size, rows: Sequence[str], conditions: Conditions, problems: list[str]
) -> Iterator[Figure]:
    """A row that breaks is added to `problems`, and the others go on."""
    place = f"Airflow {airflow.release}, {size.name}"
    seed(airflow, size)
    with (
        tempfile.TemporaryDirectory(prefix="dagbot-bench-") as folder,
        Slack(timeout=PATIENCE_SECONDS) as slack,
    ):
        stage = Stage(airflow, slack, size, Path(folder), conditions)
        try:
            stage.open()
            for name in (name for name in ROWS if name in rows):
                started = time.monotonic()
                stage.refill_slack_budgets()
                try:
                    for figure in ROWS[name](stage):
                        _say(f"  {figure.what}: {figure.cell(airflow.release)}")
                        yield figure
                except Exception:
                    _say(traceback.format_exc())
                    problems.append(f"{place}: `{name}` could not be measured")
                _say(f"{place}: {name} took {time.monotonic() - started:.0f} s")
        finally:
            stage.close()
        if (listed := airflow.api("GET", "/dags")["total_entries"]) != size.dags:
            problems.append(f"{place}: Airflow ended with {listed} DAGs")
        problems += [f"{place}: the bot logged {error}" for error in stage.bot.errors]
        problems += [f"{place}: Slack would refuse {each.detail}" for each in slack.violations]


def main() -> None:
    parser = _parser()
    arguments = parser.parse_args()
    if not arguments.window:
        parser.error("--window must be above 0")
    conditions = Conditions(arguments.slack_ms / 1000, arguments.airflow_ms / 1000, arguments.window)
    delays = f"{arguments.slack_ms:g} ms to Slack and {arguments.airflow_ms:g} ms to Airflow"
    try:
        results = Results(delays, arguments.save)
    except (OSError, ValueError) as error:
        parser.error(str(error))
    if not find_binaries():
        sys.exit("The benchmark needs PostgreSQL's server programs, for Airflow's database.")
    # So that its servers are stopped then too.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    # The bot must get no real token or address from this shell.
    for name in [name for name in os.environ if name.startswith(("SLACK_", "AIRFLOW_", "DAGBOT_"))]:
        del os.environ[name]
    # The network's threads must not wait long for the one that plays the people.
    sys.setswitchinterval(0.0005)
    problems: list[str] = []
    for release, size in product(arguments.releases, arguments.sizes):
        _say(f"Starting Airflow {release}")
        with own_airflow(release) as airflow:
            for figure in measure(airflow, SIZES[size], arguments.rows, conditions, problems):
                results.add(release, size, figure)
    print(f"With {delays}:", results.table(), "In short:", results.table(headlines_only=True), sep="\n\n")
    sys.exit("\n".join(problems) or None)


if __name__ == "__main__":
    main()
