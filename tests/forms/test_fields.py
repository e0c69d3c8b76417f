"""Which field a declaration gives, and what it makes of what people enter."""

import pytest

from bot.forms.model import Control, Unreadable
from bot.forms.rules.declaration import as_written, declare
from bot.forms.rules.entries import NOTHING
from bot.forms.rules.form import read_values
from bot.forms.rules.source import Argument
from bot.forms.views import distinct, form_modal, remark_of
from bot.kernel.errors import Refusal
from bot.kernel.secrets.values import is_secret_param
from tests.support.forms import ZONE, draft_of, field, param, same, sent, submit_untouched

STRING, INTEGER, NUMBER = {"type": "string"}, {"type": "integer"}, {"type": "number"}
DATE_TIME = STRING | {"format": "date-time"}
# A picker cannot show this, so the field takes text.
LONG_AGO = "1990-01-01T00:00:00+00:00"


@pytest.mark.parametrize(
    ("default", "schema", "control"),
    [
        ("a", {}, Control.TEXT),
        (1, {}, Control.NUMBER),
        (True, {}, Control.CHECKBOX),
        (["a"], {}, Control.LINES),
        ({"a": 1}, {}, Control.JSON),
        (None, {"type": "boolean"}, Control.SELECT),
        ("a", STRING | {"format": "multiline"}, Control.PARAGRAPH),
        ("a", STRING | {"format": "no-such-format", "min": 9, "nullable": True, "help": "x"}, Control.TEXT),
        ("2027-01-01", STRING | {"format": "date"}, Control.DATE),
        (None, DATE_TIME, Control.DATE_TIME),
        (LONG_AGO, DATE_TIME, Control.TEXT),
        (1, {"const": 1}, Control.HIDDEN),
        ([], {"type": "array", "examples": ["a"]}, Control.MULTI_SELECT),
        ([], {"type": "array", "items": {"type": "object"}}, Control.JSON),
        ("a", {"oneOf": [{"const": "a", "title": "A"}, {"const": "b"}]}, Control.SELECT),
        (None, {"anyOf": [INTEGER, {"type": "null"}]}, Control.NUMBER),
        ("a", {"$ref": "#/$defs/x", "$defs": {"x": {"enum": ["a"]}}}, Control.SELECT),
    ],
)
def test_the_control_suits_the_declaration(default, schema, control):
    assert field(default, **schema).control is control


@pytest.mark.parametrize(
    ("default", "schema", "typed", "value"),
    [
        (1, NUMBER | {"minimum": 0, "maximum": 1}, "0.25", 0.25),
        (1.5, {}, "2", 2),
        (10**30, INTEGER, " −12345678901234567890 ", -12345678901234567890),
        ("a", STRING, "007", "007"),
        ("a", STRING, "  it’s <b> ", "it’s <b>"),
        (None, {}, "5", "5"),
        ("a", {"type": ["string", "null"]}, "", None),
        ("a", {}, "", None),
        (["a"], {"type": "array"}, "", []),
        (["a"], {"type": "array"}, " b \r\n\r\n1", ["b", "1"]),
        ([1], {"type": "array"}, "2\n3", [2, 3]),
        ([], {"type": "array", "items": NUMBER}, "1\n2.5", [1, 2.5]),
        ([], {"type": "array", "items": {"type": "object"}}, '[{"a": 1}]', [{"a": 1}]),
        ({}, {"type": "object"}, "{“a”: [true]}", {"a": [True]}),
        ({}, {"type": "object"}, '{"a": "“b”"}', {"a": "“b”"}),
        ("auto", {"type": ["integer", "string"]}, "12", 12),
        ("auto", {"type": ["integer", "string"]}, '"12"', "12"),
        ("auto", {"type": ["integer", "string"]}, "012", "012"),
        (None, STRING | {"format": "time"}, "19:30", "19:30:00"),
        (None, STRING | {"format": "duration"}, "1 day, 2h 30 min", "P1DT2H30M"),
        (LONG_AGO, DATE_TIME, "1995-07-01 6pm", "1995-07-01T16:00:00+00:00"),
        (LONG_AGO, DATE_TIME, "1995-07-01T18:00-08:00", "1995-07-01T18:00:00-08:00"),
    ],
)
def test_an_entry_gives_a_value_of_the_right_type(default, schema, typed, value):
    assert same(sent(field(default, **schema), typed), value)


