from bot.slack.blocks import Message, actions, button, confirmation, section


def sent(*blocks):
    """Each block's buttons, with a menu as the list of its options."""
    rows = [
        block.get("elements") or [block["accessory"]]
        for block in Message("", list(blocks)).payload()["blocks"]
    ]
    return [
        [
            [option["value"] for option in one["options"]] if "options" in one else one["action_id"]
            for one in row
        ]
        for row in rows
    ]


def offers(names, **options):
    return [button(name, name, "1", **options) for name in names]


def test_five_buttons_stay_in_sight():
    assert sent(section("a row", *offers("a")), actions(offers("bcde"))) == [["a"], list("bcde")]


def test_the_last_of_too_many_go_into_a_menu():
    assert sent(actions(offers("abcdef"))) == [[*"abcd", ["e 1", "f 1"]]]


def test_a_lists_rows_fold_before_the_messages_own_buttons():
    rows = [section("a run", button("Details", "show", str(number))) for number in range(3)]
    assert sent(*rows, actions(offers("abc"))) == [[["show 0"]], [["show 1"]], [["show 2"]], list("abc")]


def test_a_button_that_asks_first_is_never_folded():
    careful = offers("z", confirm=confirmation("Sure?", "It stops.", "Yes", "No"))
    assert sent(actions([*offers("abcde"), *careful])) == [[*"abcz", ["d 1", "e 1"]]]
