"""The samples are model-labelled lines in the shapes that real tools print. Their values are made up."""

import json
import re
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from stdnum import iban, luhn

from bot.features.alerts.model import Finding
from bot.features.alerts.rules.conditions import broken_file
from bot.features.causes.rules.logs import read_log
from bot.features.upstream.model import Step
from bot.kernel.facts import known
from bot.kernel.model.dags import ImportFailure
from bot.kernel.model.runs import Task
from bot.kernel.model.tracking import Causes, Ending
from bot.kernel.secrets.personal_data import mask_personal_data
from tests.features.causes.test_corpus import CORPUS

SAMPLES = [
    json.loads(line)
    for path in sorted(Path(__file__).parent.glob("*.jsonl"))
    for line in path.read_text().splitlines()
]
# A difference with a plus sign is taken for a phone number, and a phone's extension is left.
MISSED = ("Row count changed by +12345678901", "Database Error in model stg_users")
ADDRESS, CARD, ACCOUNT = "maria.okafor@gmail.com", "4111 1111 1111 1111", "DE89370400440532013000"
TASK = Task(task_id="load", state="failed", try_number=1)
seeded = settings(derandomize=True, max_examples=150, deadline=None)


def blanked(text):
    return re.sub("‹[^›]*›", "#", text)


def log_of(message):
    failed = "[2027-01-02T10:00:00.000+0000] {taskinstance.py:3313} ERROR - Task failed with exception"
    return [
        failed,
        "Traceback (most recent call last):",
        '  File "a.py", line 1, in f',
        f"ValueError: {message}",
    ]


@pytest.mark.parametrize("sample", SAMPLES, ids=lambda sample: sample["shape"])
def test_personal_values_are_masked_and_nothing_else(sample):
    expected, masked = sample["text"], mask_personal_data(sample["text"])
    for value in sample["personal"]:
        expected = expected.replace(value, "#")
    assert (blanked(masked) == expected) is not sample["text"].startswith(MISSED)
    assert mask_personal_data(masked) == masked


def test_a_database_user_on_a_server_stays_and_a_person_who_signs_in_does_not():
    refused = 'FATAL: password authentication failed for user "{}"'.format
    assert mask_personal_data(refused("loader@warehouse.example.com")) == refused(
        "loader@warehouse.example.com"
    )
    assert mask_personal_data(refused("maria@example.co.uk")) == refused("‹e-mail address›")


def test_a_number_that_follows_an_address_in_a_row_is_a_phone_unless_it_is_a_time():
    masked = mask_personal_data(f"(4155552671, {ADDRESS}, 4155552671), (7, {ADDRESS}, 1798761600)")
    assert blanked(masked) == "(4155552671, #, #), (7, #, 1798761600)"


def test_no_label_in_the_corpus_of_failures_is_masked():
    assert [case["name"] for case in CORPUS if mask_personal_data(case["quote"]) != case["quote"]] == []


@seeded
@given(st.sampled_from(["4", "51", "6011"]), st.text("0123456789", min_size=15, max_size=15))
def test_a_number_that_passes_luhn_is_a_card_in_a_row_and_an_id_after_its_name(prefix, rest):
    number = (prefix + rest)[:15]
    number += luhn.calc_check_digit(number)
    assert (
        mask_personal_data(f"Failing row contains (7, {number}, t)")
        == "Failing row contains (7, ‹card number›, t)"
    )
    for text in (f"job {number} failed", f'"runId": {number}', f"load_{number}", f"read {number} bytes"):
        assert mask_personal_data(text) == text


@seeded
@given(st.text("0123456789", min_size=18, max_size=18), st.sampled_from([iban.compact, iban.format]))
def test_an_iban_is_masked_whole_and_the_amount_after_it_stays(digits, spell):
    for check in (iban.calc_check_digits("DE00" + digits), "00"):
        number = spell(f"DE{check}{digits}")
        assert mask_personal_data(f"refused: {number} 120 EUR") == "refused: ‹bank number› 120 EUR"


@settings(seeded, max_examples=600)
@given(
    st.lists(st.sampled_from([*"0149 +-.()/@,'\"\\…٣²é\n", "DE89", "phone ", "iban ", "3704", CARD, ADDRESS]))
)
def test_any_text_is_masked_without_an_error(pieces):
    assert mask_personal_data(f"{''.join(pieces)}, {ADDRESS}").endswith(", ‹e-mail address›")


