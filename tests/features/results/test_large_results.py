"""A large result is parsed in windows and held packed. It must read, and be masked, as a small one is."""

import csv
import io
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bot.airflow import xcoms
from bot.airflow.xcoms import decode
from bot.features.results import rules as result_rules
from bot.features.results.rules import output_of
from bot.kernel import packed
from bot.kernel.model.xcoms import (
    MAX_BYTES,
    MAX_COLUMNS,
    MAX_DEPTH,
    NotShown,
    Obstacle,
    Values,
    cell_pieces,
    json_size,
    slices,
)
from bot.kernel.secrets import redaction
from bot.kernel.secrets.redaction import MASK, redact

WORDS = st.sampled_from(
    [
        *(
            "password",
            "--token",
            "name",
            "value",
            "columns",
            "data",
            "index",
            "a",
            "",
            "=1+1",
            "😀",
            "\ud83d",
        ),
        *("hunter2-long", "pw=hunter2-long", "run-secret", "db://bob:hunter2@db/x", 'a"\\\n, ]}'),
        "decimal.Decimal@version=1(1.50)",
    ]
)
TEXTS = WORDS | st.lists(WORDS, max_size=6).map(" ".join)
SCALARS = st.none() | st.booleans() | st.integers(-(10**20), 10**20) | st.floats() | TEXTS
VALUES = st.recursive(SCALARS, lambda inner: st.lists(inner) | st.dictionaries(WORDS, inner), max_leaves=15)
PAIRS = st.lists(st.lists(VALUES, min_size=2, max_size=2), max_size=4)
SPLIT = st.fixed_dictionaries(
    {"columns": st.lists(WORDS, min_size=2, max_size=2), "data": PAIRS}, optional={"index": st.lists(VALUES)}
)
RESULTS = VALUES | PAIRS | SPLIT | st.lists(st.dictionaries(WORDS, VALUES, max_size=3), max_size=4)


def parsed(text):
    return xcoms.parse(slices(text, xcoms.WINDOW))


def shown(value, *secrets):
    return output_of(Values([decode(parsed(json.dumps(value)), secrets)]), secrets)


def rows_of(output):
    return list(csv.reader(io.StringIO(output.csv.decode("utf-8-sig"), newline="")))


@settings(max_examples=150, derandomize=True, deadline=None)
@given(RESULTS, st.booleans(), st.sampled_from([None, 2]), st.integers(26, 60))
def test_a_packed_value_reads_and_is_masked_as_a_plain_one(value, is_ascii, indent, window):
    text = json.dumps(value, ensure_ascii=is_ascii, indent=indent)
    plain = json.loads(text)
    expected = output_of(Values([decode(plain)]), ["run-secret"]), json_size(plain)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(xcoms, "WINDOW", window)
        patch.setattr(packed, "BATCH_BYTES", window)
        read = parsed(text)
        assert "".join(cell_pieces(read)) == "".join(cell_pieces(plain))
        assert (output_of(Values([decode(read)]), ["run-secret"]), json_size(read)) == expected


@pytest.mark.parametrize("end", ["", ",]", "]]", " 1]", ',"a]', ',{"a"}]', ",{1:2}]", ',"\\x"]', "\xa0]"])
def test_a_long_text_that_is_not_json_is_refused(end):
    with pytest.raises(ValueError):
        parsed(f"[{'1,' * xcoms.WINDOW * 2}1{end}")


def test_a_large_table_keeps_its_start_and_its_file_has_all():
    table = shown([{"n": number, "note": "=" + "x" * 300} for number in range(3000)])
    assert (table.row_count, len(table.rows), len(table.rows[0][0])) == (3000, 21, 256)
    assert rows_of(table) == [["note", "n"], *(["'=" + "x" * 300, str(number)] for number in range(3000))]


def test_a_table_that_is_too_wide_or_too_sparse_has_one_column():
    for value in ([{f"k{number}": 1} for number in range(2000)], [[1] * (MAX_COLUMNS + 1)]):
        heading, *rows = rows_of(shown(value))
        assert (heading, [json.loads(cell) for (cell,) in rows]) == (["value"], value)


def test_a_secret_is_masked_at_the_far_end_of_a_large_value():
    filler = [["user", "password"], *[["bob", "hunter2"]] * 5000]
    key = "\n".join(f"hunter2-{number}" for number in range(3000))
    for value in (
        filler,
        {"a": {"b": [*range(20_000), "--token", "hunter2"]}},
        {**dict.fromkeys(map(str, range(5000)), 1), "api_key": "hunter2-long", "note": "used hunter2-long"},
        {"password": key, "copy": f"It was {json.dumps(key)}", "line": "hunter2-100"},
    ):
        found = shown(value)
        sent = str(found) + found.csv.decode()
        assert "hunter2" not in sent and MASK in sent


def test_a_credential_is_found_across_the_slices_of_a_long_text():
    for before in range(redaction._SLICE - 12, redaction._SLICE + 2):
        assert redact(" " * before + "sqlplus scott/tiger").endswith(f"scott/{MASK}")


def test_each_further_limit_has_its_own_refusal(monkeypatch):
    def obstacle(text):
        with pytest.raises(NotShown) as refusal:
            decode(parsed(text))
        return refusal.value.obstacle

    assert shown(json.loads("[" * MAX_DEPTH + "]" * MAX_DEPTH)).row_count == 1
    assert obstacle("[" * (MAX_DEPTH + 1) + "]" * (MAX_DEPTH + 1)) is Obstacle.TOO_DEEP
    assert obstacle(json.dumps("x" * (MAX_BYTES + 1))) is Obstacle.TOO_LARGE
    monkeypatch.setattr(result_rules, "MAX_FILE_MEGABYTES", 0.1)
    assert shown([["pw"], *[[1]] * 5000]) is Obstacle.FILE_TOO_LARGE
    monkeypatch.setattr(result_rules, "MAX_TEXT_LENGTH", 1000)
    assert shown("a " * 400, "a") is Obstacle.TEXT_TOO_LONG


@pytest.mark.parametrize("count", [2, 5000])
def test_airflow_2s_tuples_are_tables_at_any_size(count):
    record = {"it's": 'a "b" \\ None\n', "ok": True, "no": None}
    assert shown(f"({','.join([str(record)] * count)})").csv == shown([record] * count).csv
    assert rows_of(shown(f"({','.join(['(a,1,None)'] * count)})")) == [["a", "1", ""]] * count
