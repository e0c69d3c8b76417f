"""A human-in-the-loop task's question."""

from collections.abc import Sequence

from bot.core.model.runs import Question
from bot.core.model.tracking import TrackedQuestion
from bot.slack.views import buttons
from bot.slack.views.blocks import Block, Message, actions, button, context, plain_section, section
from bot.slack.views.markdown import from_markdown
from bot.slack.views.runs.run_parts import dag_name
from bot.slack.views.text import clip, code, escape, link, mention, mentions

# An option's index when the form does the choosing.
IN_FORM = -1
_MOST_BUTTONS = 5


def question(
    tracked: TrackedQuestion, env_label: str, url: str | None, ping: Sequence[str], without_details: bool
) -> Message:
    """A shared channel learns only that a question waits: its words and options may quote arguments."""
    asked = tracked.question
    dag = dag_name(asked.run.dag_id, env_label)
    title = (
        f"{mentions(ping)} 🙋 {dag} is waiting for an answer.".strip()
        if tracked.is_open
        else f"💬 {dag} asked a question."
    )
    facts = [
        f"Task {code(asked.task.label)} of {code(asked.run.run_id)}",
        *([link(url, "Open in Airflow")] if url else []),
    ]
    blocks = [section(title), *([] if without_details else wording(asked)), context("  ·  ".join(facts))]
    if not tracked.is_open:
        blocks.append(section(_outcome(tracked, without_details)))
    elif tracked.only_in_airflow:
        where = link(url, "Answer it in Airflow") if url else "Answer it in Airflow"
        blocks.append(section(f"This one cannot be answered from Slack. {where}."))
    elif without_details or asked.multiple or len(asked.options) > _MOST_BUTTONS:
        blocks.append(actions([answer_button(tracked)]))
    else:
        dots = "…" if asked.params else ""
        blocks.append(
            actions(
                button(label + dots, f"{buttons.ANSWER}:{index}", f"{tracked.id}:{index}")
                for index, label in enumerate(asked.options)
            )
        )
    return Message(
        title if without_details else f"{title} {escape(clip(asked.subject, 300))}".strip(), blocks
    )


def offer(tracked: TrackedQuestion, env_label: str, is_hidden: bool = False) -> Block:
    """An open question in one block, for a view that only one person sees."""
    asked = tracked.question
    asks = "is waiting for an answer." if is_hidden else f"asks: {escape(clip(asked.subject, 300))}"
    title = f"🙋 {dag_name(asked.run.dag_id, env_label)} {asks}"
    facts = f"Task {code(asked.task.label)} of {code(asked.run.run_id)}"
    if tracked.only_in_airflow:
        return section(f"{title}\n{facts}. It can be answered only in Airflow.")
    return section(f"{title}\n{facts}", answer_button(tracked))


def wording(asked: Question) -> list[Block]:
    subject = [plain_section(asked.subject)] if asked.subject.strip() else []
    return subject + ([section(from_markdown(asked.body))] if asked.body.strip() else [])


def answer_button(tracked: TrackedQuestion) -> Block:
    """Opens the question in a form, which only the person who pressed it sees."""
    return button("Answer…", f"{buttons.ANSWER}:all", f"{tracked.id}:{IN_FORM}", "primary")


def _outcome(tracked: TrackedQuestion, without_details: bool) -> str:
    asked = tracked.question
    if asked.chosen is None:
        return "Closed with no answer: it timed out, or its task was stopped."
    chosen = "it" if without_details else ", ".join(code(label, 80) for label in asked.chosen)
    if tracked.answered_by:
        return f"💬 {mention(tracked.answered_by)} answered {chosen}."
    if asked.answered_by:
        return f"💬 {code(asked.answered_by)} answered {chosen} in Airflow."
    return "⏰ It timed out, so the default was taken" + ("." if without_details else f": {chosen}.")
