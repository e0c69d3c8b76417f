import textwrap

import pytest

from bot.features.alerts import handlers as alerts
from bot.forms import handlers as forms
from bot.kernel.listeners import usage
from bot.status import views
from bot.status.rules import DAG_LISTS, RUN_LISTS

# Of a small phone, with the keyboard closed.
COLUMNS, ROWS = 40, 20
STATUS = views.examples([*RUN_LISTS, *DAG_LISTS, "incidents", "later"], {"sales_daily yesterday": "that day"})


@pytest.mark.parametrize("examples", [forms.HELP, STATUS, alerts.HELP])
def test_help_leads_with_examples_and_fits_a_phone(examples):
    (block,) = usage("/dag-status", examples, ["prod", "staging"]).blocks
    lines = block["text"]["text"].splitlines()
    assert lines[0].startswith("`/dag-status")
    assert sum(len(textwrap.wrap(line.replace("`", ""), COLUMNS)) for line in lines) <= ROWS