@seeded
@given(st.datetimes(), st.integers(10**9, 2 * 10**9), st.ip_addresses(), st.integers(0, 10**19), st.uuids())
def test_times_addresses_counts_and_ids_stay(moment, epoch, host, count, uuid):
    text = f"{moment} {moment.isoformat()}+01:00, {epoch}, {epoch}123, {host}:5432, {count:,} rows, {uuid}"
    assert mask_personal_data(text) == text


@pytest.mark.parametrize("value", [ADDRESS, CARD, ACCOUNT, "+44 7911 123456"])
def test_no_part_of_a_value_is_left_wherever_a_long_cause_is_cut(value):
    pieces = {value[start : start + 5] for start in range(len(value) - 4)}
    for padding in range(0, 60, 3):
        message = f"bad rows {'x' * padding}: " + f"(Maria, {value}, Leeds), " * 40
        cause = known(read_log(log_of(message), TASK, [])).cause
        assert "…" in cause and not any(piece in cause for piece in pieces)
        error = broken_file(
            ImportFailure(file="a.py", traceback=message + "x" * padding), [], []
        ).finding.error
        assert "Leeds" in error and not any(piece in error for piece in pieces)


def test_show_log_has_the_whole_line():
    log = log_of(f"no account for {ADDRESS}")
    assert known(read_log(log, TASK, [])).cause == "ValueError: no account for ‹e-mail address›"
    whole = known(read_log(log, TASK, [], for_show_log=True))
    assert ADDRESS in whole.cause and ADDRESS in whole.excerpt


def test_what_was_stored_unmasked_is_masked_as_it_is_loaded():
    cause = f"bad row: {ADDRESS}, {ACCOUNT}, jo.lee@exam…, 4111 1111 11…"
    group = {"cause": cause, "example": TASK, "counts": {"load": 1}}
    causes = {"groups": [group], "map_labels": {"load[0]": ADDRESS}}
    ending = {
        "id": 1,
        "airflow": "a",
        "run_pk": 1,
        "number": 1,
        "state": "failed",
        "result": "failed",
        "at": 0,
    }
    for loaded in (
        Causes.model_validate(causes),
        Ending.model_validate(ending | {"cause": cause, "causes": causes}),
        Step.model_validate({"dag_id": "d", "standing": "failed", "cause": cause}),
        Finding.model_validate({"error": cause}),
    ):
        text = loaded.model_dump_json()
        assert "bad row: #, #, #…, #…" in blanked(text) and ADDRESS not in text


@pytest.mark.timeout(60)
@pytest.mark.parametrize(
    "piece",
    [
        "1",
        "a",
        "a.",
        "a@",
        "@a.",
        "1 ",
        "(1",
        "+1",
        "a'",
        "DE89 ",
        "ssh" + " -a" * 30 + " x a@b.co ",
        "\\n",
        "0 1-",
    ],
)
def test_hostile_text_does_not_take_quadratic_time(piece):
    assert mask_personal_data(piece * (60_000 // len(piece)) + f", {ADDRESS}, {CARD}").endswith(
        ", ‹e-mail address›, ‹card number›"
    )


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("send2[{}_2027-01.pdf]", "tom.b@web.de"),
        ("invoice_{}.pdf", ACCOUNT),
        ("out/{}-2027.csv", ACCOUNT),
        ("sms_{}", "+4915123456789"),
        ("sms_{}_2.txt", "+4915123456789"),
        ("GET /send?phone={}", "%2B4915123456789"),
        ("POST /Messages?To={}&Body=hi", "%2B14155552671"),
        ("no such user {}", "admin.jones@yahoo.com"),
        ("cannot pay {} at all", "gb82 west 1234 5698 7654 32"),
        ("Key (tenant_id, account_number)=(7, {}) already exists.", "31926820"),
        ("Key (account_number, order_id)=({}, 55512345) already exists.", "31926820"),
    ],
)
def test_a_value_is_masked_inside_a_name_a_url_or_a_key(text, value):
    assert blanked(mask_personal_data(text.format(value))) == text.format("#")


@pytest.mark.parametrize(
    "text",
    [
        "routing 15000000 messages",
        "batch 0123 456 789",
        "bi-reader@acme.onmicrosoft.com may not read it",
        "looker@acme.com may not read it",
        "runs/manual__2027-01-02T10%3A00%3A00%2B00%3A00",
    ],
)
def test_counts_and_the_accounts_of_tools_stay(text):
    assert mask_personal_data(text) == text
