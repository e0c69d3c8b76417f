"""The cause of each log in `corpus/`, whose README says how they were made."""

import json
from pathlib import Path

import pytest

from bot.features.causes.rules.ranking import LONGEST_CAUSE
from tests.features.causes.wrapping import read_case

CORPUS = [
    json.loads(line)
    for path in sorted(Path(__file__).with_name("corpus").glob("*.jsonl"))
    for line in path.read_text().splitlines()
]
# Redaction takes the first for a password. Of the others, another line of the same error is shown.
MISSED = {"alembic_revision", "frictionless_rows", "git_identity"}
# More cases, which are not part of the project, are read if they lie beside its folder.
OUTSIDE = Path(__file__).parents[4] / "shared" / "data" / "failure-logs.json"
CORPUS += [
    case
    | {
        "quote": case["must_show"],
        "output": case["lines"],
        "in_process": case["kind"] == "python" and case["exit"] is not None,
    }
    for case in (json.loads(OUTSIDE.read_text()) if OUTSIDE.exists() else [])
]


@pytest.mark.parametrize("major", [2, 3])
@pytest.mark.parametrize("case", CORPUS, ids=lambda case: case["name"])
def test_the_cause_and_the_excerpt_have_what_an_engineer_would_quote(case, major):
    found = read_case(case, major)
    assert (case["quote"] in found.cause) is (case["name"] not in MISSED)
    assert len(found.cause) <= LONGEST_CAUSE
    # A kill leaves no line to quote.
    if case["name"] not in MISSED and not found.cause.endswith("lack of memory."):
        assert case["quote"] in found.excerpt.replace('\\"', '"')
