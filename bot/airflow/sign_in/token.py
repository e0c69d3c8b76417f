"""A bearer token: a fixed one, as on Astro, or one that a command prints."""

import subprocess

from bot.airflow.http.transport import Transport
from bot.airflow.sign_in.credentials import Credentials, bearer, failed
from bot.settings.file import AirflowSettings

COMMAND_SECONDS = 30
# Its real life is unknown, and a gateway in front of Airflow may refuse an old token in a way of its own.
COMMAND_TOKEN_LIFE_SECONDS = 600


def with_token(settings: AirflowSettings, transport: Transport) -> Credentials:
    assert settings.token
    return bearer(transport, settings.token.get_secret_value())


def with_command(settings: AirflowSettings, transport: Transport) -> Credentials:
    # What the command printed stays out of the errors: it may be a credential.
    try:
        result = subprocess.run(
            settings.token_command, stdin=subprocess.DEVNULL, capture_output=True, timeout=COMMAND_SECONDS
        )
    except subprocess.TimeoutExpired:
        raise failed(transport, f"the token command took more than {COMMAND_SECONDS} s") from None
    except OSError as error:
        raise failed(transport, f"the token command cannot be run ({error.strerror})") from None
    if result.returncode:
        raise failed(transport, f"the token command ended with status {result.returncode}")
    return bearer(transport, result.stdout.decode(errors="replace"), COMMAND_TOKEN_LIFE_SECONDS)
