"""The cause of each log in `corpus/`, whose README says how they were made."""

import json
from pathlib import Path

import pytest

from bot.core.diagnosis.causes.ranking import LONGEST_CAUSE
from tests.core.diagnosis.wrapping import read_case

CORPUS = [
    json.loads(line)
    for path in sorted(Path(__file__).with_name("corpus").glob("*.jsonl"))
    for line in path.read_text().splitlines()
]


@pytest.mark.parametrize("major", [2, 3])
@pytest.mark.parametrize("case", CORPUS, ids=lambda case: case["name"])
def test_the_cause_and_the_excerpt_have_what_an_engineer_would_quote(case, major):
    reading = read_case(case, major)
    assert case["quote"] in reading.cause
    assert len(reading.cause) <= LONGEST_CAUSE
    assert case["quote"] in reading.excerpt.replace('\\"', '"')
