"""DAGs, their assets and their pauses on any Airflow release, and the selectors that name some DAGs."""

import re
from collections import Counter
from collections.abc import Collection, Mapping
from datetime import datetime, timedelta
from enum import StrEnum
from fnmatch import fnmatchcase
from typing import Any, Literal, NamedTuple

from pydantic import BaseModel, ConfigDict

from bot.kernel.errors import Refusal


class Frozen(BaseModel):
    model_config = ConfigDict(frozen=True)


class DagRef(NamedTuple):
    airflow: str
    dag_id: str


class ScheduleKind(StrEnum):
    """What makes the scheduler start a DAG's runs."""

    MANUAL = "manual"
    ONCE = "once"
    CONTINUOUS = "continuous"
    # A cron expression or a time delta.
    TIME = "time"
    # A list of events, several cron expressions or a team's own timetable. Only Airflow knows its dates.
    CUSTOM = "custom"
    ASSET = "asset"
    # It runs at its time whatever the assets do, and also whenever they are updated.
    ASSET_OR_TIME = "asset or time"
    # It runs at its time only if the assets have been updated.
    ASSET_AND_TIME = "asset and time"

    @property
    def uses_assets(self) -> bool:
        return self in (ScheduleKind.ASSET, ScheduleKind.ASSET_OR_TIME, ScheduleKind.ASSET_AND_TIME)

    @property
    def is_due_by_time(self) -> bool:
        """Whether the clock alone makes a run due, again and again."""
        return self in (ScheduleKind.TIME, ScheduleKind.CUSTOM, ScheduleKind.ASSET_OR_TIME)

    @property
    def has_dates(self) -> bool:
        """Whether a timetable gives its runs their logical dates."""
        return self.is_due_by_time or self is ScheduleKind.ASSET_AND_TIME


class Dag(NamedTuple):
    """One row of the DAG list. A tuple, because thousands are held in memory."""

    airflow: str
    dag_id: str
    description: str = ""
    is_paused: bool = False
    tags: tuple[str, ...] = ()
    owners: tuple[str, ...] = ()
    # Only to be shown, as a DAG's author can put any words here. Empty for a manual DAG.
    # With a `timetable`, they describe that alone and leave out any assets.
    schedule: str = ""
    # When the scheduler is due to create the next run, and the logical date which that run gets.
    next_run_at: datetime | None = None
    next_logical_date: datetime | None = None
    max_active_runs: int | None = None
    has_import_errors: bool = False
    file: str = ""
    # A cron expression, or a time delta as Python prints it. Empty if the schedule has neither.
    timetable: str = ""
    # Airflow 3.4: it counts as paused, as it makes no new runs, but those that exist still run.
    is_draining: bool = False
    kind: ScheduleKind = ScheduleKind.MANUAL

    @property
    def holds_runs(self) -> bool:
        return self.is_paused and not self.is_draining

    @property
    def is_started_by_assets(self) -> bool:
        return self.kind.uses_assets

    @property
    def ref(self) -> DagRef:
        return DagRef(self.airflow, self.dag_id)


class Param(Frozen):
    """A declared argument. Airflow reports "no default" and a default of None alike."""

    name: str
    default: Any = None
    description: str = ""
    json_schema: dict[str, Any] = {}

    @property
    def title(self) -> str:
        title = self.json_schema.get("title")
        return " ".join(title.split()) if isinstance(title, str) else ""


def titled(values: Mapping[str, Any], titles: Mapping[str, str]) -> dict[str, Any]:
    """The values under the titles that the form showed. Two that would read alike get their names too."""
    uses = Counter(titles.get(name, name) for name in values)

    def label(name: str) -> str:
        title = titles.get(name, name)
        return f"{title} ({name})" if uses[title] > 1 and title != name else title

    labelled = {label(name): value for name, value in values.items()}
    return labelled if len(labelled) == len(values) else dict(values)


class DagDetails(Frozen):
    dag: Dag
    params: tuple[Param, ...] = ()
    start_date: datetime | None = None
    end_date: datetime | None = None
    catchup: bool = False
    doc_md: str = ""
    run_timeout: timedelta | None = None
    # None from a release that does not say.
    running_runs: int | None = None
    # What `Airflow.source` needs to find the file.
    source_key: str = ""


class GraphTask(Frozen):
    task_id: str
    downstream: tuple[str, ...] = ()
    trigger_rule: str = "all_success"
    is_mapped: bool = False
    # Its operator puts a question to a person.
    asks_question: bool = False
    # The IDs of the task groups that it is in, the outermost first. None where Airflow does not show them.
    # A task's own ID says nothing of this: it may have dots, and a group may add no prefix.
    groups: tuple[str, ...] | None = None
    mapped_group: str = ""


class ImportFailure(Frozen):
    file: str
    traceback: str


