from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import pytest

from tests.demo.sandbox.blocks import (
    actions,
    button,
    field,
    modal,
    opens,
    option,
    options,
    plain,
    refusal,
    section,
    violations,
)

OPTIONAL = {"optional": True}


def new_trigger(slack, jane):
    return slack.state.views.new_trigger(jane.id)


def test_every_kind_of_field_reaches_the_app_in_slacks_form(slack, app, jane):
    opens(
        app,
        modal(
            field("Name"),
            field("Count", "number_input", is_decimal_allowed=False),
            field(
                "Region", "static_select", option_groups=[{"label": plain("All"), "options": options("EU")}]
            ),
            field("DAG", "external_select"),
            field("Tags", "multi_static_select", options=options("a", "b", "c")),
            field("Flags", "checkboxes", OPTIONAL, options=options("dry"), initial_options=options("dry")),
            field("Mode", "radio_buttons", options=options("fast", "slow")),
            field("People", "multi_users_select"),
            field("Day", "datepicker"),
            field("Time", "timepicker", timezone="Europe/Madrid"),
            field("Moment", "datetimepicker"),
        ),
    )
    app.options("DAG")(lambda ack, body: ack(options=options(body["value"] + "_daily")))
    app.view("form")(lambda ack: ack())
    jane.command("/trigger")
    form = jane.modal(containing="Region")
    form.fill("Name", " north ").fill("Count", 3).choose("Region", "EU").choose("DAG", "sales")
    form.choose("Tags", "a", "c").clear("Flags").choose("Mode", "slow").choose("People", "sam.lee")
    form.pick("Day", "2027-01-02").pick("Time", "09:30").pick("Moment", "2027-01-02T10:15:30+00:00")
    assert form.value("Moment") == datetime(2027, 1, 2, 10, 15, tzinfo=UTC)
    assert form.value("Tags") == ["a", "c"]

    result = form.submit()

    assert result.closed and form.closed
    values = {key: block[key] for key, block in result.payload["view"]["state"]["values"].items()}
    assert {key: {k: v for k, v in state.items() if k != "type"} for key, state in values.items()} == {
        "Name": {"value": "north"},
        "Count": {"value": "3"},
        "Region": {"selected_option": option("EU")},
        "DAG": {"selected_option": option("sales_daily")},
        "Tags": {"selected_options": options("a", "c")},
        "Flags": {"selected_options": []},
        "Mode": {"selected_option": option("slow")},
        "People": {"selected_users": [slack.person("sam.lee").id]},
        "Day": {"selected_date": "2027-01-02"},
        "Time": {"selected_time": "09:30", "timezone": "Europe/Madrid"},
        "Moment": {"selected_date_time": 1798884900},
    }
    assert not {"channel", "response_url"} & set(result.payload)
    assert slack.violations == []


def test_a_trigger_id_works_once_and_for_three_seconds(slack, web, jane):
    view = modal(section("Hello"))
    used, late = new_trigger(slack, jane), new_trigger(slack, jane)
    web.views_open(trigger_id=used, view=view)
    assert refusal(web.views_open, trigger_id=used, view=view) == "exchanged_trigger_id"
    slack.clock.advance(3.1)
    assert refusal(web.views_open, trigger_id=late, view=view) == "expired_trigger_id"
    assert refusal(web.views_open, trigger_id="1.2.3", view=view) == "invalid_trigger_id"


def test_views_are_updated_by_id_or_external_id_unless_stale_or_closed(slack, web, jane):
    view = modal(section("One"), external_id="mine")
    first = web.views_open(trigger_id=new_trigger(slack, jane), view=view)["view"]
    assert refusal(web.views_open, trigger_id=new_trigger(slack, jane), view=view) == "duplicate_external_id"
    web.views_update(external_id="mine", hash=first["hash"], view=modal(section("Two")))
    assert refusal(web.views_update, view_id=first["id"], hash=first["hash"], view=view) == "hash_conflict"
    jane.modal("Two").close()
    assert refusal(web.views_update, view_id=first["id"], view=view) == "not_found"


def test_input_is_kept_and_new_defaults_are_ignored_until_an_id_changes(slack, app, web, jane):
    before = modal(field("Typed"), field("Same", initial_value="old"), field("Moved", initial_value="old"))
    view_id = web.views_open(trigger_id=new_trigger(slack, jane), view=before)["view"]["id"]
    form = jane.modal().fill("Typed", "mine")
    moved = field("Moved", block={"block_id": "other"}, initial_value="new")
    web.views_update(view_id=view_id, view=modal(field("Typed"), field("Same", initial_value="new"), moved))
    assert [form.value(label) for label in form.labels] == ["mine", "old", "new"]


def test_the_client_holds_back_a_form_that_it_can_fault_itself(app, jane):
    count = field("Count", "number_input", is_decimal_allowed=False, max_value="5")
    opens(app, modal(field("Name"), field("Note", block=OPTIONAL), count))
    result = jane.command("/trigger").modal().fill("Count", 6).submit()
    assert not result.sent
    assert set(result.errors) == {"Name", "Count"}


