"""blocks.validate"""

import json

from bot.demo.sandbox import Json
from bot.demo.sandbox.blockkit import problems
from bot.demo.sandbox.journal import Refusal
from bot.demo.sandbox.state import State

LONGEST_VALUE = 100_000


def validate(state: State, arguments: Json) -> Json:
    """Finding a mistake is this method's job, so none counts as a violation."""
    given = [key for key in ("blocks", "message", "view") if key in arguments]
    if len(given) != 1:
        raise Refusal("invalid_arguments", "must provide exactly one of `blocks`, `view`, or `message`")
    kind, value = given[0], arguments[given[0]]
    if len(json.dumps(value, ensure_ascii=False, separators=(",", ":"))) > LONGEST_VALUE:
        raise Refusal("invalid_arguments", f"{kind} must be at most {LONGEST_VALUE} characters")
    if kind == "view":
        found = problems("home" if value.get("type") == "home" else "modal", value)
    else:
        found = problems("message", value if kind == "message" else {"blocks": value})
    if found:
        raise Refusal(f"invalid_{kind}", errors=[_error(problem, kind) for problem in found])
    return {}


def _error(problem: str, kind: str) -> Json:
    message, _, pointer = problem.removesuffix("]").partition(" [json-pointer:")
    pointer = pointer.removeprefix("/blocks") if kind == "blocks" else pointer
    return {"code": "failed_constraint", "message": message, "pointer": pointer}
