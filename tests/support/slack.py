"""Drives the sandbox the way people use Slack. Synchronous, and safe to use from many threads."""

import threading
from pathlib import Path

import yaml

from bot.demo.sandbox.server import Sandbox
from bot.demo.sandbox.workspace import BOT_USER_ID, Channel
from bot.slack.manifest import preview_domains, with_previews
from tests.support.slack_screen import Button, Home, Message, MessageForm, Modal, contains
from tests.support.waiting import wait_for

MANIFEST = Path(__file__).parents[2] / "manifest.yaml"
# As version 0.1.0 installed the app. Such an app must keep working.
RELEASED_MANIFEST = Path(__file__).with_name("released_manifest.yaml")
MAIN_CHANNEL = "data-pipelines"
# For AIRFLOW_PUBLIC_URL, which the bot only ever writes and reads in links.
PUBLIC_URL = "https://airflow.example.com/team"


def manifest_with_previews():
    return with_previews(yaml.safe_load(MANIFEST.read_bytes()), preview_domains([PUBLIC_URL]))


class Slack(Sandbox):
    def __init__(self, manifest=MANIFEST, port=0, *, budget_scale=1, timeout=60):
        super().__init__(manifest, port, budget_scale=budget_scale)
        self.timeout = timeout
        self._people = {}

    def person(self, name):
        user = self.workspace.find_user(name)
        assert user, f"Nobody is called {name!r}."
        return self._people.setdefault(user.id, Person(self, user))

    def add_person(self, name, zone="UTC", **details):
        return self.person(self.workspace.add_user(name, zone, **details).id)

    def channel(self, channel=MAIN_CHANNEL):
        found = channel if isinstance(channel, Channel) else self.workspace.find_channel(channel)
        assert found, f"There is no channel {channel!r}."
        return found

    def add_channel(self, name, **details):
        return self.workspace.add_channel(name, **details)

    def dm_between(self, *people):
        return self.workspace.direct_channel(*(person.id for person in people))

    def archive(self, channel):
        self.channel(channel).archived = True

    def share_externally(self, channel):
        self.run(self.client.share_externally(self.channel(channel)))

    def install_org_wide(self, *team_ids):
        self.state.app.org_teams = list(team_ids)

    def remove_bot(self, channel):
        self.channel(channel).members.discard(BOT_USER_ID)

    def invite_bot(self, channel):
        self.channel(channel).members.add(BOT_USER_ID)

    def group(self, handle="data-team"):
        return self.workspace.find_group(handle)

    def add_group(self, handle, *people, id=None):
        return self.workspace.add_group(handle, (person.id for person in people), id=id)

    def messages(self, channel=MAIN_CHANNEL, containing=None, *, replies=False):
        """What everyone sees in the channel, oldest first; with `replies`, its threads too."""
        stored = self.channel(channel).visible()
        shown = [Message(self, each) for each in stored if replies or each.broadcast or not each.thread_ts]
        return [each for each in shown if containing is None or contains(each.text, containing)]

    def wait_message(self, channel=MAIN_CHANNEL, containing=None, timeout=None, *, replies=False):
        return self.wait_among(
            lambda: self.messages(channel, replies=replies), containing, "a message", timeout
        )

    def calls_to(self, method):
        return [call for call in list(self.calls) if call.method == method]

    def wait_connected(self, connections=None, timeout=None):
        self.wait(
            lambda: self.connected if connections is None else self.connections >= connections,
            "the app to connect",
            timeout,
        )

    def wait_among(self, messages, containing, what, timeout=None):
        """The newest of `messages()` that has the text."""
        return self.wait(
            lambda: next((each for each in reversed(messages()) if contains(each.text, containing)), None),
            what if containing is None else f"{what} with {containing!r}",
            timeout,
        )

    def wait(self, condition, what="a condition", timeout=None):
        """Like `wait_for`, but wakes as soon as Slack changes, and shows the screen on failure."""
        __tracebackhide__ = True
        journal = self.state.journal
        seen = journal.version

        def pause(seconds):
            nonlocal seen
            journal.wait_for_change(seen, seconds)
            seen = journal.version

        timeout = self.timeout if timeout is None else timeout
        return wait_for(
            condition, timeout, what=lambda: f"{what}.\n{self.screen()}", interval=0.2, pause=pause
        )

    def screen(self):
        """The latest of everything, for a failure message."""
        lines = [f"--- {self.connections} socket(s)"]
        for channel in list(self.workspace.channels.values()):
            for stored in [each for each in list(channel.messages.values()) if not each.deleted][-12:]:
                place = channel.id if channel.direct else f"#{channel.name}"
                place += f", reply to {stored.thread_ts}" if stored.thread_ts else ""
                place += f", only for {stored.only_for}" if stored.only_for else ""
                lines += [f"--- message {stored.ts} in {place}", Message(self, stored).text]
        for view in list(self.state.views.open_views.values())[-6:]:
            person = self.person(view.user_id)
            form = Modal(person, [view], view) if view.definition["type"] == "modal" else Home(person)
            lines += [f"--- {view.definition['type']} of {person.name}", form.text, f"errors: {view.errors}"]
        lines += [f"--- refused: {call.method}: {call.error}" for call in self.calls[-30:] if call.error]
        lines += [f"--- VIOLATION {each.kind}: {each.detail}" for each in self.violations[-10:]]
        return "\n".join(lines)


