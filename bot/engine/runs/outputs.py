"""A run's arguments and output links, read when a message first needs them."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from bot.airflow.errors import Forbidden, NotFound
from bot.core.model.dags import Param
from bot.core.model.runs import Link, Run
from bot.core.model.tracking import TrackedRun
from bot.core.runs.outputs import placeholders_in, published_links, template_links, variables_in
from bot.core.runs.run_ids import instantiator_in
from bot.core.security.secrets import MASK, declared_secrets, default_secrets, mask, secret_values
from bot.engine.runtime.engine import Engine
from bot.engine.runtime.environment import Environment
from bot.store import runs


def output_links(engine: Engine, run: TrackedRun, more: Mapping[str, Any]) -> list[Link]:
    """Never asks Airflow: a link that needs a value which is not at hand is left out."""
    template = engine.settings.output_template(run.dag)
    return template_links(template, {"dag_id": run.dag_id, "run_id": run.run_id, **more}) if template else []


def read_output_links(engine: Engine, env: Environment, run: TrackedRun) -> list[Link]:
    template = engine.settings.output_template(run.dag) or ""
    needed = placeholders_in(template)
    given = run.conf or {}
    arguments = {
        name.removeprefix("params.") for name in needed if name.startswith(("params.", "instantiator"))
    }
    if not arguments <= set(given):
        params = _params(env, run)
        given = mask({param.name: param.default for param in params}, declared_secrets(params)) | given
    values = {f"params.{name}": value for name, value in given.items() if value != MASK}
    values["instantiator"] = values.get("params.instantiator") or instantiator_in(run.run_id)
    for name in variables_in(template):
        with suppress(Forbidden):
            values[f"var.{name}"] = (env.api.variable(name) or "").strip()
    return output_links(engine, run, values)


def read_published_links(env: Environment, run: TrackedRun, live: Run | None = None) -> list[Link]:
    try:
        values = env.api.published_outputs(run.ref)
        return published_links(values, secrets_of(env, run, live or env.api.run(run.ref))) if values else []
    except (Forbidden, NotFound):
        return []


def secret_names(env: Environment, run: TrackedRun) -> set[str]:
    return {*run.secret_names, *declared_secrets(_params(env, run))}


def secrets_of(env: Environment, run: TrackedRun, live: Run) -> list[str]:
    """Its secret arguments and its DAG's secret defaults, which its tasks may repeat anywhere."""
    return [*secret_values(live.conf, secret_names(env, run)), *default_secrets(_params(env, run))]


def describe(engine: Engine, env: Environment, run: TrackedRun, live: Run | None = None) -> TrackedRun:
    """The run with its masked arguments and its links, for one that was not started from Slack."""
    if run.conf is not None:
        return run
    names = secret_names(env, run)
    conf = mask((live or env.api.run(run.ref)).conf, names)
    links = read_output_links(engine, env, run.model_copy(update={"conf": conf}))
    with engine.db.write() as db:
        runs.set_arguments(db, run.id, conf, names, links)
        return runs.rows.one(db, run.id)


def _params(env: Environment, run: TrackedRun) -> tuple[Param, ...]:
    try:
        return env.catalog.details(run.dag_id).params
    except NotFound:
        return ()
