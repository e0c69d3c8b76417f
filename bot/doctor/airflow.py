"""Checks one Airflow: its release, the sign-in, the account's permissions, the scheduler and the links."""

from collections import defaultdict
from collections.abc import Iterator
from fnmatch import fnmatchcase
from ipaddress import ip_address
from urllib.parse import urlsplit

from bot.airflow.dag_code import read_source
from bot.airflow.errors import AirflowError, Forbidden, NotFound, SignInFailed
from bot.airflow.links import Links
from bot.airflow.permissions import (
    ALL_IMPORT_ERRORS,
    ALL_IMPORT_ERRORS_SINCE,
    READ_CODE,
    Permission,
    probe_permissions,
)
from bot.airflow.rest import RestAirflow, open_session
from bot.doctor import Finding, failure, note, ok, warning
from bot.kernel import clock
from bot.kernel import text as words
from bot.kernel.model.dags import Dag
from bot.kernel.model.runs import RunRef
from bot.kernel.settings.file import AirflowSettings
from bot.kernel.settings.load import AIRFLOW_VARIABLES, DEFAULT_AIRFLOW, Settings
from bot.kernel.settings.values import placeholders_in, template_links, variables_in

OLDEST_RELEASE = (2, 10)
NOTABLE_SKEW_SECONDS = 30
MAX_FILES_TRIED = 25

_SIGN_IN_FIXES = {
    "password": "Check {username} and {password}. On Airflow 2 with single sign-on, [api] auth_backends "
    "must include airflow.api.auth.backend.basic_auth. For Airflow 3 with OAuth, see docs/airflow.md.",
    "token": "Put a token that has not expired in {token}.",
    "command": "Run {token_command} yourself: it must print a valid token and nothing else.",
    "composer": "Install dagbot[gcp], and give the bot Google credentials with the Composer User role.",
    "mwaa": "Install dagbot[aws], check {mwaa_environment}, and allow airflow:CreateWebLoginToken on it.",
}
_UNKNOWN_FIX = "The address is right, but the cause is not known. Look in the log of Airflow's API server."
_REACH_FIX = (
    "Check {url}: it is Airflow's own address, with any path prefix but no page such as /dags. "
    "For a private CA, set {ca_file}."
)
EXAMPLE_RUN = "manual__example"


