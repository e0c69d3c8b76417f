"""From an XCom's value, as each Airflow sends it, to what the thread shows."""

import csv
import io
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bot.airflow.xcoms import Binary, decode, is_reference
from bot.demo.sandbox.blockkit import objects, problems
from bot.features.results.rules import output_of
from bot.features.results.views import Origin, file_of, output_message
from bot.kernel import clock
from bot.kernel.model.runs import State
from bot.kernel.model.xcoms import RunOutput, Source, Values
from bot.kernel.samples import SampleContext
from bot.kernel.secrets.redaction import MASK
from bot.kernel.settings.file import Commands
from bot.kernel.text import csv_pieces
from bot.runs.samples import sample_run

ORIGIN = Origin(
    sample_run(SampleContext("U0JANEDOE", Commands(), clock.now()), State.FAILED),
    Source("load", "dagbot_result"),
)
UUID = "0b9c1c5e-7f0e-4a53-9d0c-2f5d3a1e8b77"


def shown(value, *secrets):
    return output_of(Values([decode(value, secrets)]), secrets)


def wrapped(name, data):
    return {"__classname__": name, "__version__": 1, "__data__": data}


def moment(zone):
    return wrapped("datetime.datetime", {"timestamp": 0.0, "tz": zone and [zone, "a.Zone", 1, True]})


def read_csv(content):
    return list(csv.reader(io.StringIO(content.decode("utf-8-sig"), newline="")))


@pytest.mark.parametrize(
    ("from_3", "from_2", "text"),
    [
        (wrapped("decimal.Decimal", "1200.00"), "decimal.Decimal@version=1(1200.0)", "1200"),
        (wrapped("decimal.Decimal", "1E-7"), "decimal.Decimal@version=1(1e-07)", "0.0000001"),
        (wrapped("numpy.int64", 50), "numpy.int64@version=1(50)", "50"),
        (wrapped("uuid.UUID", UUID), f"uuid.UUID@version=1({UUID})", UUID),
        (wrapped("datetime.timedelta", -90.0), "datetime.timedelta@version=2(-90.0)", "-0:01:30"),
        (moment(None), "datetime.datetime@version=2(timestamp=0.0,tz=None)", "1970-01-01 00:00:00+00:00"),
        (
            moment(-3600),
            "pendulum.datetime.DateTime@version=2(timestamp=0.0,tz=(-3600,a.Zone,1,True))",
            "1969-12-31 23:00:00-01:00",
        ),
        (wrapped("builtins.tuple", [1, "a", True]), "(1,a,True)", "(1,a,True)"),
    ],
)
def test_both_encodings_read_the_same(from_3, from_2, text):
    assert shown(from_3) == shown(from_2) == RunOutput(text)


@pytest.mark.parametrize(
    "text", ["(see below)", "({oops)", "((a, b),(c, d))", "((a,b),(c))", "007", "a@version=1(x)"]
)
def test_a_text_that_only_looks_encoded_is_left_alone(text):
    assert shown(text).text == text


def test_each_shape_has_its_form():
    assert (shown(0).text, shown(False).text) == ("0", "false")
    assert not any(part for empty in (None, " ", {}, []) for part in shown(empty))
    assert shown({"total": 3, "by": [{"n": 1}]})[:5] == ("", [("total", "3")], ["n"], [["1"]], "by")
    assert shown({"a": {"n": 1}, "b": {"n": 2}})[2:4] == (["", "n"], [["a", "1"], ["b", "2"]])
    assert shown([{"a": 1}, {"b": 2}]).rows == [["1", ""], ["", "2"]]
    assert shown([[1, 2], [3]]).rows == [["1", "2"], ["3", ""]]
    split = {"index": ["x"], "columns": ["b", "a"], "data": [[1, 2]]}
    assert shown(split)[2:4] == (["", "b", "a"], [["x", "1", "2"]])
    assert output_of(Values([[{"n": 1}], [], [{"n": 2}]], is_mapped=True), []).rows == [["1"], ["2"]]


def test_an_order_that_airflow_kept_stays_and_a_lost_one_puts_labels_first():
    assert shown([{"total": 1, "region": "x", "n": 2}]).columns == ["total", "region", "n"]
    by_name, by_length = {"amount": 1, "n": 2, "zone": "x"}, {"n": 2, "zone": "x", "amount": 1}
    assert shown([by_name]).columns == shown([by_length]).columns == ["zone", "amount", "n"]


