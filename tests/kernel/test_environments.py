from tests.support import runs
from tests.support.airflow import RELEASES
from tests.support.bot import run_id_on, trigger, watch

DAG = "held_sites"
AIRFLOW = """
    [airflows.{name}]
    url = "{url}"
    username = "admin"
    password_env = "{name}_PASSWORD"
"""


def test_two_airflows_are_never_confused_and_one_being_down_holds_up_nothing(
    start_bot, airflow_of, proxy_for, slack, jane
):
    prod, staging = airflow_of(RELEASES[0]), airflow_of(RELEASES[-1])
    proxy = proxy_for(staging)
    toml = AIRFLOW.format(name="prod", url=prod.url) + AIRFLOW.format(name="staging", url=proxy.url)
    start_bot(None, toml, prod_PASSWORD=prod.password, staging_PASSWORD=staging.password)

    assert f"prod/{DAG} or staging/{DAG}" in jane.command(f"/dag-status {DAG}").text
    assert "Say which" in jane.command(f"/dag-watch {DAG}").text
    picker = jane.command(f"/trigger {DAG}").modal("Say which")
    assert [("prod" in one, "staging" in one) for one in picker.options("DAG", DAG)[:2]] == [
        (True, False),
        (False, True),
    ]
    assert "Name one of these" in jane.command(f"/dag-status env:prdo {DAG}").text

    watch(jane, f"env:Staging {DAG}", "general")
    card = trigger(jane, f"staging/{DAG}").wait_text([f"{DAG} in staging", "Queued"])
    runs.mark(staging, DAG, run_id_on(card), "failed")
    card.wait_reply(f"{DAG} in staging was marked as failed")
    slack.wait_message("general", f"{DAG} in staging")

    proxy.hang()
    card = trigger(jane, f"prod/{DAG}").wait_text([f"{DAG} in prod", "Queued"])
    runs.succeed(prod, DAG, run_id_on(card))
    card.wait_reply(f"{DAG} in prod succeeded")
    assert "staging is not answering" in jane.command(f"/dag-status staging/{DAG}").text
    assert "not answering" not in jane.command("/dag-status mine env:prod").text
