"""Messages, modals and the Home tab as a person sees them. Each object is live: it shows the present."""

from dataclasses import dataclass
from datetime import UTC, date, datetime, time
from zoneinfo import ZoneInfo

from bot.demo.sandbox.controls import Control, controls, listed_options, state_values
from bot.demo.sandbox.markup import Reader
from bot.demo.sandbox.views import View
from bot.demo.sandbox.workspace import Unfurl


def contains(text, wanted):
    """`wanted` is None, a string, a compiled pattern, or a list of these that must all be there."""
    if isinstance(wanted, list | tuple):
        return all(contains(text, each) for each in wanted)
    return wanted is None or bool(wanted.search(text) if hasattr(wanted, "search") else wanted in text)


def best_match(wanted, named):
    """From (name, thing) pairs: the first with exactly that name, else the first that contains it."""
    named = list(named)
    exact = [thing for name, thing in named if name == wanted]
    return next(iter(exact or [thing for name, thing in named if contains(name, wanted)]), None)


def option_text(option):
    return option["text"]["text"]


def plain(paragraphs):
    return "\n".join("".join(span.text for span in spans) for spans in paragraphs)


@dataclass(frozen=True)
class Button:
    """A button or menu item as it was when found. Pressing it later is a click on a stale screen."""

    surface: object
    control: Control
    option: dict | None = None

    @property
    def confirmation(self):
        confirm = self.control.element.get("confirm")
        return confirm and f"{confirm['title']['text']}\n{confirm['text']['text']}"


class Screen:
    def __init__(self, slack):
        self.slack = slack
        self._reader = Reader(slack.workspace)

    @property
    def blocks(self):
        return self.surface.blocks

    def _paragraphs(self):
        return list(self._reader.paragraphs(self.blocks))

    @property
    def text(self):
        """All visible text, without markup; a mention reads @name and a date as its fallback."""
        return plain(self._paragraphs())

    @property
    def links(self):
        """Label to URL, for every live link, link button and overflow link."""
        spans = {span.text: span.url for spans in self._paragraphs() for span in spans if span.url}
        items = [option for control in controls(self.blocks) for option in listed_options(control.element)]
        return spans | {option_text(option): option["url"] for option in items if "url" in option}

    @property
    def buttons(self):
        return [each.element["text"]["text"] for each in controls(self.blocks) if each.kind == "button"]

    @property
    def menu_items(self):
        return [name for name, button in self._pressable() if button.option]

    def _pressable(self, near=None):
        surface = self.surface
        blocks = surface.blocks
        if near is not None:
            # In a crowded message, a row's action is in the menu, under the row's first two lines.
            for label, button in self._pressable():
                row = button.option and f"{label}\n{button.option.get('description', {}).get('text', '')}"
                if row and ": " in label and contains(row, near):
                    yield label.partition(": ")[0], button
            texts = (plain(self._reader.paragraphs([block])) for block in blocks)
            blocks = blocks[next((i for i, text in enumerate(texts) if contains(text, near)), len(blocks)) :]
        for control in controls(blocks):
            if control.kind == "button":
                yield control.element["text"]["text"], Button(surface, control)
            elif control.block["type"] != "input" and not control.holds_several:
                for option in listed_options(control.element):
                    yield option_text(option), Button(surface, control, option)

    def button(self, text, near=None, timeout=None):
        """Waits for a button or menu item; with `near`, the first in or after the block with that text."""
        return self.slack.wait(lambda: best_match(text, self._pressable(near)), f"a button {text!r}", timeout)

    def wait_text(self, wanted, timeout=None):
        self.slack.wait(lambda: contains(self.text, wanted), f"{wanted!r} in {type(self).__name__}", timeout)
        return self

    def __repr__(self):
        return f"<{type(self).__name__} {self.text!r}>"


