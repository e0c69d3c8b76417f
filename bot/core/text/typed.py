"""Undoes what Slack and keyboards do to the text of a command."""

import re

_TYPOGRAPHY = str.maketrans(
    dict.fromkeys("“”„‟", '"')
    | dict.fromkeys("‘’‚‛", "'")
    | dict.fromkeys("\u00a0\u2007\u2009\u202f\u3000", " ")
    | dict.fromkeys("\u200b\u2060\ufeff", "")
)
_WRAPPED_LINK = re.compile(r"<((?:https?://|mailto:)[^|<>\s]+)(?:\|([^<>]*))?>")
# Whole text in straight quotes, as in JSON. Curly quotes inside it are content, unless one ends a value.
_STRING = re.compile(r"""((?<![^\s\[{:,=])"(?:(?!”\s++[\w.-]{1,250}=)[^"\\]|\\.)*+"(?![^\s\]}:,;`]))""")


def _unwrap(match: re.Match[str]) -> str:
    url, label = match[1], match[2]
    # Slack adds a scheme to a dotted word; the label is then what was typed.
    return label if label and url.endswith(label) else url


def straighten(text: str) -> str:
    return text.translate(_TYPOGRAPHY)


def clean_command(text: str) -> str:
    text = _WRAPPED_LINK.sub(_unwrap, text)
    text = text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")
    pieces = _STRING.split(text)
    return "".join(piece if index % 2 else straighten(piece) for index, piece in enumerate(pieces)).strip()
