"""Troubles that are no run's ending, on real scheduled DAGs."""

import uuid
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from tests.support.bot import alerts, watch
from tests.support.proxy import Answer

SCHEDULED = """
    from datetime import UTC, datetime, timedelta

    from airflow import DAG
    from airflow.operators.bash import BashOperator

    with DAG("{name}", schedule={schedule}, start_date=datetime.fromisoformat("{start}"), catchup={catchup},
             max_active_runs=1, is_paused_upon_creation={paused}):
        BashOperator(task_id="check", bash_command="{command}")
"""


@pytest.fixture
def scheduled(airflow):
    name = f"timed_{uuid.uuid4().hex[:8]}"

    def add(
        schedule="None", command="true", start=datetime(2024, 1, 1, tzinfo=UTC), catchup=False, paused=False
    ):
        source = SCHEDULED.format(
            name=name,
            schedule=schedule,
            command=command,
            start=start.isoformat(),
            catchup=catchup,
            paused=paused,
        )
        airflow.add_dags(name, source)
        return source

    add.name = name
    yield add
    airflow.request("PATCH", f"/dags/{name}", {"is_paused": True}, {"update_mask": "is_paused"})
    airflow.remove_dags(name)


def subscribe(person, what, *events, **fields):
    form = person.click(watch(person, what), "Edit").modal().choose("Tell us about", *events)
    for label, value in fields.items():
        (form.pick if label == "deadline" else form.fill)(label, value)
    assert form.submit().closed


def backdate(bot, days=3):
    bot.sql(f"UPDATE subscriptions SET since = strftime('%Y-%m-%d %H:%M:%f000', 'now', '-{days} days')")


@pytest.mark.slow
def test_a_new_scheduled_dag_is_announced_fails_recovers_breaks_and_is_mended(
    bot, airflow, slack, jane, scheduled, tmp_path
):
    name, mended = scheduled.name, tmp_path / "mended"
    subscribe(jane, f"{name}*", "Failures", "A new DAG", "stops importing")
    source = scheduled("timedelta(seconds=10)", f"test -e {mended} || (echo no input yet; exit 1)")
    slack.wait_message(containing=["New DAG", name], timeout=120)
    alert = slack.wait_message(containing=["Failed", name, "no input yet", "scheduled"], timeout=120)
    mended.touch()
    alert.wait_reply("is running again", timeout=120)
    airflow.set_paused(name, True)

    airflow.add_dags(name, source + "\n    import no_such_module  # password=hunter2\n", broken=True)
    broken = slack.wait_message(containing=["Does not import", name, "No module named"], timeout=120)
    assert "hunter2" not in broken.text
    airflow.add_dags(name, source)
    broken.wait_reply("no longer fails to import", timeout=120)
    bot.wait_idle()
    assert len(alerts(slack)) == 3


@pytest.mark.slow
def test_a_run_that_did_not_start_and_was_not_done_in_time(start_bot, airflow, slack, jane, scheduled):
    name, start = scheduled.name, datetime.now(UTC) - timedelta(hours=25)
    # With no slot for its run, the scheduler leaves it due.
    source = scheduled("timedelta(hours=20)", start=start, catchup=True, paused=True)
    airflow.add_dags(name, source.replace("max_active_runs=1", "max_active_runs=0"))
    airflow.set_paused(name, False)
    bot = start_bot(airflow)
    deadline = (datetime.now(UTC) - timedelta(hours=1)).astimezone(ZoneInfo(jane.user.zone))
    subscribe(jane, f"{name}*", "does not start", "by a time of day", deadline=f"{deadline:%H:%M}")
    backdate(bot)
    missed = slack.wait_message(containing=["Did not start", name], timeout=120)
    late = slack.wait_message(containing=["Not done in time", name, f"{deadline:%H:%M}"], timeout=120)
    jane.click(missed, "Show status").wait_text([name, "Schedule:"])
    airflow.add_dags(name, source)
    missed.wait_reply("is no longer overdue", timeout=150)
    late.wait_reply("has now succeeded", timeout=120)
    bot.wait_idle()
    assert len(alerts(slack)) == 2


@pytest.mark.slow
def test_the_run_after_one_that_started_is_missed_without_a_new_list_of_dags(
    start_bot, airflow, proxy, slack, jane, scheduled, gate
):
    name, start = scheduled.name, datetime.now(UTC) - timedelta(hours=45)
    scheduled(
        "timedelta(hours=20)", f"until test -e {gate}; do sleep 1; done", start, catchup=True, paused=True
    )
    bot = start_bot(proxy)
    proxy.error_page(match=r"GET /api/v\d/dags\?")
    airflow.set_paused(name, False)
    running = "SELECT 1 FROM runs WHERE dag_id = :name AND state = 'running'"
    watch(jane, "held_*")
    slack.wait(lambda: bot.sql(running, name=name), "the first run to start")
    subscribe(jane, name, "does not start")
    overdue = slack.wait_message(containing=["Did not start", name], timeout=120)
    proxy.heal()
    airflow.remove_dags(name)
    overdue.wait_reply("is gone from Airflow", timeout=120)
    assert "overdue" not in overdue.wait_text("Gone from Airflow").text


@pytest.mark.slow
def test_a_slow_run_alerts_once_and_once_more_when_it_is_over(bot, airflow, slack, jane, gate):
    subscribe(jane, "gated_and_watched", "takes too long", slow=5)
    run_id = airflow.trigger("gated_and_watched", {"gate": str(gate)})
    airflow.wait_run("gated_and_watched", run_id, "running")
    logical_date, ago = "execution_date" if airflow.version < (3,) else "logical_date", "interval '7 minutes'"
    earlier = f"start_date = now() - {ago}, {logical_date} = {logical_date} - {ago}"
    airflow.sql(f"UPDATE dag_run SET {earlier} WHERE run_id = :run_id", run_id=run_id)
    bot.sql("DELETE FROM runs WHERE run_id = :run_id", run_id=run_id)
    alert = slack.wait_message(containing=["Running long", run_id, "7\u00a0min"], timeout=150)
    assert "Cancel" in alert.buttons
    gate.write_text("go")
    alert.wait_reply("is no longer running")
    assert alerts(slack) == [alert]


def test_a_dead_scheduler_and_a_dead_airflow_each_alert_once(start_bot, airflow3, proxy_for, slack, jane):
    proxy = proxy_for(airflow3)
    bot = start_bot(proxy)
    subscribe(jane, "held_*", "is down")
    dead = {"scheduler": {"status": "unhealthy"}, "metadatabase": {"status": "healthy"}}
    proxy.before(lambda _: Answer.json(200, dead), match="/health")
    scheduler = slack.wait_message(containing=["Down", "The scheduler"])
    proxy.down()
    slack.wait(
        lambda: bot.sql("SELECT 1 FROM environments WHERE down_since IS NOT NULL"), "the outage to be noticed"
    )
    assert alerts(slack) == [scheduler]

    def after_two_minutes():
        bot.sql("UPDATE environments SET down_since = strftime('%Y-%m-%d %H:%M:%f000', 'now', '-2 minutes')")
        return slack.messages(containing="does not answer")

    (whole,) = slack.wait(after_two_minutes, "the alert")
    proxy.heal()
    for alert in (scheduler, whole):
        alert.wait_reply("is back")
        assert "it is back" not in alert.wait_text("Back up").text
    assert alerts(slack) == [scheduler, whole]
