"""/trigger, the buttons that open a form, and everything that is done in one."""

import re
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from bot.forms import views
from bot.forms.model import MAX_OPTIONS, Draft, Field
from bot.forms.rules.form import Entries
from bot.forms.rules.prefill import Command, read_command, recent_rows
from bot.forms.sections import FormSection
from bot.forms.service import drafts
from bot.forms.service import trigger as submitting
from bot.forms.service.drafts import OPENING_SECONDS, Start
from bot.forms.service.trigger import is_submitted
from bot.kernel import access, lookup
from bot.kernel.access import Reader
from bot.kernel.environment import TIMEOUT_SECONDS
from bot.kernel.errors import Refusal
from bot.kernel.help import Example, help_for
from bot.kernel.listeners import Call, Listeners, explain
from bot.kernel.model.dags import Dag
from bot.kernel.model.runs import ACTIVE
from bot.kernel.policy import Right
from bot.kernel.text import rank, simplify
from bot.runs.handlers import click_of
from bot.runs.service.display import shown, tracked_run
from bot.runs.views import buttons, offers
from bot.slack.blocks import Block
from bot.slack.gateway import SlackError

# A view that takes longer is preceded by a placeholder, as the right to open a modal soon expires.
PLACEHOLDER_SECONDS = 0.18

HELP = (
    Example("", "Choose a DAG from a list"),
    Example("{dag}", "Open its form. To fill in a field, add `name=value`."),
)


def register(listen: Listeners) -> None:
    listen.command("trigger", trigger_command)
    listen.action(buttons.OPEN_FORM, open_form)
    listen.action(re.compile(f"^{views.REOPEN}:"), reopen_form)
    listen.action(buttons.RUN_AGAIN, run_again)
    listen.action(buttons.NEW_RUN, new_run)
    listen.options(views.PICK, search_dags)
    listen.action(views.PICK, pick_dag)
    listen.view(views.PICKER, submit_picker)
    listen.options(views.FIELD, search_choices)
    listen.action(views.FIELD, change_field)
    listen.options(views.SUGGESTION, search_choices)
    listen.action(views.SUGGESTION, use_suggestion)
    listen.options(views.RECENT, search_recent_runs)
    listen.action(views.RECENT, use_recent_run)
    listen.action(views.MORE, more_options)
    listen.action(views.BACK, previous_page)
    listen.view(views.FORM, submit_form)
    listen.view_closed(views.FORM, close_form)


def trigger_command(call: Call) -> None:
    engine = call.engine
    sections = engine.extensions(FormSection)
    command = read_command(call.text, engine.environments, sections)
    if call.asks_for_help:
        examples = [*HELP, *(example for one in sections for example in one.examples)]
        call.reply(help_for(engine, call.actor, call.body["command"], examples, Right.TRIGGER))
        return
    access.require(engine, call.actor, Right.TRIGGER, None, "trigger")
    call.ack()
    if command.dag_name:
        show_when_ready(call, lambda: _named_form(call, command))
    else:
        problem = (
            "Name the DAG before its values, or choose it here." if command.values or command.problem else ""
        )
        call.show(views.picker_modal(call.channel, engine.env_label, problem, airflow=command.airflow))


def _named_form(call: Call, command: Command) -> Block:
    engine = call.engine
    try:
        dag = lookup.resolve(
            engine, call.actor, command.dag_name, command.airflow, "trigger", OPENING_SECONDS
        )
    except lookup.NoSingleDag as error:
        nearest = list(filter(access.permitted(engine, call.actor, Right.TRIGGER), error.candidates))
        problem = f"{error} The values in your command were not kept." if command.values else str(error)
        return views.picker_modal(
            call.channel, engine.env_label, problem, nearest, command.airflow, command.section_words
        )
    notices = [f"⚠️ {command.problem}"] if command.problem else []
    start = Start(typed=command.values, notices=notices, section_words=command.section_words)
    return _form(call, dag, lambda: start)


