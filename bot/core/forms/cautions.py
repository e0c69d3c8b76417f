"""What a person should hear once before a run starts. Each is keyed, so that it is said only once."""

from collections.abc import Collection, Iterable, Mapping
from datetime import datetime
from typing import Any

from bot.core.forms.model import canonical, digest
from bot.core.forms.options import RUN_ID_KEY
from bot.core.model.dags import DagDetails
from bot.core.model.runs import Run, State
from bot.core.model.tracking import TrackedRun
from bot.core.security.secrets import mask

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


def about_twins(
    conf: Mapping[str, Any],
    date: datetime | None,
    active: Iterable[Run | TrackedRun],
    defaults: Mapping[str, Any],
    secret_names: Collection[str],
) -> dict[str, str]:
    """Secrets are not compared: the bot keeps none."""

    def essence(given: Mapping[str, Any]) -> str:
        values = mask({**defaults, **given})
        return canonical({k: v for k, v in values.items() if k not in (RUN_ID_KEY, *secret_names)})

    ours = essence(conf)
    for run in active:
        if run.conf is not None and date in (None, run.logical_date) and essence(run.conf) == ours:
            doing = "running" if run.state is State.RUNNING else "waiting"
            return {
                f"twin {digest(ours)}": f"A run with the same values is already {doing}: {run.ref.run_id}"
            }
    return {}
