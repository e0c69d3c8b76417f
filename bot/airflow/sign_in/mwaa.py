"""Amazon MWAA: a web login token from AWS, traded for a session.

`InvokeRestApi` would need no session, but it caps paths, sizes and rates below what the bot uses.
"""

import re
from urllib.parse import urlsplit

from bot.airflow.http.replies import error_page
from bot.airflow.http.transport import CONNECT_SECONDS, USUAL, Reply, Request, Transport
from bot.airflow.sign_in.credentials import Credentials, bearer, failed
from bot.settings.file import AirflowSettings

# A session lasts 12 hours.
LIFE_SECONDS = 11 * 3600


def with_aws(settings: AirflowSettings, transport: Transport) -> Credentials:
    reply = _log_in("/pluginsv2/aws_mwaa/login", settings, transport)
    if token := reply.cookies.get("_token"):
        return bearer(transport, token, LIFE_SECONDS)
    reply = _log_in("/aws_mwaa/login", settings, transport)
    if reply.status < 400 and (session := reply.cookies.get("session")):
        return Credentials({"Cookie": f"session={session}"}, LIFE_SECONDS)
    raise failed(transport, "its web server refused the login token from AWS")


def _log_in(path: str, settings: AirflowSettings, transport: Transport) -> Reply:
    form = {"token": _web_token(settings, transport)}
    reply = transport.send(Request("POST", path, form=form, accept="*/*"), {}).read()
    if reply.status >= 500:
        raise error_page(transport, reply)
    return reply


def _web_token(settings: AirflowSettings, transport: Transport) -> str:
    try:
        import boto3
        from botocore.config import Config
        from botocore.exceptions import BotoCoreError, ClientError
    except ImportError:
        raise failed(transport, "MWAA needs dagbot installed with its “aws” extra") from None
    config = Config(
        connect_timeout=CONNECT_SECONDS, read_timeout=USUAL.silence_seconds, retries={"total_max_attempts": 1}
    )
    try:
        client = boto3.Session().client("mwaa", region_name=region_in(settings.url), config=config)
        return str(client.create_web_login_token(Name=settings.mwaa_environment)["WebToken"])
    except ClientError as error:
        raise failed(transport, f"AWS gave no login token ({error.response['Error']['Code']})") from None
    except BotoCoreError as error:
        raise failed(transport, f"AWS gave no login token ({type(error).__name__})") from None


def region_in(url: str) -> str | None:
    """The one in the web server's name, so that environments in two regions need no further setting."""
    match = re.search(r"\.([a-z]{2}(?:-[a-z]+)+-\d)\.", urlsplit(url).hostname or "")
    return match[1] if match else None
