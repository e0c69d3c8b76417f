"""What a person picks is what is booked or sent, on a laptop whose time zone differs from their profile's."""

from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from bot.features.alerts.views.form import subscription_form
from bot.features.bookings import rules as booking_rules
from bot.features.maintenance import views as maintenance_views
from bot.features.maintenance.rules import Preview
from bot.forms.rules.form import read_values
from bot.forms.views import at_page, entries_in, form_modal
from bot.kernel import clock
from bot.kernel.model.dags import Param, Selector
from bot.kernel.settings.file import AlertOptions
from tests.support.bookings import confirm
from tests.support.forms import draft_of
from tests.support.in_process import engine_for, listening
from tests.support.memory_airflow import Dag
from tests.support.slack_screen import Modal

DAGS = [Dag("bot_quick")]
PROFILE, LAPTOP = "Europe/Madrid", "Asia/Tokyo"
NOW = datetime(2027, 1, 4, 12, tzinfo=UTC)
PICKED = datetime.fromisoformat("2027-03-01T09:00")


@pytest.fixture
def traveller(slack):
    person = slack.add_person("tess.travels", PROFILE)
    person.user.device_zone = LAPTOP
    return person


@pytest.fixture
def opened(tmp_path, slack, traveller):
    def opened(view):
        shown = slack.state.views.open(slack.state.views.new_trigger(traveller.id), view)
        return Modal(traveller, shown.stack, shown)

    with engine_for(tmp_path, slack) as engine, listening(engine, slack, lambda _: None):
        yield opened


def test_a_booking_starts_at_the_time_that_its_picker_showed(opened):
    draft = draft_of([]).but(
        fields=booking_rules.fit_fields(
            booking_rules.from_command(None, "daily at 07:00", PROFILE, NOW), {}, PROFILE, NOW
        )
    )
    form = opened(form_modal(at_page(draft), None)).pick("Starts at", "09:00")
    entries = entries_in(form.view["state"]["values"], draft.form_id, draft.fields)
    schedule = booking_rules.read_schedule(
        draft.fields, read_values(draft.fields, entries, PROFILE).values, PROFILE
    )
    assert f"{schedule.next_after(NOW).astimezone(form.zone_of('Starts at')):%H:%M}" == "09:00"


def test_a_dags_date_and_time_is_sent_as_the_device_showed_it_and_the_form_says_so(opened):
    draft = draft_of(
        [Param(name="moment", default=None, json_schema={"type": "string", "format": "date-time"})]
    )
    form = opened(form_modal(draft, None)).pick("moment", PICKED)
    entries = entries_in(form.view["state"]["values"], draft.form_id, draft.fields)
    assert read_values(draft.fields, entries, PROFILE).values == {"moment": "2027-03-01T00:00:00+00:00"}
    assert "device's time zone" in form.field("moment").block["hint"]["text"]


def test_a_pause_ends_at_the_time_that_the_device_showed_and_the_form_says_so(opened):
    view = maintenance_views.pause_form(
        Selector("dag", "sales", "default"), Preview(["sales"], [], [], []), "", {}
    )
    form = opened(view).pick("Time", PICKED)
    assert maintenance_views.read_answers(form.view["state"]["values"]).picked == PICKED.replace(
        tzinfo=ZoneInfo(LAPTOP)
    )
    assert "device's time zone" in form.field("Time").block["hint"]["text"]


def test_a_subscriptions_pickers_show_its_own_zone(opened):
    form = opened(subscription_form("sales", AlertOptions(zone=PROFILE), {}, {}, has_more_options=True))
    assert form.zone_of("deadline").key == form.zone_of("digest").key == PROFILE


def test_a_booking_keeps_its_pickers_zone_when_the_profile_changes_meanwhile(
    bot_in_process, slack, traveller
):
    at = f"{clock.now().astimezone(ZoneInfo(PROFILE)) + timedelta(hours=12):%H}:00"
    form = traveller.command("/trigger bot_quick daily at 07:00").modal("Starts at").pick("Starts at", at)
    shown_in = form.zone_of("Starts at")
    traveller.user.zone = LAPTOP
    bot_in_process.restart()
    confirm(form)
    slack.wait_message(containing="booked by")
    ((next_at,),) = bot_in_process.sql("SELECT next_at FROM bookings")
    assert f"{datetime.fromisoformat(f'{next_at}Z').astimezone(shown_in):%H:%M}" == at