def test_the_stack_holds_three_views_and_a_push_needs_a_trigger_from_inside(slack, app, web, jane):
    view = modal(actions(button("More")))
    opens(app, view)
    app.action("More")(lambda ack: ack())
    form = jane.command("/trigger").modal()
    assert refusal(web.views_push, trigger_id=new_trigger(slack, jane), view=view) == "invalid_trigger_id"
    for _ in range(2):
        web.views_push(trigger_id=form.click("More").trigger_id, view=view)
    assert (
        refusal(web.views_push, trigger_id=form.click("More").trigger_id, view=view) == "push_limit_reached"
    )
    form.close()
    assert form.depth == 2


def test_a_submission_is_answered_with_errors_an_update_a_push_or_a_clear(app, jane):
    answers = [
        {"response_action": "errors", "errors": {"Name": "Too short."}},
        {"response_action": "update", "view": modal(section("Second"), field("Name"))},
        {"response_action": "push", "view": modal(section("Third"))},
        {"response_action": "clear"},
        {},
    ]
    opens(app, modal(field("Name", initial_value="x")))
    app.view("form")(lambda ack: ack(**answers.pop(0)))
    form = jane.command("/trigger").modal()
    assert form.submit().errors == {"Name": "Too short."}
    assert form.submit().updated and "Second" in form.text and form.value("Name") == "x"
    assert form.submit().pushed and form.depth == 2
    last = form.submit()
    assert last.closed and form.closed
    assert last.replay().payload["view"] == last.payload["view"]


@pytest.mark.parametrize(
    "answer",
    [
        {"response_action": "errors", "errors": {"intro": "Not an input."}},
        {"response_action": "update", "view": modal(section(""))},
    ],
)
def test_a_bad_acknowledgement_is_a_violation_and_leaves_the_form_open(slack, app, jane, answer):
    opens(app, modal(section("Hello", block_id="intro")))
    app.view("form")(lambda ack: ack(**answer))
    form = jane.command("/trigger").modal()
    assert not form.submit().acked and not form.closed
    assert violations(slack) == ["invalid_ack"]


def test_option_loads_carry_no_state_and_are_checked(slack, app, jane):
    seen = []
    opens(app, modal(field("Name", initial_value="x"), field("DAG", "external_select")))

    @app.options("DAG")
    def suggest(ack, body):
        seen.append(body["view"]["state"]["values"])
        ack(options=options(*map(str, range(int(body["value"])))))

    form = jane.command("/trigger").modal()
    assert form.options("DAG", "10") == []
    assert len(form.options("DAG", "100")) == 100
    with pytest.raises(AssertionError, match="did not load"):
        form.options("DAG", "101")
    assert seen == [{}, {}]
    assert violations(slack) == ["invalid_ack"]


def test_only_inputs_that_ask_for_it_send_actions(slack, app, jane):
    menu = {"options": options("a")}
    loud = field("Loud", "static_select", {"dispatch_action": True}, **menu)
    aside = section("Aside", accessory={"type": "static_select", "action_id": "Loud", **menu})
    opens(app, modal(field("Quiet", "static_select", **menu), loud, aside))
    app.action("Loud")(lambda ack: ack())
    jane.command("/trigger").modal().choose("Quiet", "a").choose("Loud", "a").choose("Aside", "a")
    assert [ack.kind for ack in slack.acks] == ["/trigger", "block_actions", "block_actions"]


def test_closing_is_reported_only_on_request(slack, app, jane):
    opens(app, modal(section("Hello"), notify_on_close=True))
    app.view_closed("form")(lambda ack: ack())
    jane.command("/trigger").modal().close(whole_stack=True)
    app.client.views_open(trigger_id=new_trigger(slack, jane), view=modal(section("Silent")))
    jane.modal("Silent").close()
    assert [ack.kind for ack in slack.acks] == ["/trigger", "view_closed"]


def test_each_thread_gets_the_modal_of_its_own_command(app, jane):
    @app.command("/trigger")
    def echo(ack, client, body):
        ack()
        client.views_open(trigger_id=body["trigger_id"], view=modal(section(body["text"])))

    def open_one(name):
        jane.command(f"/trigger {name}")
        return jane.modal().text

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(open_one, "abcd")) == [f"Form\n{name}" for name in "abcd"]


def test_home_is_published_on_a_visit_and_its_buttons_have_no_channel(app, jane):
    @app.event("app_home_opened")
    def publish(client, event):
        rows = [section(name, accessory=button("Run", value=name)) for name in ("first", "second")]
        client.views_publish(user_id=event["user"], view={"type": "home", "blocks": rows})

    app.action("Run")(lambda ack: ack())
    payload = jane.home("first").click("Run", near="second").payload
    assert payload["actions"][0]["value"] == "second"
    assert not {"channel", "response_url"} & set(payload)
