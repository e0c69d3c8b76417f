"""The answers of /dag-status and to messages, and the Home tab, which is made of the same rows."""

from collections import Counter
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from croniter import croniter

from bot.kernel import clock, text
from bot.kernel.facts import Complete, Fact, Gap, known
from bot.kernel.model.dags import Dag, Pause, ScheduleKind
from bot.kernel.model.runs import ACTIVE, ENDED
from bot.kernel.model.timetable import read_rule
from bot.kernel.model.tracking import TrackedRun
from bot.kernel.settings.file import Commands
from bot.kernel.text import duration
from bot.runs.rules import Late, success_rate, usual_seconds
from bot.runs.sections import DagPart
from bot.runs.views import buttons, failures, parts
from bot.runs.views.lists import PREVIEW_SIZE, Listing, Page, heading, paging
from bot.runs.views.parts import RunDisplay, paused
from bot.slack.blocks import Block, Message, actions, button, confirmation, context, divider, header, section
from bot.slack.text import clip, code, dag_name, escape, link, named, when
from bot.status.rules import Age, Retried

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
    late: Late | None = None
    # Only of a pause from Slack.
    pause: Pause | None = None
    # False if the DAG may have had later runs that the bot never saw.
    is_surely_last: bool = True


class DagReport(NamedTuple):
    dag: Dag
    env_label: str
    url: str | None
    # Newest first.
    runs: Fact[Sequence[RunDisplay]]
    age: Age
    may_trigger: bool
    may_operate: bool
    caveat: str = ""
    # What the features add above and below its runs.
    above: Sequence[DagPart] = ()
    below: Sequence[DagPart] = ()
    # The runs that did not succeed at the first go, by row ID.
    retried: Mapping[int, Retried] = {}
    late: Late | None = None


RUN_LISTS = {
    "running": ("Running or queued", "Nothing is running."),
    "failed": ("Failed in the last 24 hours", "Nothing has failed."),
    "mine": ("Your runs", "You have no recent runs that you started from Slack."),
}
_DAG_LISTS = {
    "paused": ("Paused", "No DAG is paused."),
    "late": ("Late", "No DAG is late."),
}


NOT_IN_AIRFLOW = "⚠️ Airflow no longer lists this DAG."
_GAPS = {
    Gap.ERROR: "⚠️ {} is not answering",
    Gap.NO_RIGHT: "⚠️ {} does not let my account read all of this",
    Gap.LIMIT: "⚠️ {} has more than I read at once",
    None: "{} is still being read",
}
_BUTTON_FOR = {"run": buttons.OPEN_FORM, "pause": buttons.PAUSE, "unpause": buttons.UNPAUSE}


def age_lines(page: Fact[object], ages: Sequence[Age]) -> list[str]:
    """A page's footer: how old it is, and which Airflows could not be read."""
    troubled = [] if isinstance(page, Complete) else [age for age in ages if age.gap or not age.read_at]
    lines = [] if troubled and len(troubled) == len(ages) else [f"As of {when(page.read_at)}"]
    for age in troubled[:5]:
        problem = _GAPS[age.gap].format(f"Airflow *{escape(age.env_label)}*" if age.env_label else "Airflow")
        since = f"; this is as of {when(age.read_at)}." if age.read_at else ", so this may be incomplete."
        lines.append(problem + since)
    return lines


def corrected(message: Message) -> Message:
    """For where the first answer cannot be edited."""
    note = "🔄 I have now checked with Airflow, and this replaces my answer above."
    return message._replace(blocks=[context(note), *message.blocks])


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
    facts += [parts.late(row.late)] if row.late else []
    if row.last_run:
        emoji, word = parts.status(row.last_run)
        label = "last run" if row.is_surely_last else "last run that I saw"
        facts.append(f"{label} {emoji}{text.NO_BREAK}{word.lower()}")
    return section(f"{dag_name(row.dag.dag_id, row.env_label)}\n{' · '.join(facts)}", offer)


