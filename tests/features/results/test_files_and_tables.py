"""Files arrive, and only once. A table arrives even where Slack refuses tables."""

from datetime import timedelta

import pytest

from bot.features.results.service import RESULT_MESSAGE
from bot.kernel import clock
from bot.kernel.database import tables
from bot.kernel.jobs import leases
from bot.kernel.jobs.runner import LeaseLost
from bot.kernel.outbox import store as outbox
from bot.kernel.outbox.send import Route, Sender, upload_once
from bot.slack.blocks import section, table
from bot.slack.gateway import SlackUnavailable
from bot.slack.messages import Message
from tests.support.in_process import engine_for


@pytest.fixture
def engine(tmp_path, slack):
    slack.timeout = 10
    with engine_for(tmp_path, slack) as engine:
        yield engine
    assert not slack.violations


@pytest.fixture
def route(slack):
    return Route(slack.channel().id, None, is_shared=False)


@pytest.fixture
def claimed(engine, route):
    with engine.db.write() as db:
        message = outbox.add(db, "result", RESULT_MESSAGE, "default", route.channel)
        assert leases.claim(db, tables.messages, message.id)
        # No heartbeat renews it here.
        db.execute(tables.messages.update().values(lease_until=clock.after(3600)))
    return message


@pytest.mark.parametrize(("name", "alt_text"), [("a.csv", ""), ("a.txt", ""), ("a.png", "Title")])
def test_a_file_reaches_the_channel_and_only_a_picture_has_alt_text(
    engine, slack, claimed, route, name, alt_text
):
    upload_once(engine, claimed, route, name, "Title", b"content")
    file = slack.wait_message().wait_file()
    assert (file.name, file.title, file.content, file.alt_text) == (name, "Title", b"content", alt_text)


@pytest.mark.parametrize("frozen_at", ["files.getUploadURLExternal", "upload"])
@pytest.mark.parametrize("holder", ["another replica", None], ids=["taken over", "finished by the other"])
def test_a_replica_that_lost_its_lease_shares_no_file(engine, slack, claimed, route, frozen_at, holder):
    def take_over(_arguments):
        with engine.db.write() as db:
            db.execute(tables.messages.update().values(leased_by=holder))

    slack.faults.after(frozen_at, take_over)
    with pytest.raises(LeaseLost):
        upload_once(engine, claimed, route, "a.csv", "Title", b"content")
    assert slack.calls_to("files.completeUploadExternal") == []


def test_no_file_is_shared_under_a_lease_that_has_run_out(engine, slack, claimed, route):
    with engine.db.write() as db:
        db.execute(tables.messages.update().values(lease_until=clock.now() - timedelta(seconds=1)))
    with pytest.raises(LeaseLost):
        upload_once(engine, claimed, route, "a.csv", "Title", b"content")
    assert slack.calls_to("files.completeUploadExternal") == []


def test_a_failed_upload_is_one_to_try_again(engine, slack, claimed, route):
    slack.faults.server_error("upload")
    with pytest.raises(SlackUnavailable):
        upload_once(engine, claimed, route, "a.csv", "Title", b"content")
    assert slack.calls_to("files.completeUploadExternal") == []


def result(rows):
    blocks = [section("Result"), table(rows, [False] * len(rows[0])), section("A note")]
    return Message("Result", blocks).with_footer("A footer")


def test_a_table_is_sent_last_as_slack_may_draw_it_there(engine, slack, claimed, route):
    Sender(engine).post(claimed, route, result([["region"], ["north"]]))
    (sent,) = slack.calls_to("chat.postMessage")
    kinds = [
        [block["type"] for block in one] for one in (sent.arguments["blocks"], slack.messages()[0].blocks)
    ]
    assert kinds == [["section", "section", "context", "table"]] * 2


@pytest.mark.parametrize("code", ["invalid_attachments", "invalid_blocks"])
def test_a_refused_table_is_sent_as_plain_text_with_all_its_rows(engine, slack, claimed, route, code):
    rows = [["region", "note"], *([f"<!channel> *{number}*", "x" * 190] for number in range(20))]
    slack.faults.error(
        "chat.postMessage",
        code,
        times=9,
        when=lambda sent: "table" in [one["type"] for one in sent["blocks"]],
    )
    Sender(engine).post(claimed, route, result(rows))
    (message,) = slack.messages()
    assert message.text.splitlines() == ["Result", *map(" | ".join, rows), "A note", "A footer"]
    assert not message.mentions


def test_the_first_line_is_sent_when_the_text_is_refused_too(engine, slack, claimed, route):
    slack.faults.error("chat.postMessage", "invalid_attachments", times=2)
    Sender(engine).post(claimed, route, result([["region"], ["north"]]))
    assert [message.text for message in slack.messages()] == ["Result"]
