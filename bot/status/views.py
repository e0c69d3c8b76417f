"""The answers of /dag-status and to messages, and the Home tab, which is made of the same rows."""

from collections.abc import Mapping, Sequence
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from croniter import croniter

from bot.kernel import clock, text
from bot.kernel.model.dags import Dag, Pause, ScheduleKind
from bot.kernel.model.runs import ACTIVE
from bot.kernel.model.timetable import read_rule
from bot.kernel.model.tracking import TrackedRun
from bot.kernel.settings.file import Commands
from bot.kernel.text import duration
from bot.runs.rules import GRACE, success_rate, usual_seconds
from bot.runs.sections import DagPart
from bot.runs.views import buttons, failures, parts
from bot.runs.views.lists import PREVIEW_SIZE, Page, heading, paging
from bot.runs.views.parts import RunDisplay, paused
from bot.slack.blocks import Block, Message, actions, button, confirmation, context, divider, header, section
from bot.slack.text import clip, code, dag_name, escape, link, named, when

_WITH_ASSETS = {
    ScheduleKind.ASSET_OR_TIME: ", and also whenever its assets are updated",
    ScheduleKind.ASSET_AND_TIME: ", but only once its assets are updated",
}
_WHOLE_UNITS = {86_400: "day", 3600: "hour", 60: "minute"}
_DAY_MINUTES = 24 * 60
# Zones reach from UTC-11 to UTC+14, so one clock time fits two of them outside these offsets.
_SURE_OFFSETS = range(-10 * 60 + 1, 13 * 60)


def schedule_words(dag: Dag, now: datetime) -> str:
    rule = read_rule(dag.timetable)
    if rule is None:
        return dag.schedule
    time = _delta_words(rule) if isinstance(rule, timedelta) else _cron_words(dag, rule, now)
    return time + _WITH_ASSETS.get(dag.kind, "")


def _delta_words(delta: timedelta) -> str:
    seconds = int(delta.total_seconds())
    # `duration` would round away the minutes of more than a day.
    length = str(delta) if delta.days and seconds % 3600 else duration(seconds)
    return f"Every {_WHOLE_UNITS.get(seconds, length)}"


def _cron_words(dag: Dag, expression: str, now: datetime) -> str:
    """Airflow's API does not tell a DAG's time zone, so only the offset at its next run is ever named."""
    words = dag.schedule
    minutes, hours, *days = croniter(expression).expanded
    if hours == ["*"]:
        return words
    times = [] if minutes == ["*"] else [int(hour) * 60 + int(minute) for hour in hours for minute in minutes]
    if 1 <= len(times) <= 4 and days == [["*"]] * 3:
        *first, last = (f"{time // 60:02}:{time % 60:02}" for time in times)
        words = "Daily at " + " and ".join(filter(None, [", ".join(first), last]))
    offset = ""
    if len(times) == 1 and dag.next_run_at and dag.next_run_at > now and not dag.is_paused:
        offset = _offset(times[0], dag.next_run_at)
    return f"{words}, in the DAG's time zone" + (f" ({offset} at its next run)" if offset else "")


def _offset(local_minutes: int, moment: datetime) -> str:
    utc = moment.astimezone(UTC)
    ahead = (local_minutes - utc.hour * 60 - utc.minute) % _DAY_MINUTES
    for offset in (ahead, ahead - _DAY_MINUTES):
        if offset in _SURE_OFFSETS and offset % 15 == 0:
            hours, minutes = divmod(abs(offset), 60)
            sign = "+" if offset > 0 else "-"
            return "UTC" + (f"{sign}{hours}" if offset else "") + (f":{minutes:02}" if minutes else "")
    return ""


# A block is a feature's row for several runs, such as a range.
Listed = RunDisplay | Block


class DagRow(NamedTuple):
    dag: Dag
    env_label: str
    last_run: TrackedRun | None = None
    overdue_since: datetime | None = None
    # Only of a pause from Slack.
    pause: Pause | None = None


