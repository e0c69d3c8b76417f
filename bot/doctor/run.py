"""Runs the checks in order and prints what they find."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain

from bot.app.features import FEATURES
from bot.doctor import Finding, Level, failure, ok
from bot.doctor.airflow import AirflowCheck, check_dag_names, check_links
from bot.doctor.database import check_database
from bot.doctor.posting import post_samples
from bot.doctor.slack import check_dag_exists, check_slack, explain_access
from bot.kernel import text
from bot.kernel.settings.load import Settings, SettingsError, load_settings
from bot.slack.gateway import Gateway

Section = tuple[str, Iterable[Finding | str]]


def run(person: str | None, dag: str | None, channel: str | None, post_to: str | None = None) -> int:
    """The exit code: 1 if a check failed. A warning, or a right that the person lacks, is no failure."""
    try:
        settings = load_settings()
    except SettingsError as error:
        fix = "Correct it and run this again: the other checks need the settings."
        return _report([("Settings", [failure(str(error), fix)])])
    return _report(_sections(settings, person, dag, channel, post_to))


def _sections(
    settings: Settings, person: str | None, dag: str | None, channel: str | None, post_to: str | None
) -> Iterator[Section]:
    assert settings.env.slack_bot_token
    slack = Gateway(settings.env.slack_bot_token.get_secret_value(), settings.env.slack_api_url)
    yield "Slack", check_slack(settings, slack)
    airflows = [AirflowCheck(name, airflow) for name, airflow in settings.airflows.items()]
    for airflow in airflows:
        yield airflow.label, chain(airflow.findings(dag), check_links(settings, airflow))
    yield "Database", check_database(settings.env.dagbot_database_url.get_secret_value())
    dags = [dag for airflow in airflows for dag in airflow.dags or ()]
    all_answered = all(airflow.dags is not None for airflow in airflows)
    rules = text.count(len(settings.policy.rules), "access rule")
    names = check_dag_names(settings, dags) if all_answered else ()
    yield "Settings", [ok(f"The settings are valid, with {rules}."), *names]
    if person or channel:
        yield "Access", explain_access(settings.policy, slack, dags, person, dag, channel)
    elif dag and all_answered and (missing := list(check_dag_exists(dags, dag))):
        yield "DAG", missing
    if post_to is not None:
        yield "Samples", post_samples(slack, post_to, settings.file.commands, FEATURES)


def _report(sections: Iterable[Section]) -> int:
    levels: Counter[Level] = Counter()
    for title, findings in sections:
        print(title)
        for finding in findings:
            if isinstance(finding, str):
                print(f"  {finding}")
                continue
            levels[finding.level] += 1
            print(f"  {finding.level:8} {finding.text}", flush=True)
            if finding.fix:
                print(f"  {'':8} Fix: {finding.fix}")
    print(f"\n{text.count(levels[Level.FAILED], 'failure')}, {text.count(levels[Level.WARNING], 'warning')}.")
    return 1 if levels[Level.FAILED] else 0
