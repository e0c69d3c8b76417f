"""One request makes exactly one run, whatever is lost on the way."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import UTC, datetime, timedelta

import pytest

from bot.airflow.errors import Conflict, NotFound, Rejected, Unavailable
from tests.support.adapter import new_ref, start, wait_ended
from tests.support.airflow_client import wait_for
from tests.support.memory_airflow import Dag
from tests.support.proxy import DROP

DAG = "contract_triggered"
PARAMS = {
    "rows": {"default": 1, "type": "integer"},
    "api_token": {"default": "", "type": "string", "maxLength": 8},
}
DAGS = [Dag(DAG, params=PARAMS, paused=True), Dag("contract_drained", paused=True)]
TRIGGER = r"POST .*/dagRuns$"


def past_date():
    return datetime.now(UTC) - timedelta(days=400)


def test_a_run_has_its_id_typed_conf_note_and_the_date_of_now(api):
    ref, conf = new_ref(DAG), {"rows": 2**70, "extra": {"list": [1.5, None, False, "é"]}}
    before = api.now()
    run = api.trigger(ref, conf, "Started by Zoë (U123)", None, False)
    assert (run.ref, run.state, run.run_type, run.conf) == (ref, "queued", "manual", conf)
    assert before <= run.logical_date <= datetime.now(UTC)
    assert api.run(ref) == run
    assert run.note == "Started by Zoë (U123)"


@pytest.mark.parametrize("is_dated", [False, True])
def test_a_repeat_returns_the_same_run(api, is_dated):
    ref, date = new_ref(DAG), past_date() if is_dated else None
    first = api.trigger(ref, {"rows": 1}, "", date, False)
    assert api.trigger(ref, {"rows": 1}, "", date, False) == first
    assert first.logical_date == (date or first.logical_date)


def test_the_date_of_another_run_is_a_conflict(api):
    date, second = past_date(), new_ref(DAG)
    api.trigger(new_ref(DAG), {}, "", date, False)
    with pytest.raises(Conflict, match="Choose another date"):
        api.trigger(second, {}, "", date, False)
    with pytest.raises(NotFound):
        api.run(second)


def test_a_chosen_data_interval_is_kept(api):
    date = past_date()
    end = date + timedelta(hours=1)
    ref = api.trigger(new_ref(DAG), {}, "", date, False, (date, end)).ref
    [found] = [run for run in api.backfills.runs_between(DAG, date, end).value if run.run_id == ref.run_id]
    assert (found.slot.logical_date, found.slot.start, found.slot.end) == (date, date, end)


def test_a_lost_answer_is_made_good_without_a_second_trigger(proxy, proxied):
    proxy.lose_answer(TRIGGER)
    assert proxied.trigger(new_ref(DAG), {}, "", None, False).state == "queued"
    assert len(proxy.requests(TRIGGER)) == 1


def test_airflow_going_down_after_it_took_the_trigger_is_unavailable_and_a_repeat_finds_the_run(
    api, proxy, proxied
):
    ref = new_ref(DAG)
    # Not after a refusal, as when another test's run has this very logical date.
    proxy.after(lambda sent: sent.status < 300 and proxy.down() and DROP, TRIGGER)
    with pytest.raises(Unavailable):
        proxied.trigger(ref, {}, "", None, False)
    proxy.heal()
    wait_for(lambda: ref in [run.ref for run in api.active_runs(DAG)], "Airflow to commit the run")
    made = api.run(ref)
    assert proxied.trigger(ref, {}, "", None, False) == made


def test_a_trigger_that_never_arrived_is_unavailable_not_rejected(proxy, proxied):
    proxy.error_page(503, match=TRIGGER)
    with pytest.raises(Unavailable):
        start(proxied, DAG)


def test_triggers_in_the_same_second_each_get_a_run(api):
    def trigger(ref):
        # Airflow 2 answers 500 when two arrive in one microsecond, and its callers repeat.
        with suppress(Unavailable):
            return api.trigger(ref, {}, "", None, False)
        return api.trigger(ref, {}, "", None, False)

    refs = [new_ref(DAG) for _ in range(8)]
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(trigger, refs))
    assert len({api.run(ref).logical_date for ref in refs}) == 8


def test_the_same_trigger_from_many_threads_makes_one_run(api):
    ref = new_ref(DAG)
    with ThreadPoolExecutor(4) as pool:
        runs = list(pool.map(lambda _: api.trigger(ref, {}, "", None, False), range(4)))
    assert {(run.ref, run.logical_date) for run in runs} == {(ref, api.run(ref).logical_date)}


def test_a_value_that_airflow_refuses_is_named(api):
    with pytest.raises(Rejected, match="rows"):
        start(api, DAG, {"rows": "many"})


def test_a_refusal_does_not_quote_a_secret(api):
    with pytest.raises(Rejected, match="api_token") as refusal:
        start(api, DAG, {"api_token": "far too long for it"})
    assert "far too long" not in str(refusal.value)


def test_a_dag_that_does_not_exist(api):
    with pytest.raises(NotFound):
        start(api, "adapter_no_such_dag")


def test_drain_runs_a_paused_dag_only_where_airflow_can(airflow, api):
    ref = api.trigger(new_ref("contract_drained"), {}, "", None, True).ref
    if airflow.version >= (3, 4):
        assert wait_ended(api, ref).state == "success"
        wait_for(lambda: api.dag("contract_drained").is_paused, "the DAG to be paused again")
    else:
        assert api.dag("contract_drained").is_paused
        api.cancel(ref)
        assert api.run(ref).state == "failed"
