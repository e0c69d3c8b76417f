"""From a question about a failed or late run to its cause."""

import statistics
from collections.abc import Iterator
from functools import partial

from benchmarks import baselines
from benchmarks.figures import Figure, Target, in_ms
from benchmarks.server import CHAINS
from benchmarks.stage import Stage
from tests.support import runs
from tests.support.chain_dags import Chain

FAILING_DAGS = [f"bench_failing_{index}" for index in range(5)]
CAUSE, ROOT_CAUSE = "row 3 has no region", "The replica is 9 hours behind."


def _seconds_to(stage: Stage, about: str, wanted: str) -> float:
    return stage.seconds_to_answer(partial(stage.new_person().command, f"/dag-status {about}"), wanted)


def cause(stage: Stage) -> Iterator[Figure]:
    """Runs that were started in Airflow and that nobody watches, so the bot has read none of their logs."""
    failed = [(dag_id, stage.airflow.trigger(dag_id)) for dag_id in FAILING_DAGS]
    for run in failed:
        stage.airflow.wait_run(*run, "failed")
    ours = statistics.median(_seconds_to(stage, " ".join(run), CAUSE) for run in failed)
    yield in_ms("A failure's cause from `/dag-status DAG RUN`, median", ours, is_headline=True)
    theirs = baselines.seconds_to_log_line_in_ui(stage, failed[:4], "check", CAUSE)
    yield in_ms("Baseline: Airflow's UI from the run's page to that line, median", theirs)
    yield Figure("A failure's cause, as a share of Airflow's UI", ours / theirs, "", Target("at most", 0.2))


def chain(stage: Stage) -> Iterator[Figure]:
    """A DAG lacks an asset, whose producer waits with a sensor for a DAG that failed."""
    chains = [Chain(stage.airflow, prefix) for prefix in CHAINS]
    started = [[dags.start(name, "2026-01-31") for name in ("ingest", "clean")] for dags in chains]
    for dags, (ingest, clean) in zip(chains, started, strict=True):
        stage.airflow.wait_run(dags.ingest, ingest, "failed")
        dags.wait_poked("clean", clean, "wait_for_ingest")
    samples = [_seconds_to(stage, dags.mart, ROOT_CAUSE) for dags in chains]
    for dags, (_, clean) in zip(chains, started, strict=True):
        runs.mark(stage.airflow, dags.clean, clean, "failed")
    yield in_ms("Upstream chain of three, median", statistics.median(samples), 1)