class DagReport(NamedTuple):
    dag: Dag
    env_label: str
    url: str | None
    # Newest first.
    runs: Sequence[RunDisplay]
    may_trigger: bool
    may_operate: bool
    caveat: str = ""
    # What the features add above and below its runs.
    above: Sequence[DagPart] = ()
    below: Sequence[DagPart] = ()


RUN_LISTS = {
    "running": ("Running or queued", "Nothing is running."),
    "failed": ("Failed in the last 24 hours", "Nothing has failed."),
    "mine": ("Your runs", "You have not started a run from Slack yet."),
}
_DAG_LISTS = {
    "paused": ("Paused", "No DAG is paused."),
    "late": (f"Over {text.duration(GRACE.total_seconds())} late to start", "No scheduled run is late."),
}


FILE_GONE = "⚠️ Airflow no longer has this DAG's file."


def out_of_date(env_label: str, read_at: datetime | None, is_down: bool) -> str:
    airflow = f"Airflow *{escape(env_label)}*" if env_label else "Airflow"
    trouble = "⚠️ {} is not answering" if is_down else "{} is still being read"
    return trouble.format(airflow) + (
        f"; this is as of {when(read_at)}." if read_at else ", so this may be incomplete."
    )


def _run_row(
    shown: RunDisplay, with_dag: bool = True, interactive: bool = True, with_who: bool = True
) -> Block:
    run = shown.run
    emoji, word = parts.status(run)
    title = parts.state_words(run, shown.env_label) if with_dag else f"{emoji} *{word}*"
    title += parts.for_day(shown.day)
    who = [parts.who(run)] if with_who else []
    facts = " · ".join([*who, *parts.timing(run, shown.now), *parts.links(shown)[:2]])
    lines = [f"{title}\n{facts}" if with_dag else f"{title} · {facts}"]
    if run.state in ACTIVE and run.progress.waiting:
        lines += parts.activity_lines(run.progress)
    details = button("Details", buttons.SHOW_RUN, buttons.run_value(run)) if interactive else None
    return section("\n".join(lines), details)


def _run_rows(
    runs: Sequence[Listed], with_dag: bool = True, interactive: bool = True, with_who: bool = True
) -> list[Block]:
    """A running run with a failing task has a second row for that."""
    rows = []
    for shown in runs:
        if not isinstance(shown, RunDisplay):
            rows.append(shown)
            continue
        rows.append(_run_row(shown, with_dag, interactive, with_who))
        if shown.run.failing.total:
            summary = failures.failing_summary(shown.run.failing, shown.run.causes, shown.without_details)
            rows.append(section(summary, parts.log_button(shown.run) if interactive else None))
    return rows


def _dag_row(row: DagRow, offer: Block) -> Block:
    facts = [f"⏸️ {paused(row.pause or Pause())}"] if row.dag.is_paused else []
    facts.append(escape(clip(schedule_words(row.dag, clock.now()), 150)) or "runs when triggered")
    facts += [f"a run was due {when(row.overdue_since)}"] if row.overdue_since else []
    if row.last_run:
        emoji, word = parts.status(row.last_run)
        facts.append(f"last run {emoji}{text.NO_BREAK}{word.lower()}")
    return section(f"{dag_name(row.dag.dag_id, row.env_label)}\n{' · '.join(facts)}", offer)


def _status_button(label: str, row: DagRow) -> Block:
    return button(label, buttons.STATUS, buttons.status_value(f"{row.dag.airflow}/{row.dag.dag_id}"))


def _preview(name: str, page: Page[Listed], suffix: str = "") -> list[Block]:
    title, empty = RUN_LISTS[name]
    if not page.total:
        return [section(f"*{title}*\n{empty}")]
    more = button(f"Show all {page.total:,}", buttons.STATUS, buttons.status_value(name + suffix))
    return [
        section(f"*{title}* ({page.total:,})", more if page.total > len(page.items) else None),
        *_run_rows(page.items, with_who=name != "mine"),
    ]


