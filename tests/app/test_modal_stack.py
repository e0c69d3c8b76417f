"""Slack shows three views at most. No chain of modals asks for a fourth, and none loses what was typed."""

import pytest

from bot.forms.handlers import show_when_ready
from bot.kernel.database import tables
from bot.kernel.database.connection import Database
from bot.kernel.errors import Refusal
from bot.runs.views.lists import PAGE_SIZE
from bot.slack.blocks import actions, button, input_block, modal, option, section
from bot.slack.messages import Message
from tests.support.bot import run_id_on, trigger
from tests.support.in_process import engine_for, listening
from tests.support.memory_airflow import Dag, Task, fail

DAGS = [Dag("failing", Task("load", fail()))]
BUTTONS = actions(button(name, name) for name in ("Details", "Form", "Slow form", "Refused", "Log"))
VERBS = [option("Rerun", "rerun"), option("Skip", "skip")]
FORM = modal(
    "Form",
    [
        input_block("why", "Why", {"type": "plain_text_input", "action_id": "why"}),
        input_block("verb", "Verb", {"type": "radio_buttons", "action_id": "verb", "options": VERBS}),
        BUTTONS,
    ],
    "form",
    "Preview",
)


def refuse(_call):
    raise Refusal("You may not.")


def register(listen, slack):
    def preview(call):
        why = call.view["state"]["values"]["why"]["why"]["value"]
        view = modal("Preview", [section(f"Because {why}")], "preview", "Do it", close="Back")
        call.answer_slowly("push", lambda: refuse(call) if why.startswith("bad") else view)

    def slow_form(call):
        def build():
            slack.wait(lambda: "Asking Airflow" in slack.screen())
            return FORM

        show_when_ready(call, build)

    listen.command("status", lambda call: call.show(modal("List", [BUTTONS])))
    listen.action("Details", lambda call: call.reply(Message("More", [section("More about it"), BUTTONS])))
    listen.action("Log", lambda call: call.show(modal("Log", [section("The log"), BUTTONS])))
    listen.action("Form", lambda call: call.show(FORM))
    listen.action("Slow form", slow_form)
    listen.action("Refused", refuse)
    listen.view("form", preview)
    listen.view("preview", refuse)


@pytest.fixture
def views(tmp_path, slack, jane):
    """Opens so many views, one on top of the other."""
    slack.timeout = 20

    def views(depth):
        stack = jane.command("/dag-status").modal("List")
        for count in range(2, depth + 1):
            stack.click("Details")
            slack.wait(lambda count=count: stack.depth == count)
        return stack

    with (
        engine_for(tmp_path, slack) as engine,
        listening(engine, slack, lambda listen: register(listen, slack)),
    ):
        yield views


def filled(stack, why):
    return stack.fill("Why", why).choose("Verb", "Skip")


@pytest.mark.parametrize("opener", ["Form", "Slow form"])
@pytest.mark.parametrize("depth", [1, 2])
def test_a_form_leaves_room_for_its_preview_so_that_back_returns_to_it(views, depth, opener):
    stack = views(depth)
    stack.click(opener)
    filled(stack, "it is late").submit()
    assert stack.wait_text("Because it is late").depth == 3
    stack.close()
    assert stack.value("Why") == "it is late"


def test_the_third_view_gives_way_to_whatever_it_opens(views):
    stack = views(3)
    for name, text in [("Log", "The log"), ("Details", "More about it"), ("Form", "Why")]:
        stack.click(name)
        assert stack.wait_text(text).depth == 3
    filled(stack, "it is late").submit()
    assert stack.wait_text("Because it is late").depth == 3
    assert stack.view["close"]["text"] == "Cancel"


def test_an_error_in_the_third_view_is_shown_in_it(views):
    stack = views(3)
    stack.click("Refused")
    assert "More about it" in stack.wait_text("You may not.").text
    stack.click("Form")
    filled(stack, "it is late").click("Refused")
    assert stack.wait_text("You may not.").value("Why") == "it is late"

    stack.submit()
    stack.wait_text("Because it is late")
    for _ in range(2):
        assert stack.submit().updated
        assert (stack.text.count("You may not."), stack.submit_label) == (1, "Do it")
        assert "Because it is late" in stack.text


def test_a_form_in_the_third_view_comes_back_filled_in_when_its_preview_is_refused(views):
    stack = views(3)
    stack.click("Form")
    filled(stack, "bad luck").submit()
    stack.wait_text("You may not.")
    assert (stack.value("Why"), stack.value("Verb")) == ("bad luck", "Skip")


def test_a_task_is_previewed_from_a_list_that_was_opened_from_home(bot_in_process, jane):
    card = trigger(jane, "failing")
    card.wait_reply("failed")
    # Home offers "Show all" only to someone with more runs than it lists.
    db = Database(bot_in_process.settings["DAGBOT_DATABASE_URL"])
    with db.write() as connection:
        run = (
            connection.execute(tables.runs.select().where(tables.runs.c.owner_id == jane.id)).one()._asdict()
        )
        del run["id"]
        copies = [run | {"run_id": f"copy_{number}", "followed": False} for number in range(PAGE_SIZE)]
        connection.execute(tables.runs.insert(), copies)
    db.close()

    stack = jane.home("Show all").click("Show all").modal("1 to 10")
    stack.click("Next")
    stack.wait_text("11 to 11").click("Details")
    stack.wait_text(run_id_on(card)).click("Tasks…")
    stack.choose("Task", "load").choose("Action", "Mark as success").fill("Reason", "Checked by eye").submit()
    assert stack.wait_text("Mark load as a success").depth == 3
    stack.close()
    assert stack.value("Reason") == "Checked by eye"
