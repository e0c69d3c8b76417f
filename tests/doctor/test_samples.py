"""The samples cover every view, and `dagbot doctor --post-to` tries each on Slack."""

import ast
import json
import re
import sys

import pytest

from bot.app.features import FEATURES
from bot.demo.sandbox.blockkit import problems
from bot.demo.sandbox.controls import controls
from bot.doctor import Level
from bot.doctor.posting import all_samples, post_samples
from bot.kernel.feature import Feature
from bot.kernel.samples import ACTION, as_sample
from bot.kernel.settings.file import Commands
from bot.slack.gateway import Gateway
from tests.support.airflow_client import ROOT
from tests.support.sizes import CARD, DAG_STATUS, LIMITS, NOTICE, excess

SAMPLES = all_samples(FEATURES, "U0JANEDOE", Commands())


def makers():
    """The public functions of the views that return a message or call `modal`."""
    for path in (*(ROOT / "bot").rglob("views.py"), *(ROOT / "bot").rglob("views/*.py")):
        for node in ast.parse(path.read_bytes()).body:
            if isinstance(node, ast.FunctionDef) and not node.name.startswith("_"):
                called = {ast.unparse(call.func) for call in ast.walk(node) if isinstance(call, ast.Call)}
                if ast.unparse(node.returns) == "Message" or "modal" in called:
                    yield str(path), node.name


def test_every_message_and_modal_has_a_sample():
    called = set()
    sys.setprofile(lambda frame, *_: called.add((frame.f_code.co_filename, frame.f_code.co_name)))
    try:
        names = list(all_samples(FEATURES, "U0JANEDOE", Commands()).messages)
    finally:
        sys.setprofile(None)
    assert (str(ROOT / "bot/runs/views/card.py"), "notice") in set(makers())
    assert set(makers()) - called == set(), "Add a sample to the package's samples.py."
    kinds = {kind.name for feature in FEATURES for kind in feature.messages if not kind.is_upload}
    assert kinds - {name.split()[0] for name in names} == set()


def test_each_sample_keeps_slacks_rules_and_touches_nothing_real():
    for name, view in SAMPLES.views.items():
        assert problems(view["type"], view) == [], name
    for name, message in SAMPLES.messages.items():
        payload = as_sample(message, name).payload()
        assert problems("message", payload) == [], name
        assert set(re.findall(r"<(@|!(?!date))([^>|]*)", json.dumps(payload))) <= {("@", "U0JANEDOE")}, name
        assert all(one.element["action_id"].startswith(ACTION) for one in controls(payload["blocks"])), name


@pytest.mark.parametrize("name", SAMPLES.messages)
def test_each_sample_keeps_to_its_size(name):
    """A sample's name starts with its kind."""
    kinds = LIMITS | {
        "shared alert": CARD,
        "overflow": CARD,
        "status of a DAG": DAG_STATUS,
        "booking_notice": NOTICE,
    }
    limit = kinds.get(name.partition(",")[0])
    assert excess(SAMPLES.messages[name].payload()["blocks"], limit) == []


def test_no_sample_has_airflows_own_words_or_a_second_word_for_one_thing():
    shown = [message.payload() for message in SAMPLES.messages.values()] + list(SAMPLES.views.values())
    texts = re.findall(r'"text": "((?:[^"\\]|\\.)*)"', json.dumps(shown, ensure_ascii=False))
    unwanted = re.compile(r"(?i)\b(ds|conf|teardowns?|re-?runs?|reran|arguments?|cleared|xcom)\b")
    assert len(texts) > 300
    assert [text for text in texts if unwanted.search(text)] == []


