"""Backfills that were started in Airflow."""

from datetime import timedelta

from bot.kernel import clock
from bot.kernel.times.dates import midnight
from tests.support.bot import watch
from tests.support.days import daily
from tests.support.proxy import Answer


def start_backfill(airflow, dag_id):
    """The in-memory Airflow has no backfills, so this adds the runs and answers for the backfill itself."""
    dates = [midnight(clock.now().date() - timedelta(days=ago)) for ago in (5, 4, 3)]
    for date in dates:
        airflow.state.add_run(
            airflow.state.dags[dag_id].declared, f"backfill__{date}", "backfill", date, date
        )
    backfill = {"id": len(airflow.state.runs), "from_date": dates[0], "to_date": dates[-1]}
    backfill = {name: str(value) for name, value in (backfill | {"created_at": clock.now()}).items()}
    listed = {"backfills": [backfill], "total_entries": 1}
    airflow.proxy.before(lambda _: Answer.json(200, listed), f"/backfills\\?.*dag_id={dag_id}")
    airflow.proxy.before(lambda _: Answer.json(200, backfill), f"/backfills/{backfill['id']}")


def test_a_dag_whose_backfills_cannot_be_read_affects_no_other_and_is_tried_again(
    bot_in_process, memory_airflow, ada
):
    def adopted():
        return [row[0] for row in bot_in_process.sql("SELECT dag_id FROM ranges ORDER BY id")]

    broken, healthy = (daily(memory_airflow, name, paused=True) for name in ("a_broken", "b_healthy"))
    watch(ada, healthy)
    memory_airflow.proxy.refuse(500, f"/backfills\\?.*dag_id={broken}", times=3)
    start_backfill(memory_airflow, broken)
    start_backfill(memory_airflow, healthy)
    bot_in_process.wait(lambda: len(adopted()) == 2)
    assert adopted() == [healthy, broken]
    bot_in_process.pass_time(5)
    assert len(bot_in_process.sql("SELECT 1 FROM range_runs WHERE phase = 'started'")) == 6
    assert not bot_in_process.sql("SELECT 1 FROM jobs WHERE kind = 'adopt_backfill'")
