from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.airflow.links import Links, Target, read_link
from bot.kernel.errors import Refusal
from bot.kernel.model.dags import Selector, read_selector, read_words
from bot.kernel.model.runs import RunRef
from bot.kernel.text import clean_command, rank, simplify

AIRFLOWS = ["prod", "staging"]


def selector(text):
    words, airflow = read_words(clean_command(text), AIRFLOWS)
    return read_selector(words[0], airflow) if words else None


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("\u00a0`sales_*`\r\n", Selector("pattern", "sales_*")),
        ("TAG: “north east”", Selector("tag", "north east")),
        ("owner=r&amp;d env:Prod", Selector("owner", "r&d", "prod")),
        ("Staging/<http://sales.daily|sales.daily>", Selector("dag", "sales.daily", "staging")),
    ],
)
def test_a_selector_is_read_as_people_type_it(typed, meant):
    assert selector(typed) == meant


@given(st.text())
def test_any_text_gives_a_selector_or_a_refusal(text):
    with suppress(Refusal):
        found = selector(text)
        assert found is None or found.text


@given(
    st.from_regex(r"[a-z_][\w.-]{0,20}", fullmatch=True),
    st.from_regex(r"[a-z][A-Za-z0-9_.~:+-]{0,40}", fullmatch=True),
    st.sampled_from([2, 3]),
)
def test_the_bots_own_links_are_read_back(dag_id, run_id, major):
    assert read_link(Links("https://example.com/airflow", major).run(RunRef("a", dag_id, run_id))) == Target(
        dag_id,
        run_id,
    )


def test_search_puts_the_exact_name_first_and_forgives_slips():
    names = [simplify(name) for name in ("presales_daily", "sales_daily_v2", "sales_daily", "payroll")]
    assert rank("Sales Daily", names, 5) == [2, 1, 0]
    assert rank("payrol1", names, 5) == [3]
