"""Google Cloud Composer: an OAuth access token from the application default credentials."""

from datetime import UTC
from functools import partial

from bot.airflow.http.transport import USUAL, Transport
from bot.airflow.sign_in.credentials import Credentials, bearer, failed
from bot.core import clock
from bot.settings.file import AirflowSettings

SCOPE = "https://www.googleapis.com/auth/cloud-platform"


def with_google(settings: AirflowSettings, transport: Transport) -> Credentials:
    try:
        import google.auth
        from google.auth.exceptions import DefaultCredentialsError, GoogleAuthError
        from google.auth.transport.requests import Request
    except ImportError:
        raise failed(transport, "Composer needs dagbot installed with its “gcp” extra") from None
    try:
        account, _ = google.auth.default(scopes=[SCOPE])
        account.refresh(partial(Request(), timeout=USUAL.silence_seconds))  # type: ignore[no-untyped-call]
    except DefaultCredentialsError:
        raise failed(transport, "it found no Google credentials") from None
    except GoogleAuthError as error:
        raise failed(transport, f"Google gave no token ({type(error).__name__})") from None
    seconds_left = -clock.since(account.expiry.replace(tzinfo=UTC)) if account.expiry else 3600
    return bearer(transport, account.token or "", 0.8 * seconds_left)