def _status_button(label: str, row: DagRow) -> Block:
    return button(label, buttons.STATUS, buttons.status_value(f"{row.dag.airflow}/{row.dag.dag_id}"))


def run_listing(name: str, page: Page[Listed]) -> Listing:
    title, empty = RUN_LISTS.get(name, ("Runs with this ID", ""))
    return Listing(title, empty, page, _run_rows(page.items, with_who=name != "mine"))


def dag_listing(name: str, page: Page[DagRow]) -> Listing:
    rows = [_dag_row(row, _status_button("Details", row)) for row in page.items]
    return Listing(*_DAG_LISTS.get(name, ("DAGs", "")), page, rows)


def _preview(listing: Fact[Listing], query: str) -> list[Block]:
    _, _, page, rows = known(listing)
    more = button(f"Show all {page.total:,}", buttons.STATUS, buttons.status_value(query))
    return [section(heading(listing), more if page.total > len(page.items) else None), *rows]


def overview(
    lists: Mapping[str, Fact[Listing]], airflow: str, above: Sequence[Block], below: Sequence[Block]
) -> Message:
    blocks = [
        block
        for name, listing in lists.items()
        for block in (divider(), *_preview(listing, name + (airflow and f" env:{airflow}")))
    ]
    return Message("Pipeline status", [*above, *(blocks if above else blocks[1:]), *below[:5]])


def matching_dags(listing: Fact[Listing], selector: str, query: str, offers: Sequence[Block]) -> Message:
    _, _, page, rows = known(listing)
    if page.total:
        title = f"*{text.count(page.total, 'DAG')}* for {code(selector)}"
    elif isinstance(listing, Complete):
        title = f"No DAG matches {code(selector)}."
    else:
        title = heading(listing, selector)
    return Message(title, [section(title), *rows, *paging(page, query), *offers])


def suggestions(problem: str, rows: Sequence[DagRow]) -> Message:
    text = escape(problem) + (" Did you mean one of these?" if rows else "")
    return Message(text, [section(text), *(_dag_row(row, _status_button("Details", row)) for row in rows)])


def dag_view(report: DagReport, shared_by: str = "") -> Message:
    """With `shared_by`, the copy that a whole channel sees: it has no buttons."""
    dag, runs = report.dag, [shown.run for shown in known(report.runs)]
    title = f"*{dag_name(dag.dag_id, '')}*" + (
        f" in *{escape(report.env_label)}*" if report.env_label else ""
    )
    lines = [title + (" · ⏸️ *Paused*" if dag.is_paused else " · Active"), escape(clip(dag.description, 300))]
    lines.append(_schedule(dag, runs, report.late, clock.now()))
    lines += [f"{parts.late(report.late)}."] if report.late else []
    lines += ["⚠️ Its file does not import at present."] if dag.has_import_errors else []
    added = [*report.above, *report.below]
    lines += [line for part in added for line in part.lines]
    blocks = [section("\n".join(filter(None, lines)))]
    blocks += [block for part in report.above for block in part.blocks]
    blocks.append(section(_history(report.runs, report.retried)))
    grouped = {run_id for part in added for run_id in part.run_ids}
    rows: list[Listed] = [row for part in added for row in part.run_rows]
    rows += [one for one in known(report.runs) if one.run.run_id not in grouped]
    blocks += _run_rows(rows[:PREVIEW_SIZE], with_dag=False, interactive=not shared_by)
    blocks += [block for part in report.below for block in part.blocks]
    footer = [
        *age_lines(report.age.fact(), [report.age]),
        report.caveat or next((part.caveat for part in added if part.caveat), ""),
        report.url and link(report.url, "Open in Airflow"),
        shared_by and f"Shared by {named(shared_by)}",
    ]
    blocks.append(context("  ·  ".join(filter(None, footer))))
    return Message(title, blocks if shared_by else [*blocks, actions(_dag_buttons(report))])


