"""Values typed after `/trigger DAG`."""

import json
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.forms.rules.form import read_values, start_each
from bot.forms.rules.prefill import LONGEST_COMMAND, Typed, match_names, read_command, with_typed
from bot.kernel.errors import Refusal
from bot.kernel.text import clean_command
from tests.support.forms import ZONE, draft_of, param, same

FIELDS = draft_of(
    [
        param("region", "EMEA", enum=["APAC", "EMEA"]),
        param("priority", 2, enum=[1, 2], values_display={"1": "Urgent"}),
        param("dry_run", False, type="boolean"),
        param("label", "none", type=["string", "null"], title="Report name"),
        param("rows", 5, type="integer"),
        param("ids", [], type="array", items={"type": "integer"}),
        param("formats", [], type="array", items={"enum": ["csv", "json"]}),
        param("day", "2027-01-01", type="string", format="date"),
        param("at", None, type=["string", "null"], format="date-time"),
        param("options", {}, type="object"),
        param("env", "dev"),
        param("version", 3, const=3),
        param("api_token", None),
    ]
).fields


def prefilled(text):
    """The values of the untouched form, its errors, and everything that it says."""
    command = read_command(clean_command(f"sales {text}"), ["main"])
    assert command.dag_name == "sales"
    typed, notices = match_names(FIELDS, command.values)
    fields = start_each(FIELDS, lambda f: with_typed(f, typed[f.name], ZONE) if f.name in typed else f)
    said = " ".join([command.problem, *notices, *(f"{one.remark} {one.shown}" for one in fields)])
    return *read_values(fields, {}, ZONE), said


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            'region=apac dry_run=YES label="north east"',
            {"region": "APAC", "dry_run": True, "label": "north east"},
        ),
        ("label=“north east”\u00a0rows=7", {"label": "north east", "rows": 7}),
        ("label=‘it's here’ rows=7", {"label": "it's here", "rows": 7}),
        ("label=north east, rows = 7", {"label": "north east", "rows": 7}),
        ("label=R&amp;D &lt;2&gt;", {"label": "R&D <2>"}),
        ("label=<http://example.com|example.com>", {"label": "example.com"}),
        ("label=<https://example.com/?a=1&amp;b=2>", {"label": "https://example.com/?a=1&b=2"}),
        ("`rows=7` label=`a b`", {"rows": 7, "label": "a b"}),
        ("`rows=7 region=APAC`", {"rows": 7, "region": "APAC"}),
        ('label="a=1 b=\\"2\\""', {"label": 'a=1 b="2"'}),
        ("—dry-run=on --ROWS=7", {"dry_run": True, "rows": 7}),
        ('"Report name"=x priority=urgent', {"label": "x", "priority": 1}),
        ("label= rows=7", {"label": None, "rows": 7}),
        ('label="null"', {"label": "null"}),
        ("ids=1,2,3 formats=CSV, json", {"ids": [1, 2, 3], "formats": ["csv", "json"]}),
        ('options={"q": "a b=1"} ids=[1, 2]', {"options": {"q": "a b=1"}, "ids": [1, 2]}),
        ("day=3 Feb 2027 at=2027-07-01 18:00", {"day": "2027-02-03", "at": "2027-07-01T16:00:00+00:00"}),
        ('{"label": "The “best” one"}', {"label": "The “best” one"}),
        ('{“rows”: 7, "label": "it’s 5” wide"}', {"rows": 7, "label": "it’s 5” wide"}),
        ('options={"q": "“a”"} label="The “best” one"', {"options": {"q": "“a”"}, "label": "The “best” one"}),
        ('label="a b” env=“c d"', {"label": "a b", "env": "c d"}),
        ('{"label”: “a"}', {"label": "a"}),
        ("env=prod", {"env": "prod"}),
        ('{"rows": 7, "region": "apac", "label": null}', {"rows": 7, "region": "APAC", "label": None}),
        ("```{“label”: “a=b”, “dry_run”: “yes”}```", {"label": "a=b", "dry_run": True}),
    ],
)
def test_typed_values_reach_their_fields(text, expected):
    values, errors, _ = prefilled(text)
    assert not errors
    assert same(values, prefilled("")[0] | expected)


@pytest.mark.parametrize(
    ("text", "name", "advice"),
    [
        ("rows=1,500", "rows", "without commas"),
        ("ids=1,500", "ids", "without commas"),
        ("day=03/04/2027", "day", "Write 2027-03-04 or 2027-04-03"),
        ("region=Mars", "region", "Choose from the list: APAC, EMEA"),
        ("dry_run=maybe", "dry_run", "Choose from the list: Yes, No"),
        ("rows=1 rows=2", "rows", "two values"),
        ("rows=", "rows", ""),
        ('{"rows": 1.5}', "rows", "whole number"),
        ('options={"password": "hunter2"', "options", "not valid JSON"),
    ],
)
def test_a_doubtful_value_is_not_guessed_and_the_default_does_not_take_its_place(text, name, advice):
    _, errors, said = prefilled(text)
    assert list(errors) == [name]
    assert advice in said
    assert "hunter2" not in said


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("regoin=hunter2", "no field “regoin”, so it was left out. Did you mean region?"),
        ("api_token=hunter2", "A secret is not taken from the command"),
        pytest.param("rows=[ " * 1500, "more than 100", id="too many"),
        ("version=4", "The DAG fixes “version”"),
        ("hunter2", "Write values as name=value"),
        ('label="hunter2', "A quote is not closed"),
        ('{"label": hunter2}', "not valid JSON"),
    ],
)
def test_what_is_left_out_is_said_without_repeating_it(text, message):
    values, _, said = prefilled(text)
    assert values == prefilled("")[0]
    assert message in said
    assert "hunter2" not in said


@pytest.mark.parametrize(
    "text", ["prod/sales a=1", "sales env:PROD a=1", "env:prod `sales` a=1", "`prod/sales a=1`"]
)
def test_the_airflow_is_named_before_the_values(text):
    assert read_command(text, ["staging", "prod"])[:4] == ("sales", "prod", [("a", Typed("1"))], "")


def test_a_typed_secret_is_sent_and_not_shown():
    values, errors, said = prefilled('options={"password": "hunter2"} label=redis://:hunter2@cache')
    assert not errors
    assert (values["options"], values["label"]) == ({"password": "hunter2"}, "redis://:hunter2@cache")
    assert "hunter2" not in said


def test_a_command_past_the_limit_is_refused():
    with pytest.raises(Refusal, match="longer than"):
        read_command("sales a=" + "x" * LONGEST_COMMAND, ["main"])


@given(st.text(st.characters(categories=["L", "N", "P", "S", "Zs"])))
def test_any_text_in_quotes_arrives_whole(text):
    command = read_command(f"sales a={json.dumps(text, ensure_ascii=False)} b=1", ["main"])
    assert command.values == [("a", Typed(text, True)), ("b", Typed("1"))]


@given(st.lists(st.sampled_from([*"=\"'`{}[],: \\-1x", "json", "null", *(f" {f.name}=" for f in FIELDS)])))
def test_no_typing_breaks_the_reader(pieces):
    with suppress(Refusal):
        values, errors, _ = prefilled("label=" + "".join(pieces))
        assert {*values, *errors} == {one.name for one in FIELDS}
