"""One DAG's status, which answers first and in a few lines, and the Details behind it."""

from collections import Counter
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import NamedTuple

from bot.kernel import clock, text
from bot.kernel.facts import Complete, Fact, known
from bot.kernel.model.dags import Dag, ScheduleKind
from bot.kernel.model.runs import ACTIVE, ENDED, Result, State
from bot.kernel.model.tracking import TrackedRun
from bot.kernel.outbox.views import SHARED
from bot.runs.rules import Late, success_rate, usual_seconds
from bot.runs.sections import DagPart
from bot.runs.views import buttons, offers, parts
from bot.runs.views.lists import PAGE_SIZE
from bot.runs.views.parts import RunDisplay
from bot.slack import size
from bot.slack.blocks import (
    Block,
    Priority,
    actions,
    button,
    confirmation,
    context,
    modal,
    section,
)
from bot.slack.messages import Message
from bot.slack.size import Line, Room, blocks_of
from bot.slack.text import clip, dag_name, escape, link, named, when
from bot.status.rules import Age, Retried
from bot.status.views.pages import Listed, age_lines, run_rows
from bot.status.views.schedule import schedule_words

_MAX_NAMED_RUNS = 2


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
    is_gone: bool = False
    # What the features add above and below its runs.
    above: Sequence[DagPart] = ()
    below: Sequence[DagPart] = ()
    # The runs that did not succeed at the first go, by row ID.
    retried: Mapping[int, Retried] = {}
    late: Late | None = None

    @property
    def added(self) -> list[DagPart]:
        return [*self.above, *self.below]

    @property
    def name(self) -> str:
        return dag_name(self.dag.dag_id, self.env_label)

    @property
    def latest(self) -> RunDisplay | None:
        return next(iter(known(self.runs)), None)

    @property
    def has_all_days(self) -> bool | None:
        return next((part.has_all_days for part in self.added if part.has_all_days is not None), None)


def dag_view(report: DagReport, shared_by: str = "") -> Message:
    """With `shared_by`, the copy that a whole channel sees: it has no buttons."""
    latest, now = report.latest, clock.now()
    answer = " ".join(filter(None, [_answer(report, now), _next_run(report, now)]))
    footer = _footer(report, parts.retry_code(latest) if latest and not shared_by else "", shared_by)
    room = Room(size.DAG_STATUS, answer, footer, SHARED * bool(shared_by))
    why = room.take([*(_about_run(latest) if latest else []), *_other_runs(report)])
    calendar = [line for part in report.added for line in part.calendar]
    history = room.take_if_room(calendar or _latest_runs(report))
    news = room.take_if_room(line for part in report.added for line in part.summary)
    extra = room.take_if_room([Line(_retries(report)), Line(_schedule(report.dag, now))])
    blocks = [*blocks_of([Line(answer), *why]), *blocks_of(history), *blocks_of(news)]
    blocks.append(context("\n".join([*(line.markup for line in extra), footer])))
    on_phone = parts.with_cause(answer, latest)
    return Message(on_phone, blocks if shared_by else [*blocks, actions(_buttons(report))])


def _answer(report: DagReport, now: datetime) -> str:
    """What holds the whole DAG back, if anything does, and then how its latest run stands."""
    dag, name, latest = report.dag, report.name, report.latest
    trouble = ""
    if report.is_gone:
        trouble = f"⚠️ *Gone*: Airflow no longer lists {name}."
    elif dag.has_import_errors:
        trouble = f"⚠️ *Broken*: the file of {name} does not import."
    elif dag.is_paused:
        trouble = f"⏸️ *Paused*: {name} starts no runs."
    elif report.late:
        trouble = f"⏰ {name} is *late*: {parts.lateness(report.late)}."
    if latest is None:
        if isinstance(report.runs, Complete):
            return f"{trouble} It has no runs." if trouble else f"⚪ {name} has no runs."
        return (
            f"{trouble} I could not check its runs."
            if trouble
            else f"❔ I could not check the runs of {name}."
        )
    run, (emoji, word) = latest.run, parts.status(latest.run)
    which = "latest run" if isinstance(report.runs, Complete) else "latest run that I know"
    day, stands = f", for {latest.day}," if latest.day else "", _since_or_until(run)
    if trouble:
        return f"{trouble} Its {which}{day} {stands}: {emoji} {word.lower()}."
    if run.result is Result.SUCCEEDED and report.has_all_days is False:
        return f"⚠️ *Some days need a look*, though the {which} of {name}{day} {stands}."
    if _is_up_to_date(report, run, now):
        word = "Up to date"
    return f"{emoji} *{word}*{parts.rejected_by(run)}: the {which} of {name}{day} {stands}."


