"""Whatever stands between the bot and Airflow, a call ends in an answer or in a message fit to show."""

import socket
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from functools import partial

import pytest

from bot.airflow import rest, session, transport
from bot.airflow.errors import SignInFailed, Unavailable
from bot.kernel.model.runs import LOG_CUT, Task
from tests.support.adapter import adapter, adapter_for, new_ref
from tests.support.proxy import API, Answer

DAG = "adapter_paused"
SIGN_IN = "POST /auth/token"


def test_nothing_listens():
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        api = adapter(url=f"http://127.0.0.1:{closed.getsockname()[1]}", token="t")
        with pytest.raises(Unavailable, match="cannot be reached"):
            api.version()


def test_down_at_the_start_and_again_later(proxy):
    api = adapter_for(proxy)
    for _ in range(2):
        proxy.down()
        with pytest.raises(Unavailable):
            api.dag(DAG)
        proxy.heal()
        assert api.dag(DAG).dag_id == DAG


def test_a_slow_answer_is_waited_for_and_counted_against_the_calling_thread(proxy, proxied):
    proxy.slow(0.3)
    with ThreadPoolExecutor(1) as pool:
        spent_here = proxied.load.spent()
        assert pool.submit(proxied.dag, DAG).result().dag_id == DAG
        assert pool.submit(proxied.load.spent).result() > 0
    assert proxied.load.spent() == spent_here


def test_a_hung_server_times_out(proxy, proxied, monkeypatch):
    proxy.hang()
    with monkeypatch.context() as patch:
        patch.setattr(session, "Request", partial(transport.Request, bounds=transport.Bounds(0.2, 1, 2**20)))
        with pytest.raises(Unavailable, match="did not answer in time"):
            proxied.dag(DAG)
    proxy.heal()
    assert proxied.dag(DAG).dag_id == DAG


@pytest.mark.parametrize(
    "answer",
    [
        *map(Answer.html, (200, 400, 403, 404, 409, 429, 502)),
        Answer(200),
        Answer(302, headers=[("Location", "/elsewhere")]),
        Answer.json(200, {"status": "maintenance"}),
        Answer.json(404, {"message": "no route"}),
        Answer.json(500, {"detail": "The database is away"}),
    ],
    ids=lambda answer: f"{answer.status}-{answer.body[:8].decode()}",
)
def test_a_page_that_is_not_airflows_never_reads_as_deleted_refused_or_empty(airflow, proxy, answer):
    api = adapter_for(proxy)
    api.version()
    proxy.before(lambda _: answer, API)
    ref = new_ref(DAG)
    calls = [
        lambda: api.run(ref),
        api.dags,
        lambda: api.tasks([ref]),
        lambda: api.variable("adapter_missing"),
        lambda: api.ended_since(datetime.now(UTC)),
        lambda: api.trigger(ref, {}, "", None, False),
        lambda: api.set_paused(DAG, True),
    ]
    for call in calls:
        with pytest.raises(Unavailable) as failure:
            call()
        assert "<" not in str(failure.value)
    assert not proxy.requests("elsewhere")


def test_an_error_page_is_not_taken_for_a_log(proxy, proxied):
    proxy.error_page(200)
    with pytest.raises(Unavailable):
        list(proxied.log_lines(new_ref(DAG), Task(task_id="only", try_number=1)))


def test_a_log_past_the_size_limit_ends_with_a_mark(proxy, proxied, monkeypatch):
    monkeypatch.setattr(rest, "LOG_BOUNDS", transport.Bounds(10, 20, 2**18))
    proxy.before(lambda _: Answer(200, b"a line\n" * 2**16), "/logs/")
    *lines, last = proxied.log_lines(new_ref(DAG), Task(task_id="only", try_number=1))
    assert (set(lines), last) == ({"a line"}, LOG_CUT)


@pytest.mark.parametrize("fault", ["expire_token", "invalidate_token"])
def test_refused_credentials_are_renewed_once_for_all_threads(airflow, proxy, proxied, fault):
    getattr(proxy, fault)()
    with ThreadPoolExecutor(6) as pool:
        assert {dag.dag_id for dag in pool.map(proxied.dag, [DAG] * 6)} == {DAG}
    assert len(proxy.requests(SIGN_IN)) == 2


def test_credentials_that_airflow_itself_rejects_are_renewed(proxy, proxied):
    def spoil(sent):
        for name in {"Authorization", "Cookie"} & set(sent.headers):
            sent.headers.replace_header(name, sent.headers[name][:-8] + "AAAAAAAA")

    spoiling = proxy.before(spoil, API)
    proxy.before(lambda _: spoiling.remove(), SIGN_IN)
    assert proxied.dag(DAG).dag_id == DAG
    assert len(proxy.requests(SIGN_IN)) == 2


def test_a_wrong_password_is_said_plainly_and_not_tried_again_at_once(proxy):
    api = adapter(url=proxy.url, username="viewer", password="not-the-password")
    sent = []
    for _ in range(3):
        with pytest.raises(SignInFailed, match="cannot sign in") as failure:
            api.dags()
        assert "not-the-password" not in str(failure.value)
        sent.append(len(proxy.requests("POST")))
    assert sent[0] == sent[-1]


def test_a_wrong_token_is_a_failed_sign_in(airflow):
    with pytest.raises(SignInFailed):
        adapter(url=airflow.url, token="not-a-token").dags()


@pytest.mark.parametrize("skew", [-60, 60])
def test_now_follows_airflows_clock_and_is_never_ahead_of_it(proxy, proxied, skew):
    proxy.skew_date(skew)
    before = datetime.now(UTC)
    proxied.dag(DAG)
    airflows_now = proxied.now() - timedelta(seconds=skew)
    assert before - timedelta(seconds=30) < airflows_now <= datetime.now(UTC)