class Producer(Frozen):
    dag_id: str
    task_id: str


class Asset(Frozen):
    """As one DAG that waits for it sees it. An alias is one too, with no known producer."""

    name: str
    # Whether it was updated since that DAG's last run.
    has_arrived: bool = False
    producers: tuple[Producer, ...] = ()


class Condition(Frozen):
    # Else any one member is enough.
    needs_all: bool
    members: tuple["Condition | Asset", ...]

    def assets(self) -> list[Asset]:
        found = (member.assets() if isinstance(member, Condition) else [member] for member in self.members)
        return list(dict.fromkeys(asset for assets in found for asset in assets))

    def unmet(self) -> "Condition | None":
        """What is left of it, without what has arrived. None when it is met."""
        left = [
            member.unmet() if isinstance(member, Condition) else None if member.has_arrived else member
            for member in self.members
        ]
        lacking = tuple(filter(None, left))
        if not lacking or (not self.needs_all and len(lacking) < len(left)):
            return None
        return Condition(needs_all=self.needs_all, members=lacking)

    def requires(self, asset: Asset) -> bool:
        """Whether no other asset could stand in for this one."""
        needed = (
            member.requires(asset) if isinstance(member, Condition) else member == asset
            for member in self.members
        )
        return any(needed) if self.needs_all else all(needed)


class Pause(Frozen):
    """Statuses, digests and alerts word it with `runs.views.parts.paused`."""

    # A name in Slack or in Airflow. Empty where nothing shows who it was.
    by: str = ""
    is_in_airflow: bool = False
    at: datetime | None = None
    # Only a pause from Slack has these. `until` is when the bot is to resume it.
    reason: str = ""
    until: datetime | None = None


# Airflow's log dates a pause at most this long before or after the bot's own record of that pause.
LOG_LAG = timedelta(seconds=10)


class PauseChange(Frozen):
    """A pause or an unpause in Airflow's event log."""

    is_paused: bool
    by: str
    at: datetime
    dag_id: str = ""
    # Of a change of many DAGs: a regular expression for their IDs.
    pattern: str = ""


MAX_LENGTH = 1000
_WORD = re.compile(r"""(?:"[^"]*"|'[^']*'|[^\s"'])+""")


class Selector(NamedTuple):
    kind: Literal["dag", "pattern", "tag", "owner"]
    text: str
    # Empty for every Airflow.
    airflow: str = ""

    def matches(self, dag: Dag) -> bool:
        if self.airflow and self.airflow != dag.airflow:
            return False
        if self.kind == "dag":
            return dag.dag_id == self.text
        names = {"pattern": (dag.dag_id,), "tag": dag.tags, "owner": dag.owners}[self.kind]
        # Only * and ? are special: a tag may well hold a bracket.
        pattern = self.text.lower().replace("[", "[[]")
        return any(fnmatchcase(name.lower(), pattern) for name in names)

    def among(self, dags: Mapping[str, Dag]) -> list[Dag]:
        """Those that match, of one Airflow's DAGs by their IDs."""
        named = [dags[self.text]] if self.text in dags else []
        return list(filter(self.matches, named if self.kind == "dag" else dags.values()))

    def __str__(self) -> str:
        text = f'"{self.text}"' if " " in self.text else self.text
        return f"{self.kind}:{text}" if self.kind in ("tag", "owner") else text


def read_words(text: str, airflows: Collection[str]) -> tuple[list[str], str]:
    """A cleaned command's words, and the Airflow that it names as `env:NAME` or `NAME/…`, if any."""
    if len(text) > MAX_LENGTH:
        raise Refusal(f"That is longer than {MAX_LENGTH:,} characters. Type a DAG's name, or “help”.")
    text = re.sub(
        r"(?i)\b(tag|owner|env)\s*[:=]\s*", lambda match: match[1].lower() + ":", text.replace("`", "")
    )
    words, named = [], set()
    for quoted in _WORD.findall(text):
        word = re.sub("[\"']", "", quoted).strip()
        prefix, slash, rest = word.partition("/")
        if word.startswith("env:"):
            named.add(word.removeprefix("env:").lower())
        elif slash and prefix.lower() in airflows:
            named.add(prefix.lower())
            words.append(rest)
        else:
            words.append(word)
    if len(named) > 1 or not named <= set(airflows):
        raise Refusal(f"Name one of these Airflows: {', '.join(airflows)}.")
    return [word for word in words if word], next(iter(named), "")


def read_selector(word: str, airflow: str) -> Selector:
    prefix, colon, rest = word.partition(":")
    if colon and prefix in ("tag", "owner"):
        if not rest:
            raise Refusal(f"Say which {prefix}, as in {prefix}:finance.")
        return Selector("tag" if prefix == "tag" else "owner", rest, airflow)
    return Selector("pattern" if "*" in word or "?" in word else "dag", word, airflow)
