"""One module for each action. A new one is found by being here."""

from importlib import import_module
from pkgutil import iter_modules

from bot.core.model.requests import Request
from bot.engine.requests.action import Action

ACTIONS: dict[str, type[Action]] = {
    member.name: member
    for module in iter_modules(__path__, f"{__name__}.")
    for member in vars(import_module(module.name)).values()
    if isinstance(member, type) and issubclass(member, Action) and hasattr(member, "name")
}


def load(request: Request) -> Action:
    """For a request that is still open."""
    return ACTIONS[request.action].model_validate(request.payload)
