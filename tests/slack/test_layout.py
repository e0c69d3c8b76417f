"""How a message's actions and lines are fitted to its limits."""

from hypothesis import given
from hypothesis import strategies as st

from bot.demo.sandbox.blockkit import problems
from bot.slack.blocks import Priority, actions, button, confirmation, section
from bot.slack.messages import Message, menu_of
from bot.slack.size import Line, Room, Size, count_words
from bot.slack.text import as_plain, link
from tests.support.sizes import excess

ASK = confirmation("Sure?", "It stops.", "Yes", "No")


def laid_out(*blocks):
    """The labels of the buttons, and the menu's options."""
    payload = Message("text", list(blocks)).payload()
    assert problems("message", payload) == []
    assert excess(payload["blocks"]) == []
    controls = [one for block in payload["blocks"] for one in block.get("elements", [block.get("accessory")])]
    labels = [one["text"]["text"] for one in controls if one and one["type"] == "button"]
    return labels, [option for one in controls if one for option in one.get("options", ())]


@given(st.lists(st.sampled_from(Priority), min_size=1, max_size=14), st.integers(0, 4))
def test_no_action_is_lost_and_no_button_is_less_likely_than_one_in_the_menu(priorities, rows):
    offered = [button(str(index), f"act_{index}", "1", priority=one) for index, one in enumerate(priorities)]
    listed = [section(f"*Row {row}*", button("Details", "show", str(row))) for row in range(rows)]
    labels, options = laid_out(*listed, actions(offered))
    assert len(labels) + len(options) == len(offered) + rows
    shown = [priorities[int(label)] for label in labels if label.isdigit()]
    in_menu = [priorities[int(label)] for one in options if (label := one["text"]["text"]).isdigit()]
    assert shown == sorted(shown)
    assert Priority.LOW not in shown
    assert max(shown, default=0) <= min(in_menu, default=Priority.LOW)


def test_a_button_that_asks_first_never_goes_into_the_menu():
    offered = [button(name, name, "1", priority=Priority.HIGH) for name in "abc"]
    labels, options = laid_out(actions([*offered, button("Cancel", "cancel", "1", confirm=ASK)]))
    assert (labels, [one["value"] for one in options]) == (["a", "b", "Cancel"], ["c 1"])


def test_the_actions_of_rows_say_which_row_they_are_for():
    def row(name):
        offers = menu_of([button("Edit", "edit", name), button("Skip next", "skip", name)])
        return section(f"🗓️ `{name}` · *Booked*\nEvery Monday", offers)

    _, options = laid_out(row("a_*"), row("b&c".replace("&", "&amp;")))
    assert [one["text"]["text"] for one in options][1:3] == [
        "Skip next: 🗓️ a_* · Booked",
        "Edit: 🗓️ b&c · Booked",
    ]
    assert options[0]["description"]["text"] == "Every Monday"


def test_words_are_counted_as_a_reader_sees_them():
    markup = f"❌ *Failed* · `load` <@U1> ▰▱ {link('https://example.com/a', 'Graph View')}"
    assert (as_plain(markup), count_words(markup)) == ("❌ Failed · load  ▰▱ Graph View", 4)


def test_a_line_is_never_cut_inside_quoted_text():
    assert Line("Noted: `Done. See wiki`. More follows.").shortened.markup == "Noted: `Done. See wiki`."


def test_a_line_is_shortened_before_it_is_left_out_and_the_first_always_stays():
    room = Room(Size(lines=4, words=8), "one two")
    why = Line("This has too many words to fit here.", quote="An error of any length does not count.")
    assert room.take([why, Line("Dropped.")]) == [why]
    room = Room(Size(lines=3, words=8), "one two")
    lines = [Line("It failed. Many more words follow this one."), Line("a b c d e f", "a b"), Line("no line")]
    assert [line.markup for line in room.take(lines)] == ["It failed.", "a b"]
    assert room.is_cut
