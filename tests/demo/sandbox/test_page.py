"""The page in Chromium, in front of a small Bolt app."""

import base64
from queue import Queue

import pytest
from playwright.sync_api import expect

from tests.demo.sandbox.blocks import (
    actions,
    button,
    field,
    modal,
    opens,
    option,
    options,
    plain,
    section,
)
from tests.support.browser import PHONE, chromium, open_tab

ONE_PIXEL = base64.b64decode("R0lGODlhAQABAAAAACH5BAEKAAEALAAAAAABAAEAAAICTAEAOw==")
MARKUP = "<img src=x><b>&amp;"


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def tab(browser, slack, app):
    with open_tab(browser, slack.url, timezone_id="Asia/Tokyo") as tab:
        yield tab
    assert slack.violations == []


def test_every_kind_of_input_survives_an_update_and_reaches_the_app(slack, app, tab):
    rich = {"text": {"type": "mrkdwn", "text": "*dry*"}, "value": "dry"}
    blocks = [
        field("Name", multiline=True),
        field("Count", "number_input", is_decimal_allowed=False),
        field("DAG", "external_select", {"dispatch_action": True}),
        field("Tags", "multi_static_select", options=options("a", "b"), initial_options=options("a")),
        field("Flags", "checkboxes", options=[rich]),
        field("Mode", "radio_buttons", options=options("fast", "slow")),
        field("People", "multi_users_select"),
        field("Day", "datepicker"),
        field("Time", "timepicker"),
        field("Moment", "datetimepicker", initial_date_time=1798884900),
    ]
    submitted = Queue()
    opens(app, modal(*blocks))
    app.options("DAG")(lambda ack, body: ack(options=options(body["value"] + "_daily")))
    app.view("form")(lambda ack, view: (submitted.put(view["state"]["values"]), ack()))

    @app.action("DAG")
    def add_description(ack, client, body):
        ack()
        client.views_update(view_id=body["view"]["id"], view=modal(section("About it"), *blocks))

    tab.type("/trigger")
    tab.field("Name").fill("north\neast")
    tab.choose("DAG", "sales_daily", query="sales")
    expect(tab.modal).to_contain_text("About it")
    tab.submit()
    expect(tab.modal.get_by_text("Please complete this required field.")).to_have_count(6)
    expect(tab.field("Moment")).to_have_value("2027-01-02T19:15")
    assert slack.workspace.find_user("jane.doe").zone == "Asia/Tokyo"
    for label, text in {
        "Count": "3",
        "Day": "2027-01-02",
        "Time": "09:30",
        "Moment": "2027-01-02T20:15",
    }.items():
        tab.field(label).fill(text)
    tab.choose("Tags", "b")
    tab.choose("People", "sam.lee")
    tab.field("dry").check()
    tab.field("slow").check()
    tab.submit()
    expect(tab.modal).to_be_hidden()

    assert {name: list(block[name].values())[1] for name, block in submitted.get().items()} == {
        "Name": "north\neast",
        "Count": "3",
        "DAG": option("sales_daily"),
        "Tags": options("a", "b"),
        "Flags": [rich],
        "Mode": option("slow"),
        "People": [slack.person("sam.lee").id],
        "Day": "2027-01-02",
        "Time": "09:30",
        "Moment": 1798884900 + 3600,
    }


def test_a_button_asks_first_and_its_thread_shows_replies_and_pictures(slack, app, web, tab):
    channel = slack.channel().id
    confirm = {"title": plain("Sure?"), "text": plain("Really"), "confirm": plain("Yes"), "deny": plain("No")}
    ts = web.chat_postMessage(
        channel=channel, text="Card", blocks=[actions(button("Stop", confirm=confirm))]
    )["ts"]

    @app.action("Stop")
    def stop(ack, body):
        ack()
        web.chat_postMessage(channel=channel, thread_ts=ts, text=f"<@{body['user']['id']}> stopped it")
        web.files_upload_v2(channel=channel, thread_ts=ts, filename="a.gif", file=ONE_PIXEL, alt_txt="Graph")

    for answer in ("No", "Yes"):
        tab.channel.get_by_role("button", name="Stop", exact=True).click()
        tab.page.get_by_role("alertdialog").get_by_role("button", name=answer).click()
    tab.channel.get_by_role("button", name="2 replies").click()

    expect(tab.thread).to_contain_text("@jane.doe stopped it")
    expect(tab.thread.get_by_alt_text("Graph")).to_have_js_property("naturalWidth", 1)
    assert [ack.kind for ack in slack.acks] == ["block_actions"]
    tab.page.goto(web.chat_getPermalink(channel=channel, message_ts=ts)["permalink"])
    expect(tab.thread).to_contain_text("stopped it")


def test_each_person_has_their_own_ephemerals_and_home(slack, app, tab):
    app.command("/dag-status")(lambda ack: ack("Just for you"))

    @app.event("app_home_opened")
    def publish(client, event):
        client.views_publish(
            user_id=event["user"], view={"type": "home", "blocks": [section(f"Hello <@{event['user']}>")]}
        )

    tab.type("/dag-status")
    expect(tab.message("Just for you")).to_contain_text("Only visible to you")
    tab.type("/nothing")
    expect(tab.page.get_by_role("status")).to_have_text("/nothing is not a valid command.")
    tab.become(slack.person("sam.lee").id)
    expect(tab.channel).not_to_contain_text("Just for you")
    tab.go_to("dagbot")
    expect(tab.home).to_have_text("Hello @sam.lee")


def test_text_stays_text_and_fits_a_phone(slack, web, tab):
    tab.page.set_viewport_size(PHONE)
    tab.type(MARKUP)
    expect(tab.message("Jane Doe").locator(".text")).to_have_text(MARKUP)
    blocks = [
        {"type": "header", "text": plain(MARKUP)},
        section(f"<ftp://example.com|other scheme> <https://example.com|web> `{'x' * 200}`"),
        actions(*(button(f"{MARKUP} {number}") for number in range(5))),
    ]
    web.chat_postMessage(channel=slack.channel().id, text="Card", blocks=blocks)

    card = tab.message("other scheme")
    expect(card.get_by_role("heading")).to_have_text(MARKUP)
    expect(card.get_by_role("link")).to_have_text(["web"])
    expect(tab.channel.locator("img")).to_have_count(0)
    assert card.evaluate("card => card.scrollWidth") <= PHONE["width"]
