import json
import uuid

from hypothesis import given, settings
from hypothesis import strategies as st

from bot.demo.sandbox.sockets import MAX_FRAME_BYTES
from bot.slack import interactions
from bot.slack.blocks import option

LETTERS = st.sampled_from('a"é字😀')


def frame_bytes(payload):
    return len(json.dumps({"envelope_id": str(uuid.UUID(int=0)), "payload": payload}).encode())


@settings(derandomize=True, max_examples=50, deadline=None)
@given(LETTERS, st.integers(1, 75), st.integers(0, 100))
def test_options_are_cut_from_the_end_and_no_further_than_needed(letter, length, count):
    options = [option(letter * length, str(number), letter * length) for number in range(count)]
    kept = interactions.options_ack(options)["options"]
    assert frame_bytes({"options": kept}) <= MAX_FRAME_BYTES
    assert kept == options[: len(kept)]
    assert kept == options or frame_bytes({"options": options[: len(kept) + 1]}) > MAX_FRAME_BYTES - 200


@settings(derandomize=True, max_examples=50, deadline=None)
@given(LETTERS, st.integers(1, 500), st.integers(1, 100))
def test_errors_fit_and_the_first_stays_whole(letter, length, count):
    ack = interactions.errors_ack({f"block{number}": letter * length for number in range(count)})
    assert frame_bytes(ack) <= MAX_FRAME_BYTES
    assert ack["errors"]["block0"] == letter * length
