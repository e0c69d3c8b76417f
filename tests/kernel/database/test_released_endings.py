"""The endings of a database that release 0.1.0 wrote get results, and none of them is told again."""

from contextlib import closing

from bot.kernel.actions import store as requests
from bot.kernel.database import runs
from bot.kernel.database.connection import Database
from bot.kernel.database.migrations import migrate
from bot.kernel.model.runs import ENDED, Result
from bot.kernel.model.tracking import ending_token
from bot.runs import store as endings
from bot.runs.rules import as_last_seen
from tests.support.released import Recording


def test_results_and_marks_are_carried_over(address):
    Recording(address).restore_database()
    with closing(Database(address)) as db:
        migrate(db)
        with db.read() as connection:
            ended = {run.id: run for run in runs.rows.where(connection) if run.state in ENDED}
            told = endings.rows.where(connection)
            retries = [one for one in requests.awaiting_approval(connection) if one.action == "retry"]
    assert {Result.SUCCEEDED, Result.FAILED, Result.CANCELLED} <= {run.result for run in ended.values()}
    for run in ended.values():
        assert (run.result.state, run.ending_token) == (run.state, ending_token(as_last_seen(run)))
    assert all(ending.result.state is ending.state for ending in told)
    assert {bool(ending.ended_by) for ending in told if ending.result is Result.CANCELLED} == {True}
    assert (
        [one.payload["mark"] for one in retries] == [ended[one.run_pk].ending_token for one in retries] != []
    )