def _since_or_until(run: TrackedRun) -> str:
    if run.state in ENDED:
        verb = "finished" if run.result is Result.SUCCEEDED else "ended"
        return f"{verb} {when(run.ended_at)}" if run.ended_at else f"has {verb}"
    return (
        f"started {when(run.started_at)}"
        if run.started_at and run.state is State.RUNNING
        else "has not started"
    )


def _is_up_to_date(report: DagReport, latest: TrackedRun, now: datetime) -> bool:
    """Every day that was due has succeeded, and nothing else is due or under way."""
    due, runs = report.dag.next_run_at, [shown.run for shown in known(report.runs)]
    is_known = isinstance(report.runs, Complete) and not report.age.gap and report.has_all_days
    is_idle = all(run.state in ENDED for run in runs) and due is not None and due > now
    has_scheduled_run = any(run.is_scheduled or run.run_type == "backfill" for run in runs)
    return bool(is_known and is_idle and has_scheduled_run and latest.result is Result.SUCCEEDED)


def _next_run(report: DagReport, now: datetime) -> str:
    dag, due, late = report.dag, report.dag.next_run_at, report.late
    if not (dag.schedule and due) or dag.is_paused or dag.has_import_errors or report.is_gone:
        return ""
    # At max_active_runs, Airflow 2 goes on naming the run that it has already made.
    if any(one.run.is_scheduled and one.run.due_at and one.run.due_at >= due for one in known(report.runs)):
        return ""
    if due > now:
        return f"Next run {when(due)}."
    if late and not late.is_deadline:
        return ""
    if dag.kind is ScheduleKind.ASSET_AND_TIME:
        return f"Its run of {when(due)} starts once its assets are updated."
    return f"Its next run was due {when(due)} and has not started."


def _about_run(latest: RunDisplay) -> list[Line]:
    run = latest.run
    if run.state not in ACTIVE:
        return [*parts.why_lines(latest), *parts.mark_lines(latest)]
    bar = parts.progress_bar(run.progress, run.state)
    progress = " · ".join(filter(None, [bar, parts.at_work(run.progress), parts.usual_time(run.progress)]))
    return [*parts.why_lines(latest), Line(parts.waiting(run.progress)), Line(bar and progress, bar)]


def _other_runs(report: DagReport) -> list[Line]:
    """The answer names only the latest run, but an earlier one may be under way, or hold up the next."""
    runs, limit = [shown.run for shown in known(report.runs)], report.dag.max_active_runs
    lines = []
    if report.late and limit and sum(run.state is State.RUNNING for run in runs) >= limit:
        lines.append(Line(f"It allows {text.count(limit, 'run')} at a time, so the next has to wait."))
    if earlier := [run for run in runs[1:] if run.state in ACTIVE]:
        failing = any(run.failing.failed.total for run in earlier)
        said = f"🔄 Also under way: {text.count(len(earlier), 'earlier run')}"
        lines.append(Line(f"{said}, with a failed task." if failing else f"{said}."))
    return lines


