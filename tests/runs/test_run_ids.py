import re
from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.kernel.policy import Person
from bot.runs.rules import instantiator, instantiator_in, new_run_id

MOMENT = datetime(2027, 1, 2, 18, 15, 30, 123456, UTC)


def test_a_run_id_has_the_name_and_the_persons_own_time():
    person = Person("U1", "jane.doe", zone="America/Los_Angeles")
    assert new_run_id(person, MOMENT) == "manual__jane.doe_2027-01-02T10:15:30.123456-0800"


@pytest.mark.parametrize(
    ("name", "legal"),
    [
        ("José Núñez", "Jose-Nunez"),
        ("søren.weiß", "soren.weiss"),
        ("o'brien..jr", "obrien.jr"),
        ("007", "007"),
        *[(name, "U1") for name in ("田中", "田中1", "...", "")],
    ],
)
def test_a_name_is_made_legal(name, legal):
    assert instantiator(Person("U1", name)) == legal


@given(st.text(max_size=300), st.timezone_keys())
def test_any_name_gives_an_id_that_airflow_takes(name, zone):
    person = Person("U1", name, zone=zone)
    run_id = new_run_id(person, MOMENT)
    assert re.fullmatch(r"[A-Za-z0-9_.~:+-]{1,250}", run_id)
    assert ".." not in run_id
    assert instantiator_in(run_id) == instantiator(person)
