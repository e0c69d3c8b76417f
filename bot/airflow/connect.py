"""Makes the `Airflow` that some settings describe."""

from bot.airflow.http.session import Session
from bot.airflow.interface import Airflow
from bot.airflow.rest import RestAirflow
from bot.airflow.sign_in.composer import with_google
from bot.airflow.sign_in.credentials import SignIn
from bot.airflow.sign_in.mwaa import with_aws
from bot.airflow.sign_in.password import with_password
from bot.airflow.sign_in.token import with_command, with_token
from bot.core.security.access import DEFAULT_CONTACT
from bot.settings.file import AirflowSettings

SIGN_INS: dict[str, SignIn] = {
    "password": with_password,
    "token": with_token,
    "command": with_command,
    "composer": with_google,
    "mwaa": with_aws,
}


def connect(name: str, settings: AirflowSettings, contact: str = DEFAULT_CONTACT) -> Airflow:
    """Sends nothing yet, so the bot can start while Airflow is down."""
    return RestAirflow(name, open_session(name, settings, contact))


def open_session(name: str, settings: AirflowSettings, contact: str = DEFAULT_CONTACT) -> Session:
    return Session(name, settings, SIGN_INS[settings.sign_in_kind], contact)
