"""Ways to sign in to Airflow. Each is a function from the settings to `Credentials`."""

import math
import re
import subprocess
import time
from base64 import b64encode
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from datetime import UTC
from functools import partial
from urllib.parse import urlsplit

from bot.airflow.errors import SignInFailed
from bot.airflow.transport import CONNECT_SECONDS, DEFAULT_BOUNDS, Reply, Request, Transport, error_page
from bot.kernel import clock
from bot.kernel.settings.file import AirflowSettings

# Airflow 2's login form takes only five posts in 40 s from one address, so a refusal may pass.
NEXT_TRY_AT_FORM_SECONDS = 120
_REFUSED = "it refused the user name or password"
_OR_OAUTH = ", as it also refuses a correct one if its FAB auth manager signs people in with OAuth"

COMMAND_SECONDS = 30
# A command does not say when its token expires, and a gateway may refuse an old token in an unexpected way.
COMMAND_TOKEN_LIFE_SECONDS = 600

GOOGLE_SCOPE = "https://www.googleapis.com/auth/cloud-platform"

# An MWAA session lasts 12 hours.
MWAA_LIFE_SECONDS = 11 * 3600


@dataclass(frozen=True)
class Credentials:
    """Replaced when `life_seconds` have passed, and whenever Airflow refuses them."""

    headers: Mapping[str, str] = field(repr=False)
    life_seconds: float = math.inf
    issued_at: float = field(default_factory=time.monotonic)

    @property
    def age_seconds(self) -> float:
        return time.monotonic() - self.issued_at


SignIn = Callable[[AirflowSettings, Transport], Credentials]


def bearer(transport: Transport, token: str, life_seconds: float = math.inf) -> Credentials:
    token = re.sub(r"(?i)^bearer\s+", "", token.strip())
    if not re.fullmatch(r"[!-~]+", token):
        raise sign_in_error(transport, "the token is empty, or holds spaces or line breaks")
    return Credentials({"Authorization": f"Bearer {token}"}, life_seconds)


def sign_in_error(transport: Transport, reason: str) -> SignInFailed:
    return SignInFailed(f"The bot cannot sign in to {transport.label}: {reason}. Tell {transport.contact}.")


def with_password(settings: AirflowSettings, transport: Transport) -> Credentials:
    """Trades a user name and password for a token on Airflow 3, and for a session on Airflow 2."""
    assert settings.username and settings.password
    account = {"username": settings.username, "password": settings.password.get_secret_value()}
    reply = transport.send(Request("POST", "/auth/token", account), {}).read()
    if isinstance(token := reply.fields.get("access_token"), str):
        return bearer(transport, token)
    if reply.status in (400, 401, 403) and "detail" in reply.fields:
        # FAB answers 401 in the same words to a wrong password and to any password under OAuth.
        raise sign_in_error(transport, _REFUSED + (_OR_OAUTH if reply.status == 401 else ""))
    if reply.status == 429 or reply.status >= 500:
        raise error_page(transport, reply)
    # Airflow 2 has no /auth/token.
    return _form_session(transport, account) or _basic(account)


def _form_session(transport: Transport, account: dict[str, str]) -> Credentials | None:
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


def with_token(settings: AirflowSettings, transport: Transport) -> Credentials:
    """A fixed bearer token, as on Astro."""
    assert settings.token
    return bearer(transport, settings.token.get_secret_value())


def with_command(settings: AirflowSettings, transport: Transport) -> Credentials:
    """A bearer token that a command prints."""
    # What the command printed stays out of the errors: it may be a credential.
    try:
        result = subprocess.run(
            settings.token_command, stdin=subprocess.DEVNULL, capture_output=True, timeout=COMMAND_SECONDS
        )
    except subprocess.TimeoutExpired:
        raise sign_in_error(transport, f"the token command took more than {COMMAND_SECONDS} s") from None
    except OSError as error:
        raise sign_in_error(transport, f"the token command cannot be run ({error.strerror})") from None
    if result.returncode:
        raise sign_in_error(transport, f"the token command ended with status {result.returncode}")
    return bearer(transport, result.stdout.decode(errors="replace"), COMMAND_TOKEN_LIFE_SECONDS)


