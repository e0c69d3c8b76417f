"""Kinds of value that both the environment and the file hold, cleaned as people really write them."""

import re
from typing import Annotated, Any
from urllib.parse import urlsplit

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, StringConstraints

from bot.kernel.policy import MEMBERS
from bot.kernel.settings.links import check_template, is_safe_link

QUOTES = "\"'“”‘’"


class Table(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, str_strip_whitespace=True)


def lower(value: Any) -> Any:
    return value.strip().lower() if isinstance(value, str) else value


def _link(url: str) -> str:
    if not is_safe_link(url):
        raise ValueError("should be an address such as https://example.com/page, with no password or token")
    return url


def _channel(value: Any) -> str:
    if not re.fullmatch(f"[CGD]{_TAIL}", slack_id := str(value).strip().upper()):
        raise ValueError(f"“{value}” is not a Slack channel ID (C…)")
    return slack_id


def _base_url(text: str) -> str:
    try:
        parts = urlsplit(text)
        is_address = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        # Its text may quote a password.
        is_address = False
    if not is_address or re.search(r"[\s?#]", text):
        raise ValueError("should be an address such as https://example.com")
    if "@" in parts.netloc:
        raise ValueError("must not hold a user name or password, as it is shown in links")
    path = re.sub(r"(?i)/(api/v\d+|home)$", "", parts.path.rstrip("/")).rstrip("/")
    return parts._replace(path=path).geturl()


def as_list(value: Any) -> Any:
    """A list, or one text with commas. As a single name, "a, b" would silently match nothing."""
    items = [value] if isinstance(value, str) else value
    if not isinstance(items, list | tuple) or not all(isinstance(item, str) for item in items):
        return value
    return [part.strip() for item in items for part in item.split(",") if part.strip()]


def unquoted(text: str) -> str:
    """Docker's --env-file keeps quotes, and the carriage returns of a Windows editor."""
    text = text.strip()
    return text[1:-1] if text[:1] + text[1:][-1:] in ('""', "''", "“”", "‘’") else text


def _dag_pattern(text: str) -> str:
    if not re.fullmatch(r"[\w.*?!\[\]-]+", text):
        raise ValueError(f"“{text}” is not a DAG ID or a pattern such as sales_*")
    return text


def _task_id(text: str) -> str:
    if not re.fullmatch(r"[\w.-]{1,250}", task_id := unquoted(text)):
        raise ValueError(f"“{text}” is not a task ID, such as count_rows or my_group.count_rows")
    return task_id


def _ids(pattern: str, wanted: str) -> BeforeValidator:
    def read(value: Any) -> Any:
        if not isinstance(value, str | list | tuple):
            return value
        words = re.findall(rf"[^\s,;\[\]{QUOTES}]+", " ".join(map(str, as_list(value))))
        ids = [MEMBERS if word.lower() == MEMBERS else word.upper() for word in words]
        for word, slack_id in zip(words, ids, strict=True):
            if not re.fullmatch(pattern, slack_id):
                raise ValueError(f"“{word}” is not {wanted}")
        return ids

    return BeforeValidator(read)


# Every Slack ID holds a digit, which keeps a name such as "samantha" from passing for one.
_TAIL = r"(?=.*\d)[A-Z0-9]{2,}"

BaseUrl = Annotated[str, AfterValidator(_base_url)]
OutputTemplate = Annotated[str, AfterValidator(check_template)]
Who = Annotated[
    tuple[str, ...], _ids(f"{MEMBERS}|[UWS]{_TAIL}", "“members”, a Slack user ID (U…) or a group ID (S…)")
]
Mentions = Annotated[tuple[str, ...], _ids(f"[UWS]{_TAIL}", "a Slack user ID (U…) or a group ID (S…)")]
Channels = Annotated[tuple[str, ...], _ids(f"[CGD]{_TAIL}", "a Slack channel ID (C…)")]
Channel = Annotated[str, BeforeValidator(_channel)]
Link = Annotated[str, AfterValidator(_link)]
AirflowName = Annotated[str, BeforeValidator(lower), StringConstraints(pattern=r"^[a-z0-9_-]{1,30}$")]
DagPattern = Annotated[str, AfterValidator(_dag_pattern)]
TaskId = Annotated[str, AfterValidator(_task_id)]
Names = Annotated[tuple[str, ...], BeforeValidator(as_list)]
