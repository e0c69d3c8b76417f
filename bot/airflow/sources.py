"""A DAG's source file, which Airflow shows only to an account that may read every DAG in it."""

from bot.airflow import paths
from bot.airflow.errors import Forbidden
from bot.airflow.http.session import Session
from bot.airflow.payloads import SourcePayload

# Airflow 2 answers 403. Airflow 3 answers 200, with a sentence that starts like this in place of the file.
_REDACTED = "REDACTED - "


def read_source(session: Session, source_key: str) -> str:
    content = session.get(SourcePayload, f"/dagSources/{paths.segment(source_key)}").content
    if content.startswith(_REDACTED):
        raise Forbidden(f"{session.label} hides this file, as the bot may not read every DAG in it.")
    return content
