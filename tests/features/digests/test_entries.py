"""The one thing that a digest says of each DAG, and how the message reads."""

from datetime import UTC, datetime, timedelta

import pytest

from bot.demo.sandbox.blockkit import problems
from bot.features.digests import rules as digest_rules
from bot.features.digests.model import Concern, Digest, Entry, Unchecked
from bot.features.digests.rules import DagFacts
from bot.features.digests.views import digest
from bot.features.upstream.model import Chain, Step, StepStatus
from bot.kernel.facts import Gap
from bot.kernel.model.dags import Dag, DagRef, Pause
from bot.kernel.model.runs import Question, Result, Run, RunRef, State, Task
from bot.kernel.settings.file import AlertOptions

NOW, HOUR, DAY = datetime(2026, 3, 10, 8, tzinfo=UTC), timedelta(hours=1), timedelta(days=1)
DAG = Dag("prod", "sales", owners=("airflow", "finance"))
PAUSED = DAG._replace(is_paused=True)
OK, FAILED = State.SUCCESS, State.FAILED


def run(days_ago, state, minutes=10, kind="scheduled"):
    start = NOW - 5 * HOUR - days_ago * DAY
    end = start + timedelta(minutes=minutes) if state in (OK, FAILED) else None
    ref = RunRef("prod", "sales", f"r{days_ago}")
    return Run(ref=ref, state=state, run_type=kind, due_at=start, started_at=start, ended_at=end)


def nightly(*states):
    return [run(days_ago, state) for days_ago, state in enumerate(states)]


def entry(facts):
    return digest_rules.entry_of(facts, AlertOptions(), NOW - DAY, NOW)


RETRIED = {f"r{days_ago}": [Task(task_id="load", try_number=2)] for days_ago in (0, 2, 3)}
QUESTION = Question(
    run=RunRef("prod", "sales", "r0"), task=Task(task_id="ask"), subject="Go?", options=("Yes",)
)


@pytest.mark.parametrize(
    ("facts", "concern"),
    [
        (DagFacts(DAG), None),
        (DagFacts(DAG, nightly(OK, OK, FAILED)), None),
        (DagFacts(DAG, nightly(State.CANCELLED, OK)), None),
        (DagFacts(DAG, nightly(FAILED, OK)), Concern.FAILED),
        # Neither a manual run nor a mark shows that the schedule works.
        (DagFacts(DAG, [run(0, OK, kind="manual"), run(1, FAILED)]), Concern.FAILED),
        (DagFacts(DAG, nightly(OK, FAILED), {"r0": Result.MARKED_SUCCESS}), Concern.FAILED),
        (DagFacts(DAG, nightly(OK), {"r0": Result.SUCCEEDED_WITH_FAILURES}), Concern.TASK_FAILED),
        (DagFacts(DAG._replace(has_import_errors=True)), Concern.BROKEN_FILE),
        (DagFacts(DAG._replace(next_run_at=NOW - HOUR), nightly(OK)), Concern.NOT_STARTED),
        (DagFacts(DAG, nightly(State.RUNNING, OK)), Concern.RUNNING_LONG),
        (DagFacts(DAG, nightly(OK), is_held_up=True), Concern.HELD_UP),
        (DagFacts(DAG, nightly(State.RUNNING, OK), question=QUESTION), Concern.QUESTION),
        (DagFacts(DAG, approval_asked_at=NOW), Concern.APPROVAL),
        (DagFacts(PAUSED._replace(next_run_at=NOW - HOUR), [run(3, FAILED)]), Concern.PAUSED),
        (DagFacts(PAUSED, nightly(FAILED)), Concern.FAILED),
        (DagFacts(DAG, nightly(OK, FAILED)), Concern.RUNNING_AGAIN),
        (DagFacts(DAG, nightly(OK), {"r0": Result.SUCCEEDED}, once_failed={"r0"}), Concern.RECOVERED),
        (DagFacts(DAG, [run(day, OK, 20 if day < 3 else 10) for day in range(8)]), Concern.SLOWER),
        (DagFacts(DAG, [run(day, OK, 60 if day < 1 else 10) for day in range(8)]), None),
        (DagFacts(DAG, nightly(*[OK] * 5), tasks=RETRIED), Concern.RETRIES),
        (DagFacts(DAG, nightly(*[OK] * 3), tasks=RETRIED), None),
    ],
)
def test_each_dag_has_at_most_one_concern(facts, concern):
    found = entry(facts)
    assert (found and found.concern) == concern