def overview(
    lists: Mapping[str, Page[Listed]],
    airflow: str,
    caveats: Sequence[str],
    above: Sequence[Block],
    below: Sequence[Block],
) -> Message:
    blocks = [
        block
        for name, page in lists.items()
        for block in (divider(), *_preview(name, page, airflow and f" env:{airflow}"))
    ]
    return Message(
        "Pipeline status",
        [*above, *(blocks if above else blocks[1:]), *map(context, caveats[:5]), *below[:5]],
    )


def run_list(name: str, page: Page[Listed], query: str, caveats: Sequence[str], among: str = "") -> Message:
    title, empty = RUN_LISTS.get(name, ("Runs with this ID", ""))
    blocks = [
        section(heading(title, empty, page.total, among)),
        *_run_rows(page.items, with_who=name != "mine"),
    ]
    return Message(title, [*blocks, *paging(page, query), *map(context, caveats[:5])])


def dag_list(
    selector: str,
    page: Page[DagRow],
    query: str,
    caveats: Sequence[str],
    name: str = "",
    offers: Sequence[Block] = (),
) -> Message:
    if name:
        title = heading(*_DAG_LISTS[name], page.total, selector)
    elif page.total:
        title = f"*{text.count(page.total, 'DAG')}* for {code(selector)}"
    else:
        title = f"No DAG matches {code(selector)}."
    rows = [_dag_row(row, _status_button("Details", row)) for row in page.items]
    return Message(title, [section(title), *rows, *paging(page, query), *offers, *map(context, caveats[:5])])


def suggestions(problem: str, rows: Sequence[DagRow]) -> Message:
    text = escape(problem) + (" Did you mean one of these?" if rows else "")
    return Message(text, [section(text), *(_dag_row(row, _status_button("Details", row)) for row in rows)])


def dag_view(report: DagReport, shared_by: str = "") -> Message:
    """With `shared_by`, the copy that a whole channel sees: it has no buttons."""
    dag, runs = report.dag, [shown.run for shown in report.runs]
    title = f"*{dag_name(dag.dag_id, '')}*" + (
        f" in *{escape(report.env_label)}*" if report.env_label else ""
    )
    lines = [title + (" · ⏸️ *Paused*" if dag.is_paused else " · Active"), escape(clip(dag.description, 300))]
    lines.append(_schedule(dag, runs, clock.now()))
    lines += ["⚠️ Its file does not import at present."] if dag.has_import_errors else []
    added = [*report.above, *report.below]
    lines += [line for part in added for line in part.lines]
    blocks = [section("\n".join(filter(None, lines)))]
    blocks += [block for part in report.above for block in part.blocks]
    blocks.append(section(_history(runs)))
    grouped = {run_id for part in added for run_id in part.run_ids}
    rows: list[Listed] = [row for part in added for row in part.run_rows]
    rows += [one for one in report.runs if one.run.run_id not in grouped]
    blocks += _run_rows(rows[:PREVIEW_SIZE], with_dag=False, interactive=not shared_by)
    blocks += [block for part in report.below for block in part.blocks]
    footer = [
        report.caveat or next((part.caveat for part in added if part.caveat), ""),
        report.url and link(report.url, "Open in Airflow"),
        shared_by and f"Shared by {named(shared_by)}",
    ]
    blocks += [context("  ·  ".join(filter(None, footer)))] if any(footer) else []
    return Message(title, blocks if shared_by else [*blocks, actions(_dag_buttons(report))])


def _schedule(dag: Dag, runs: Sequence[TrackedRun], now: datetime) -> str:
    if not dag.schedule:
        return "Runs only when triggered."
    line, due = f"Schedule: {escape(clip(schedule_words(dag, now), 250))}", dag.next_run_at
    # At max_active_runs, Airflow 2 goes on naming the run that it has already made.
    if not due or dag.is_paused or any(run.is_scheduled and run.due_at and run.due_at >= due for run in runs):
        return line
    if due > now:
        return f"{line} · next run {when(due)}"
    return f"{line}\n{'⚠️ ' * (now - due >= GRACE)}Its next run was due {when(due)} and has not started."


