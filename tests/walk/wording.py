"""All that the walk knows of the bot's wording. When a message is reworded, only this file changes.

A place is a kind of message, as the bot's store names it, or a part of a status answer.
"""

import re

# The labels of the buttons and fields that the walk uses.
RETRY = ("Retry", "Retry all", "Retry failed days")
CANCEL, RUN_AGAIN, RESOLVE, DETAILS = "Cancel", "Run again", "Resolve", "Details"
NEW_RUN, EVERYTHING = "New run…", "Everything…"
TASKS, TASK, ACTION, REASON = "Tasks…", "Task", "Action", "Reason"
PAUSE, UNPAUSE, WHY, UNTIL = "Pause", ("Unpause", "Resume now"), "Why", "Resume"
CORRECTION = "this replaces my answer above"

RUN = "card run_row"
NEWS = "card run_row alert notice repeat task_failure"
ALERT = "alert alert_row"
RANGE = "range range_row"
DAG = "dag_title dag_row"
CHAIN = "card alert text"
# Up to the verb, for the DAG that a sensor or an asset waits for.
UPSTREAM = r"(?:waits for|makes\.) (?P<dag_id>\w+)(?: \(for (?P<day>\w{3} \d+ \w{3})[^)]*\))?(?:, which)? "
DAY = r"(?P<day>\w{3} \d+ \w{3})"


def title(words):
    return rf"\A\W*{words} ·"


def state(words):
    """A card and a row begin with it."""
    return rf"\A\W*{words}(?: for [^·]+)? ·"


