"""Markdown from a DAG as mrkdwn. It stays inert: a link shows its address as text, and nothing mentions."""

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from bot.slack.text import clip, code, escape, fenced

# More than a block can show.
_LONGEST = 4000
_PARSER = MarkdownIt("commonmark", {"html": False}).enable(["strikethrough", "table"])
_MARKS = {"strong": "*", "em": "_", "s": "~"}


def from_markdown(text: str) -> str:
    """For a text object with `verbatim`, where Slack makes no link of a bare address."""
    return _render(SyntaxTreeNode(_PARSER.parse(clip(text, _LONGEST))))


def _render(node: SyntaxTreeNode) -> str:
    parts = [_render(child) for child in node.children]
    inside = "".join(parts)
    match node.type:
        case "text":
            return escape(node.content)
        case "softbreak" | "hardbreak":
            return "\n"
        case "code_inline":
            return code(node.content, _LONGEST)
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
