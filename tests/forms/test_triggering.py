"""What happens between pressing Trigger and the run."""

import re
import uuid
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from urllib.parse import unquote

import pytest

from bot.kernel.secrets.redaction import MASK
from tests.support.airflow_client import run_path
from tests.support.form_dags import FORM_DAGS, add_with_arguments, form
from tests.support.proxy import Answer

DAGS = FORM_DAGS


def is_paused(airflow, dag_id):
    return airflow.api("GET", f"/dags/{dag_id}")["is_paused"]


def test_help_opens_no_form(analyst):
    assert "name=value" in analyst.person.command("/trigger help").text
    assert not analyst.person.has_modal


@pytest.mark.parametrize("name", ["José Núñez", "田中"])
def test_any_name_gives_a_legal_run_id(new_analyst, slack, name):
    person = slack.add_person(name, "Asia/Tokyo")
    analyst = new_analyst(person)
    run = analyst.trigger(analyst.open("form_empty"), "form_empty")
    assert re.fullmatch(rf"manual__(Jose-Nunez|{person.id})_[\d-]+T[\d:.]+\+0900", run["dag_run_id"])
    assert name in run["note"]


def test_two_people_in_the_same_second_get_two_runs(new_analyst):
    analysts = [new_analyst() for _ in range(2)]
    modals = [analyst.open("form_empty") for analyst in analysts]
    with ThreadPoolExecutor() as pool:
        submissions = list(pool.map(lambda modal: modal.submit(), modals))
    # The later one may be warned of the earlier.
    assert all(one.closed or one.modal.submit().closed for one in submissions)
    runs = [analyst.wait_run("form_empty") for analyst in analysts]
    assert len({run["dag_run_id"] for run in runs}) == 2


def test_submitting_again_after_an_error_gives_one_run(analyst):
    submission = analyst.open(f"form_other label={analyst.person.name}").submit()
    assert submission.closed
    assert submission.replay().closed
    analyst.card(analyst.wait_run("form_other")).wait_reply()
    assert submission.replay().closed
    analyst.trigger(analyst.open("form_empty"), "form_empty")
    assert len(analyst.runs("form_other")) == 1


@pytest.mark.parametrize("place", ["private channel", "someone's DM"])
def test_the_card_reaches_the_person_where_the_bot_cannot_post(analyst, slack, place):
    is_channel = place == "private channel"
    channel = "leadership" if is_channel else slack.dm_between(analyst.person, slack.person("sam.lee"))
    run = analyst.trigger(analyst.open("form_empty", channel=channel), "form_empty")
    assert "form_empty" in analyst.card(run, analyst.person.dm).text


def test_the_link_has_the_public_address_and_the_whole_run_id(analyst, memory_airflow):
    run = analyst.trigger(analyst.open("form_empty"), "form_empty")
    assert "+" in run["dag_run_id"]
    (url,) = [url for url in analyst.card(run).links.values() if url.startswith(memory_airflow.url)]
    assert "+" not in url
    assert run["dag_run_id"] in unquote(url)


def test_a_paused_dag_is_flagged_and_stays_paused_and_a_twin_is_pointed_out(analyst, memory_airflow):
    modal = analyst.open("form_paused")
    assert "This DAG is paused" in modal.text
    assert "Unpause it" not in modal.text
    first = analyst.trigger(modal, "form_paused")
    modal = analyst.open("form_paused")
    assert modal.submit().updated
    assert f"A run with the same values is already waiting: {first['dag_run_id']}" in modal.text
    assert (modal.labels, modal.submit_label) == ([], "Trigger anyway")
    modal.click("Back to the form")
    assert modal.wait_text("This DAG is paused").submit().updated
    assert modal.submit().closed
    analyst.wait_run("form_paused")
    assert analyst.open("form_paused n=2").submit().closed
    analyst.wait_run("form_paused")
    assert is_paused(memory_airflow, "form_paused")


@pytest.mark.parametrize("way", ["Keep it paused", "Unpause it", "Run now"])
def test_an_operator_chooses_what_becomes_of_a_paused_dag(new_analyst, slack, memory_airflow, way):
    ada = new_analyst(slack.person("ada.ops"))
    memory_airflow.trigger("form_paused", {"n": 5})
    modal = ada.open("form_paused")
    assert modal.value("This DAG is paused") == "Keep it paused"
    assert "Also starts 1 waiting run and the schedule" in str(modal.view)
    run = ada.trigger(modal.choose("This DAG is paused", way), "form_paused")
    memory_airflow.wait_run(
        "form_paused", run["dag_run_id"], "queued" if way == "Keep it paused" else "success"
    )
    slack.wait(lambda: is_paused(memory_airflow, "form_paused") is (way != "Unpause it"))


def test_only_an_airflow_that_can_drain_offers_to_run_a_paused_dag_now(bot, airflow, ada):
    options = ada.command("/trigger held_main").modal("This DAG is paused").options("This DAG is paused")
    assert (options == ["Keep it paused", "Unpause it"]) == (airflow.version < (3, 4))