def _latest_runs(report: DagReport) -> list[Line]:
    """In place of a calendar, for a DAG that does not run by the day."""
    shown = known(report.runs)
    if len(shown) < 2:
        return []
    squares = "".join(parts.status(one.run).emoji for one in reversed(shown))
    which = (
        f"last {len(shown)} runs"
        if isinstance(report.runs, Complete)
        else f"{len(shown)} runs that I know of"
    )
    failed = [
        one.day or when(one.run.ended_at or one.run.changed_at)
        for one in shown[1:]
        if one.run.state is State.FAILED
    ]
    earlier = f"❌ *Failed earlier*: {text.some(failed, _MAX_NAMED_RUNS)}" if failed else ""
    return [Line(f"{squares}\n_{which}, oldest first_"), Line(earlier)]


def _retries(report: DagReport) -> str:
    counts = Counter(report.retried.values())
    return ", ".join(f"{text.count(number, 'recent run')} {how}" for how, number in counts.items())


def _schedule(dag: Dag, now: datetime) -> str:
    return (
        f"Schedule: {escape(clip(schedule_words(dag, now), 250))}"
        if dag.schedule
        else "Runs only when triggered."
    )


def _footer(report: DagReport, version: str = "", shared_by: str = "") -> str:
    said = [
        *age_lines(report.age.fact(), [report.age]),
        report.caveat or next((part.caveat for part in report.added if part.caveat), ""),
        version,
        report.url and link(report.url, "Open in Airflow"),
        shared_by and f"Shared by {named(shared_by)}",
    ]
    return "  ·  ".join(filter(None, said))


def _buttons(report: DagReport) -> list[Block]:
    dag, value, latest = report.dag, buttons.dag_value(report.dag.ref), report.latest
    of_run = (
        offers.only(offers.run_buttons(latest), buttons.RETRY, buttons.SHOW_LOG, buttons.NOTIFY)
        if latest
        else []
    )
    added = [one for part in report.added for one in part.buttons]
    # Nothing that is retried runs until the DAG is resumed.
    offered = [*added, *of_run] if dag.is_paused else [*of_run, *added]
    if report.may_operate and dag.is_paused and not any(part.replaces_unpause for part in report.added):
        resumes = ", and its schedule resumes, which may start missed runs." if dag.schedule else "."
        ask = confirmation("Unpause this DAG?", f"Its waiting runs start{resumes}", "Unpause", "Not now")
        drawn = buttons.timed_dag_value(dag.ref, clock.now())
        offered.insert(0, button("Unpause", buttons.UNPAUSE, drawn, confirm=ask, priority=Priority.FIRST))
    if report.may_trigger:
        # Beside Retry, it would be hard to tell which of the two to press.
        priority = Priority.LOW if latest and latest.run.can_retry else Priority.NORMAL
        offered.append(button("Trigger", buttons.OPEN_FORM, value, priority=priority))
    share = button("Share to channel", buttons.SHARE, value, priority=Priority.LOW)
    return [*offered, button("Details", buttons.SHOW_DAG, value), share]


def details_modal(report: DagReport, channel: str | None) -> Block:
    dag, now = report.dag, clock.now()
    lines = [
        " ".join(filter(None, [_answer(report, now), _next_run(report, now)])),
        escape(clip(dag.description, 300)),
        _schedule(dag, now),
        parts.late(report.late) if report.late and (dag.is_paused or dag.has_import_errors) else "",
    ]
    blocks = [section("\n".join(filter(None, lines)))]
    blocks += [block for part in report.above for block in part.blocks]
    blocks.append(section(_history(report.runs, report.retried)))
    grouped = {run_id for part in report.added for run_id in part.run_ids}
    rows: list[Listed] = [row for part in report.added for row in part.run_rows]
    rows += [one for one in known(report.runs) if one.run.run_id not in grouped]
    blocks += run_rows(rows[:PAGE_SIZE], with_dag=False)
    blocks += [block for part in report.below for block in part.blocks]
    return modal("Details", [*blocks, context(_footer(report))], metadata={"channel": channel})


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