# The claim, whether it says what state its subject is in, its places, and its pattern.
# The groups of a pattern go to the claim's function in checks.py.
STATE, DETAIL = True, False
CLOSED_AS = "Succeeded, with failed tasks|Marked as a success|Nothing ran|Cancelled|Rejected|Deleted"
TABLE = [
    ("run_queued", STATE, RUN, state("Queued")),
    ("run_running", STATE, RUN, state("Running")),
    ("run_running", STATE, "task_failure", r"is still running"),
    ("run_cancelling", STATE, RUN, state("Cancelling")),
    ("run_succeeded", STATE, RUN, state("Succeeded")),
    ("run_succeeded", STATE, "notice", r" succeeded(?: in [^,\n]+)?\.$"),
    ("run_partly_succeeded", STATE, RUN, state("Succeeded, with failed tasks")),
    ("run_partly_succeeded", STATE, "notice", r"but not every task did"),
    ("run_failed", STATE, RUN, state("Failed")),
    ("run_failed", STATE, "notice", r"\A.*(?<! as) failed(?: after .+)?\.$"),
    ("run_failed", STATE, "repeat", r"failed again|has now failed"),
    ("run_marked_failed", STATE, RUN, state("Marked as failed")),
    ("run_marked_failed", STATE, "notice", r"was marked as failed in Airflow"),
    ("run_marked_success", STATE, RUN, state("Marked as a success")),
    ("run_marked_success", STATE, "notice", r"was marked as a success in Airflow"),
    ("run_cancelled", STATE, RUN, state("Cancelled")),
    ("run_cancelled", STATE, "notice", r"\A.* was cancelled"),
    ("run_rejected", STATE, RUN, state(r"Rejected(?: by [^·]+)?")),
    ("run_rejected", STATE, "notice", r"\A.* rejected"),
    ("run_did_nothing", STATE, RUN, state("Nothing ran")),
    ("run_did_nothing", STATE, "notice", r"Nothing ran in"),
    ("run_ended", STATE, RUN, state("Ended")),
    ("run_ended", STATE, "notice", r"which I could not confirm"),
    ("run_deleted", STATE, RUN, state("Deleted")),
    ("run_deleted", STATE, "notice", r"was deleted in Airflow"),
    ("run_not_started", STATE, RUN, state("Not started")),
    ("run_not_started", STATE, "notice", r"did not start"),
    ("run_starting", STATE, RUN, state("Starting")),
    (
        "task_once_failed",
        STATE,
        "task_failure repeat",
        r"failed while the run was going on|A task of .* failed",
    ),
    ("run_is_for", DETAIL, "card run_row notice", rf"\A[^\n(]* for {DAY}"),
    ("run_waits_for_unpause", DETAIL, RUN, r"The DAG is paused"),
    ("tasks_done", DETAIL, "card", r"(?P<done>\d+) of (?P<total>\d+) tasks? done"),
    (
        "task_failed",
        DETAIL,
        NEWS,
        r"(?:Task|The first was) (?P<label>\S+)(?: failed)? on try (?P<attempt>\d+)",
    ),
    # A line of a chain gives the reason of the run that is waited for.
    ("task_waits_for_pool", DETAIL, RUN, r"^[^🔗\n]*is full, so (?P<label>\S+) waits"),
    ("upstream_failed", DETAIL, CHAIN, UPSTREAM + "(?:failed|was cancelled)"),
    ("upstream_is_active", DETAIL, CHAIN, UPSTREAM + "is (?:running|queued)"),
    ("upstream_succeeded", DETAIL, CHAIN, UPSTREAM + "succeeded"),
    ("upstream_is_paused", DETAIL, CHAIN, UPSTREAM + "is paused"),
    ("upstream_is_idle", DETAIL, CHAIN, UPSTREAM + "is not running"),
    ("upstream_has_no_run", DETAIL, CHAIN, r"waits for (?P<dag_id>\w+) .*has no run for that date"),
    ("holds_up", DETAIL, CHAIN, r"holds up (?P<dag_id>\w+)"),
    ("alert_open", STATE, ALERT, title(r"(?:Failed|\d+ runs? (?:still )?failed)")),
    ("alert_open", STATE, ALERT, title(r"Working again, but [^·]+")),
    ("alert_retrying", STATE, ALERT, title("(?:Being retried|A task failed)")),
    ("alert_recovered", STATE, ALERT, title("(?:Recovered|This run recovered|These runs recovered)")),
    ("alert_closed", STATE, ALERT, title(f"(?:Closed|{CLOSED_AS})")),
    ("alert_resolved", STATE, ALERT, title("Resolved")),
    ("group_failing", STATE, ALERT, r"\A❌ \d+ DAGs? (?:failed|had a task fail)"),
    ("group_recovered", STATE, ALERT, r"\A✅ \d+ DAGs? recovered"),
    ("alert_summary", STATE, ALERT, r"\A(?:🟡|🏁 Over · earlier,) \d+ DAGs? failed|is now part of"),
    ("alert_summary", STATE, "overflow", r"more alerts?: failed"),
    ("dag_recovered", DETAIL, "note", r"has recovered"),
    ("others_still_failed", DETAIL, "alert note", r"other runs? (?:is|are) still failed"),
    ("newer_run_succeeded", DETAIL, "note", r"[Aa] newer run (?:of \w+ )?succeeded"),
    ("count_still_failed", DETAIL, ALERT, r"(?P<number>\d+) (?:runs? )?still failed"),
    ("named_still_failed", DETAIL, "alert", r"^Still failed: (?P<names>.+)"),
    ("question_open", STATE, "question question_row", r"is waiting for an answer| asks: "),
    ("question_answered", STATE, "question", r" answered (?P<answer>Approve|Reject)"),
    ("question_closed", STATE, "question", r"Closed with no answer|no longer waits for an answer"),
    ("range_under_way", STATE, RANGE, title("(?:Running|Waiting|Paused|Cancelling)")),
    ("range_succeeded", STATE, RANGE, title("Succeeded")),
    ("range_ended", STATE, RANGE, title("(?:Ended|Ended with failures|Cancelled|Not started)")),
    ("days_succeeded", DETAIL, "range", r"✅\s(?P<number>\d+) succeeded"),
    ("days_failed", DETAIL, "range", r"❌\s(?P<number>\d+) failed"),
    ("days_running", DETAIL, "range", r"🔄\s(?P<number>\d+) running"),
    ("calendar_succeeded", DETAIL, "text", r"✅\s(?P<number>\d+) succeeded"),
    ("calendar_failed", DETAIL, "text", r"❌\s(?P<number>\d+) failed"),
    ("calendar_missing", DETAIL, "text", rf"\A⬜ .*no run: .*?{DAY}"),
    ("dag_paused", STATE, DAG, r"⏸️ [Pp]aused"),
    ("dag_active", STATE, "dag_title", r"\A(?!⏸️)"),
    ("dag_up_to_date", DETAIL, "dag_title", r"\A✅ Up to date"),
    ("latest_run_failed", DETAIL, "dag_title", r"\A❌ Failed:"),
    ("calendar_day_failed", DETAIL, "text", rf"^❌ Failed: {DAY}"),
    ("calendar_missing", DETAIL, "text", rf"^⬜ Missing: {DAY}"),
    ("dag_active", STATE, "dag_row", r"\A.*\n(?!⏸️)"),
    ("dag_runs_at", DETAIL, DAG, r"Daily at (?P<hour>\d\d):(?P<minute>\d\d)"),
    ("dag_has_no_schedule", DETAIL, DAG, r"[Rr]uns (?:only )?when triggered"),
    ("dag_has_not_run", DETAIL, "text dag_title", r"has no runs\."),
    (
        "dag_success_rate",
        DETAIL,
        "text",
        r"(?P<good>\d+) of (?P<ended>\d+) succeeded(?P<retry> \(\d+ [^)]*(?:retr|second try))?",
    ),
    ("list_running", STATE, "text", r"\ARunning or queued(?: \((?P<total>\d+)\))?"),
    ("list_failed", STATE, "text", r"\AFailed in the last 24 hours(?: \((?P<total>\d+)\))?"),
    ("list_mine", STATE, "text", r"\AYour runs(?: \((?P<total>\d+)\))?"),
    ("list_paused", STATE, "text", r"\APaused(?: \((?P<total>\d+)\))?$"),
    ("list_late", STATE, "text", r"\ALate(?: \((?P<total>\d+)\))?"),
    ("list_other", STATE, "text", r"\A(?:Open alerts|Your alerts|Your usual DAGs|Your DAGs)"),
    ("answer_is_incomplete", DETAIL, "text", r"may be incomplete|this is as of|may be out of date"),
]
PATTERNS = [
    (claim, is_state, places.split(), re.compile(pattern, re.MULTILINE))
    for claim, is_state, places, pattern in TABLE
]
