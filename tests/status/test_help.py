import textwrap

import pytest

from bot.kernel import help as help_kernel
from bot.status.views import help

# Of a small phone, with the keyboard closed.
COLUMNS, ROWS = 40, 20


@pytest.mark.parametrize("examples", [help.TRIGGER, help.STATUS, help.WATCH])
def test_help_leads_with_examples_and_fits_a_phone(examples):
    (block,) = help_kernel.usage("/dag-status", examples, ["prod", "staging"]).blocks
    lines = block["text"]["text"].splitlines()
    assert lines[0].startswith("`/dag-status")
    assert sum(len(textwrap.wrap(line.replace("`", ""), COLUMNS)) for line in lines) <= ROWS
