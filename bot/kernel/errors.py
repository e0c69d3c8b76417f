"""The one kind of error whose text is meant for people."""

from bot.kernel.secrets.redaction import redact


class Refusal(Exception):
    """Something cannot be done. The message is plain text: what happened, then what to do next."""

    def __init__(self, message: str) -> None:
        # It may quote what a person typed or what Airflow said.
        super().__init__(redact(message))