class Message(Screen):
    def __init__(self, slack, stored):
        super().__init__(slack)
        self.surface = stored

    def __getattr__(self, name):
        """ts, thread_ts, channel_id, user_id, pings, notified, files, metadata, edits, deleted, broadcast."""
        return getattr(self.surface, name)

    def __eq__(self, other):
        return isinstance(other, Message) and self.surface is other.surface

    def __hash__(self):
        return hash(self.surface)

    def _paragraphs(self):
        return self._reader.shown(self.surface)

    @property
    def fallback(self):
        """The top-level text as sent, which notifications show."""
        return self.surface.text

    @property
    def on_phone(self):
        """All that a notification shows: the top-level text, without markup."""
        return plain([self._reader.top_level(self.surface)])

    @property
    def mentions(self):
        """Live mentions now. `pings` is who was notified, which no edit changes."""
        return self._reader.mentions(self.surface)

    @property
    def ephemeral(self):
        return self.surface.only_for is not None

    @property
    def replies(self):
        channel = self.slack.channel(self.channel_id)
        return [Message(self.slack, each) for each in channel.visible() if each.thread_ts == self.ts]

    def wait_reply(self, containing=None, timeout=None):
        return self.slack.wait_among(lambda: self.replies, containing, "a reply in the thread", timeout)

    def wait_file(self, timeout=None):
        """The first file in the thread: `.name`, `.title`, `.alt_text`, `.content`."""
        return self.slack.wait(
            lambda: next((file for each in [self, *self.replies] for file in each.files), None),
            "a file in the thread",
            timeout,
        )

    def wait_preview(self, url):
        self.slack.wait(lambda: url in self.unfurls, f"a preview of {url}")
        return Preview(self.slack, Unfurl(self.surface, url))

    def delete(self):
        self.surface.deleted = True


class Preview(Screen):
    def __init__(self, slack, unfurl):
        super().__init__(slack)
        self.surface = unfurl


class Form(Screen):
    """A screen with inputs. A field is found by its label, its section's text, its placeholder or an ID."""

    def __init__(self, person):
        super().__init__(person.slack)
        self.person = person

    def _label(self, control):
        text = control.block.get("label") or control.block.get("text") or control.element.get("placeholder")
        return plain([self._reader.text(text)]) if text else control.ids[1]

    def _fields(self):
        return [(self._label(each), each) for each in controls(self.blocks) if each.holds_value]

    @property
    def labels(self):
        return [label for label, _ in self._fields()]

    def field(self, label, timeout=None):
        """Waits for the field: `.kind`, `.block`, `.element`."""

        def find():
            fields = self._fields()
            by_id = (each for _, each in fields if label in each.ids)
            placeholders = ((each.element.get("placeholder", {}).get("text", ""), each) for _, each in fields)
            return best_match(label, fields) or next(by_id, None) or best_match(label, placeholders)

        return self.slack.wait(find, f"a field {label!r}", timeout)

    def value(self, label):
        """Text, an option's text, a list of those, a date or time as text, an aware datetime, or None."""
        control = self.field(label)
        surface = self.surface
        value = control.value(
            state_values([control.block], surface.values if isinstance(surface, View) else {})
        )
        if control.kind == "datetimepicker":
            return value and datetime.fromtimestamp(value, UTC)
        if control.kind == "multi_users_select":
            return [self.slack.workspace.users[user_id].name for user_id in value]
        if control.holds_several:
            return [option_text(option) for option in value]
        return option_text(value) if isinstance(value, dict) else value

    def _field_of_kind(self, label, *kinds):
        control = self.field(label)
        assert any(kind in control.kind for kind in kinds), f"{label!r} is a {control.kind}"
        return control

    def _enter(self, control, value):
        self.person.use(self.surface, control, value)
        return self

    def fill(self, label, text):
        return self._enter(self._field_of_kind(label, "_input"), str(text))

    def clear(self, label):
        return self._enter(self.field(label), None)

    def pick(self, label, when):
        """A date, a time or a datetime, or any of them in ISO form. A naive one is in the picker's zone."""
        control = self._field_of_kind(label, "picker")
        text = when if isinstance(when, str) else when.isoformat()
        if control.kind == "datepicker":
            return self._enter(control, date.fromisoformat(text).isoformat())
        if control.kind == "timepicker":
            return self._enter(control, time.fromisoformat(text).strftime("%H:%M"))
        moment = datetime.fromisoformat(text)
        moment = moment.replace(tzinfo=moment.tzinfo or self.zone_of(label))
        return self._enter(control, int(moment.timestamp()))

    def zone_of(self, label):
        """The time zone in which the person reads this picker."""
        user = self.person.user
        return ZoneInfo(self.field(label).shown_zone(user.device_zone or user.zone))

    def _offered(self, control, query):
        groups = self.person.do(self.slack.client.options, self.surface, control, query)
        assert groups is not None, f"The options did not load.\n{self.slack.screen()}"
        return [option for group in groups for option in group["options"]]

    def options(self, label, query=""):
        return [option_text(option) for option in self._offered(self.field(label), query)]

    def choose(self, label, *texts, query=None):
        """Makes the selection exactly these options. A search is typed as `query`, or as each text."""
        control = self._field_of_kind(label, "select", "checkboxes", "radio_buttons")
        chosen = []
        for text in texts:
            typed = query if query is not None else text if "external" in control.kind else ""
            offered = [(option_text(option), option) for option in self._offered(control, typed)]
            option = best_match(text, offered)
            assert option, f"{label!r} offers no {text!r}, only {[name for name, _ in offered]}"
            chosen.append(option["value"] if control.kind == "multi_users_select" else option)
        assert control.holds_several or len(chosen) == 1, f"{label!r} takes one option"
        return self._enter(control, chosen if control.holds_several else chosen[0])

    def click(self, text, **how):
        return self.person.click(self, text, **how)


