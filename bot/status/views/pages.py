"""The answers of /dag-status and to messages, and the Home tab, which is made of the same rows."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from bot.kernel import clock, text
from bot.kernel.facts import Complete, Fact, Gap, known
from bot.kernel.help import Example
from bot.kernel.model.dags import Dag, Pause
from bot.kernel.model.runs import ACTIVE
from bot.kernel.model.tracking import TrackedRun
from bot.kernel.settings.file import Commands
from bot.runs.rules import Late
from bot.runs.views import buttons, offers, parts
from bot.runs.views.lists import Listing, Page, heading, paging
from bot.runs.views.parts import RunDisplay, paused
from bot.slack.blocks import Block, button, context, divider, header, section
from bot.slack.messages import Message
from bot.slack.size import blocks_of
from bot.slack.text import clip, code, dag_name, escape, when
from bot.status.rules import Age
from bot.status.views.schedule import schedule_words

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


RUN_LISTS = {
    "running": ("Running or queued", "Nothing is running."),
    "failed": ("Failed in the last 24 hours", "Nothing has failed."),
    "mine": ("Your runs", "You have no recent runs that you started from Slack."),
}
_DAG_LISTS = {
    "paused": ("Paused", "No DAG is paused."),
    "late": ("Late", "No DAG is late."),
}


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
        lines.append(parts.activity(run.progress))
    details = button("Details", buttons.SHOW_RUN, buttons.run_value(run)) if interactive else None
    return section("\n".join(lines), details)


def run_rows(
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
            why = blocks_of(parts.why_lines(shown))[0]
            rows.append(why | {"accessory": offers.log_button(shown.run)} if interactive else why)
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
    return Listing(title, empty, page, run_rows(page.items, with_who=name != "mine"))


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
    on_phone = "\n".join(heading(listing).replace("\n", ": ") for listing in lists.values())
    return Message(on_phone, [*above, *(blocks if above else blocks[1:]), *below[:5]])


def matching_dags(listing: Fact[Listing], selector: str, query: str, below: Sequence[Block]) -> Message:
    _, _, page, rows = known(listing)
    if page.total:
        title = f"*{text.count(page.total, 'DAG')}* for {code(selector)}"
    elif isinstance(listing, Complete):
        title = f"No DAG matches {code(selector)}."
    else:
        title = heading(listing, selector)
    return Message(title, [section(title), *rows, *paging(page, query), *below])


def suggestions(problem: str, rows: Sequence[DagRow]) -> Message:
    text = escape(problem) + (" Did you mean one of these?" if rows else "")
    return Message(text, [section(text), *(_dag_row(row, _status_button("Details", row)) for row in rows)])


def home(
    mine: Fact[Listing],
    usual: Sequence[DagRow],
    approvals: Sequence[Message],
    commands: Commands,
    above: Sequence[Sequence[Block]],
    below: Sequence[Sequence[Block]],
) -> Message:
    """The features' sections go above and below the person's usual DAGs."""
    blocks = [header("Your DAGs")]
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
        f"{code(commands.trigger)} starts a DAG from a form, and pings you when it ends.\n"
        f"{code(commands.status)} tells you whether it is done, and why not.\n"
        f"{code(commands.watch)} sends a channel alerts when DAGs fail."
    )
    return Message("Your DAGs", [*blocks, context(help_lines) if has_runs else section(help_lines)])


def examples(list_names: Sequence[str], about_dag: Sequence[Example]) -> list[Example]:
    """Features offer `about_dag`."""
    others = ", ".join(code(name) for name in list_names if name != "failed")
    return [
        Example("{dag}", "Is it done? If not, why not?"),
        *about_dag,
        Example("failed", f"What failed? Also {others}."),
        Example("tag:{tag}", "How are the DAGs with that tag doing?"),
        Example("", "What is running, what failed, and your own runs"),
    ]


def introduction(trigger: str, status: str, watch: str) -> Message:
    lines = [
        "I start Airflow pipelines, called DAGs, and follow them. "
        "Write me a DAG's name to see how it is doing, or type:",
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


def nothing_done(status: Message, verb: str, dag: str = "", full_command: str = "") -> Message:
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
    # A plain copy has no priority, so it stays a button even if the status has it in its menu.
    question = section(f"{verb.capitalize()} {code(dag)}?", dict(wanted[0]))
    return Message(note, [section(note), question, *hint])
