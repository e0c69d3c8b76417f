"""Removes secrets from text, in linear time."""

import html
import json
import re
from collections.abc import Callable, Iterable
from urllib.parse import quote, quote_plus

from bot.core.security.credentials import MASK, credential_spans

# A shorter secret is removed only as a whole word, or no text would be left to read.
_SHORT = 4


def redact(text: str, secrets: Iterable[str] = ()) -> str:
    """`text` without the given values, however escaped, and without anything that looks like a credential."""
    return redactor(secrets)(text)


def redactor(secrets: Iterable[str]) -> Callable[[str], str]:
    """`redact`, prepared once for many texts."""
    found = {spelling for secret in secrets for spelling in _spellings(secret) if spelling.strip()}
    spellings = sorted(found, key=lambda spelling: (-len(spelling), spelling))

    def without_secrets(text: str) -> str:
        for spelling in spellings:
            if len(spelling) < _SHORT:
                text = re.sub(rf"(?<!\w){re.escape(spelling)}(?!\w)", MASK, text)
            else:
                text = text.replace(spelling, MASK)
        return _without_credentials(text)

    return without_secrets


def _without_credentials(text: str) -> str:
    edges = [0, *(edge for span in credential_spans(text) for edge in span), len(text)]
    return MASK.join(text[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True))


def _spellings(secret: str) -> set[str]:
    # A log breaks a secret of several lines apart, with a prefix on each.
    lines = [line.strip() for line in secret.splitlines() if len(line.strip()) >= _SHORT]
    encoded = secret.encode(errors="replace")
    # The text may have lost its credentials already, and with them a part of this secret.
    plain = {secret, secret.strip(), _without_credentials(secret), *lines}
    escaped = {form for text in plain for form in _escaped(text)}
    return {
        *plain,
        *escaped,
        *(form for text in escaped for form in _escaped(text)),
        repr(encoded)[2:-1],
        quote(encoded),
        quote(encoded, safe=""),
        quote_plus(encoded),
        html.escape(secret),
        secret.replace("'", "'\"'\"'"),
    }


def _escaped(text: str) -> set[str]:
    return {
        json.dumps(text)[1:-1],
        json.dumps(text, ensure_ascii=False)[1:-1],
        repr(text)[1:-1],
        # repr escapes a single quote only in a text that also has a double one.
        repr('"' + text)[2:-1],
    }