@pytest.mark.slow
def test_the_person_gets_every_sample_and_its_buttons_do_nothing(start_bot, airflow3, slack, jane):
    bot = start_bot(airflow3)
    result = bot.run("doctor", "--post-to", f"<@{jane.id}>")
    assert result.returncode == 0, result.stdout + result.stderr
    report = result.stdout.partition("\nSamples\n")[2]
    for name in {*SAMPLES.messages, *SAMPLES.views} - {"card, edited"}:
        assert re.search(rf"ok +(Message|View): {re.escape(name)}[.,]", report), name
    assert re.search("ok +Finding the card again", report)
    assert len(re.findall("ok +A (picture|CSV file) in the card's thread: it arrived", report)) == 2
    card, *others = slack.messages(jane.dm)
    assert "Failed" in card.text
    assert card.wait_file().content.startswith(b"\x89PNG")
    assert len(others) + 3 == len(SAMPLES.messages)
    assert all(message.fallback.startswith("Sample, not real") for message in (card, *others))
    assert len(slack.calls_to("blocks.validate")) == len(SAMPLES.views)
    assert "its buttons do nothing" in jane.click(card, "Retry").text
    assert bot.sql("SELECT 1 FROM requests UNION ALL SELECT 1 FROM audit") == []


@pytest.fixture
def trouble(slack):
    """What went wrong in sending a few of the samples."""
    few = {name: SAMPLES.messages[name] for name in ("card", "card, edited", "notice")}

    def trouble(who="U0JANEDOE", views=SAMPLES.views):
        feature = Feature(samples=lambda _: SAMPLES._replace(messages=few, views=views))
        findings = post_samples(Gateway(slack.bot_token, slack.api_url), who, Commands(), [feature])
        return [f"{one.level} {one.text} {one.fix}" for one in findings if one.level is not Level.OK]

    return trouble


def test_each_refusal_comes_with_slacks_error_and_a_fix(trouble, slack):
    broken = {"type": "modal", "title": {"type": "plain_text", "text": "x" * 25}, "blocks": []}
    slack.disable_uploads()
    slack.faults.rate_limit("chat.postMessage")
    slack.faults.error("chat.update", "edit_window_closed")
    slack.faults.error("conversations.history", "access_denied")
    edit, upload, csv, search, view = trouble(views={"broken": broken})
    assert re.match("FAILED An edit.*edit_window_closed.*workspace admin", edit)
    assert re.match("FAILED A picture.*file_uploads_disabled.*allow uploads", upload)
    assert re.match("FAILED A CSV file.*file_uploads_disabled", csv)
    assert search.startswith("FAILED Finding the card")
    assert re.match("FAILED View: broken.*invalid_view.*/title/text.*fault of dagbot's", view)


def test_a_missing_optional_scope_is_no_failure(trouble, slack):
    slack.scopes -= {"files:write", "im:history"}
    assert [line.split()[0] for line in trouble()] == ["warning", "warning"]


def test_a_file_that_slack_accepts_and_never_shows_is_a_failure(trouble, slack, monkeypatch):
    def give_alt_text(_arguments):
        for file in slack.workspace.files.values():
            file.alt_text = "Alt text"

    monkeypatch.setattr("bot.doctor.posting.ARRIVAL_PAUSES", (0.5, 0.5, 1, 1))
    slack.faults.before("files.completeUploadExternal", give_alt_text, times=2)
    (line,) = trouble()
    assert re.match("FAILED A CSV file.*had not arrived", line)


def test_a_file_is_not_said_to_have_arrived_where_history_cannot_be_read(trouble, slack):
    slack.faults.error("conversations.replies", "access_denied", times=2)
    assert [bool(re.match("note .*could not confirm.*access_denied", line)) for line in trouble()] == [
        True
    ] * 2
    slack.scopes.remove("im:history")
    picture, csv, _ = trouble()
    assert all(re.match("note .*could not confirm.*im:history", line) for line in (picture, csv))


def test_a_person_who_cannot_be_reached(trouble, slack):
    assert "needs a Slack user ID" in trouble("jane.doe")[0]
    assert "user_not_found" in trouble("U0NOBODY")[0]
    slack.faults.error("chat.postMessage", "messages_tab_disabled")
    (line,) = trouble()
    assert "turn on the Messages tab" in line