class MessageForm(Form):
    """The menus and pickers of a message, in one person's hands."""

    def __init__(self, person, message):
        super().__init__(person)
        self.surface = message.surface


class Home(Form):
    @property
    def surface(self):
        return self.slack.state.views.homes[self.person.id]


class Modal(Form):
    """Shows the top view of its stack, or the last one seen once it is closed."""

    def __init__(self, person, stack, top):
        super().__init__(person)
        self._stack = stack
        self._top = top

    @property
    def surface(self):
        self._top = next(reversed(self._stack[:]), self._top)
        return self._top

    @property
    def view(self):
        """As the app would receive it."""
        return self.surface.as_json()

    @property
    def title(self):
        return self.surface.definition["title"]["text"]

    @property
    def submit_label(self):
        return self.surface.definition.get("submit", {}).get("text")

    @property
    def text(self):
        return f"{self.title}\n{super().text}"

    @property
    def depth(self):
        return len(self._stack)

    @property
    def closed(self):
        return not self._stack

    @property
    def errors(self):
        return self._by_label(self.surface.errors)

    def _by_label(self, errors):
        labels = {control.ids[0]: label for label, control in self._fields()}
        return {labels.get(block_id, block_id): error for block_id, error in errors.items()}

    def submit(self):
        """Waits for a submit button, as a view that is still loading has none."""
        assert not self.closed, "The modal is closed."
        self.slack.wait(lambda: self.submit_label, "a submit button")
        view = self.surface
        return Submission(self, view, self.person.do(self.slack.client.submit, view))

    def close(self, whole_stack=False):
        self.slack.run(self.slack.client.close(self.person.user, self.surface, whole_stack=whole_stack))


class Submission:
    def __init__(self, modal, view, outcome):
        self.modal = modal
        self._view = view
        self.payload = outcome.payload
        self.ack = outcome.ack
        self.sent = outcome.payload is not None
        self.acked = outcome.ack is not None
        self.errors = modal._by_label(outcome.errors)
        action = (outcome.ack or {}).get("response_action")
        self.closed = self.acked and action in (None, "clear")
        self.updated = action == "update"
        self.pushed = action == "push"

    def replay(self):
        """Sends the very same view again, as when a person presses the button after a connection error."""
        outcome = self.modal.person.do(
            self.modal.slack.client.send_submission, self._view, self.payload["view"]
        )
        return Submission(self.modal, self._view, outcome)

    def __repr__(self):
        return f"<Submission sent={self.sent} acked={self.acked} errors={self.errors} {self.modal!r}>"
