"""Reads text as Slack's client does: what shows, which links are live, and who is mentioned."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from bot.demo.sandbox import Json
from bot.demo.sandbox.controls import controls
from bot.demo.sandbox.workspace import Message, Workspace

BROADCASTS = ("here", "channel", "everyone")

_EXPLICIT = r"<(?P<explicit>(?:[@#!]|[a-zA-Z][\w+.-]*:)[^<>\n]+)>"
_BARE_URL = r"(?P<url>\b(?:https?://|www\.)(?:(?!&[lg]t;)[^\s<>`])*(?!&[lg]t;)[\w/=#&%-])"
_BARE_NAME = r"(?<![^\W_])(?<!/)(?P<name>@[^\W_](?:[\w.-]*[^\W_])?)"
# While styles are read, this noncharacter stands where a link or a mention is.
_LIVE = "\ufdd0"
_STYLED = re.compile(
    r"```\n?(?P<pre>(?s:.+?))\n?```\n?"
    r"|`(?P<code>[^`\n]+)`"
    r"|^(?:>|&gt;) ?(?P<quote>.*\n?)"
    r"|(?<![^\W_])\*(?P<bold>[^\s*][^*\n]*)\*(?![^\W_])"
    r"|(?<![\w:])_(?P<italic>[^\s_].*?)_(?!\w)"
    r"|(?<!\w)~(?P<strike>[^\s~][^~\n]*)~(?!\w)",
    re.MULTILINE,
)


@dataclass(frozen=True)
class Span:
    text: str
    styles: tuple[str, ...] = ()
    url: str | None = None
    # A user ID, a group ID, or one of BROADCASTS.
    mention: str | None = None
    # Epoch seconds and the format of a `<!date>`; `text` is its fallback.
    date: tuple[int, str] | None = None


def _unescape(text: str) -> str:
    return text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")


def _styled(text: str, styles: tuple[str, ...] = ()) -> Iterator[Span]:
    position = 0
    if not {"pre", "code"} & set(styles):
        for match in _STYLED.finditer(text):
            style = str(match.lastgroup)
            if style not in styles:
                yield Span(text[position : match.start()], styles)
                yield from _styled(match[style], (*styles, style))
                position = match.end()
    yield Span(text[position:], styles)


class Reader:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace

    def mrkdwn(self, text: str, *, link_urls: bool, link_names: bool) -> list[Span]:
        """Links and mentions are found before styles, so a code span does not disarm them."""
        live: list[Span] = []

        def set_aside(match: re.Match[str]) -> str:
            read = {"explicit": self._explicit, "url": self._bare_url, "name": self._bare_name}
            kind = str(match.lastgroup)
            if (span := read[kind](match[kind])) is None:
                return match[0]
            live.append(span)
            return _LIVE

        patterns = [_EXPLICIT, *[_BARE_URL] * link_urls, *[_BARE_NAME] * link_names]
        marked = re.sub("|".join(patterns), set_aside, text.replace(_LIVE, "\ufffd"))
        spans = []
        for styled in _styled(marked):
            for piece in filter(None, re.split(f"({_LIVE})", styled.text)):
                span = live.pop(0) if piece == _LIVE else Span(_unescape(piece))
                spans.append(replace(span, styles=styled.styles))
        return spans

    def text(self, text: Json) -> list[Span]:
        """A text object, or one part of a rich text block."""
        if text["type"] == "plain_text":
            return [Span(text["text"])]
        if text["type"] == "mrkdwn":
            automatic = not text.get("verbatim", False)
            return self.mrkdwn(text["text"], link_urls=automatic, link_names=automatic)
        frame = ("pre",) if text["type"] == "rich_text_preformatted" else ()
        return [self._rich(leaf, frame) for leaf in text["elements"]]

    def top_level(self, message: Message) -> list[Span]:
        parse = message.formatting.get("parse")
        if message.formatting.get("mrkdwn") is False:
            explicit = re.split(_EXPLICIT, message.text)
            return [self._explicit(p) if i % 2 else Span(_unescape(p)) for i, p in enumerate(explicit)]
        link_names = parse == "full" or bool(message.formatting.get("link_names"))
        return self.mrkdwn(message.text, link_urls=parse != "none", link_names=link_names)

    def paragraphs(self, blocks: list[Json]) -> Iterator[list[Span]]:
        """Everything that shows without opening a menu, in reading order."""
        for block in blocks:
            texts = [block[key] for key in ("text", "title", "label") if key in block]
            texts += block.get("fields", [])
            if block["type"] in ("context", "rich_text"):
                texts += [each for each in block["elements"] if each["type"] != "image"]
            yield from map(self.text, texts)
            for row in block.get("rows", []):
                yield [Span(" | ".join(cell["text"] for cell in row))]
            for control in controls([block]):
                if control.kind == "button":
                    yield [Span(control.element["text"]["text"], url=control.element.get("url"))]
                elif control.kind in ("checkboxes", "radio_buttons"):
                    for option in control.element["options"]:
                        yield from (self.text(option[k]) for k in ("text", "description") if k in option)
            if "hint" in block:
                yield self.text(block["hint"])

    def shown(self, message: Message) -> list[list[Span]]:
        return list(self.paragraphs(message.blocks)) if message.blocks else [self.top_level(message)]

    def mentions(self, message: Message) -> frozenset[str]:
        """The top-level text counts even when blocks hide it: it is the notification."""
        paragraphs = [self.top_level(message), *self.paragraphs(message.blocks)]
        return frozenset(span.mention for spans in paragraphs for span in spans if span.mention)

    def _rich(self, leaf: Json, frame: tuple[str, ...]) -> Span:
        styles = (*frame, *(name for name, on in leaf.get("style", {}).items() if on))
        if leaf["type"] == "user":
            return replace(self._explicit("@" + leaf["user_id"]), styles=styles)
        return Span(leaf.get("text") or leaf["url"], styles, url=leaf.get("url"))

    def _explicit(self, markup: str) -> Span:
        target, _, label = _unescape(markup).partition("|")
        sigil, name = target[0], target[1:]
        if sigil == "@":
            user = self._workspace.users.get(name)
            return Span(f"@{user.name if user else name}", mention=name)
        if sigil == "#":
            channel = self._workspace.channels.get(name)
            return Span(f"#{channel.name if channel else name}")
        if sigil != "!":
            return Span(label or target, url=target)
        if name in BROADCASTS:
            return Span(f"@{name}", mention=name)
        if name.startswith("subteam^"):
            group_id = name.removeprefix("subteam^")
            group = self._workspace.groups.get(group_id)
            return Span(f"@{group.handle if group else group_id}", mention=group_id)
        if date := re.fullmatch(r"date\^([0-9]{1,11})\^([^^]+)(?:\^(.+))?", name):
            return Span(label, url=date[3], date=(int(date[1]), date[2]))
        return Span(f"<{label or name}>")

    def _bare_url(self, text: str) -> Span:
        url = _unescape(text)
        return Span(url, url=f"http://{url}" if url.startswith("www.") else url)

    def _bare_name(self, text: str) -> Span | None:
        name = text[1:].lower()
        if name in BROADCASTS:
            return Span(text, mention=name)
        named = self._workspace.find_group(name) or self._workspace.find_user(name)
        return Span(text, mention=named.id) if named else None