def _form(
    call: Call, dag: Dag, start: Callable[[], Start] = Start, seconds: float = OPENING_SECONDS
) -> Block:
    engine = call.engine
    access.require(engine, call.actor, Right.TRIGGER, dag, "trigger")
    try:
        return _modal(call, drafts.open_form(engine, call.actor, dag, start(), seconds))
    except Refusal as error:
        return views.problem_modal(call.channel, str(error), dag.ref, engine.env_label(dag.airflow))


def _modal(call: Call, draft: Draft) -> Block:
    return views.form_modal(draft, call.channel, call.engine.extensions(FormSection))


def _dag(call: Call, value: str) -> Dag:
    return call.engine.dag(buttons.read_dag_value(value), OPENING_SECONDS)


def _picked_dag(call: Call, value: str) -> Dag:
    if not value.startswith("#"):
        return _dag(call, value)
    for dag in lookup.visible(call.engine, call.actor):
        if views.option_value(dag.ref) == value:
            return dag
    raise Refusal("That DAG is no longer among those that you can see. Choose another.")


def _typed_start(call: Call) -> Callable[[], Start]:
    """A time that was typed after a misspelt DAG's name still counts once the DAG is chosen."""
    return partial(Start, section_words=call.metadata.get("words", {}))


def open_form(call: Call) -> None:
    show_when_ready(call, lambda: _form(call, _dag(call, call.value)))


def reopen_form(call: Call) -> None:
    show_when_ready(call, lambda: _form(call, _dag(call, call.value), _typed_start(call)), replace=True)


def run_again(call: Call) -> None:
    """Asks what should run, unless a new run is all that the person could choose."""
    engine, run = call.engine, click_of(call).run(call.engine, Right.VIEW, "run again")
    with engine.db.read() as db:
        display = shown(engine, db, run, Reader(call.actor))
    usable = access.usable_blocks(engine, call.actor, offers.ways_to_run_again(display))
    ways = [row for row in usable if "accessory" in row]
    if run.state in ACTIVE:
        raise Refusal("That run is under way again. Wait until it has ended.")
    if all(row["accessory"]["action_id"] == buttons.NEW_RUN for row in ways):
        new_run(call)
    else:
        call.show(offers.run_again_modal(display, ways, call.channel, call.message_ts), becomes_form=True)


def new_run(call: Call) -> None:
    run = tracked_run(call.engine, buttons.numbers(call.value)[0])

    def build() -> Block:
        dag = call.engine.dag(run.dag, OPENING_SECONDS)
        return _form(call, dag, lambda: drafts.again(call.engine, call.actor, run, dag))

    show_when_ready(call, build, replace=call.is_in_chooser)


def search_dags(call: Call) -> None:
    airflow = call.metadata.get("airflow", "")
    dags = lookup.search(call.engine, call.actor, call.body["value"], MAX_OPTIONS, airflow, Right.TRIGGER)
    call.ack(options=views.dag_options(dags, call.engine.env_label))


def pick_dag(call: Call) -> None:
    if call.value:
        show_when_ready(
            call, lambda: _form(call, _picked_dag(call, call.value), _typed_start(call)), replace=True
        )


def submit_picker(call: Call) -> None:
    """Next was pressed before the chosen DAG's form had taken the picker's place."""
    dag = _picked_dag(call, views.picked_in(_state(call)))
    call.ack(response_action="update", view=_form(call, dag, _typed_start(call), TIMEOUT_SECONDS))


def _state(call: Call) -> views.State:
    state: views.State = call.view["state"]["values"]
    return state


def _draft(call: Call) -> Draft:
    return drafts.load(call.engine, call.actor, call.metadata.get("draft", ""))


def _entries(call: Call, draft: Draft) -> Entries:
    return views.entries_in(_state(call), draft.form_id, draft.on_page)


def _field(draft: Draft, block_id: str) -> Field:
    for field in draft.on_page:
        if block_id in (views.block_id(draft.form_id, field), views.suggestion_id(draft.form_id, field)):
            return field
    raise drafts.FormGone