@pytest.mark.parametrize(
    "value",
    [
        {"password": "hunter2"},
        {"api_key": "hunter2-long", "note": "used hunter2-long"},
        [{"deep": {"token": ["hunter2"]}}],
        {"columns": ["user", "password"], "data": [["bob", "hunter2"]]},
        {"columns": ["a", "a", "password"], "data": [[1, 2, "hunter2"]]},
        [["user", "password"], ["bob", "hunter2"]],
        [["rows", 3], ["password", "hunter2"]],
        [{"name": "DB_PASSWORD", "value": "hunter2"}],
        {"postgres://bob:hunter2@db/x": 1},
        "((bob,hunter2,x),(eve,a,b))",
        {"n": 47114711},
        "x" * 590 + " hunter2,x " + "y" * 5000,
    ],
)
def test_no_secret_reaches_the_message_or_its_file(value):
    output = shown(value, *(["hunter2,x"] if isinstance(value, str) else ["47114711"]))
    sent = str([output_message(ORIGIN, output), file_of(output)])
    assert "hunt" not in sent and "4711" not in sent
    assert MASK in str(output)


def test_references_and_data_frames_are_told_from_values():
    for reference in (f"s3://b/d/manual__1/load/{UUID}.gz", "xcom_s3://data.json", f"/mnt/xcoms/{UUID}"):
        assert is_reference(reference, "load"), reference
    for value in (
        "s3://reports/sales.csv",
        f"gs://exports/{UUID}.csv",
        "https://example.com/xcom/1",
        "xcom",
        3,
    ):
        assert not is_reference(value, "load"), value
    for frame in (wrapped("pandas.DataFrame", "50415231"), "pandas.core.frame.DataFrame@version=1(50415231)"):
        assert isinstance(decode(frame), Binary)
        assert shown({"frame": frame}).fields == [("frame", "<DataFrame>")]


def test_a_spreadsheet_runs_no_cell_and_keeps_its_numbers():
    formulas = ["=1+1", "+34 600", "-2+3", "@SUM(A1)", " =1", "\t1", "＝1"]
    assert read_csv(b"".join(csv_pieces([formulas, ["-2", "-1.5e-07", "a\nb"]]))) == [
        [f"'{cell}" for cell in formulas],
        ["-2", "-1.5e-07", "a\nb"],
    ]


TEXTS = st.builds(
    str.__mul__, st.text("a <!here>&*`\n😀(,)", max_size=8), st.sampled_from([1, 1, 1, 12, 30, 500])
)
SCALARS = st.none() | st.booleans() | st.integers() | st.floats() | TEXTS
VALUES = st.recursive(SCALARS, lambda inner: st.lists(inner) | st.dictionaries(TEXTS, inner), max_leaves=40)


@settings(max_examples=200, derandomize=True, deadline=None)
@given(VALUES)
def test_any_value_makes_a_message_that_slack_takes_and_in_which_it_is_inert(value):
    message = output_message(ORIGIN, shown(value))
    assert problems("message", message.payload()) == []
    markup = [one["text"] for one in objects(message.blocks) if one.get("type") == "mrkdwn"]
    assert "<!here" not in json.dumps([message.text, *markup])


@pytest.mark.parametrize(
    ("rows", "columns", "length"), [(20, 12, 8), (21, 1, 1), (1, 13, 1), (2, 2, 101), (30, 30, 99)]
)
def test_what_a_table_leaves_out_is_in_its_file(rows, columns, length):
    records = [{f"{'😀' * length}{column:02}": "😀" * length for column in range(columns)}] * rows
    output = shown({"rows": records, **{f"{number:02}": "😀" * 198 for number in range(20)}})
    message, file = output_message(ORIGIN, output), file_of(output)
    assert problems("message", message.payload()) == []
    (table,) = [block for block in message.blocks if block["type"] == "table"]
    grid = read_csv(file.content) if file else [[cell["text"] for cell in row] for row in table["rows"]]
    assert grid == [list(records[0]), *(list(record.values()) for record in records)]
