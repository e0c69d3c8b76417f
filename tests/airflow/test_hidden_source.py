"""A file that holds a DAG which the bot's account may not read, and a password that OAuth refuses."""

import pytest

from bot.airflow.errors import Forbidden, SignInFailed
from bot.doctor.airflow import AirflowCheck
from bot.kernel.settings.file import AirflowSettings
from tests.support.adapter import adapter_for
from tests.support.proxy import Answer

DAG = "adapter_retry"
# The test servers' roles cannot be limited to single DAGs on Airflow 3, so the proxy gives these answers.
REDACTED = Answer.json(200, {"content": "REDACTED - you do not have read permission on all Dags in the file"})
FORBIDDEN = Answer.json(403, {"title": "Forbidden", "detail": None, "status": 403})


def findings(proxy, password):
    settings = AirflowSettings(url=proxy.url, username="admin", password=password)
    return str(list(AirflowCheck("default", settings).findings(DAG)))


def test_a_hidden_file_is_refused_and_doctor_says_what_to_grant(airflow, proxy):
    api = adapter_for(proxy)
    key = api.details(DAG).source_key
    proxy.before(lambda _: REDACTED if airflow.version >= (3,) else FORBIDDEN, f"/dagSources/{key}")
    report = findings(proxy, airflow.password)
    assert f"Airflow hides the file of {DAG} from the account" in report
    assert "read every DAG in such a file" in report
    assert "DAG Code" not in report
    with pytest.raises(Forbidden):
        api.source(key)


def test_a_form_says_that_it_may_lack_fields(start_bot, airflow3, proxy_for, jane):
    proxy = proxy_for(airflow3)
    proxy.before(lambda _: REDACTED, "/dagSources/")
    start_bot(proxy)
    jane.command(f"/trigger {DAG}").modal(["trigger_arguments would be missing", "every DAG in that file"])


def test_a_refused_password_may_be_due_to_oauth(airflow3, proxy_for):
    proxy = proxy_for(airflow3)
    # What FAB answers to any password under OAuth.
    proxy.before(lambda _: Answer.json(401, {"detail": "Invalid credentials"}), "POST /auth/token")
    with pytest.raises(SignInFailed, match=r"user name or password.*OAuth"):
        adapter_for(proxy).dag(DAG)
    assert "For Airflow 3 with OAuth, see docs/airflow.md" in findings(proxy, airflow3.password)
