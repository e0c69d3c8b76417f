"""auth.test, users.* and usergroups.*"""

from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

from bot.demo.sandbox import Json
from bot.demo.sandbox.journal import Refusal
from bot.demo.sandbox.state import State
from bot.demo.sandbox.workspace import BOT_ID, BOT_USER_ID, ENTERPRISE_ID, TEAM_ID, Group


def auth_test(state: State, arguments: Json) -> Json:
    is_org_wide = state.app.org_teams is not None
    return {
        "url": f"{state.url}/",
        "team": "Sandbox",
        "team_id": ENTERPRISE_ID if is_org_wide else TEAM_ID,
        "user": state.app.name,
        "user_id": BOT_USER_ID,
        "bot_id": BOT_ID,
        "is_enterprise_install": is_org_wide,
    }


def list_teams(state: State, arguments: Json) -> Json:
    teams = [TEAM_ID] if state.app.org_teams is None else state.app.org_teams
    return {"teams": [{"id": team_id, "name": team_id} for team_id in teams]}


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
    if user.grid_teams:
        found["enterprise_user"] = {"enterprise_id": ENTERPRISE_ID, "teams": list(user.grid_teams)}
    if (user.team_id == TEAM_ID or user.grid_teams) and not user.deleted:
        found |= {"real_name": user.real_name, "is_restricted": user.guest, "is_ultra_restricted": False}
    if user.zone and not user.deleted:
        offset = datetime.now(ZoneInfo(user.zone)).utcoffset() or timedelta()
        found |= {"tz": user.zone, "tz_offset": int(offset.total_seconds())}
    return {"user": found}


def _groups(state: State, arguments: Json) -> list[Group]:
    """An organisation-wide token must say which workspace it asks about."""
    team_id = TEAM_ID
    if state.app.org_teams is not None:
        if not (team_id := arguments.get("team_id", "")):
            raise Refusal("missing_argument", "an organisation-wide token needs team_id", malformed=True)
        if team_id not in state.app.org_teams:
            raise Refusal("team_access_not_granted")
    return [group for group in list(state.workspace.groups.values()) if group.team_id == team_id]


def list_groups(state: State, arguments: Json) -> Json:
    return {
        "usergroups": [
            {
                "id": group.id,
                "team_id": group.team_id,
                "handle": group.handle,
                "name": group.handle,
                "date_delete": 0,
            }
            | ({"users": sorted(group.members)} if arguments.get("include_users") else {})
            for group in _groups(state, arguments)
        ]
    }
