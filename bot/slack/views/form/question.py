"""The form of a human-in-the-loop task: its params, and its options when several may be chosen.

It is rebuilt from the question each time, so it is one page, and needs no listener while it is open.
"""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from bot.core.forms.declaring.fields import SOURCE_KEY, declared_field, started
from bot.core.forms.form import read_values
from bot.core.forms.model import Control, Field, as_text, digest
from bot.core.forms.starts import with_unseen_default
from bot.core.model.dags import Param
from bot.core.model.runs import Question
from bot.core.security.secrets import holds_mask
from bot.slack.views.blocks import Block, context, modal, plain_section
from bot.slack.views.form.inputs import State, entries_in, errors_by_block, field_blocks, is_searched
from bot.slack.views.form.pages import page_starts
from bot.slack.views.runs.questions import wording

# No task would name a param so.
_CHOSEN = "(question) chosen"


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
