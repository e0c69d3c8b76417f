"""Removes secrets from text, in linear time."""

import html
import io
import json
import re
import sys
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain
from urllib.parse import quote, quote_plus

from bot.core.security.credentials import MASK, Span, credential_spans, has_credential

# A shorter secret is removed only as a whole word, or no text would be left to read.
_SHORT = 4


class TooLong(Exception):
    """The masks would make a text longer than the caller allows."""


def redact(text: str, secrets: Iterable[str] = ()) -> str:
    """`text` without the given values, however escaped, and without anything that looks like a credential."""
    return redactor(secrets)(text)


def redactor(secrets: Iterable[str], max_length: int = sys.maxsize) -> Callable[[str], str]:
    """`redact`, prepared once for many texts."""
    spellings = _all_spellings(secrets)

    def without_secrets(text: str) -> str:
        searches: Iterator[Callable[[str], Iterator[Span]]] = (
            partial(_occurrences, spelling) for spelling in spellings if spelling in text
        )
        for search in chain(searches, [credential_spans]):
            if masked := _with_masks(text, search(text), max_length):
                # A long text is let go before its next copy is made.
                with masked:
                    text = ""
                    text = masked.getvalue()
        return text

    return without_secrets


def detector(secrets: Iterable[str]) -> Callable[[str], bool]:
    """Tells whether `redact` would change a text, without making a copy of it."""
    spellings = _all_spellings(secrets)
    return lambda text: any(any(_occurrences(one, text)) for one in spellings) or has_credential(text)


def _all_spellings(secrets: Iterable[str]) -> list[str]:
    found = {spelling for secret in secrets for spelling in _spellings(secret) if spelling.strip()}
    return sorted(found, key=lambda spelling: (-len(spelling), spelling))


def _occurrences(spelling: str, text: str) -> Iterator[Span]:
    if len(spelling) < _SHORT:
        yield from (word.span() for word in re.finditer(rf"(?<!\w){re.escape(spelling)}(?!\w)", text))
        return
    end = 0
    while (start := text.find(spelling, end)) >= 0:
        yield start, (end := start + len(spelling))


def _with_masks(text: str, spans: Iterable[Span], max_length: int = sys.maxsize) -> io.StringIO | None:
    """None if there is no span."""
    masked, place = None, 0
    for start, end in spans:
        masked = masked or io.StringIO(newline="")
        masked.write(text[place:start])
        masked.write(MASK)
        if masked.tell() + len(text) - (place := end) > max_length:
            raise TooLong
    if masked:
        masked.write(text[place:])
    return masked


def _spellings(secret: str) -> set[str]:
    # A log breaks a secret of several lines apart, with a prefix on each.
    lines = [line.strip() for line in secret.splitlines() if len(line.strip()) >= _SHORT]
    encoded = secret.encode(errors="replace")
    # The text may have lost its credentials already, and with them a part of this secret.
    masked = _with_masks(secret, credential_spans(secret))
    plain = {secret, secret.strip(), masked.getvalue() if masked else secret, *lines}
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
