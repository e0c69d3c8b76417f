import pytest

from bot.status.rules import status_query


@pytest.mark.parametrize(
    ("text", "query"),
    [
        ("<@U1> is Sales_Daily done?", "Sales_Daily"),
        ("<@U1|dagbot>: `prod/sales_daily`, please", "prod/sales_daily"),
        ("*sales_daily*", "sales_daily"),
        ("sales_daily manual__2026-01-01T00:00:00+00:00", "sales_daily manual__2026-01-01T00:00:00+00:00"),
        ("what has FAILED?", "failed"),
        ("how is tag:finance", "tag:finance"),
        ("sales_*", "sales_*"),
        ("status", ""),
        ("<@U1> help sales_daily", None),
        ("<@U1>", None),
        ("is hidden_dag ready", None),
    ],
)
def test_a_sentence_gives_the_status_query_that_it_names(text, query):
    assert status_query(text, ["done", "sales_daily"], ["failed", "running"]) == query
