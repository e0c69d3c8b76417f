"""Kinds of value in the settings, cleaned as people really write them, and the links that they give."""

import json
import re
from collections.abc import Collection, Iterable, Mapping
from typing import Annotated, Any
from urllib.parse import quote, unquote, urlsplit

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, StringConstraints

from bot.kernel.model.runs import Link
from bot.kernel.policy import MEMBERS
from bot.kernel.secrets.redaction import is_secret_name, redact
from bot.kernel.secrets.values import holds_mask

_PLACEHOLDER = re.compile(r"\{\s*([^{}]*?)\s*\}")
_SCHEME = re.compile(r"(gs|s3|https?)://(?=[^/])", re.IGNORECASE)
MAX_LINK = 2000

MAX_URL_LENGTH = 1000
QUOTES = "\"'“”‘’"
# Every Slack ID holds a digit, which keeps a name such as "samantha" from passing for one.
_TAIL = r"(?=.*\d)[A-Z0-9]{2,}"


def check_template(template: str) -> str:
    if not _SCHEME.match(template):
        raise ValueError("should start with gs://, s3://, http:// or https://")
    if re.search("[{}]", _PLACEHOLDER.sub("", template)):
        raise ValueError("has a brace without its partner")
    for name in _PLACEHOLDER.findall(template):
        source, _, key = name.partition(".")
        if name not in ("dag_id", "run_id", "instantiator") and not (source in ("params", "var") and key):
            raise ValueError(
                f"may use dag_id, run_id, instantiator, params.NAME and var.NAME, but not “{name}”"
            )
        if key and is_secret_name(key):
            raise ValueError(f"may not name a secret: {name}")
    return template


def placeholders_in(template: str) -> list[str]:
    return _PLACEHOLDER.findall(template)


def variables_in(template: str) -> list[str]:
    return [name.removeprefix("var.") for name in placeholders_in(template) if name.startswith("var.")]


def template_links(template: str, values: Mapping[str, Any]) -> list[Link]:
    """This run's folder and the DAG's. `values` is by placeholder; a link that lacks one is left out."""
    per_run = (m for m in _PLACEHOLDER.finditer(template) if m[1] != "dag_id" and not m[1].startswith("var."))
    if first := next(per_run, None):
        shared = template[: template.rfind("/", 0, first.start()) + 1]
        candidates = [("Run output", template), ("All outputs", shared)]
    else:
        candidates = [("All outputs", template)]
    links = [(label, browser_url(_fill(text, values))) for label, text in candidates]
    return [Link(label, url) for label, url in links if url and is_public(url)]


def is_public(address: str, secrets: Collection[str] = ()) -> bool:
    """False for a signed link, one with a password, and one that holds any of these secrets."""
    return all(redact(text, secrets) == text for text in (address, unquote(address)))


def _fill(template: str, values: Mapping[str, Any]) -> str:
    """The address with its values percent-encoded, or nothing when one is missing."""
    filled = []
    for index, part in enumerate(_PLACEHOLDER.split(template)):
        if index % 2 == 0:
            filled.append(part)
            continue
        value = values.get(part)
        if value is None or value == "" or holds_mask(value):
            return ""
        text = value if isinstance(value, str) else json.dumps(value)
        # Slashes may name subfolders, but nothing that a person typed may end the host or climb out.
        in_path = "/" in _SCHEME.sub("", "".join(filled), count=1) and ".." not in text.split("/")
        filled.append(quote(text, safe="/" if in_path or part.startswith("var.") else "", errors="replace"))
    return "".join(filled)


def browser_url(address: str, encoded: bool = True, is_file: bool = False) -> str | None:
    """A bucket address as its cloud console's page; a web address as it is."""
    if not (scheme := _SCHEME.match(address)):
        return None
    bucket, _, key = address[scheme.end() :].partition("/")
    bucket, key = quote(bucket), quote((unquote(key) if encoded else key).strip("/"), errors="replace")
    match scheme[1].lower():
        case "gs":
            page = "browser/_details" if is_file else "browser"
            address = f"https://console.cloud.google.com/storage/{page}/{bucket}/{key}"
        case "s3" if is_file:
            address = f"https://s3.console.aws.amazon.com/s3/object/{bucket}?prefix={key}"
        case "s3":
            address = f"https://s3.console.aws.amazon.com/s3/buckets/{bucket}" + (key and f"?prefix={key}/")
    return address if len(address) <= MAX_LINK else None


def published_links(values: Iterable[Any], secrets: Collection[str] = ()) -> list[Link]:
    """Links from XCom values: each one address, a list of them, or labels to addresses.

    `secrets` are the run's. A link that holds a secret is left out.
    """
    links: dict[str, Link] = {}
    for value in values:
        listed = value if isinstance(value, list) else [value]
        for label, address in value.items() if isinstance(value, dict) else (("", one) for one in listed):
            if not isinstance(address, str) or not is_public(address, secrets):
                continue
            address = address.strip()
            name = unquote(address.partition("?")[0].rstrip("/").rpartition("/")[2])
            is_file = address.count("/") > 2 and bool(re.search(r"\.[A-Za-z]\w{0,7}$", address))
            if url := browser_url(address, encoded=False, is_file=is_file):
                links.setdefault(url, Link(redact(str(label).strip(), secrets) or name, url))
    return list(links.values())


def is_safe_link(url: str) -> bool:
    """A web address with no password or token in it."""
    try:
        parts = urlsplit(url)
    except ValueError:
        return False
    is_web = parts.scheme in ("http", "https") and bool(parts.hostname) and "@" not in parts.netloc
    return is_web and len(url) <= MAX_URL_LENGTH and not re.search(r"\s", url) and is_public(url)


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


BaseUrl = Annotated[str, AfterValidator(_base_url)]
OutputTemplate = Annotated[str, AfterValidator(check_template)]
Who = Annotated[
    tuple[str, ...], _ids(f"{MEMBERS}|[UWS]{_TAIL}", "“members”, a Slack user ID (U…) or a group ID (S…)")
]
Mentions = Annotated[tuple[str, ...], _ids(f"[UWS]{_TAIL}", "a Slack user ID (U…) or a group ID (S…)")]
Channels = Annotated[tuple[str, ...], _ids(f"[CGD]{_TAIL}", "a Slack channel ID (C…)")]
Channel = Annotated[str, BeforeValidator(_channel)]
SafeUrl = Annotated[str, AfterValidator(_link)]
AirflowName = Annotated[str, BeforeValidator(lower), StringConstraints(pattern=r"^[a-z0-9_-]{1,30}$")]
DagPattern = Annotated[str, AfterValidator(_dag_pattern)]
TaskId = Annotated[str, AfterValidator(_task_id)]
Names = Annotated[tuple[str, ...], BeforeValidator(as_list)]
