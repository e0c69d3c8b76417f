"""The links that cards will carry, and the DAGs and Variables that the settings name."""

from collections import defaultdict
from collections.abc import Iterator
from fnmatch import fnmatchcase
from ipaddress import ip_address
from urllib.parse import urlsplit

from bot.airflow.errors import AirflowError
from bot.airflow.links import Links
from bot.doctor.airflow import AirflowCheck
from bot.doctor.findings import Finding, failure, ok, warning
from bot.kernel import text as words
from bot.kernel.model.dags import Dag
from bot.kernel.model.runs import RunRef
from bot.kernel.settings.links import placeholders_in, template_links, variables_in
from bot.kernel.settings.load import Settings

EXAMPLE_RUN = "manual__example"


def check_links(settings: Settings, airflow: AirflowCheck) -> Iterator[Finding]:
    if not airflow.dags:
        return
    base = airflow.settings.public_url or airflow.settings.url
    link = Links(base, airflow.api.version()[0]).run(RunRef("", airflow.dags[0].dag_id, EXAMPLE_RUN))
    if not airflow.settings.public_url and _is_internal(urlsplit(base).hostname or ""):
        fix = f"Set {airflow.setting('public_url')} to the address that people open Airflow at."
        yield warning(f"Links such as {link} may not open on other machines.", fix)
    else:
        yield ok(f"Links to runs look like {link}")
    users: dict[str, list[Dag]] = defaultdict(list)
    for dag in airflow.dags:
        if template := settings.output_template(dag.ref):
            users[template].append(dag)
    if not users:
        yield ok("No output template is set, so cards link only to what tasks publish.")
    for template, dags in users.items():
        yield _check_template(template, dags, airflow)


def check_dag_names(settings: Settings, dags: list[Dag]) -> Iterator[Finding]:
    names = [dag.dag_id.lower() for dag in dags]
    for pattern in settings.file.dags:
        if not any(fnmatchcase(name, pattern.lower()) for name in names):
            yield warning(f"In dagbot.toml, the table for “{pattern}” matches no DAG.", "Check its spelling.")
    for number, declared in enumerate(settings.file.subscriptions, 1):
        if not any(map(declared.selector.matches, dags)):
            yield warning(f"In dagbot.toml, subscription {number} covers no DAG.", "Check its dags.")
    for rule in settings.policy.rules:
        if dags and not any(map(rule.covers, dags)):
            yield warning(f"In dagbot.toml, {rule.name} covers no DAG.", "Check its dags, tags and airflows.")


def _is_internal(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return "." not in host or host.endswith((".svc", ".cluster.local", ".docker.internal"))


def _check_template(template: str, dags: list[Dag], airflow: AirflowCheck) -> Finding:
    # An argument has no value until there is a run, so its name stands in.
    values = {name: name.removeprefix("params.").upper() for name in placeholders_in(template)}
    values |= {"dag_id": dags[0].dag_id, "run_id": EXAMPLE_RUN}
    for name in variables_in(template):
        try:
            value = airflow.api.variable(name)
        except AirflowError as error:
            text = f"{template} needs the Variable {name}, which cannot be read. {error}"
            return failure(text, "Let the account read it, or write its value into the template.")
        if not value:
            text = f"{template} needs the Variable {name}, which is missing or empty."
            return failure(text, "Set it in Airflow, under Admin > Variables.")
        values[f"var.{name}"] = value
    if not (links := template_links(template, values)):
        return failure(f"{template} gives no link.", "Make it shorter, and give it a bucket or host.")
    return ok(f"Output links of {words.count(len(dags), 'DAG')} look like {links[0].url}")