def test_a_dag_paused_while_its_form_was_open_is_said_before_the_run(analyst, memory_airflow):
    memory_airflow.set_paused("form_paused", False)
    modal = analyst.open("form_paused n=3")
    memory_airflow.set_paused("form_paused", True)
    assert modal.submit().updated
    assert "This DAG is paused" in modal.text


def test_more_options_give_a_date_a_note_and_extra_conf(analyst):
    modal = analyst.open("form_other").fill("rows", 4)

    assert "Logical date" not in modal.text
    modal.click("More options")
    for taken in ("rows", "custom_run_id"):
        assert taken in modal.fill("Extra values", f'{{"{taken}": 1}}').submit().errors["Extra values"]
    date = datetime(2021, 1, 1, 11, tzinfo=UTC)
    modal.fill("Extra values", '{"debug": true}').fill("Note", "For the audit").pick("Logical date", date)
    run = analyst.trigger(modal, "form_other")
    assert run["conf"] == {"rows": 4, "label": "other", "debug": True}
    assert datetime.fromisoformat(run["logical_date"]) == date
    assert "For the audit" in run["note"]


def test_a_risky_logical_date_is_pointed_out(analyst, memory_airflow):
    dag = memory_airflow.api("GET", "/dags/form_yearly")
    modal = analyst.open("form_yearly")
    modal.click("More options")
    for date, caution in [
        (datetime(2090, 1, 1, tzinfo=UTC), "in the future"),
        (datetime(2019, 1, 1, tzinfo=UTC), "before the DAG's start (2020-01-01)"),
        (dag["next_dagrun_logical_date"], "next scheduled run"),
    ]:
        assert modal.pick("Logical date", date).submit().updated
        assert caution in modal.text
        modal.click("Back to the form")
        modal.wait_text("Logical date")
    assert analyst.runs("form_yearly") == []


def test_run_again_sends_the_edit_under_a_new_id_and_date(analyst):
    first = analyst.trigger(analyst.open("form_sales rows=7 region=APAC"), "form_sales")
    modal = analyst.person.run_again(analyst.card(first)).wait_text("that run's values")
    second = analyst.trigger(modal.fill("rows", 8), "form_sales")
    assert second["conf"] == first["conf"] | {"rows": 8}
    assert second["logical_date"] != first["logical_date"]


def test_a_recent_run_is_found_by_a_value_and_keeps_the_note_and_says_its_date(analyst, memory_airflow):
    label = uuid.uuid4().hex
    date = datetime(2021, 1, 1, 11, tzinfo=UTC)
    body = {
        "conf": {"rows": 3, "label": "x" * 90 + label},
        "logical_date": date.isoformat(),
        "dag_run_id": "earlier",
    }
    run_id = memory_airflow.api("POST", "/dags/form_other/dagRuns", body)["dag_run_id"]
    memory_airflow.wait_run("form_other", run_id, "success")
    modal = analyst.open("form_other")
    modal.click("More options")
    modal.wait_text("Logical date").fill("Note", "for the audit")
    (row,) = modal.options("Start from a recent run", label)
    modal.choose("Start from a recent run", row, query=label)
    modal.wait_text(f"That run was for {date:%Y-%m-%d %H:%M} UTC")
    assert (modal.value("rows"), modal.value("Note")) == ("3", "for the audit")


def test_a_twin_that_airflow_lists_too_late_is_pointed_out_afterwards(analyst, memory_airflow):
    modal = analyst.open("form_paused")
    twin = memory_airflow.trigger("form_paused", {"n": 1})
    memory_airflow.proxy.slow(600, match="/dags/form_paused/dagRuns\\?.*state=")
    assert modal.submit().closed
    memory_airflow.proxy.heal()
    analyst.card(analyst.wait_run("form_paused")).wait_reply(f"is already waiting: {twin}")


def test_a_refused_run_gives_the_reason_and_the_values_back(analyst):
    # Around noon, as the form warns of a moment that is on another day in the person's zone.
    date = datetime(2021, 1, 1, 11, tzinfo=UTC)

    def dated_form(rows):
        modal = analyst.open(f"form_other rows={rows}")
        modal.click("More options")
        return modal.pick("Logical date", date).fill("Note", "for the audit")

    first = analyst.trigger(dated_form(1), "form_other")
    again = analyst.person.run_again(analyst.card(first)).wait_text("a new run for now")
    assert "Logical date" not in again.labels
    assert dated_form(2).submit().closed
    card = analyst.slack.wait_message(analyst.channel, "Not started")
    modal = analyst.person.click(card, "Edit and try again").modal("has this logical date")
    assert (modal.value("rows"), modal.value("Logical date")) == ("2", date)
    assert modal.value("Note") == "for the audit"