class Person:
    def __init__(self, slack, user):
        self.slack = slack
        self.user = user
        self.id = user.id
        self.name = user.name
        self._this_thread = threading.local()

    def __repr__(self):
        return f"<Person {self.name}>"

    @property
    def dm(self):
        """Their conversation with the bot."""
        return self.slack.workspace.direct_channel(self.id, BOT_USER_ID)

    @property
    def ephemerals(self):
        channels = list(self.slack.workspace.channels.values())
        stored = [each for channel in channels for each in channel.visible(self.id) if each.only_for]
        return [Message(self.slack, each) for each in sorted(stored, key=lambda each: each.ts)]

    def wait_ephemeral(self, containing=None, timeout=None):
        return self.slack.wait_among(lambda: self.ephemerals, containing, "an ephemeral message", timeout)

    def deactivate(self):
        self.user.deleted = True

    def do(self, action, *arguments):
        """Runs one of the client's actions as this person, once the app is connected."""
        self.slack.wait_connected()
        return self.slack.run(action(self.user, *arguments))

    def say(self, text, channel=MAIN_CHANNEL, thread_ts=None):
        said = self.slack.client.write(self.user, self.slack.channel(channel), text, thread_ts)
        return Message(self.slack, self.slack.run(said))

    def command(self, typed, channel=MAIN_CHANNEL):
        return self._reply(self.do(self.slack.client.command, self.slack.channel(channel), typed))

    def use(self, surface, control, value=None):
        return self._reply(self.do(self.slack.client.use, surface, control, value))

    def click(self, screen, text=None, *, near=None, confirm=True):
        """Presses a button or menu item of a message, modal or Home tab, or a `Button` found earlier.

        With `confirm=False` the person backs out of the confirmation dialog, which must exist.
        """
        if isinstance(screen, Reply):
            screen = screen.message
        button = screen if isinstance(screen, Button) else screen.button(text, near)
        if not confirm:
            assert button.confirmation, f"{text!r} asks for no confirmation."
            return None
        return self.use(button.surface, button.control, button.option)

    def run_again(self, message, way="New run…"):
        """Presses Run again, and then this choice in its dialog."""
        dialog = self.click(message, "Run again").modal("What should run?")
        dialog.click(way)
        self.slack.wait(lambda: dialog.closed or "What should run?" not in dialog.text, "the dialog to go")
        return dialog

    def dag_details(self, name, containing=None, channel=MAIN_CHANNEL):
        """The modal behind a DAG's status."""
        return self.click(self.command(f"/dag-status {name}", channel).wait_text(), "Details").modal(
            containing
        )

    def on(self, message):
        """The message's menus and pickers, with `.choose`, `.options` and `.pick` as in a modal."""
        return MessageForm(self, message)

    def send(self, payload, channel=None):
        """Sends any interaction payload. The user, team and trigger ID are filled in unless given."""
        return self._reply(
            self.do(self.slack.client.improvise, channel and self.slack.channel(channel), payload)
        )

    def modal(self, containing=None, timeout=None):
        """The modal that this thread's last command or click opens; if that opens none, their newest."""
        views = self.slack.state.views

        def stack():
            trigger = views.triggers.get(getattr(self._this_thread, "trigger_id", None))
            if trigger and (trigger.opened or trigger.inside):
                return trigger.opened or trigger.inside
            may_still_open = trigger and trigger.opened is None and not views.expired(trigger)
            return None if may_still_open else views.newest_stack(self.id)

        return self.wait_modal(stack, containing, timeout)

    def wait_modal(self, stack, containing, timeout):
        def find():
            views = stack()
            modal = next((Modal(self, views, top) for top in (views or [])[-1:]), None)
            return modal if modal and contains(modal.text, containing) else None

        return self.slack.wait(
            find, "a modal" if containing is None else f"a modal with {containing!r}", timeout
        )

    @property
    def has_modal(self):
        return self.slack.state.views.newest_stack(self.id) is not None

    def home(self, containing=None, timeout=None):
        """Opens the Home tab and waits for the app to publish it anew."""
        homes = self.slack.state.views.homes
        before = self.id in homes and homes[self.id].hash
        self.do(self.slack.client.open_app)
        self.slack.wait(lambda: self.id in homes and homes[self.id].hash != before, "the Home tab", timeout)
        return Home(self).wait_text(containing, timeout)

    def _reply(self, outcome):
        reply = Reply(self, outcome)
        if reply.trigger_id:
            self._this_thread.trigger_id = reply.trigger_id
        return reply


class Reply:
    """What came of one command or click."""

    def __init__(self, person, outcome):
        self.person = person
        self.payload = outcome.payload or {}
        self.ack = outcome.ack
        self.acked = outcome.ack is not None
        self.trigger_id = self.payload.get("trigger_id")

    @property
    def messages(self):
        """So far: answers in the acknowledgement or by response URL, and ephemeral posts since then."""
        slack = self.person.slack
        channels = list(slack.workspace.channels.values())
        stored = [each for channel in channels for each in channel.visible(self.person.id)]
        return [Message(slack, each) for each in sorted(filter(self._answers, stored), key=lambda m: m.ts)]

    def _answers(self, message):
        if message.answers:
            return message.answers == self.trigger_id
        # A trigger ID starts with the time at which it was issued.
        return message.only_for and message.ts > self.trigger_id

    def wait_text(self, containing=None, timeout=None):
        """Waits for an answer with this text, and returns that message."""
        return self.person.slack.wait_among(lambda: self.messages, containing, "an answer", timeout)

    @property
    def message(self):
        """Waits for an answer; the newest if there are several."""
        return self.wait_text()

    @property
    def text(self):
        self.wait_text()
        return "\n".join(message.text for message in self.messages)

    def modal(self, containing=None, timeout=None):
        trigger = self.person.slack.state.views.triggers[self.trigger_id]
        return self.person.wait_modal(lambda: trigger.opened or trigger.inside, containing, timeout)
