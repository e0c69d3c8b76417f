"""What every way to sign in gives."""

import math
import re
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from bot.airflow.errors import SignInFailed
from bot.airflow.http.transport import Transport
from bot.settings.file import AirflowSettings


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
        raise failed(transport, "the token is empty, or holds spaces or line breaks")
    return Credentials({"Authorization": f"Bearer {token}"}, life_seconds)


def failed(transport: Transport, reason: str) -> SignInFailed:
    return SignInFailed(f"The bot cannot sign in to {transport.label}: {reason}. Tell {transport.contact}.")
