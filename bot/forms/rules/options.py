"""A run's options, such as its logical date and note, and the warnings that a person must confirm."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from datetime import UTC, datetime
from typing import Any, Literal, NamedTuple
from zoneinfo import ZoneInfo

from bot.forms.model import (
    EXTRA_CONF,
    IF_PAUSED,
    LOGICAL_DATE,
    NOTE,
    Control,
    Field,
    Untouched,
    canonical,
    is_option,
    quoted,
)
from bot.forms.rules.declaration import declared_field, started
from bot.kernel.model.dags import DagDetails, Param
from bot.kernel.model.runs import Run, State
from bot.kernel.model.tracking import TrackedRun
from bot.kernel.secrets.values import holds_mask, mask
from bot.kernel.times.dates import data_date, day_words

MORE_OPTIONS = "More options"
RUN_ID_KEY = "custom_run_id"
# Airflow's column holds 1,000 characters, and the note also says who asked and who approved.
LONGEST_NOTE = 600

_LOGICAL_DATE_HELP = "The exact moment that the run is for. Tasks work on its day in UTC. Blank means now."

IfPaused = Literal["wait", "unpause", "drain"]

TWIN = "twin"
PAUSED = {"paused": "This DAG is paused, so the run will wait until someone unpauses it."}


class RunOptions(NamedTuple):
    logical_date: datetime | None
    note: str
    extra_conf: dict[str, Any]
    if_paused: IfPaused


def option_field(name: str, default: Any, **schema: Any) -> Field:
    return started(declared_field(Param(name=name, default=default, json_schema=schema)), default)


def split_more_options(fields: Sequence[Field]) -> tuple[tuple[Field, ...], tuple[Field, ...]]:
    """The fields above More options, and the fields under it."""
    more = tuple(field for field in fields if field.is_option and field.section == MORE_OPTIONS)
    return tuple(fields[: len(fields) - len(more)]), more


def with_ds(field: Field, logical_date: datetime | None) -> Field:
    """The logical date's field, saying which `ds` its value gives."""
    sees = f" This run is for {data_date(logical_date)}." if logical_date else ""
    return field.but(help=_LOGICAL_DATE_HELP + sees)


def more_options() -> tuple[Field, ...]:
    def optional(name: str, kind: str, title: str, description: str, **rules: Any) -> Field:
        words = {"title": title, "description": description, "section": MORE_OPTIONS}
        return option_field(name, None, type=[kind, "null"], **words, **rules)

    return (
        optional(
            LOGICAL_DATE,
            "string",
            "Logical date",
            _LOGICAL_DATE_HELP,
            format="date-time",
        ),
        optional(NOTE, "string", "Note", "Kept with the run in Airflow.", maxLength=LONGEST_NOTE),
        optional(EXTRA_CONF, "object", "Extra values", "For values that the DAG reads but does not ask for."),
    )


def paused_option(details: DagDetails, can_drain: bool, waiting_runs: int) -> Field:
    """Each way to get the run going says what else it would start."""
    others = f"{waiting_runs:,} waiting run{'s' * (waiting_runs != 1)}" if waiting_runs else ""
    schedule = (
        "the schedule, with every missed run" if details.catchup else "the schedule, with any run now due"
    )
    resumed = " and ".join(filter(None, [others, schedule if details.dag.schedule else ""]))
    ways = {
        "wait": ("Keep it paused", "The run waits until someone unpauses the DAG."),
        "unpause": ("Unpause it", f"Also starts {resumed}." if resumed else "Nothing else starts."),
    }
    if can_drain:
        ways["drain"] = (
            "Run now, but keep it paused",
            f"Also starts {others}." if others else "Nothing else starts.",
        )
    # While a DAG drains, no run waits.
    start = "drain" if can_drain and details.dag.is_draining else "wait"
    offered = [way for way in ways if start == "wait" or way != "wait"]
    field = option_field(IF_PAUSED, start, title="This DAG is paused", enum=offered)
    choices = (c._replace(label=ways[c.value][0], description=ways[c.value][1]) for c in field.choices)
    return field.but(usual_control=Control.RADIO, control=Control.RADIO, choices=tuple(choices))


def read_options(values: Mapping[str, Any]) -> RunOptions:
    moment = values.get(LOGICAL_DATE)
    return RunOptions(
        datetime.fromisoformat(moment) if moment else None,
        values.get(NOTE) or "",
        values.get(EXTRA_CONF) or {},
        values.get(IF_PAUSED) or "wait",
    )


def conf_of(values: Mapping[str, Any]) -> dict[str, Any]:
    declared = {name: value for name, value in values.items() if not is_option(name)}
    return declared | read_options(values).extra_conf


def extra_conf_error(extra_conf: Mapping[str, Any], declared: Collection[str]) -> str:
    for key in extra_conf:
        if key == RUN_ID_KEY:
            return f"The bot sets {RUN_ID_KEY} itself. Remove it here."
        if key in declared:
            return f"The DAG declares {quoted(key)}, so it cannot be set here. Remove it, and use its field."
    return ""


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
    """Warns of the secrets of the earlier run, which the bot did not keep for the form."""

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
        f"Tasks will see {day_words(data_date(date), today)} as their day, not "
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
    def comparable(given: Mapping[str, Any], is_masked: bool) -> str:
        values = {name: value for name, value in {**defaults, **given}.items() if name != RUN_ID_KEY}
        return canonical(mask(values, secret_names) if is_masked else values)

    ours = {is_masked: comparable(conf, is_masked) for is_masked in (True, False)}
    for run in active:
        # A stored run's secrets are masked.
        is_masked = isinstance(run, TrackedRun)
        if run.conf is None or date not in (None, run.logical_date):
            continue
        if comparable(run.conf, is_masked) == ours[is_masked]:
            values = "the same values" + (", apart from any secret," if holds_mask(run.conf) else "")
            doing = "running" if run.state is State.RUNNING else "waiting"
            return {TWIN: f"A run with {values} is already {doing}: {run.ref.run_id}"}
    return {}
