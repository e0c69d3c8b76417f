"""An action as its request stores it: masked, beside an encrypted copy where it holds a secret.

The key is the bot's Slack token, which every replica has and the database does not.
"""

from typing import Any

from bot.core.model.requests import Request
from bot.core.security.sealing import seal, unseal
from bot.core.security.secrets import mask, mask_inside, secret_values
from bot.engine.requests.action import Action
from bot.engine.runtime.engine import Engine

_SEALED = "sealed"


def to_store(engine: Engine, action: Action) -> dict[str, Any]:
    fields = action.model_dump()
    names = fields.get("secret_names", ())
    confs = {key: value for key, value in fields.items() if isinstance(value, dict)}
    secrets = [secret for conf in confs.values() for secret in secret_values(conf, names)]
    # A note may repeat a secret argument. IDs and times stay, whatever they resemble.
    masked = fields | {key: mask(conf, names) for key, conf in confs.items()}
    masked |= {"note": mask_inside(fields["note"], secrets)} if "note" in fields else {}
    return fields if masked == fields else masked | {_SEALED: seal(engine.sealing_key, fields)}


def opened(engine: Engine, request: Request) -> dict[str, Any] | None:
    """The action's fields with their secrets. None when the token has changed since they were stored."""
    if _SEALED not in request.payload:
        return request.payload
    fields: dict[str, Any] | None = unseal(engine.sealing_key, str(request.payload[_SEALED]))
    return fields
