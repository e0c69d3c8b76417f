"""The main path in Chromium: the real bot and real Airflow behind the sandbox's page."""

import pytest
from playwright.sync_api import expect

from tests.support.bot import run_id_on
from tests.support.browser import chromium, open_tab, run_survey_report


@pytest.mark.slow
def test_a_person_picks_a_dag_starts_it_and_hears_that_it_succeeded(slack, start_bot, airflow3):
    start_bot(airflow3, DAGBOT_OUTPUT_URL="https://files.example.com/{dag_id}/{run_id}")
    with chromium() as browser, open_tab(browser, slack.url) as tab:
        card = run_survey_report(tab, "Spring <2027>")

        expect(card).to_contain_text("Survey administration = Spring <2027>")
        expect(card.locator("a[href^='https://files.example.com/survey_report/']")).to_have_count(2)
        tab.type("/dag-status survey_report")
        expect(tab.message("Only visible to you")).to_contain_text("Succeeded")

    run = airflow3.wait_run("survey_report", run_id_on(slack.messages()[0]))
    assert run["conf"] == {
        "instantiator": "jane.doe",
        "survey_administration_name": "Spring <2027>",
        "network_id": "all",
        "custom_run_id": run["dag_run_id"],
    }
