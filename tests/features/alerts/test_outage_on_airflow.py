"""An outage, and what only a real Airflow does: new versions of a DAG, and pausing one by itself."""

import uuid
from contextlib import contextmanager

import pytest

from tests.support import runs
from tests.support.bot import alerts, watch

PATIENCE = 300
# After a crash, the bot can look for a half-sent message only in a channel that it is a member of.
SECOND = "data-private"
OUTAGE = """
    from airflow import DAG
    from airflow.operators.bash import BashOperator

    DOWN = 'psql: error: connection to server at "db7.internal", port 5432 failed: Connection refused'
    ERRORS = {f"load_{number}": f"ERROR: batch {4100 + number}: {DOWN}" for number in range(COUNT)}
    ERRORS |= {"other_host": DOWN.replace("db7", "db8"), "other_table": 'ERROR: relation "fx" does not exist'}

    for name, error in ERRORS.items():
        with DAG(f"NAME_{name}", schedule=None):
            works = "test -e GATE" if name.startswith("load") else "false"
            BashOperator(task_id="load", bash_command=f"{works} || (echo '{error}'; exit 1)")
"""
CHANGING = """
    from airflow import DAG
    from airflow.operators.bash import BashOperator

    with DAG("NAME", schedule=None, max_consecutive_failed_dag_runs=1):
        BashOperator(task_id="COMMAND", bash_command="COMMAND")
"""


@contextmanager
def dag_file(airflow):
    name = f"outage_{uuid.uuid4().hex[:8]}"
    try:
        yield name
    finally:
        airflow.remove_dags(name)


@pytest.mark.timeout(900)
@pytest.mark.parametrize(("count", "is_killed"), [(3, False), pytest.param(12, True, marks=pytest.mark.slow)])
def test_one_cause_is_one_alert_in_each_channel_and_one_press_recovers_it(
    start_bot, airflow, slack, jane, ada, tmp_path, count, is_killed
):
    gate = tmp_path / "database_is_up"
    with dag_file(airflow) as name:
        source = OUTAGE.replace("NAME", name).replace("COUNT", str(count)).replace("GATE", str(gate))
        airflow.add_dags(name, source)
        bot = start_bot(airflow, '[owners]\nairflow = "S0DATATEAM"')
        watch(jane, f"{name}_*")
        for dag in ("load_0", "load_2"):
            watch(jane, f"{name}_{dag}", SECOND)
        loads = [f"{name}_load_{number}" for number in range(count)]
        others = [f"{name}_other_host", f"{name}_other_table"]
        started = {dag_id: airflow.trigger(dag_id) for dag_id in loads + others}
        if is_killed:
            slack.wait_message(containing="ailed", timeout=PATIENCE)
            bot.kill()
            bot.start()
        alert = slack.wait_message(containing=[f"{count} DAGs failed", "db7.internal"], timeout=PATIENCE)
        theirs = slack.wait_message(SECOND, ["2 DAGs failed", "db7.internal"], timeout=PATIENCE)
        for dag_id in others:
            slack.wait_message(containing=["Failed", dag_id], timeout=PATIENCE)

        gate.touch()
        assert ada.click(alert, "Retry all").modal(loads[-1]).submit().closed
        if is_killed:
            alert.wait_text("the failed task has now succeeded", PATIENCE)
            bot.kill()
            bot.start()
        alert.wait_text(f"{count} DAGs recovered", PATIENCE)
        theirs.wait_text("2 DAGs recovered")
        bot.wait_idle()
        assert (len(alerts(slack)), alerts(slack, SECOND)) == (3, [theirs])
        assert len([one for one in alert.replies if "have recovered" in one.text]) == 1
        pinging = [one for where in ("data-pipelines", SECOND) for one in slack.messages(where, replies=True)]
        assert sum("S0DATATEAM" in one.pings for one in pinging) == 3
        states = {dag_id: runs.fetch(airflow, dag_id, run_id)["state"] for dag_id, run_id in started.items()}
        assert states == dict.fromkeys(loads, "success") | dict.fromkeys(others, "failed")
        retried = bot.sql("SELECT dag_id FROM audit WHERE action = 'retry all' AND result = 'done'")
        assert sorted(dag_id for (dag_id,) in retried) == sorted(loads)


@pytest.mark.slow
def test_an_alert_says_that_the_code_is_new_and_that_airflow_has_paused_the_dag(
    start_bot, airflow, slack, jane
):
    with dag_file(airflow) as name:
        airflow.add_dags(name, CHANGING.replace("NAME", name).replace("COMMAND", "true"))
        airflow.wait_run(name, airflow.trigger(name))
        airflow.add_dags(name, CHANGING.replace("NAME", name).replace("COMMAND", "false"))
        start_bot(airflow)
        watch(jane, name)
        airflow.trigger(name)
        paused = f"Airflow paused {name} after repeated failures"
        alert = slack.wait_message(containing=["Failed", paused], timeout=PATIENCE)
        alert.wait_reply(paused)
        assert ("This run is the first on DAG version 2" in alert.text) == (airflow.version >= (3,))