def _history(runs: Sequence[TrackedRun]) -> str:
    if not runs:
        return "It has not run yet."
    strip = "".join(parts.status(run).emoji for run in reversed(runs))
    facts = [f"Last {len(runs)} runs, oldest first" if len(runs) > 1 else "One run"]
    if rate := success_rate(runs):
        facts.append(f"{rate.succeeded} of {rate.ended} succeeded ({rate.succeeded / rate.ended:.0%})")
    if (usual := usual_seconds(runs)) is not None:
        facts.append(f"usually takes {text.duration(usual)}")
    return f"{strip}\n{' · '.join(facts)}"


def _dag_buttons(report: DagReport) -> list[Block]:
    dag, value = report.dag, buttons.dag_value(report.dag.ref)
    offers = [button("Trigger", buttons.OPEN_FORM, value, "primary")] if report.may_trigger else []
    added = [*report.above, *report.below]
    if report.may_operate and dag.is_paused and not any(part.replaces_unpause for part in added):
        effect = "Its waiting runs start" + (
            ", and its schedule resumes, which may start missed runs." if dag.schedule else "."
        )
        offers.append(
            button(
                "Unpause",
                buttons.UNPAUSE,
                buttons.timed_dag_value(dag.ref, clock.now()),
                confirm=confirmation("Unpause this DAG?", effect, "Unpause", "Not now"),
            )
        )
    offers += [one for part in added for one in part.buttons]
    return [*offers, button("Share to channel", buttons.SHARE, value)]


def home(
    mine: Page[Listed],
    usual: Sequence[DagRow],
    approvals: Sequence[Message],
    commands: Commands,
    above: Sequence[Sequence[Block]],
    below: Sequence[Sequence[Block]],
) -> list[Block]:
    """The features' sections go above and below the person's usual DAGs."""
    blocks = [header("Your pipelines")]
    for part in (*above, *(request.blocks for request in approvals)):
        blocks += [*part, divider()]
    if usual:
        blocks.append(section("*Your usual DAGs*"))
        blocks += [
            _dag_row(row, button("Trigger", buttons.OPEN_FORM, buttons.dag_value(row.dag.ref)))
            for row in usual
        ]
        blocks.append(divider())
    for part in below:
        blocks += [*part, divider()]
    if mine.total:
        blocks += [*_preview("mine", mine), divider()]
    help_lines = (
        f"{code(commands.trigger)} starts a pipeline from a form, and pings you when it ends.\n"
        f"{code(commands.status)} tells you whether it is done, and why not.\n"
        f"{code(commands.watch)} sends a channel alerts when pipelines fail."
    )
    return [*blocks, context(help_lines) if mine.total else section(help_lines)]


def examples(list_names: Sequence[str], after_dag: Mapping[str, str]) -> dict[str, str]:
    """What to type after /dag-status, and what it gives. Features offer `after_dag`."""
    others = ", ".join(code(name) for name in list_names if name != "failed")
    return {
        "": "what runs, what failed, and your runs",
        "sales_daily": "is it done, and why not?",
        **after_dag,
        "RUN_ID": "one run; a link from Airflow works too",
        "tag:finance": "or `sales_*`, or `owner:data`: those DAGs",
        "failed": f"or {others}: that list",
        "failed tag:finance": "a list, for some DAGs",
    }


def introduction(trigger: str, status: str, watch: str) -> Message:
    lines = [
        "I start Airflow pipelines and follow them. Write me a DAG's name to see how it is doing, or type:",
        f"{code(trigger)} to start a run",
        f"{code(status)} to see what is running, what failed, and why",
        f"{code(watch)} to get alerts in a channel",
        f"Add {code('help')} to any of them for examples. Slack takes no commands inside a thread.",
    ]
    return Message("What I can do", [section("\n".join(lines))])
