from datetime import UTC, datetime, timedelta

import pytest

from bot.kernel.model.runs import Run, RunRef, State
from bot.kernel.model.tracking import Progress, TrackedRun, ending_token
from bot.runs.rules import Clocks, Deletion, deletion_of, ending_of, has_changed, may_end_soon

NOW = datetime(2027, 1, 4, 12, tzinfo=UTC)
REF = RunRef("default", "sales", "run")


def ago(seconds):
    return NOW - timedelta(seconds=seconds)


def live(state, ended=None):
    return Run(ref=REF, state=state, started_at=ago(600), ended_at=ended and ago(ended))


def stored(state, changed=60, **values):
    return TrackedRun(
        id=1, **REF._asdict(), state=state, changed_at=ago(changed), created_at=ago(700), **values
    )


def test_a_reading_is_news_once_and_never_when_it_is_older_than_the_row():
    failed = live(State.FAILED, ended=5)
    assert has_changed(failed, stored(State.RUNNING), ago(1))
    assert not has_changed(failed, stored(State.RUNNING, changed=0), ago(1))
    told = stored(State.FAILED, ending_token=ending_token(failed), ended_at=failed.ended_at)
    assert not has_changed(failed, told, ago(1))
    assert has_changed(live(State.SUCCESS, ended=5), told, ago(1))
    assert has_changed(live(State.QUEUED), told, ago(1))


@pytest.mark.parametrize(("behind", "expected"), [(0, 100), (3, 100), (90, 10), (500, 0)])
def test_an_ending_is_timed_by_the_bots_clock_and_never_in_the_future(behind, expected):
    ending = ending_of(live(State.FAILED, ended=100), stored(State.RUNNING), Clocks(NOW, ago(behind), NOW))
    assert (ending.at, ending.seconds) == (ago(expected), 500)


@pytest.mark.parametrize(
    ("ended", "cursor", "expected"), [(20, NOW, True), (40, NOW, False), (1, None, False)]
)
def test_a_run_first_seen_long_after_its_end_is_history(ended, cursor, expected):
    assert ending_of(live(State.FAILED, ended), None, Clocks(NOW, NOW, cursor)).is_recent is expected


@pytest.mark.parametrize(
    ("run", "expected"),
    [
        (stored(State.RUNNING, followed=True), Deletion.NOTIFY),
        (stored(State.RUNNING), Deletion.RECORD),
        (stored(State.FAILED, followed=True), Deletion.RECORD),
        (stored(State.REQUESTED, followed=True), Deletion.IGNORE),
        (stored(State.QUEUED, changed=0, followed=True), Deletion.IGNORE),
    ],
)
def test_a_missing_run_is_deleted_unless_it_may_be_too_new_for_the_answer(run, expected):
    assert deletion_of(run, ago(1)) is expected


def test_a_run_is_polled_closely_only_near_its_usual_end():
    assert not may_end_soon(stored(State.RUNNING, progress=Progress(usual_seconds=600)), NOW)
    assert may_end_soon(stored(State.RUNNING, changed=480, progress=Progress(usual_seconds=600)), NOW)
    assert may_end_soon(
        stored(State.RUNNING, progress=Progress(usual_seconds=600, counts={"failed": 1})), NOW
    )
    assert not may_end_soon(stored(State.RUNNING, progress=Progress(waiting="The DAG is paused.")), NOW)