@pytest.mark.parametrize(
    ("default", "schema", "typed", "advice"),
    [
        ("a", STRING, " ", "needs a value"),
        (10**30, INTEGER, "1,500", "without commas"),
        (10**30, INTEGER, "1.000", "no point"),
        (1, NUMBER, "0.12345678901234567890", "cannot be sent exactly"),
        (1, NUMBER, "nan", "Enter a number"),
        (1, INTEGER | {"maximum": 9}, "10", "at most 9"),
        ("abc", STRING | {"minLength": 3}, "ab", "at least 3 characters; it has 2"),
        ("1", STRING | {"pattern": r"^\d+$"}, "x", "expected form. Write it like “1”"),
        ("a", STRING | {"pattern": "^(a|a)+$"}, "a" * 60 + "!", "too long to check|must match"),
        (None, STRING | {"format": "email"}, "jane", "email address"),
        (None, STRING | {"format": "duration"}, "soon", "a duration"),
        (LONG_AGO, DATE_TIME, "03/04/2027 10:00", "Write 2027-03-04 or 2027-04-03"),
        (LONG_AGO, DATE_TIME, "2027-10-31 02:30", "clocks change"),
        ([1], {"type": "array"}, "1\nx", "In item 2"),
        ({}, {"type": "object"}, "{'a': 1}", "not valid JSON"),
        ({}, {"type": "object"}, '{"a": 1, "a": 2}', "there twice"),
        ({}, {"type": "object"}, "[" * 2000, "nested more than"),
        ({}, {"type": "object"}, "[1]", "a JSON object"),
        ({"n": 1}, {"type": "object", "properties": {"n": INTEGER}}, '{"n": "1"}', "In “n”: Enter a whole"),
    ],
)
def test_a_wrong_entry_gets_advice(default, schema, typed, advice):
    with pytest.raises(Unreadable, match=advice):
        sent(field(default, **schema), typed)


def test_choices_that_look_alike_keep_their_types_and_are_told_apart():
    values = [1, "1", True, "01", None, {"a": 1}]
    one = field(1, enum=values)
    assert same([sent(one, choice.key) for choice in one.choices], values)
    assert len({choice.label for choice in one.choices}) == len(values)


def test_a_default_that_breaks_its_schema_is_explained():
    assert "The DAG's default, “0”, does not fit" in remark_of(field(0, type="integer", minimum=1))


def test_an_optional_field_with_a_broken_default_is_not_quietly_sent_as_null():
    with pytest.raises(Unreadable):
        sent(field("yesterday", type=["string", "null"], format="date"))


def test_a_broken_default_is_not_mended_by_slack_trimming_it():
    _, errors = submit_untouched(
        draft_of([param("x", " a", type="string", format="multiline", pattern="^a")])
    )
    assert list(errors) == ["x"]


def test_markdown_help_reads_as_plain_text():
    one = field(description_md="**Bold** `code`, see [the wiki](https://example.com/x)")
    assert one.help == "Bold code, see the wiki (https://example.com/x)"


@pytest.mark.parametrize(
    ("one", "is_secret"),
    [
        *[(param(name), True) for name in ("github_token", "dbPassword", "AWS_SECRET_ACCESS_KEY", "apikey")],
        *[(param(name), False) for name in ("max_tokens", "s3_secret_name", "token_file", "sort_key")],
        (param("pin", format="password"), True),
        (param("refresh_token", False), False),
        (param("credentials", "dev", enum=["dev", "prod"]), False),
    ],
    ids=lambda one: getattr(one, "name", None),
)
def test_only_a_plain_secret_is_one(one, is_secret):
    assert is_secret_param(one) is is_secret


