"""What a modal carries in `private_metadata`."""

import json

import pytest

from bot.demo.sandbox.blockkit import problems
from bot.kernel.errors import Refusal
from bot.slack.blocks import modal, section


@pytest.mark.parametrize(
    "text", ["🙂" * 1400, "я" * 2900, '"\\\n' * 400], ids=["emoji", "Cyrillic", "escapes"]
)
def test_text_in_any_script_fits_and_comes_back_whole(text):
    view = modal("Title", [section("Text")], metadata={"channel": "C1", "text": text})
    assert not problems("modal", view)
    assert json.loads(view["private_metadata"]) == {"channel": "C1", "text": text}


@pytest.mark.parametrize("text", ["🙂" * 1500, '"' * 1500], ids=["emoji", "escapes"])
def test_text_that_cannot_fit_is_refused_in_words(text):
    with pytest.raises(Refusal, match="too long"):
        modal("Title", [section("Text")], metadata={"text": text})
