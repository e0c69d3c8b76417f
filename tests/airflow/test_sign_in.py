"""Each way to sign in, through a front that enforces its exchange, to a real Airflow."""

import sys

import pytest

from bot.airflow import session, sign_in
from bot.airflow.errors import SignInFailed, Unavailable
from tests.airflow.fronts import Composer, Front, Mwaa, private_tls
from tests.support.adapter import adapter, adapter_for, start
from tests.support.airflow_client import run_path
from tests.support.proxy import Answer

DAG = "adapter_paused"


@pytest.fixture
def composer(proxy, tmp_path, monkeypatch):
    front = Composer(proxy)
    monkeypatch.setenv("GOOGLE_APPLICATION_CREDENTIALS", front.key_file(tmp_path))
    return front, adapter(url=front.url, sign_in="composer")


@pytest.fixture
def amazon(proxy, monkeypatch):
    front = Mwaa(proxy)
    monkeypatch.setenv("AWS_ENDPOINT_URL", front.url)
    return front, adapter(url=front.url, mwaa_environment="sales")


@pytest.fixture
def command(proxy):
    front = Front(proxy)
    front.sign_in = lambda _: Answer(200, front.issue().encode())
    fetch = f"from urllib.request import urlopen; print(urlopen('{front.url}/new').read().decode())"
    return front, adapter(url=front.url, token_command=[sys.executable, "-c", fetch])


def start_and_delete(airflow, api):
    ref = start(api, DAG)
    airflow.api("DELETE", run_path(ref.dag_id, ref.run_id))


@pytest.mark.parametrize("service", ["composer", "amazon", "command"])
def test_it_signs_in_once_and_again_when_the_service_ends_the_session(airflow, request, service):
    front, api = request.getfixturevalue(service)
    assert api.version() == airflow.version
    assert api.dag(DAG).is_paused
    assert (front.issued, front.refused) == (1, 0)

    front.valid.clear()
    start_and_delete(airflow, api)
    assert (front.issued, front.refused) == (2, 1)


@pytest.mark.parametrize("service", ["composer", "amazon", "command"])
def test_credentials_past_their_life_are_replaced_before_they_are_refused(
    airflow, request, monkeypatch, service
):
    monkeypatch.setattr(Composer, "life_seconds", -1)
    monkeypatch.setattr(sign_in, "MWAA_LIFE_SECONDS", 0)
    monkeypatch.setattr(sign_in, "COMMAND_TOKEN_LIFE_SECONDS", 0)
    front, api = request.getfixturevalue(service)
    api.version()
    front.valid.clear()
    assert api.dag(DAG).is_paused
    assert front.refused == 0


def test_an_account_that_google_refuses_works_once_that_is_mended(composer, monkeypatch):
    front, api = composer
    front.email = "another@project.example.com"
    with pytest.raises(SignInFailed, match="Google gave no token"):
        api.version()
    del front.email
    monkeypatch.setattr(session, "PAUSE_AFTER_REFUSAL_SECONDS", 0)
    assert api.dag(DAG).is_paused


def test_no_google_credentials(composer, monkeypatch, tmp_path):
    monkeypatch.setenv("GOOGLE_APPLICATION_CREDENTIALS", str(tmp_path / "missing.json"))
    with pytest.raises(SignInFailed, match="no Google credentials"):
        composer[1].version()


def test_a_key_that_aws_refuses(amazon, monkeypatch):
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "another")
    with pytest.raises(SignInFailed, match="AccessDeniedException"):
        amazon[1].version()


@pytest.mark.parametrize(
    ("url", "region"),
    [
        ("https://1a2b-vpce.c13.eu-central-1.airflow.amazonaws.com", "eu-central-1"),
        ("https://1a2b.c2.airflow.us-gov-west-1.on.aws", "us-gov-west-1"),
        ("https://airflow.example.com", None),
    ],
)
def test_the_region_comes_from_the_web_servers_name(url, region):
    assert sign_in.region_in(url) == region


@pytest.mark.parametrize("suffix", ["", "/", "/api/v1", "/api/v2/"])
def test_astro_takes_a_fixed_token_below_a_path(airflow, proxy, suffix):
    front = Front(proxy, "/d1a2b3")
    api = adapter(url=front.url + suffix, token=f"Bearer {front.issue()}")
    start_and_delete(airflow, api)
    front.valid.clear()
    with pytest.raises(SignInFailed, match="refused the credentials"):
        api.dags()


@pytest.mark.parametrize(
    ("program", "reason"),
    [
        ("print('s3cret'); exit(3)", "ended with status 3"),
        ("print('Your token is', 's3cret')", "holds spaces"),
        ("pass", "is empty"),
    ],
)
def test_a_token_command_that_gives_no_token_is_explained_without_its_output(proxy, program, reason):
    with pytest.raises(SignInFailed, match=reason) as failure:
        adapter(url=proxy.url, token_command=[sys.executable, "-c", program]).version()
    assert "s3cret" not in str(failure.value)
    assert not proxy.requests()


def test_a_private_ca_is_trusted_only_when_it_is_named(airflow, proxy_for, tmp_path):
    tls, ca_file = private_tls(tmp_path)
    proxy = proxy_for(airflow, tls=tls)
    with pytest.raises(Unavailable, match="certificate"):
        adapter_for(proxy).version()
    assert not proxy.requests()
    assert adapter_for(proxy, ca_file=ca_file).dag(DAG).is_paused


def test_a_certificate_for_another_address_is_refused(airflow, proxy_for, tmp_path):
    tls, ca_file = private_tls(tmp_path, "127.0.0.2")
    with pytest.raises(Unavailable, match="certificate"):
        adapter_for(proxy_for(airflow, tls=tls), ca_file=ca_file).version()
