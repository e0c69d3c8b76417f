import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.demo.sandbox.blockkit import problems
from bot.demo.sandbox.markup import Reader
from bot.demo.sandbox.workspace import Workspace
from tests.demo.sandbox.blocks import actions, button, field, modal, option, options, plain, section


def numbered(count):
    return options(*map(str, range(count)))


LIMITS = {
    "title": (24, lambda size: modal(section("x"), title=plain("x" * size))),
    "blocks": (100, lambda size: modal(*[section("x")] * size)),
    "metadata": (3000, lambda size: modal(section("x"), private_metadata="x" * size)),
    "section": (3000, lambda size: modal(section("x" * size))),
    "emoji": (1500, lambda size: modal(section("🙂" * size))),
    "button": (75, lambda size: modal(actions(button("x" * size)))),
    "buttons": (25, lambda size: modal(actions(*(button(str(n)) for n in range(size))))),
    "options": (100, lambda size: modal(field("x", "static_select", options=numbered(size)))),
    "option": (75, lambda size: modal(field("x", "static_select", options=options("x" * size)))),
    "checkboxes": (10, lambda size: modal(field("x", "checkboxes", options=numbered(size)))),
    "default": (3000, lambda size: modal(field("x", initial_value="x" * size))),
    "bytes": (81, lambda size: modal(*[section("x" * 3000)] * size)),
}


@pytest.mark.parametrize(("most", "build"), LIMITS.values(), ids=LIMITS)
def test_a_view_passes_at_each_limit_and_fails_past_it(most, build):
    assert problems("modal", build(most)) == []
    assert problems("modal", build(most + 1))


@pytest.mark.parametrize(
    ("blocks", "reason"),
    [
        ([section("")], "1 to 3000 characters"),
        ([section("x", colour="red")], "additional property: colour"),
        ([field("x"), field("x")], "block_id must be unique"),
        ([field("x", initial_value=None)], "must be a string"),
        ([field("x", "static_select", options=options("a", "a"))], "values must be unique"),
        ([field("x", "static_select", options=options("a"), initial_option=option("b"))], "must match"),
        ([field("x", "datepicker", initial_date="2027-02-30")], "real date"),
        ([field("x", "datetimepicker", initial_date_time=999_999_999)], "must be an integer from"),
        ([field("x", "number_input")], "is_decimal_allowed"),
    ],
)
def test_a_malformed_view_is_refused_with_the_reason(blocks, reason):
    (problem,) = problems("modal", modal(*blocks))
    assert reason in problem


@given(st.text("<>&@!#|:/;ab ltgmp"))
def test_escaped_text_reads_back_as_itself_with_nothing_live(text):
    escaped = "." + text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    spans = Reader(Workspace("bot")).mrkdwn(escaped, link_urls=False, link_names=False)
    assert "".join(span.text for span in spans) == f".{text}"
    assert not any(span.url or span.mention for span in spans)
