"""Answers to human-in-the-loop tasks."""

import re

from bot.features.questions import service
from bot.features.questions.views import IN_FORM, question_modal, read_answer
from bot.kernel.actions.service import wait_for_outcome
from bot.kernel.listeners import Call, Listeners
from bot.runs.sections import publish_home
from bot.runs.views import buttons

FORM = "question_form"
HOME_WAIT_SECONDS = 3


def register(listen: Listeners) -> None:
    listen.action(re.compile(f"^{buttons.ANSWER}:"), answer_question)
    listen.view(FORM, submit_answer)


def answer_question(call: Call) -> None:
    pk, index = buttons.numbers(call.value)
    question = service.answerable(call.engine, call.actor, pk).question
    chosen = [] if index == IN_FORM else [question.options[index]]
    if chosen and not question.params:
        service.answer(call.engine, call.actor, pk, chosen, {}, call.message_ts)
        return
    metadata: dict[str, object] = {
        "channel": call.channel,
        "question": pk,
        "index": index,
        "message_ts": call.message_ts,
    }
    metadata["is_from_home"] = call.view.get("type") == "home"
    call.show(question_modal(question, chosen, FORM, metadata))


def submit_answer(call: Call) -> None:
    pk, index = call.metadata["question"], call.metadata["index"]
    question = service.answerable(call.engine, call.actor, pk).question
    chosen = [] if index == IN_FORM else [question.options[index]]
    answer = read_answer(question, chosen, call.view["state"]["values"], call.actor.person.zone)
    if answer.errors:
        call.ack(response_action="errors", errors=answer.errors)
        return
    engine, message_ts = call.engine, call.metadata["message_ts"]
    request = service.answer(engine, call.actor, pk, answer.chosen, answer.params, message_ts)
    call.ack()
    if request and call.metadata.get("is_from_home"):
        wait_for_outcome(engine, request, HOME_WAIT_SECONDS)
        publish_home(engine, call.actor)
