"""A human-in-the-loop task's question, and the form for its answer."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from bot.forms.model import SOURCE_KEY, Control, Field, as_text, digest
from bot.forms.rules.declaration import declared_field, started
from bot.forms.rules.form import read_values, with_unseen_default
from bot.forms.views import State, entries_in, errors_by_block, field_blocks, is_searched, page_starts
from bot.kernel.model.dags import Param
from bot.kernel.model.runs import Question
from bot.kernel.model.tracking import TrackedQuestion
from bot.kernel.secrets.values import holds_mask
from bot.runs.views import buttons
from bot.runs.views.failures import task_name
from bot.slack.blocks import Block, actions, button, context, modal, plain_section, section
from bot.slack.messages import MAX_BUTTONS, Message
from bot.slack.text import clip, code, dag_name, escape, from_markdown, link, mention, mentions

# An option's index when the form does the choosing.
IN_FORM = -1
# By the task's state when its question was found closed. A timeout and a mark both leave a task failed.
_TASK_ENDINGS = {
    "failed": "failed",
    "up_for_retry": "failed, and was to be tried again",
    "skipped": "was skipped",
    "none": "was set to run again",
    "removed": "was removed from the DAG",
}

# No task would name a param so.
_CHOSEN = "(question) chosen"


def question(
    tracked: TrackedQuestion,
    env_label: str,
    url: str | None,
    ping: Sequence[str],
    without_details: bool,
    is_under_card: bool = False,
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
        _asker(asked, without_details, with_run=not is_under_card),
        *([link(url, "Open in Airflow")] if url else []),
    ]
    blocks = [section(title), *([] if without_details else wording(asked)), context("  ·  ".join(facts))]
    if not tracked.is_open:
        blocks.append(section(_outcome(tracked, without_details)))
    elif tracked.only_in_airflow:
        where = link(url, "Answer it in Airflow") if url else "Answer it in Airflow"
        blocks.append(section(f"This one cannot be answered from Slack. {where}."))
    elif without_details or asked.multiple or len(asked.options) > MAX_BUTTONS:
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
    facts = _asker(asked, is_hidden, with_run=True)
    if tracked.only_in_airflow:
        return section(f"{title}\n{facts}. It can be answered only in Airflow.")
    return section(f"{title}\n{facts}", answer_button(tracked))


def _asker(asked: Question, is_hidden: bool, with_run: bool) -> str:
    labels = {asked.task.label: asked.map_label} if asked.map_label and not is_hidden else {}
    return f"Task {code(task_name(asked.task, labels))}" + f" of {code(asked.run.run_id)}" * with_run


def wording(asked: Question) -> list[Block]:
    subject = [plain_section(asked.subject)] if asked.subject.strip() else []
    return subject + ([section(from_markdown(asked.body))] if asked.body.strip() else [])


def answer_button(tracked: TrackedQuestion) -> Block:
    """Opens the question in a form, which only the person who pressed it sees."""
    return button("Answer…", f"{buttons.ANSWER}:all", f"{tracked.id}:{IN_FORM}", "primary")


def _outcome(tracked: TrackedQuestion, without_details: bool) -> str:
    asked = tracked.question
    if asked.chosen is None:
        if ending := _TASK_ENDINGS.get(asked.task.state):
            return f"Closed with no answer: its task {ending}."
        return "It no longer waits for an answer. Airflow does not show why."
    chosen = "it" if without_details else ", ".join(code(label, 80) for label in asked.chosen)
    if tracked.answered_by:
        return f"💬 {mention(tracked.answered_by)} answered {chosen}."
    if asked.answered_by:
        return f"💬 {code(asked.answered_by)} answered {chosen} in Airflow."
    # When time is up, Airflow records the defaults as an answer from nobody.
    if asked.chosen != asked.defaults:
        return f"💬 Someone answered {chosen} in Airflow, which does not show who."
    return "⏰ It timed out, so the default was taken" + ("." if without_details else f": {chosen}.")


class Answer(NamedTuple):
    chosen: list[str]
    params: dict[str, Any]
    # By block ID.
    errors: dict[str, str]


def question_modal(
    question: Question, chosen: Sequence[str], callback_id: str, metadata: Mapping[str, Any]
) -> Block:
    """`chosen` is the option whose button was pressed; with none, the form asks."""
    fields = _fields(question, chosen)
    shown = _on_page(fields)
    blocks = wording(question)
    if chosen:
        blocks.append(plain_section(f"Your answer: {', '.join(chosen)}"))
    for previous, field in zip([None, *shown], shown, strict=False):
        blocks += field_blocks(_form_id(question), field, previous, is_live=False)
    if len(page_starts(fields)) > 1:
        blocks.append(
            context("The other fields do not fit here and keep their defaults. Airflow's own page has all.")
        )
    return modal("Answer", blocks, callback_id, "Send", metadata, "Cancel")


def read_answer(question: Question, chosen: Sequence[str], state_values: State, zone: str = "UTC") -> Answer:
    fields, form_id = _fields(question, chosen), _form_id(question)
    shown = _on_page(fields)
    values, errors = read_values(fields, entries_in(state_values, form_id, shown), zone)
    if errors and not any(field.name in errors for field in shown):
        errors = {shown[0].name: f"“{min(errors)}” needs a value and does not fit here. Answer in Airflow."}
    picked = values.pop(_CHOSEN, list(chosen))
    # The task refuses an answer that lacks one of its params.
    params = {param.name: values.get(param.name, param.default) for param in question.params}
    return Answer(
        picked if isinstance(picked, list) else [picked], params, errors_by_block(form_id, shown, errors)
    )


def _form_id(question: Question) -> str:
    return digest([question.run, question.task.label])


def _on_page(fields: list[Field]) -> list[Field]:
    stop = [*page_starts(fields), len(fields)][1]
    return [field for field in fields[:stop] if field.control is not Control.HIDDEN]


def _fields(question: Question, chosen: Sequence[str]) -> list[Field]:
    return [_field(param) for param in ([] if chosen else [_options(question)]) + list(question.params)]


def _options(question: Question) -> Param:
    one = {"type": "string", "enum": list(question.options)}
    schema = {"type": "array", "items": one, "minItems": 1} if question.multiple else one
    default = list(question.defaults) if question.multiple else next(iter(question.defaults), None)
    return Param(name=_CHOSEN, default=default, json_schema={**schema, "title": "Your answer"})


def _field(param: Param) -> Field:
    schema = {keyword: rule for keyword, rule in param.json_schema.items() if keyword != SOURCE_KEY}
    field = declared_field(param.model_copy(update={"json_schema": schema}))
    if holds_mask(param.default):
        return with_unseen_default(field, param.default)
    field = started(field, param.default)
    if field.control not in (Control.SELECT, Control.MULTI_SELECT) or not is_searched(field):
        return field
    # Too many for a menu, so the choice is typed.
    typed = "\n".join(as_text(choice.value) for choice in field.choices if choice.key in field.shown_keys)
    return field.but(
        control=Control.TEXT if field.control is Control.SELECT else Control.LINES, shown=typed[:1500]
    )
