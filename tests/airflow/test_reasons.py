"""An error names a cause only where there is evidence for it."""

import ssl
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread
from types import SimpleNamespace

import pytest

from bot.airflow import sign_in
from bot.airflow.errors import SignInFailed, Unavailable
from bot.airflow.permissions import probe_permissions
from bot.airflow.rest import open_session
from bot.airflow.transport import Request, Transport
from bot.doctor.airflow import AirflowCheck
from bot.kernel.settings.file import AirflowSettings
from tests.airflow.fronts import private_tls
from tests.support.adapter import adapter_for
from tests.support.memory_airflow import Dag, Task
from tests.support.proxy import Answer

DAGS = [Dag("sales", Task("load"))]


class HangsUp(BaseHTTPRequestHandler):
    def handle(self):
        self.request.recv(2**16)
        self.request.sendall(b"HTTP/1.0 400 Bad Request\r\n\r\n")


def failure_of_https(tls=None, ca_file=None):
    with HTTPServer(("127.0.0.1", 0), HangsUp) as server:
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        Thread(target=server.handle_request, daemon=True).start()
        transport = Transport("default", f"https://127.0.0.1:{server.server_port}", ca_file, "Ada")
        with pytest.raises(Unavailable) as failure:
            transport.send(Request("GET", "/"), {})
    return str(failure.value)


def test_each_failure_of_tls_has_its_own_words(tmp_path):
    assert "does not speak HTTPS" in failure_of_https()
    tls, ca_file = private_tls(tmp_path)
    assert "certificate that the bot does not trust (" in failure_of_https(tls)
    # The certificate is right here, but the server also wants one from the bot.
    tls.verify_mode, tls.maximum_version = ssl.CERT_REQUIRED, ssl.TLSVersion.TLSv1_2
    assert "did not complete the TLS connection" in failure_of_https(tls, ca_file)


def test_a_403_page_is_not_blamed_on_the_credentials(memory_airflow):
    memory_airflow.proxy.error_page(403, match="GET ")
    with pytest.raises(SignInFailed, match=r"did not say why \(HTTP 403\)"):
        adapter_for(memory_airflow).version()
    memory_airflow.proxy.heal()
    memory_airflow.proxy.refuse(403, "GET ")
    with pytest.raises(SignInFailed, match="refused the credentials, or the account may not read DAGs"):
        adapter_for(memory_airflow).version()


@pytest.mark.parametrize(("status", "words"), [(403, "refused the login"), (404, "gave no session")])
def test_mwaa_is_said_to_refuse_a_token_only_when_it_did(monkeypatch, status, words):
    monkeypatch.setattr(sign_in, "_mwaa_log_in", lambda *_: SimpleNamespace(status=status, cookies={}))
    with pytest.raises(SignInFailed, match=f"{words}.*HTTP {status}"):
        sign_in.with_aws(None, SimpleNamespace(label="Airflow", contact="Ada"))


def settings_of(airflow):
    given, keys = airflow.environment(), ("url", "username", "password")
    return AirflowSettings(**{key: given[f"AIRFLOW_{key.upper()}"] for key in keys})


def test_doctor_blames_the_address_only_until_airflow_has_answered(memory_airflow):
    def last_fix():
        return list(AirflowCheck("default", settings_of(memory_airflow)).findings(None))[-1].fix

    memory_airflow.proxy.refuse(500, "/dags")
    assert "the cause is not known" in last_fix()
    memory_airflow.proxy.error_page(404, match="/version")
    assert "Check AIRFLOW_URL" in last_fix()


def test_a_probe_that_gets_a_500_shows_neither_a_permission_nor_its_lack(memory_airflow):
    proxy = memory_airflow.proxy
    proxy.refuse(500, "/pools")
    proxy.refuse(403, "/variables")
    proxy.before(
        lambda _: Answer.json(404, {"detail": "Gone"}),
        r"dagbot_doctor|^POST /api|/dagSources|/importErrors|/assets",
    )
    missing, unknown = probe_permissions(open_session("default", settings_of(memory_airflow)), "sales")
    assert [one.grant for one in missing] == ["can read on Variables"]
    assert [one.grant for one in unknown] == ["can read on Pools"]


def test_a_dag_that_could_not_be_asked_for_is_not_said_to_be_absent(bot_in_process, memory_airflow, ada):
    def answer(name):
        return ada.command(f"/dag-status {name}").text

    assert "There is no DAG named “sales_x”." in answer("sales_x")
    memory_airflow.proxy.refuse(403, "/dags/sales_y")
    assert "that my Airflow account may read" in answer("sales_y")
    memory_airflow.proxy.refuse(500, "/dags/sales_z")
    assert "I could not check with Airflow" in answer("sales_z")