def _schedule(dag: Dag, runs: Sequence[TrackedRun], late: Late | None, now: datetime) -> str:
    if not dag.schedule:
        return "Runs only when triggered."
    line, due = f"Schedule: {escape(clip(schedule_words(dag, now), 250))}", dag.next_run_at
    # At max_active_runs, Airflow 2 goes on naming the run that it has already made.
    if not due or dag.is_paused or any(run.is_scheduled and run.due_at and run.due_at >= due for run in runs):
        return line
    if due > now:
        return f"{line} · next run {when(due)}"
    if late and not late.is_deadline:
        return line
    if dag.kind is ScheduleKind.ASSET_AND_TIME:
        return f"{line}\nIts run of {when(due)} starts once its assets are updated."
    return f"{line}\nIts next run was due {when(due)} and has not started."


def _history(latest: Fact[Sequence[RunDisplay]], retried: Mapping[int, Retried]) -> str:
    if not (runs := [shown.run for shown in known(latest)]):
        return "It has no runs." if isinstance(latest, Complete) else "I could not check its runs."
    strip = "".join(parts.status(run).emoji for run in reversed(runs))
    facts = [f"Last {len(runs)} runs, oldest first" if len(runs) > 1 else "One run"]
    if not isinstance(latest, Complete):
        facts = [f"{text.count(len(runs), 'run')} that I know of, oldest first"]
    if rate := success_rate(runs):
        notes = [f"{number} {how}" for how, number in Counter(retried.values()).items()]
        if not notes and isinstance(latest, Complete):
            notes = _percentage(latest)
        facts.append(
            f"{rate.succeeded} of {rate.ended} succeeded" + (f" ({', '.join(notes)})" if notes else "")
        )
    if (usual := usual_seconds(runs)) is not None:
        facts.append(f"usually takes {text.duration(usual)}")
    return f"{strip}\n{' · '.join(facts)}"


def _percentage(latest: Complete[Sequence[RunDisplay]]) -> list[str]:
    """There is none if a run has ended that counts neither way, as "100%" would hide it."""
    ended = [shown.run for shown in latest.value if shown.run.state in ENDED]
    rate = success_rate(ended)
    return [f"{rate.succeeded / rate.ended:.0%}"] if rate and rate.ended == len(ended) else []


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
    mine: Fact[Listing],
    usual: Sequence[DagRow],
    approvals: Sequence[Message],
    commands: Commands,
    above: Sequence[Sequence[Block]],
    below: Sequence[Sequence[Block]],
) -> Message:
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
    if has_runs := known(mine).page.total:
        blocks += [*_preview(mine, "mine"), divider()]
    help_lines = (
        f"{code(commands.trigger)} starts a pipeline from a form, and pings you when it ends.\n"
        f"{code(commands.status)} tells you whether it is done, and why not.\n"
        f"{code(commands.watch)} sends a channel alerts when pipelines fail."
    )
    return Message("Your pipelines", [*blocks, context(help_lines) if has_runs else section(help_lines)])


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


def not_understood(introduced: Message) -> Message:
    return with_note("I did not understand that, and did nothing.", introduced)


def with_note(note: str, message: Message) -> Message:
    return Message(note, [section(note), *message.blocks])


def partly_understood(query: str, message: Message) -> Message:
    return with_note(f"I understood only {code(query)}, and changed nothing. This is its status.", message)


def nothing_done(status: Message, verb: str, full_command: str = "") -> Message:
    """Answers a request for a change with the button for it, taken from the DAG's `status` if it has one."""
    note = "*Nothing was done.* I change things only through a form or a button."
    controls = [one for block in status.blocks if block["type"] == "actions" for one in block["elements"]]
    if not (wanted := [one for one in controls if one["action_id"] == _BUTTON_FOR.get(verb)]):
        return with_note(note, status)
    hint = (
        [context(f"This form starts empty. To fill it in, type {code(full_command)}.")]
        if full_command
        else []
    )
    return Message(note, [section(note), section(f"{verb.capitalize()} {status.text}?", wanted[0]), *hint])
