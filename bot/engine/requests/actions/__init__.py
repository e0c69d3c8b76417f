"""One module for each action. A new one is found by being here."""

from importlib import import_module
from pkgutil import iter_modules

from bot.core.model.requests import Request
from bot.engine.requests import payloads
from bot.engine.requests.action import Action
from bot.engine.runtime.engine import Engine

ACTIONS: dict[str, type[Action]] = {
    member.name: member
    for module in iter_modules(__path__, f"{__name__}.")
    for member in vars(import_module(module.name)).values()
    if isinstance(member, type) and issubclass(member, Action) and hasattr(member, "name")
}


def load(engine: Engine, request: Request) -> Action:
    """For a request that is still open. Where its secrets can no longer be read, it has masks instead."""
    return ACTIONS[request.action].model_validate(payloads.opened(engine, request) or request.payload)
