"""Every DAG gives a form that Slack accepts; untouched, it gives the defaults or says which are missing."""

from datetime import UTC, datetime, timedelta, timezone

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bot.forms.model import Control, Unreadable
from bot.forms.rules.entries import NOTHING
from bot.forms.rules.form import remembering, with_start
from tests.support.forms import (
    ZONE,
    check_laws,
    draft_of,
    field,
    is_valid,
    param,
    same,
    sent,
    submit_untouched,
)

TEXTS = st.one_of(
    st.text(max_size=12),
    st.sampled_from(["", " ", " a ", "a\n", "a\r\nb", "01", "true", "null", "[1]", '"a"', "“a”", "<!here>"]),
    st.just("redis://:pw@cache"),
    st.builds(lambda text, times: text * times, st.text(min_size=1, max_size=3), st.sampled_from([80, 3100])),
)
INTEGERS = st.one_of(st.integers(-5, 5), st.integers(), st.sampled_from([2**53 + 1, 10**40]))
NUMBERS = st.one_of(INTEGERS, st.floats(allow_nan=False, allow_infinity=False))
SCALARS = st.one_of(st.none(), st.booleans(), NUMBERS, TEXTS)
KEYS = st.one_of(st.text(max_size=5), st.just("password"))
VALUES = st.recursive(
    SCALARS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=3),
    max_leaves=5,
)
ZONES = st.sampled_from([UTC, timezone(timedelta(hours=5, minutes=30))])
OF_TYPE = {
    "string": TEXTS,
    "integer": INTEGERS,
    "number": NUMBERS,
    "boolean": st.booleans(),
    "array": st.lists(VALUES, max_size=3) | st.lists(TEXTS, max_size=3) | st.lists(NUMBERS, max_size=3),
    "object": st.dictionaries(KEYS, VALUES, max_size=3),
    "null": st.none(),
}
OF_FORMAT = {
    "date": st.dates().map(str),
    "time": st.times().map(lambda time: time.isoformat("seconds")),
    "date-time": st.datetimes(timezones=ZONES).map(datetime.isoformat),
    "duration": st.sampled_from(["P1D", "PT1H30M"]),
    **dict.fromkeys(["multiline", "password", "email", "no-such-format"], TEXTS),
}
EXTRAS = {
    "title": TEXTS,
    "description_md": TEXTS,
    "section": TEXTS,
    "minimum": st.integers(-3, 3),
    "minLength": st.integers(0, 3),
    "maxLength": st.integers(0, 5000),
    "minItems": st.integers(0, 2),
    "pattern": st.sampled_from(["^a", r"^\d*$"]),
    "nullable": st.booleans(),
}


@st.composite
def declarations(draw):
    """A schema and a default, which usually fits it."""
    types = draw(st.lists(st.sampled_from(list(OF_TYPE)), max_size=3, unique=True))
    schema = {"type": types[0] if len(types) == 1 else types} if types else {}
    fitting = st.one_of([OF_TYPE[name] for name in types]) if types else VALUES
    match draw(st.sampled_from(["plain", "plain", "format", "enum", "examples", "items", "const", "anyOf"])):
        case "format":
            name = draw(st.sampled_from(list(OF_FORMAT)))
            schema = {"type": draw(st.sampled_from(["string", ["null", "string"]])), "format": name}
            fitting = OF_FORMAT[name]
        case "enum" | "examples" as keyword:
            schema[keyword] = draw(st.lists(fitting, min_size=1, max_size=4))
            fitting = st.sampled_from(schema[keyword])
        case "items":
            items = draw(st.lists(SCALARS, min_size=1, max_size=4))
            schema = {"type": "array", "items": {"enum": items}}
            fitting = st.lists(st.sampled_from(items), max_size=3)
        case "const":
            return {"const": (value := draw(VALUES))}, value
        case "anyOf" if types:
            schema = {"anyOf": [{"type": name} for name in types]}
    for keyword in draw(st.lists(st.sampled_from(list(EXTRAS)), max_size=2)):
        schema[keyword] = draw(EXTRAS[keyword])
    return schema, draw(draw(st.sampled_from([fitting, fitting, fitting, VALUES, st.none()])))


@settings(max_examples=600)
@given(st.dictionaries(TEXTS | st.just("api_token"), st.tuples(declarations(), TEXTS), max_size=3))
def test_the_laws_hold_for_generated_params(declared):
    check_laws(
        [param(name, default, words, **schema) for name, ((schema, default), words) in declared.items()]
    )


@pytest.mark.parametrize(
    ("default", "schema"),
    [
        ("19:30:45", {"type": "string", "format": "time"}),
        ("1999-12-31T23:59:59+02:00", {"type": "string", "format": "date-time"}),
        ("2027-01-02T10:15:30.123456Z", {"type": "string", "format": "date-time"}),
        ("0999-01-01", {"type": "string", "format": "date"}),
        (2**64 + 1, {"type": "integer"}),
        (1e-7, {"type": "number"}),
        ("  edges\t", {"type": "string"}),
        ("x" * 7000, {"type": "string"}),
        ({"sql": "é" * 7000}, {"type": "object"}),
        ([f"item {n}" for n in range(3000)], {"type": "array"}),
        (list(range(500)), {"type": "array", "items": {"enum": list(range(5000))}}),
        *[(empty, {}) for empty in (0, 0.0, False, "", [], {}, None)],
    ],
    ids=lambda value: str(value)[:24],
)
def test_a_default_that_no_input_can_hold_is_sent_exactly(default, schema):
    values, errors = submit_untouched(draft_of([param("x", default, "long " * 1400, **schema)]))
    assert not errors
    assert same(values, {"x": default})


@pytest.mark.parametrize(
    ("count", "make"),
    [
        (300, lambda n: param(f"p{n}", n, type="integer", section=f"Section {n}", examples=[1, 2])),
        (30, lambda n: param(f"p{n}", "界" * 2900, "界" * 2500, title="界" * 2500)),
        (12, lambda n: param(f"p{n}", "界" * 80 + "0", enum=["界" * 80 + str(m) for m in range(100)])),
        (110, lambda n: param(f"p{n}_token", None, type=["string", "null"])),
    ],
    ids=["many blocks", "long texts", "long menus", "secrets"],
)
def test_the_laws_hold_over_pages(count, make):
    params = [make(n) for n in range(count)]
    assert draft_of(params).page.of > 1
    check_laws(params)


@settings(max_examples=400)
@given(declarations())
def test_a_value_survives_being_shown_in_a_field_that_had_none(declaration):
    """This is how values come back after a page is turned, or from an earlier run."""
    schema, value = declaration
    empty = field(None, **schema)
    if is_valid(value, schema):
        assert same(sent(with_start(empty, value, "Your value")), value)


@settings(max_examples=400)
@given(
    declarations(), TEXTS | VALUES.map(str) | st.sampled_from(["1.5", "7", '{"a": 1}', "2027-01-31 18:00"])
)
def test_typed_text_gives_a_valid_value_or_an_error_and_the_same_after_a_page_turn(declaration, text):
    schema, default = declaration
    one = field(default, **schema)
    if one.control not in (Control.TEXT, Control.PARAGRAPH, Control.LINES, Control.JSON):
        return
    (kept,) = remembering([one], {"x": text[:3000]}, ZONE)
    try:
        value = sent(one, text[:3000])
    except Unreadable:
        with pytest.raises(Unreadable):
            sent(kept)
    else:
        if value is not NOTHING:
            assert is_valid(value, schema)
            assert same(sent(kept), value)
