"""auth.test, users.* and usergroups.*"""

from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

from bot.demo.sandbox import Json
from bot.demo.sandbox.journal import Refusal
from bot.demo.sandbox.state import State
from bot.demo.sandbox.workspace import BOT_ID, BOT_USER_ID, TEAM_ID


def auth_test(state: State, arguments: Json) -> Json:
    return {
        "url": f"{state.url}/",
        "team": "Sandbox",
        "team_id": TEAM_ID,
        "user": state.app.name,
        "user_id": BOT_USER_ID,
        "bot_id": BOT_ID,
        "is_enterprise_install": False,
    }


def user_info(state: State, arguments: Json) -> Json:
    user = state.workspace.users.get(arguments["user"])
    if user is None:
        raise Refusal("user_not_found")
    found = {
        "id": user.id,
        "team_id": user.team_id,
        "name": user.name,
        "deleted": user.deleted,
        "is_bot": user.id == BOT_USER_ID,
        "profile": {"real_name": user.real_name, "display_name": "", "team": user.team_id},
    }
    if user.team_id == TEAM_ID and not user.deleted:
        found |= {"real_name": user.real_name, "is_restricted": user.guest, "is_ultra_restricted": False}
    if user.zone and not user.deleted:
        offset = datetime.now(ZoneInfo(user.zone)).utcoffset() or timedelta()
        found |= {"tz": user.zone, "tz_offset": int(offset.total_seconds())}
    return {"user": found}


def list_groups(state: State, arguments: Json) -> Json:
    return {
        "usergroups": [
            {
                "id": group.id,
                "team_id": TEAM_ID,
                "handle": group.handle,
                "name": group.handle,
                "date_delete": 0,
            }
            | ({"users": sorted(group.members)} if arguments.get("include_users") else {})
            for group in list(state.workspace.groups.values())
        ]
    }


def group_members(state: State, arguments: Json) -> Json:
    group = state.workspace.groups.get(arguments["usergroup"])
    if group is None:
        raise Refusal("no_such_subteam")
    return {"users": sorted(group.members)}
