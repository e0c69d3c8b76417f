from itertools import pairwise

import pytest

from bot.demo.processes import reserve_port
from bot.doctor.run import run
from tests.support.slack import Slack


@pytest.fixture
def slack():
    with Slack(budget_scale=100) as slack:
        yield slack
        assert [one for one in slack.violations if "scope" not in one.kind + one.detail] == []


@pytest.fixture
def doctor(slack, airflow3, monkeypatch, tmp_path, capsys):
    """Returns the exit code and the report, for working settings with these changes."""
    monkeypatch.chdir(tmp_path)

    def doctor(person=None, dag="adapter_doctor", channel=None, toml=None, **changes):
        if toml:
            (tmp_path / "dagbot.toml").write_text(toml)
        working = {
            "AIRFLOW_PUBLIC_URL": "https://airflow.example.com",
            "DAGBOT_ALLOW": "members",
            "DAGBOT_PORT": str(reserve_port()),
        }
        settings = slack.environment() | airflow3.environment() | working | changes
        for name, value in settings.items():
            monkeypatch.setenv(name, value)
        code, report = run(person, dag, channel), capsys.readouterr().out
        secrets = [
            value for name, value in settings.items() if name.endswith(("TOKEN", "PASSWORD")) and value
        ]
        assert not any(secret in report for secret in [*secrets, "s3cret"])
        for line, following in pairwise(report.splitlines()):
            assert line.startswith(("  FAILED", "  warning")) == following.lstrip().startswith("Fix: ")
        return code, report

    return doctor
