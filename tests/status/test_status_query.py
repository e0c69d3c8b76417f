import pytest

from bot.kernel.times.phrases import looks_like_a_date
from bot.status.rules import LIST_WORDS, read_status_query


@pytest.mark.parametrize(
    ("typed", "list_name", "dag_id"),
    [
        ("failed", "failed", None),
        ("Failing sales", "failed", "sales"),
        ("prod/failed", "", "failed"),
        ("failed prod/sales", "failed", "sales"),
        ("incidents prod/incidents", "incidents", "incidents"),
        ("prod/late late", "late", "late"),
    ],
)
def test_a_name_after_its_airflow_is_a_dag_even_where_a_list_has_it_too(typed, list_name, dag_id):
    query = read_status_query(typed, ["prod"], LIST_WORDS | {"incidents": "incidents"}, looks_like_a_date)
    assert (query.list_name, query.selector and query.selector.text) == (list_name, dag_id)