def _redraw(call: Call, draft: Draft) -> None:
    """The hash keeps Slack from replacing a newer view, such as the form of another DAG."""
    view = _modal(call, drafts.save(call.engine, call.actor, draft))
    call.engine.slack.update_view(call.view["id"], view, call.view["hash"])


def search_choices(call: Call) -> None:
    field = _field(_draft(call), call.body["block_id"])
    call.ack(options=views.options(drafts.matching_choices(field, call.body["value"])))


def change_field(call: Call) -> None:
    draft = _draft(call)
    _redraw(call, drafts.with_entries(call.engine, draft, _entries(call, draft), call.actor.person.zone))


def use_suggestion(call: Call) -> None:
    draft = _draft(call)
    field = _field(draft, call.action["block_id"])
    if call.value:
        _redraw(
            call,
            drafts.with_suggestion(
                call.engine, draft, field, call.value, _entries(call, draft), call.actor.person.zone
            ),
        )


def search_recent_runs(call: Call) -> None:
    draft = _draft(call)
    rows = recent_rows(drafts.recent_runs(call.engine, draft, call.actor), draft)
    found = views.run_options(rows, call.actor.person.zone)
    texts = [
        simplify(f"{one['text']['text']} {row.values} {row.run.ref.run_id}")
        for one, row in zip(found, rows, strict=True)
    ]
    call.ack(options=[found[index] for index in rank(call.body["value"], texts, MAX_OPTIONS)])


def use_recent_run(call: Call) -> None:
    draft = _draft(call)
    if call.value:
        start = partial(drafts.from_recent, call.engine, call.actor, draft, _entries(call, draft), call.value)
        show_when_ready(call, lambda: _form(call, draft.dag, start), replace=True)


def more_options(call: Call) -> None:
    draft = _draft(call)
    _redraw(call, drafts.with_more_options(call.engine, draft, _entries(call, draft), call.actor.person.zone))


def previous_page(call: Call) -> None:
    draft = _draft(call)
    _redraw(call, drafts.back(draft, _entries(call, draft), call.actor.person.zone))


def submit_form(call: Call) -> None:
    engine, view_id = call.engine, call.view["id"]
    if is_submitted(engine, view_id):
        return
    draft = _draft(call)
    if views.picked_in(_state(call)) not in ("", views.option_value(draft.dag.ref)):
        submit_picker(call)
        return
    response = submitting.submit_page(engine, call.actor, view_id, draft, _entries(call, draft))
    if is_submitted(engine, view_id):
        call.ack()
        drafts.forget(engine, call.actor, draft.key)
        if response.after_closing:
            response.after_closing(call)
    elif response.push:
        call.answer_slowly("push", partial(response.push, call))
    elif response.draft:
        call.ack(response_action="update", view=_modal(call, response.draft))
    else:
        errors = views.errors_by_block(draft.form_id, draft.on_page, response.errors)
        call.ack(response_action="errors", errors=errors)


def close_form(call: Call) -> None:
    call.ack()
    drafts.forget(call.engine, call.actor, call.metadata["draft"])


def show_when_ready(
    call: Call, build: Callable[[], Block], replace: bool = False, loading: Block | None = None
) -> None:
    """Opens the modal that `build` makes. If building is slow, a placeholder is shown first."""
    placeholder: list[Block | None] = []

    def hold_place() -> None:
        with suppress(SlackError):
            view = loading or views.loading_modal(call.channel)
            placeholder.append(call.show(view, replace, becomes_form=loading is None))

    timer = threading.Timer(PLACEHOLDER_SECONDS, hold_place)
    timer.start()
    try:
        try:
            view = build()
        finally:
            timer.cancel()
            timer.join()
    except Exception as error:
        if not placeholder and not replace:
            raise
        view = views.problem_modal(call.channel, explain(call.engine, error))
    if not placeholder:
        call.show(view, replace)
    elif opened := placeholder[0]:
        call.engine.slack.update_view(opened["id"], view, opened["hash"])
