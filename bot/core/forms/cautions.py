"""What a person should hear once before a run starts. Each is keyed, so that it is said only once."""

from collections.abc import Collection, Iterable, Mapping
from datetime import UTC, datetime
from typing import Any
from zoneinfo import ZoneInfo

from bot.core.days.dates import data_date, day_words
from bot.core.forms.model import Field, Untouched, canonical, quoted
from bot.core.forms.options import RUN_ID_KEY
from bot.core.model.dags import DagDetails
from bot.core.model.runs import Run, State
from bot.core.model.tracking import TrackedRun
from bot.core.security.secrets import holds_mask, mask

TWIN = "twin"
PAUSED = {"paused": "This DAG is paused, so the run will wait until someone unpauses it."}


def about_date(date: datetime | None, details: DagDetails, now: datetime) -> dict[str, str]:
    if date is None:
        return {}
    start, end = details.start_date, details.end_date
    cautions = {
        "The logical date is in the future, so no task will start before then.": date > now,
        f"The logical date is before the DAG's start ({start and start.date()}), so the run may succeed "
        "without running any task.": start and date < start,
        f"The logical date is after the DAG's end ({end and end.date()}), so the run may succeed "
        "without running any task.": end and date > end,
        "The logical date is that of the next scheduled run, which Airflow would then leave out.": date
        == details.dag.next_logical_date,
    }
    return {f"{date} {text}": text for text, applies in cautions.items() if applies}


def about_lost_secrets(fields: Iterable[Field], conf: Mapping[str, Any]) -> dict[str, str]:
    """The run that the form started from had these, and the bot did not keep them."""

    def instead(field: Field) -> str:
        has_default = field.untouched is Untouched.NOTHING or conf.get(field.name) not in (None, "", [])
        return "with the DAG's default" if has_default else "without it"

    return {
        f"lost {field.name}": f"The earlier run had a secret in {quoted(field.label)}, and you have not "
        f"entered it again. This run would start {instead(field)}."
        for field in fields
        if field.is_lost
    }


def about_ds(date: datetime | None, zone: str, now: datetime) -> dict[str, str]:
    """A moment is picked on the person's own clock, and its `ds` is the date in UTC."""
    if date is None or (meant := date.astimezone(ZoneInfo(zone)).date()) == data_date(date):
        return {}
    today = now.date()
    text = (
        f"Tasks will see {day_words(data_date(date), today)} as their day (ds = {data_date(date)}), not "
        f"{day_words(meant, today)}: that moment is {date.astimezone(UTC):%H:%M} in UTC. To run for "
        f"{day_words(meant, today)}, go back, empty the logical date, and write {meant} as the day."
    )
    return {f"{date} ds": text}


def about_twins(
    conf: Mapping[str, Any],
    date: datetime | None,
    active: Iterable[Run | TrackedRun],
    defaults: Mapping[str, Any],
    secret_names: Collection[str],
) -> dict[str, str]:
    def essence(given: Mapping[str, Any], is_masked: bool) -> str:
        values = {name: value for name, value in {**defaults, **given}.items() if name != RUN_ID_KEY}
        return canonical(mask(values, secret_names) if is_masked else values)

    ours = {is_masked: essence(conf, is_masked) for is_masked in (True, False)}
    for run in active:
        # Of a run in the store, the secrets are not known.
        is_masked = isinstance(run, TrackedRun)
        if run.conf is None or date not in (None, run.logical_date):
            continue
        if essence(run.conf, is_masked) == ours[is_masked]:
            values = "the same values" + (", apart from any secret," if holds_mask(run.conf) else "")
            doing = "running" if run.state is State.RUNNING else "waiting"
            return {TWIN: f"A run with {values} is already {doing}: {run.ref.run_id}"}
    return {}