def with_google(settings: AirflowSettings, transport: Transport) -> Credentials:
    """Google Cloud Composer: an OAuth access token from the application default credentials."""
    try:
        import google.auth
        from google.auth.exceptions import DefaultCredentialsError, GoogleAuthError
        from google.auth.transport.requests import Request
    except ImportError:
        raise sign_in_error(transport, "Composer needs dagbot installed with its “gcp” extra") from None
    try:
        account, _ = google.auth.default(scopes=[GOOGLE_SCOPE])
        account.refresh(partial(Request(), timeout=DEFAULT_BOUNDS.silence_seconds))  # type: ignore[no-untyped-call]
    except DefaultCredentialsError:
        raise sign_in_error(transport, "it found no Google credentials") from None
    except GoogleAuthError as error:
        raise sign_in_error(transport, f"Google gave no token ({type(error).__name__})") from None
    seconds_left = -clock.since(account.expiry.replace(tzinfo=UTC)) if account.expiry else 3600
    return bearer(transport, account.token or "", 0.8 * seconds_left)


def with_aws(settings: AirflowSettings, transport: Transport) -> Credentials:
    """Amazon MWAA: trades a web login token from AWS for a session.

    `InvokeRestApi` would need no session, but it caps paths, sizes and rates below what the bot uses.
    """
    reply = _mwaa_log_in("/pluginsv2/aws_mwaa/login", settings, transport)
    if token := reply.cookies.get("_token"):
        return bearer(transport, token, MWAA_LIFE_SECONDS)
    reply = _mwaa_log_in("/aws_mwaa/login", settings, transport)
    if reply.status < 400 and (session := reply.cookies.get("session")):
        return Credentials({"Cookie": f"session={session}"}, MWAA_LIFE_SECONDS)
    what = "refused" if reply.status in (401, 403) else "gave no session for"
    raise sign_in_error(transport, f"its web server {what} the login token from AWS (HTTP {reply.status})")


def _mwaa_log_in(path: str, settings: AirflowSettings, transport: Transport) -> Reply:
    form = {"token": _mwaa_web_token(settings, transport)}
    reply = transport.send(Request("POST", path, form=form, accept="*/*"), {}).read()
    if reply.status == 429 or reply.status >= 500:
        raise error_page(transport, reply)
    return reply


def _mwaa_web_token(settings: AirflowSettings, transport: Transport) -> str:
    try:
        import boto3
        from botocore.config import Config
        from botocore.exceptions import BotoCoreError, ClientError
    except ImportError:
        raise sign_in_error(transport, "MWAA needs dagbot installed with its “aws” extra") from None
    config = Config(
        connect_timeout=CONNECT_SECONDS,
        read_timeout=DEFAULT_BOUNDS.silence_seconds,
        retries={"total_max_attempts": 1},
    )
    try:
        client = boto3.Session().client("mwaa", region_name=region_in(settings.url), config=config)
        return str(client.create_web_login_token(Name=settings.mwaa_environment)["WebToken"])
    except ClientError as error:
        raise sign_in_error(
            transport, f"AWS gave no login token ({error.response['Error']['Code']})"
        ) from None
    except BotoCoreError as error:
        raise sign_in_error(transport, f"AWS gave no login token ({type(error).__name__})") from None


def region_in(url: str) -> str | None:
    """The region in the web server's name, so that environments in two regions need no further setting."""
    match = re.search(r"\.([a-z]{2}(?:-[a-z]+)+-\d)\.", urlsplit(url).hostname or "")
    return match[1] if match else None


SIGN_INS: dict[str, SignIn] = {
    "password": with_password,
    "token": with_token,
    "command": with_command,
    "composer": with_google,
    "mwaa": with_aws,
}
