"""The action IDs that views put on buttons and listeners answer to, and the values that they carry."""

import json
import zlib
from datetime import UTC, date, datetime, time

from bot.kernel.model.dags import DagRef, Selector
from bot.kernel.model.tracking import FailedTasks, TrackedRun
from bot.kernel.times.dates import Span

# Their value is a `run_value`.
RETRY = "retry"
CANCEL = "cancel"
RUN_AGAIN = "choose_run_again"
NEW_RUN = "run_again"
RERUN_DAY = "rerun_day"
NOTIFY = "notify"
SHOW_LOG = "show_log"
SHOW_GRAPH = "show_graph"
SHOW_VALUES = "show_values"
SHOW_RUN = "show_run"
OTHER_LOG = "other_log"
RETRY_ROOT = "retry_root"
OPEN_ROOT_RUN = "open_root_run"
TASKS = "tasks"
SHARE_RUN = "share_run"

# Their value is a `dag_value`.
OPEN_FORM = "open_form"
PAUSE = "pause"
SHARE = "share"
SHOW_DAG = "show_dag"
NOTIFY_NEXT = "notify_next"

# Its value is a `timed_dag_value`.
UNPAUSE = "unpause"

# Its value is a `selector_value`.
PAUSE_THESE = "pause_these"

# Their value is a `days_value`.
FILL_GAPS = "fill_gaps"
RUN_DAYS = "run_days"

# Their value starts with the range's row ID. The range's card adds what it showed.
SHOW_RANGE = "show_range"
PAUSE_RANGE = "pause_range"
RESUME_RANGE = "resume_range"
CANCEL_RANGE = "cancel_range"
RETRY_RANGE = "retry_range"

# Their value is a `booking_value`.
SKIP_BOOKING = "skip_booking"
EDIT_BOOKING = "edit_booking"
ASK_CANCEL_BOOKING = "ask_cancel_booking"
CANCEL_BOOKING = "cancel_booking"
RUN_BOOKING = "run_booking"

# Their value is a `status_value`.
STATUS = "status"
STATUS_BACK = "status_back"
STATUS_NEXT = "status_next"
OPEN_ROOT_DAG = "open_root_dag"

# Their value starts with a row's ID.
RETRY_TASKS = "retry_tasks"
APPROVE = "approve"
REJECT = "reject"
SHOW_TERMS = "show_terms"
ANSWER = "answer"
MUTE = "mute"
RETRY_ALL = "retry_all"
RESUME = "resume"
RETIME_PAUSE = "retime_pause"
STOP_RETRIES = "stop_retries"
SPLIT_RUN = "split_run"
TAKE_ALERT = "take_alert"
HAND_ALERT = "hand_alert"
RESOLVE_ALERT = "resolve_alert"
# Messages of earlier releases carry these two IDs.
SHOW_ALERTS = "show_storm"
TAKE_ALERTS = "take_storm"


def run_value(run: TrackedRun, ending: int | None = None) -> str:
    """The count of endings tells a stale button from a current one."""
    return f"{run.id}:{run.endings if ending is None else ending}"


def checksum(failed: FailedTasks) -> int:
    """Tells whether a button was drawn for these failures or for others."""
    return zlib.crc32(
        json.dumps([failed.total, [(one.label, one.try_number) for one in failed.first]]).encode()
    )


def numbers(value: str) -> list[int]:
    return [int(part) for part in value.split(":")]


def dag_value(dag: DagRef) -> str:
    return f"{dag.airflow}/{dag.dag_id}"


def read_dag_value(value: str) -> DagRef:
    return DagRef(*value.split("/", 1))


def timed_dag_value(dag: DagRef, drawn_at: datetime) -> str:
    return f"{dag_value(dag)} {drawn_at.timestamp()}"


def read_timed_dag_value(value: str) -> tuple[DagRef, datetime | None]:
    """A button that release 0.2.0 drew has no time."""
    dag, _, seconds = value.partition(" ")
    return read_dag_value(dag), datetime.fromtimestamp(float(seconds), UTC) if seconds else None


def selector_value(selector: Selector) -> str:
    return json.dumps(selector, ensure_ascii=False)


def read_selector_value(value: str) -> Selector:
    return Selector(*json.loads(value))


def days_value(dag: DagRef, span: Span) -> str:
    ends = ((span.first, span.first_time), (span.last, span.last_time))
    first, last = (f"{day}T{at:%H:%M}" if at else str(day) for day, at in ends)
    return f"{first} {last} {dag_value(dag)}"


def read_days_value(value: str) -> tuple[DagRef, Span]:
    first, last, dag = value.split(" ", 2)
    days = date.fromisoformat(first[:10]), date.fromisoformat(last[:10])
    first_time, last_time = (time.fromisoformat(end[11:]) if "T" in end else None for end in (first, last))
    return read_dag_value(dag), Span(*days, first_time, last_time)


def status_value(query: str, page: int = 0) -> str:
    return json.dumps([query, page], ensure_ascii=False)
