"""Which causes count as the same."""

import json
from itertools import combinations
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bot.features.causes.rules import logs
from bot.features.causes.rules.matching import headline, is_recurrence, is_same_cause, is_specific

REFUSED = 'Error: connection to server at "db7.internal" (10.0.0.7), port 5432 failed: Connection refused'
SAME = [
    (REFUSED, "ConnectionError: connection to db7.internal refused"),
    (REFUSED, "ConnectionRefusedError: [Errno 111] Connect call failed ('10.0.0.7', 5432)"),
    (REFUSED, "ERROR export failed: dial tcp db7.internal:5432: connect: connection refused"),
    (
        "ValueError: could not connect to warehouse-db: connection refused (attempt 3, request 8f2a91)",
        "RuntimeError: could not connect to warehouse-db: connection refused (attempt 1, request 77b0c3)",
    ),
    (
        "RuntimeError: The warehouse is down for maintenance until 2026-03-01 04:00:00",
        "AirflowException: Load failed: The warehouse is down for maintenance until 2026-03-01 05:30:00",
    ),
    (
        "ProgrammingError: 090073: 01b2c3d4-0000-1a2b-0000-00012345abcd: Warehouse 'ETL' is suspended",
        "Database Error in model orders (models/orders.sql)\n090073 (22000): Warehouse 'ETL' is suspended",
    ),
    (
        "AirflowNotFoundException: The conn_id `crm` isn't defined",
        "RuntimeError: Cannot export stock_counts: The conn_id `crm` isn't defined",
    ),
    ("OSError: [Errno 28] No space left on device", "seq: write error: No space left on device"),
    ("KeyError: 'Variable api_root does not exist'",) * 2,
    ("ConnectionError: The APAC warehouse closed the connection.",) * 2,
]
DIFFERENT = [
    (REFUSED, REFUSED.replace("7", "8")),
    (REFUSED, REFUSED.replace("5432", "6432")),
    (REFUSED, 'OperationalError: could not translate host name "db7.internal" to address'),
    ("ValueError: connection to db7 refused", "ValueError: connection to db8 refused"),
    ("ValueError: connection to orders refused", "ValueError: connection to billing refused"),
    ("ValueError: 10.0.0.7 is in recovery mode", "ValueError: 10.0.0.8 is in recovery mode"),
    ("ValueError: shard 3 is offline", "ValueError: shard 4 is offline"),
    ("NotFound: 404 Not found: Table shop:raw.events_1", "NotFound: 404 Not found: Table shop:raw.events_2"),
    ("OSError: bucket raw: the quota is used up", "OSError: bucket curated: the quota is used up"),
    ("OSError: s3://raw/a.csv: the quota is used up", "OSError: s3://curated/a.csv: the quota is used up"),
    (
        "ValueError: table orders: user 'etl' lacks a grant",
        "ValueError: table stock: user 'etl' lacks a grant",
    ),
    ("ValueError: the vendor answered status 401", "ValueError: the vendor answered status 503"),
    ("ValueError: The conn_id `pg_1` isn't defined", "ValueError: The conn_id `pg_2` isn't defined"),
]
GENERAL = [
    "AirflowException: Bash command failed. The command returned a non-zero exit code 1.",
    "Exporting sales_daily\nAirflowException: The command returned a non-zero exit code 1.",
    "CalledProcessError: Command '['./load.sh']' returned non-zero exit status 2.",
    "AirflowException: Pod load-a1b2c3d4 returned a failure.",
    "The task ran past its time limit and was stopped after 5 min.",
    "TimeoutError: timed out after 30 seconds",
    "QueryCanceled: canceling statement due to statement timeout",
    "ConnectError: [Errno 111] Connection refused",
    "ClientError: An error occurred (AccessDenied) when calling the GetObject operation: Access Denied",
    "KeyError: 'region'",
    "ValueError: Something went wrong",
    "Processing part-7.csv",
    logs.NO_LOG,
    logs.UNREACHABLE_LOG,
    logs.FORBIDDEN_LOG,
    logs.NEVER_RAN,
    logs.TRIGGERED_RUN_FAILED,
    "",
]


@pytest.mark.parametrize(("one", "other"), SAME)
def test_wrappers_numbers_and_ids_make_no_difference(one, other):
    assert is_same_cause(one, other)


@pytest.mark.parametrize(("one", "other"), DIFFERENT)
def test_the_name_of_what_failed_does(one, other):
    assert not is_same_cause(one, other)


@pytest.mark.parametrize("cause", GENERAL)
def test_a_general_cause_does_not_even_match_itself(cause):
    assert not is_same_cause(cause, cause)


def test_one_dag_may_fail_on_another_row_but_not_on_another_host():
    row = "ValueError: the customer {} has no billing address"
    assert is_recurrence(row.format("acme"), row.format("initech"))
    assert is_recurrence("KeyError: 'id'", "TimeoutError")
    assert not is_recurrence(REFUSED, REFUSED.replace("7", "8"))
    assert not is_recurrence(REFUSED, "TimeoutError")


def test_a_headline_is_the_root_unless_only_the_wrapper_names_the_host():
    assert headline("RuntimeError: Job failed\nCaused by OSError: the disk is full") == "the disk is full"
    wrapper = "Error 111 connecting to cache1.internal:6379."
    assert headline(f"ConnectionError: {wrapper}\nCaused by OSError: Connection refused") == wrapper


PIECES = [word for pair in SAME + DIFFERENT for word in pair[0].split()] + ["\n", ":", "'", "(", "\\", "é"]
texts = st.lists(st.sampled_from(PIECES), max_size=25).map(" ".join)


@settings(max_examples=200, derandomize=True, deadline=None)
@given(texts, texts)
def test_any_texts_can_be_compared_in_either_order(one, other):
    assert is_same_cause(one, other) == is_same_cause(other, one)
    assert is_same_cause(one, one) == is_specific(one)
    assert "\n" not in headline(one)


@pytest.mark.parametrize("name", ["tuning", "held_out"])
def test_real_errors_are_grouped_as_they_are_labelled(name):
    lines = Path(__file__).with_name("pairs").joinpath(f"{name}.jsonl").read_text().splitlines()
    same, named, others = [], [], []
    for one, other in combinations(map(json.loads, lines), 2):
        is_joined = is_same_cause(one["text"], other["text"])
        (same if one["cause"] == other["cause"] else others).append(is_joined)
        if one["cause"] == other["cause"] and one["is_named"] and other["is_named"]:
            named.append(is_joined)
    print(*(f"{sum(joined)} of {len(joined)}" for joined in (same, named, others)), sep=", ")
    assert sum(named) >= 0.9 * len(named)
    assert sum(others) < 0.02 * len(others)
