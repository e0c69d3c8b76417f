"""A user name and password: traded for a token on Airflow 3, and for a session on Airflow 2."""

import re
from base64 import b64encode

from bot.airflow.http.replies import error_page
from bot.airflow.http.transport import Request, Transport
from bot.airflow.sign_in.credentials import Credentials, bearer, failed
from bot.settings.file import AirflowSettings

# The login form takes only five posts in 40 s from one address, so a refusal may pass.
NEXT_TRY_AT_FORM_SECONDS = 120
_REFUSED = "it refused the user name or password"
_OR_OAUTH = ", as it also refuses a correct one if its FAB auth manager signs people in with OAuth"


def with_password(settings: AirflowSettings, transport: Transport) -> Credentials:
    assert settings.username and settings.password
    account = {"username": settings.username, "password": settings.password.get_secret_value()}
    reply = transport.send(Request("POST", "/auth/token", account), {}).read()
    if isinstance(token := reply.fields.get("access_token"), str):
        return bearer(transport, token)
    if reply.status in (400, 401, 403) and "detail" in reply.fields:
        # FAB answers 401 in the same words to a wrong password and to any password under OAuth.
        raise failed(transport, _REFUSED + (_OR_OAUTH if reply.status == 401 else ""))
    if reply.status == 429 or reply.status >= 500:
        raise error_page(transport, reply)
    # Only Airflow 2 has no such address.
    return _session(transport, account) or _basic(account)


def _session(transport: Transport, account: dict[str, str]) -> Credentials | None:
    """Airflow 2 hashes a Basic password anew for each request, which takes most of the request's time."""
    page = transport.send(Request("GET", "/login/", accept="text/html"), {}).read()
    csrf = re.search(rb'name="csrf_token"[^>]{0,100} value="([\w.-]+)"', page.body)
    if not csrf or b'name="password"' not in page.body:
        return None
    form = Request("POST", "/login/", form={**account, "csrf_token": csrf[1].decode()}, accept="text/html")
    # Over HTTPS the form insists on a referrer.
    reply = transport.send(form, {**_cookie(page.cookies), "Referer": f"{transport.url}/login/"}).read()
    if reply.status != 302:
        return None
    headers = _cookie(page.cookies | reply.cookies)
    trial = transport.send(Request("GET", "/api/v1/dags?limit=1"), headers).read()
    return Credentials(headers) if trial.status == 200 else None


def _cookie(cookies: dict[str, str]) -> dict[str, str]:
    return {"Cookie": "; ".join(f"{name}={value}" for name, value in cookies.items())}


def _basic(account: dict[str, str]) -> Credentials:
    pair = b64encode(f"{account['username']}:{account['password']}".encode()).decode()
    return Credentials({"Authorization": f"Basic {pair}"}, NEXT_TRY_AT_FORM_SECONDS)