def message(*found, is_shared=False, **fields):
    shown, left_out = digest_rules.most_urgent(found, NOW)
    fields = {"about": "tag:x", "zone": "UTC", "since": NOW - DAY, "at": NOW, "dags": 400} | fields
    hidden = {entry.dag for entry in shown if is_shared}
    return digest(Digest(entries=shown, left_out=left_out, **fields), lambda _: "", hidden)


def test_a_failure_has_its_days_and_owner_and_says_when_it_may_be_older():
    assert "failures for 2 days · 3 failed runs · owner `finance`" in plain(
        nightly(FAILED, FAILED, FAILED, OK)
    )
    assert "for at least 29 days · at least 30 failed runs" in plain(
        nightly(*[FAILED] * digest_rules.RUNS_READ)
    )


def plain(runs):
    return message(entry(DagFacts(DAG, runs))).markup().replace("\u00a0", " ")


def test_all_well_is_one_line_and_is_never_said_of_what_was_not_read():
    assert len(message().blocks) == 1
    assert "all is well with 400 DAGs" in message().text
    for fields in (
        {"unanswered": 400},
        {"dags": 0},
        {"lacks_list": True},
        {"unanswered": 1},
        {"past_limit": 1},
    ):
        assert "is well" not in message(**fields).text


def test_a_digest_says_what_it_could_not_check():
    doubt = digest_rules.doubt_about(DagFacts(DAG, nightly(*[State.QUEUED] * digest_rules.RUNS_READ)))
    assert doubt == Unchecked(what="the older runs", gap=Gap.LIMIT)
    assert digest_rules.doubt_about(DagFacts(DAG, nightly(*[OK] * digest_rules.RUNS_READ))) is None
    said = message(unchecked=[doubt, doubt]).text.replace("\u00a0", " ")
    assert f"I could not check the older runs of 2 DAGs, because {Gap.LIMIT}." in said
    assert said.endswith("Nothing to report of 398 other DAGs.")


def test_a_success_that_its_tasks_do_not_bear_out_is_not_called_well():
    doubt = digest_rules.doubt_about(DagFacts(DAG, nightly(OK), {"r0": Result.UNKNOWN}))
    said = message(unchecked=[doubt], dags=1).text.replace("\u00a0", " ")
    assert said.endswith("I could not check the outcome of the last run of 1 DAG.")


def test_a_named_copy_is_shown_by_its_name_except_where_details_are_hidden():
    step = Step(
        dag_id="sales", status=StepStatus.FAILED, task=Task(task_id="load", map_index=3), map_label="EMEA"
    )
    failed = Entry(dag=DAG.ref, concern=Concern.FAILED, chain=Chain(steps=(step,)))
    assert "load[EMEA]" in message(failed).markup()
    assert "EMEA" not in message(failed, is_shared=True).markup()


def test_the_longest_digest_fits_slack_and_keeps_causes_from_a_shared_channel():
    step = Step(dag_id="d", status=StepStatus.FAILED, cause="secret " * 99, run_pk=1, can_retry=True)
    fields = {"chain": Chain(steps=(step,)), "pause": Pause(reason="secret"), "since": NOW - DAY}
    found = [
        Entry(dag=DagRef("prod", f"{concern}{number}".ljust(250, "x")), concern=concern, **fields)
        for concern in reversed(Concern)
        for number in range(12)
    ]
    longest = message(*found)
    assert problems("message", longest.payload()) == []
    assert "48 failing, 36 late, 48 delayed, 24 waiting for a person, 12 paused" in longest.text
    assert "secret" in longest.markup()
    assert "secret" not in message(*found, is_shared=True).markup()
