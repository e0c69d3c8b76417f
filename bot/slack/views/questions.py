"""A human-in-the-loop task's question."""

from collections.abc import Sequence

from bot.core.model.tracking import TrackedQuestion
from bot.core.security.redaction import redact
from bot.slack.views import buttons
from bot.slack.views.blocks import Message, actions, button, context, plain_section, section
from bot.slack.views.run_parts import dag_name
from bot.slack.views.text import code, link, mention, mentions

# An option's index when the form does the choosing.
IN_FORM = -1
_PER_BLOCK = 25
_MOST_BUTTONS = 100


def question(
    tracked: TrackedQuestion, env_label: str, url: str | None, ping: Sequence[str], is_shared: bool
) -> Message:
    asked = tracked.question
    dag = dag_name(asked.run.dag_id, env_label)
    title = (
        f"{mentions(ping)} 🙋 {dag} is waiting for an answer."
        if tracked.is_open
        else f"💬 {dag} asked a question."
    )
    text = "\n".join(filter(None, [asked.subject, "" if is_shared else asked.body]))
    facts = [
        f"Task {code(asked.task.label)} of {code(asked.run.run_id)}",
        *([link(url, "Open in Airflow")] if url else []),
    ]
    blocks = [section(title.strip()), plain_section(redact(text)), context("  ·  ".join(facts))]
    if not tracked.is_open:
        blocks.append(section(_outcome(tracked)))
    elif tracked.only_in_airflow or len(asked.options) > _MOST_BUTTONS:
        blocks.append(
            section(f"This one cannot be answered from Slack. {link(url or '', 'Answer it in Airflow')}.")
        )
    elif asked.multiple:
        blocks.append(
            actions([button("Answer…", f"{buttons.ANSWER}:all", f"{tracked.id}:{IN_FORM}", "primary")])
        )
    else:
        offers = [
            button(
                label + ("…" if asked.params else ""), f"{buttons.ANSWER}:{index}", f"{tracked.id}:{index}"
            )
            for index, label in enumerate(asked.options)
        ]
        blocks += [actions(offers[start : start + _PER_BLOCK]) for start in range(0, len(offers), _PER_BLOCK)]
    return Message(title.strip(), blocks)


def _outcome(tracked: TrackedQuestion) -> str:
    asked = tracked.question
    if asked.chosen is None:
        return "Closed with no answer: it timed out, or its task was stopped."
    chosen = ", ".join(code(label, 80) for label in asked.chosen)
    if tracked.answered_by:
        return f"💬 {mention(tracked.answered_by)} answered {chosen}."
    if asked.answered_by:
        return f"💬 {code(asked.answered_by)} answered {chosen} in Airflow."
    return f"⏰ It timed out, so the default was taken: {chosen}."