def test_a_form_shows_no_secret_of_the_dags_and_sends_them_whole():
    dsn, other = "postgres://bob:hunter2@db/x", "postgres://bob:hunter2@db/y"
    params = [
        param("api_token", "hunter2", "Such as hunter2.", examples=["hunter2"]),
        param("fixed_token", "hunter2", const="hunter2"),
        param("pin", "hunter2", format="password", enum=["hunter2"]),
        param("database", {"host": "h", "password": "hunter2"}),
        param("dsn", dsn, f"Such as {other}", examples=[other]),
        param("target", other, enum=[dsn, other]),
        param("targets", [dsn, "plain"], type="array"),
        param("broken", {"password": "hunter2"}, type="array"),
        param("too_long", dsn + "x" * 100, type="integer"),
    ]
    draft = draft_of(params)
    assert "hunter2" not in str(form_modal(draft, "C1"))
    assert [sent(one) for one in draft.fields[:7]] == [NOTHING] * 3 + [one.default for one in params[3:7]]


def test_the_secret_default_of_an_argument_is_sent_with_the_form_alone():
    draft = draft_of([], [Argument(param("api_token", "hunter2", type="string"), False)])
    assert "hunter2" not in str(form_modal(draft, "C1"))
    assert submit_untouched(draft) == ({"api_token": "hunter2"}, {})


def test_an_edit_beside_a_hidden_secret_never_sends_the_mask():
    one = field({"host": "h", "password": "hunter2"})
    with pytest.raises(Unreadable, match="Type the real one"):
        sent(one, one.shown.replace('"h"', '"other"'))


@pytest.mark.parametrize(
    "labels",
    [
        ["x" * 200 + str(n) for n in range(100)],
        [f"{'x' * 90}{n}{'y' * 90}" for n in range(100)],
        [f"{'😀' * 60}{a}{'x' * 60}{b}{'😀' * 60}" for a in "ab" for b in "cd"],
        ["same", "same"],
    ],
)
def test_long_labels_stay_distinguishable(labels):
    shortened = distinct(labels)
    assert len(set(shortened)) == len(labels)
    assert all(len(label.encode("utf-16-le")) <= 150 for label in shortened)


def test_labels_that_differ_in_the_middle_show_where():
    north, south = distinct([f"{'x' * 90}_{part}_{'y' * 90}" for part in ("north", "south")])
    assert "north" in north
    assert "south" in south


def listed(name, default=None, **source):
    return param(name, default, type="string", **{"x-dagbot": source})


@pytest.mark.parametrize("text", ["a\r\n\r\n b \n", '["a", "b"]', "\ufeffa\nb\na"])
def test_a_variable_lists_choices_by_line_or_as_json(text):
    (one,) = draft_of([listed("x", variable="v")], variables={"v": text}).fields
    assert [choice.value for choice in one.choices] == ["a", "b"]


@pytest.mark.parametrize(
    ("params", "text", "reason"),
    [
        ([listed("x", variable="v")], None, "“v”, which does not exist"),
        ([listed("x", variable="v")], '["a",]', "not valid JSON"),
        ([listed("x", varaible="v")], "a", "should have “variable”"),
        ([listed("x", variable="v", depends_on="y")], "{}", "“y”, which is no field"),
        ([listed("x", variable="v", depends_on="x")], "{}", "depends on it in turn"),
        ([param("y"), listed("x", variable="v", depends_on="y")], "a", "JSON object of lists"),
        ([param("my_token"), listed("x", variable="v", depends_on="my_token")], "{}", "is a secret"),
    ],
)
def test_a_list_that_cannot_be_read_blocks_the_form(params, text, reason):
    with pytest.raises(Refusal, match=reason):
        draft_of(params, variables={"v": text})


def test_a_default_that_does_not_fit_the_other_field_is_not_sent():
    params = [listed("city", "Osaka", variable="v", depends_on="country"), param("country", "Japan")]
    draft = draft_of(params, variables={"v": '{"Japan": ["Osaka"], "Kenya": ["Nairobi"]}'})
    assert [one.name for one in draft.fields] == ["country", "city"]
    assert read_values(draft.fields, {}, ZONE).values == {"country": "Japan", "city": "Osaka"}
    assert "Nairobi" in read_values(draft.fields, {"country": "Kenya"}, ZONE).errors["city"]


def test_sections_stay_together_and_sorted_params_get_their_order_back():
    params = [param("a", section="S"), param("end"), param("m", section="S"), param("start")]
    written = as_written(params, """params={'start': 1, "m": 2, "end": 3, "a": 4}""")
    assert [one.name for one in declare(written, None, {}).fields] == ["start", "end", "m", "a"]
