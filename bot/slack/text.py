"""Makes mrkdwn. Text from outside passes through `escape`, `code` or `from_markdown`, so that it stays text.

In Markdown from a DAG, a link shows its address, and nothing mentions anyone.
"""

import re
from collections.abc import Iterable
from datetime import datetime
from urllib.parse import quote

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

_MENTION = r"<(?:@|!subteam\^)(\w+)>"
# More than a block can show.
_MAX_MARKDOWN_LENGTH = 4000
_PARSER = MarkdownIt("commonmark", {"html": False}).enable(["strikethrough", "table"])
_MARKS = {"strong": "*", "em": "_", "s": "~"}


def clip(text: str, limit: int) -> str:
    """At most `limit` UTF-16 units, the stricter of the two ways in which Slack may count."""
    units = text[: limit + 1].encode("utf-16-le", "replace")
    if len(units) <= 2 * limit:
        return units.decode("utf-16-le")
    return units[: 2 * (limit - 1)].decode("utf-16-le", "ignore") + "…"


def clip_markup(markup: str, limit: int) -> str:
    """Like `clip`, but never ends inside an entity, a link or a mention."""
    clipped = clip(markup, limit)
    return clipped if clipped == markup else re.sub(r"(<[^>]*|&\w*)…$", "…", clipped)


def escape(text: str) -> str:
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def code(text: str, limit: int = 260) -> str:
    # mrkdwn has no escape for a backtick, and a code span ends with its line.
    return f"`{escape(clip(' '.join(text.replace('`', 'ˋ').split()), limit)) or ' '}`"


def fenced(text: str) -> str:
    """A code block for messages: Slack refuses an edit that takes a message's rich text away."""
    return f"```{escape(text.replace('`', 'ˋ'))}```"


def as_plain(markup: str) -> str:
    """About what a reader sees: a link as its label, a time in UTC, and no mentions."""
    text = re.sub(r"<[^|>]*\|?([^>]*)>", r"\1", re.sub(r"<#\w+>", "a channel", markup))
    text = re.sub(r"`([^`]*)`|\*", lambda found: found[1] or "", text)
    return text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&").strip()


def safe_url(url: str) -> str:
    return quote(url, safe="%/:?#[]@!$&'()*+,;=")


def link(url: str, label: str) -> str:
    return f"<{escape(safe_url(url))}|{escape(clip(' '.join(label.split()), 80))}>"


def mention(slack_id: str) -> str:
    """A person or a user group."""
    return f"<!subteam^{slack_id}>" if slack_id.startswith("S") else f"<@{slack_id}>"


def named(name: str) -> str:
    """A person, without notifying them as a mention would."""
    return code(name, 80) if name else "someone"


def mentions(slack_ids: Iterable[str]) -> str:
    return " ".join(map(mention, dict.fromkeys(slack_ids)))


def when(moment: datetime) -> str:
    """Shown in each reader's own zone."""
    fallback = f"{moment:%Y-%m-%d %H:%M %Z}"
    return f"<!date^{int(moment.timestamp())}^{{date_short_pretty}} at {{time}}|{fallback}>"


def mentioned(markup: str) -> list[str]:
    """The IDs of people and groups, each once."""
    return list(dict.fromkeys(re.findall(_MENTION, markup)))


def leading_mentions(markup: str) -> list[str]:
    opening = re.match(rf"(?:{_MENTION} ?)+", markup)
    return mentioned(opening[0]) if opening else []


def dag_name(dag_id: str, env_label: str) -> str:
    return code(dag_id) + (f" in *{escape(env_label)}*" if env_label else "")


def is_person(slack_id: str) -> bool:
    """A person's ID stands for their DM with the bot."""
    return slack_id.startswith(("U", "W"))


def is_direct(slack_id: str) -> bool:
    return slack_id.startswith("D") or is_person(slack_id)


def from_markdown(text: str) -> str:
    """For a text object with `verbatim`, where Slack makes no link of a bare address."""
    return _render(SyntaxTreeNode(_PARSER.parse(clip(text, _MAX_MARKDOWN_LENGTH))))


def _render(node: SyntaxTreeNode) -> str:
    parts = [_render(child) for child in node.children]
    inside = "".join(parts)
    match node.type:
        case "text":
            return escape(node.content)
        case "softbreak" | "hardbreak":
            return "\n"
        case "code_inline":
            return code(node.content, _MAX_MARKDOWN_LENGTH)
        case "fence" | "code_block":
            return fenced(node.content.rstrip("\n"))
        case "strong" | "em" | "s":
            return _marked(inside, _MARKS[node.type])
        case "heading" | "th":
            return _marked(inside, "*")
        case "link" | "image":
            address = escape(str(node.attrs.get("href") or node.attrs.get("src") or ""))
            return f"{inside} ({address})" if inside and address not in (inside, "") else inside or address
        case "bullet_list" | "ordered_list":
            first = int(node.attrs.get("start", 1))
            return "\n".join(
                ("• " if node.type == "bullet_list" else f"{number}. ") + item.replace("\n", "\n    ")
                for number, item in enumerate(parts, first)
            )
        case "blockquote":
            return "\n".join(f"&gt; {line}" for line in "\n".join(parts).splitlines())
        case "hr":
            return "———"
        case "tr":
            return "  |  ".join(parts)
        case "list_item" | "table" | "thead" | "tbody":
            return "\n".join(parts)
        case "root":
            return "\n\n".join(parts)
    return inside


def _marked(markup: str, mark: str) -> str:
    """In mrkdwn a style ends with its line, and cannot hold itself."""
    lines = (line.strip() for line in markup.splitlines())
    unmarked = (line[1:-1] if line[:1] == line[-1:] == mark else line for line in lines)
    return "\n".join(line and f"{mark}{line}{mark}" for line in unmarked)