def test_a_secret_reaches_airflow_and_nothing_else(analyst, bot_in_process):
    modal = analyst.open("form_secrets")
    assert [modal.value(name) for name in ("max_tokens", "s3_secret_name")] == ["100", "bucket-key"]
    assert "Airflow shows a run's values" in modal.text
    secret = f"hunter2-{uuid.uuid4().hex}"
    modal.fill("pin", secret).click("More options")
    run = analyst.trigger(modal.wait_text("Logical date"), "form_secrets")
    assert run["conf"] == {"max_tokens": 100, "s3_secret_name": "bucket-key", "pin": secret}
    again = analyst.person.run_again(analyst.card(run)).wait_text("Enter it again")
    assert again.value("pin") is None
    assert again.submit().updated
    assert "secret in “pin”, and you have not entered it again. This run would start without it" in again.text
    bot_in_process.wait_idle()
    tables = [row.name for row in bot_in_process.sql("SELECT name FROM sqlite_master WHERE type = 'table'")]
    seen = (
        str([call.arguments for call in analyst.slack.calls])
        + bot_in_process.log
        + str([bot_in_process.sql(f"SELECT * FROM {table}") for table in tables])
    )
    assert "bucket-key" in seen
    assert secret not in seen
    assert "the-dags-own-token" not in seen


def test_a_secret_outlasts_the_turning_of_pages_unseen(analyst, bot_in_process):
    modal = analyst.open("form_pages")
    assert modal.fill("api_token", "hunter2-back").submit().updated
    modal.click("Back")
    assert modal.wait_text("Page 1 of 4").value("api_token") == MASK
    drafts = "SELECT data FROM drafts WHERE user_id = :user"
    assert "hunter2" not in str(bot_in_process.sql(drafts, user=analyst.person.id))
    modal.close()
    analyst.slack.wait(lambda: not bot_in_process.sql(drafts, user=analyst.person.id))


def test_someone_elses_run_is_not_repeated_under_their_name(new_analyst, memory_airflow):
    add_with_arguments(memory_airflow)
    first, second = new_analyst(), new_analyst()
    memory_airflow.set_variable("valid_form_people", [first.person.name, second.person.name])
    card = first.card(first.trigger(first.open("older_arguments year=1999"), "older_arguments"))
    modal = second.person.click(card, "Run again").modal("that run's values")
    assert (modal.value("By"), modal.value("Year")) == (second.person.name, "1999")
    assert "Extra values" not in modal.labels


def test_run_again_on_a_failed_dated_run_offers_retry_first(analyst, memory_airflow):
    modal = analyst.open("form_yearly")
    modal.click("More options")
    run = analyst.trigger(modal.pick("Logical date", "2021-03-04T05:06:00Z"), "form_yearly")
    memory_airflow.api("PATCH", run_path("form_yearly", run["dag_run_id"]), {"state": "failed"})
    dialog = analyst.person.click(analyst.card(run).wait_text("failed"), "Run again").modal(
        "What should run?"
    )
    assert dialog.buttons == ["Retry", "Everything…", "New run…", "Tasks…"]
    assert "it is not for Thu 4 Mar 2021" in dialog.text
    dialog.click("Retry")
    dialog.wait_text("Retrying its failed tasks")
    analyst.slack.wait(lambda: analyst.runs("form_yearly")[0]["state"] == "queued")


def test_a_dag_that_changes_under_its_form(analyst, memory_airflow):
    dag_id = "form_changing"

    def declare(params):
        memory_airflow.declare(dag_id, form(dag_id, params))

    declare({"day": "monday", "rows": 1, "old": 1})
    moved, changed = analyst.open(dag_id), analyst.open(dag_id).fill("rows", 5)
    declare({"day": "tuesday", "rows": 1, "old": 1})
    assert analyst.trigger(moved, dag_id)["conf"]["day"] == "monday"
    declare({"day": "tuesday", "rows": 1, "new": True})
    assert changed.submit().updated
    assert "New: new. Gone: old." in changed.text
    assert analyst.trigger(changed, dag_id)["conf"] == {"day": "monday", "rows": 5, "new": True}


def test_a_modal_opens_while_airflow_is_silent_and_is_filled_in_afterwards(
    analyst, bot_in_process, memory_airflow
):
    release = memory_airflow.proxy.slow(600, match="/details")
    with bot_in_process.in_real_time():
        modal = analyst.open("form_sales", "Asking Airflow")
    assert release.hits
    memory_airflow.proxy.heal()
    assert modal.wait_text("Sums up sales.").depth == 1


def test_a_form_that_airflow_cannot_give_says_why_and_can_be_tried_again(analyst, memory_airflow):
    memory_airflow.proxy.error_page(match="/details")
    modal = analyst.open("form_sales", "cannot be opened")
    memory_airflow.proxy.heal()
    modal.click("Try again")
    modal.wait_text("Sums up sales.")


def test_a_form_whose_source_may_not_be_read_says_so(analyst, memory_airflow):
    memory_airflow.proxy.before(lambda _: Answer.json(403, {"detail": "Forbidden"}), "/dagSources")
    assert "does not let the bot read this DAG's file" in analyst.open("form_falsy").text


def test_a_submission_is_taken_while_airflow_is_away(analyst, memory_airflow):
    modal = analyst.open(f"form_other label={analyst.person.name}")
    memory_airflow.proxy.down()
    assert modal.submit().closed
    memory_airflow.proxy.heal()
    assert analyst.wait_run("form_other")["conf"]["label"] == analyst.person.name
