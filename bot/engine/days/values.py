"""The conf and note of a range's new runs. Like a request's, they are stored with their secrets encrypted."""

from collections.abc import Collection
from typing import Any, NamedTuple

from bot.airflow.errors import Rejected
from bot.core.days.ranges import Range
from bot.core.security.sealing import seal, unseal
from bot.core.security.secrets import mask, mask_inside, secret_values
from bot.engine.runtime.engine import Engine
from bot.slack.views import actions as words


class Values(NamedTuple):
    conf: dict[str, Any]
    note: str


def to_store(engine: Engine, values: Values, secret_names: Collection[str]) -> dict[str, Any]:
    """The range's columns."""
    secrets = list(secret_values(values.conf, secret_names))
    masked = Values(mask(values.conf, secret_names), mask_inside(values.note, secrets))
    sealed = "" if masked == values else seal(engine.sealing_key, values._asdict())
    return masked._asdict() | {"sealed": sealed, "secret_names": sorted(secret_names)}


def opened(engine: Engine, range_: Range) -> Values:
    if not range_.sealed:
        return Values(range_.conf, range_.note)
    if (fields := unseal(engine.sealing_key, range_.sealed)) is None:
        raise Rejected(words.SECRETS_LOST)
    return Values(**fields)


def secrets_of(engine: Engine, range_: Range) -> list[str]:
    """What Airflow's refusal may quote."""
    fields = range_.sealed and unseal(engine.sealing_key, range_.sealed)
    return list(secret_values(fields["conf"], range_.secret_names)) if fields else []