class AirflowCheck:
    """`dags` is filled while `findings` runs, for the checks that follow; it stays None if Airflow fails."""

    def __init__(self, name: str, settings: AirflowSettings) -> None:
        self.settings = settings
        self._session = open_session(name, settings)
        self.api = RestAirflow(name, self._session)
        self.label = self._session.label
        self.dags: list[Dag] | None = None

    def findings(self, dag_id: str | None) -> Iterator[Finding]:
        try:
            yield self._release()
            self.dags = self.api.dags()
            kind = self.settings.sign_in_kind
            yield ok(f"Signed in by {kind}; the account sees {words.count(len(self.dags), 'DAG')}.")
            yield from self._permissions([dag for dag in self.dags if not dag.has_import_errors], dag_id)
            yield from self._health()
        except SignInFailed as error:
            yield failure(_what_happened(error), self._naming(_SIGN_IN_FIXES[self.settings.sign_in_kind]))
        except AirflowError as error:
            # Once Airflow has given its version, the address is known to be right.
            fix = _UNKNOWN_FIX if self._session.last_version else self._naming(_REACH_FIX)
            yield failure(_what_happened(error), fix)

    def setting(self, key: str) -> str:
        """Its name where the operator set it."""
        if self.api.name == DEFAULT_AIRFLOW:
            return AIRFLOW_VARIABLES[key]
        return f"airflows.{self.api.name}.{key}" + ("_env" if key in ("password", "token") else "")

    def _naming(self, fix: str) -> str:
        return fix.format_map({key: self.setting(key) for key in AIRFLOW_VARIABLES})

    def _release(self) -> Finding:
        version = self.api.version()
        text = f"Airflow {'.'.join(map(str, version))} answers at {self.settings.url}."
        if version < OLDEST_RELEASE:
            return failure(text, f"Upgrade to Airflow {'.'.join(map(str, OLDEST_RELEASE))} or later.")
        return ok(text)

    def _permissions(self, dags: list[Dag], dag_id: str | None) -> Iterator[Finding]:
        if not dags:
            fix = "Add a DAG, or give the account's role: can read on DAGs."
            yield warning("With no DAG to try them on, the permissions were not checked.", fix)
            return
        dags = sorted(dags, key=lambda dag: dag.dag_id != dag_id)
        tried, one_per_file = dags[0].dag_id, list({dag.file: dag for dag in reversed(dags)}.values())
        one_per_file.sort(key=lambda dag: (dag.dag_id != tried, dag.dag_id))
        sample = one_per_file[:MAX_FILES_TRIED]
        missing, unknown = probe_permissions(self._session, tried)
        hidden = list(filter(self._is_hidden, sample))
        # Airflow 2 refuses one file in the same words as all code, so only a readable file tells them apart.
        if len(hidden) < len(sample):
            missing = [permission for permission in missing if permission != READ_CODE]
        yield from (_lacks(permission, tried) for permission in missing)
        if hidden and READ_CODE not in missing:
            yield _files_hidden(hidden)
        if len(sample) < len(one_per_file):
            yield note(
                f"{len(sample)} of {len(one_per_file):,} DAG files were tried. Use --dag to try another."
            )
        for permission in unknown:
            yield note(f"It is not known whether the account may {permission.purpose}: Airflow answered 500.")
        if not (missing or unknown or hidden):
            yield ok(f"The account has every permission that can be tried (tried on {tried}).")
        if self.api.version() >= ALL_IMPORT_ERRORS_SINCE:
            yield note(
                f"For alerts about a new DAG file that does not import, the role needs: {ALL_IMPORT_ERRORS}. "
                "Admin has it and Op does not. Airflow gives no way to try it."
            )

    def _is_hidden(self, dag: Dag) -> bool:
        """Whether Airflow keeps this DAG's file from the account."""
        try:
            read_source(self._session, self.api.likely_source_key(dag.dag_id))
        except (Forbidden, NotFound) as error:
            return isinstance(error, Forbidden)
        return False

    def _health(self) -> Iterator[Finding]:
        if self.api.scheduler_is_alive():
            yield ok("The scheduler is running.")
        else:
            yield warning("The scheduler is not running, so runs will wait.", "Start Airflow's scheduler.")
        if (skew := abs(clock.since(self.api.now()))) > NOTABLE_SKEW_SECONDS:
            text = f"Airflow's clock and this machine's are {words.duration(skew)} apart."
            yield warning(text, "Turn on time synchronisation on both.")


def _lacks(permission: Permission, dag_id: str) -> Finding:
    return (failure if permission.is_required else warning)(
        f"The account may not {permission.purpose} (tried on {dag_id}).",
        f"Give its role: {permission.grant}. docs/airflow.md lists the roles.",
    )


def _files_hidden(dags: list[Dag]) -> Finding:
    return warning(
        f"Airflow hides the file of {words.some([dag.dag_id for dag in dags])} from the account, "
        "so a form would lack the trigger_arguments declared there.",
        "Let its role read every DAG in such a file, or move the other DAGs to a file of their own.",
    )


def _what_happened(error: AirflowError) -> str:
    """Without the last sentence, which advises a person in Slack."""
    return (str(error).rpartition(". ")[0] or str(error).rstrip(".")) + "."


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
            if not isinstance(error, Forbidden):
                return failure(text, _UNKNOWN_FIX)
            return failure(text, "Let the account read it, or write its value into the template.")
        if not value:
            text = f"{template} needs the Variable {name}, which is missing or empty."
            return failure(text, "Set it in Airflow, under Admin > Variables.")
        values[f"var.{name}"] = value
    if not (links := template_links(template, values)):
        return failure(f"{template} gives no link.", "Make it shorter, and give it a bucket or host.")
    return ok(f"Output links of {words.count(len(dags), 'DAG')} look like {links[0].url}")
