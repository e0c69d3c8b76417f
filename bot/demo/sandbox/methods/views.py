"""views.*"""

from bot.demo.sandbox import Json
from bot.demo.sandbox.journal import Refusal
from bot.demo.sandbox.state import State


def open_modal(state: State, arguments: Json) -> Json:
    return {"view": state.views.open(arguments["trigger_id"], arguments["view"]).as_json()}


def push(state: State, arguments: Json) -> Json:
    return {"view": state.views.push(arguments["trigger_id"], arguments["view"]).as_json()}


def update(state: State, arguments: Json) -> Json:
    if "view_id" in arguments:
        view = state.views.open_views.get(arguments["view_id"])
    elif "external_id" in arguments:
        view = state.views.by_external_id(arguments["external_id"])
    else:
        raise Refusal("invalid_arguments", "needs view_id or external_id", malformed=True)
    if view is None:
        raise Refusal("not_found")
    return {"view": state.views.update(view, arguments["view"], arguments.get("hash")).as_json()}


def publish(state: State, arguments: Json) -> Json:
    if not state.app.tabs.get("home_tab_enabled"):
        raise Refusal("not_enabled", malformed=True)
    if arguments["user_id"] not in state.workspace.users:
        raise Refusal("invalid_arguments", "no such user", malformed=True)
    view = state.views.publish(arguments["user_id"], arguments["view"], arguments.get("hash"))
    return {"view": view.as_json()}
