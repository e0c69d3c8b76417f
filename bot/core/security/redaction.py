"""Removes secrets from text. Every pattern is bounded or consumes what it scans, so time is linear."""

import html
import json
import re
from collections.abc import Iterable
from urllib.parse import quote, quote_plus

from bot.core.security.secrets import MASK

# A shorter secret is removed only as a whole word, or no text would be left to read.
_SHORT = 4

_NAME = (
    r"(?:password|passwd|pwd|passphrase|secret|(?<!invalid)(?<!expired)token|credentials?|[_-]pass"
    r"|(?:api|access|secret|private|signing|encryption|auth|account|fernet)[ _-]?key(?:[_-]?id)?)"
)
_ASSIGNS = r"""\\{0,3}["']?\]?[ \t]{0,20}(?:=>|:=|[:=](?![:=]))[ \t]{0,20}"""
# Also when the quotes are escaped, as in JSON inside JSON, or when the closing one was cut off.
_QUOTED = r"""b?"(?:[^"\\\n]|\\.)*+"?|b?'(?:[^'\\\n]|\\.)*+'?|\\+"[^"\n]*+"?|\\+'[^'\n]*+'?"""
_BARE = r"(?:[^\s&;,]|[&;,](?!\s|$|\w{1,40}=))++"

# Each pattern's group `keep` stays; the rest of its match goes.
_PATTERNS = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        r"(?s:(?P<keep>)-----BEGIN [A-Z ]{0,30}PRIVATE KEY.*?(?:-----END [A-Z ]{0,50}-----|\Z))",
        r"(?P<keep>://[^\s:/@]{0,200}:)(?!\d{1,5}[/?\"',])(?:(?!://)\S){1,500}(?=@)",
        r"(?P<keep>://)[\w-]{20,500}(?=@)",
        rf"(?P<keep>(?:authorization|cookie){_ASSIGNS})(?:{_QUOTED}|[^\n'\"]++)",
        r"(?P<keep>\b(?:bearer|basic) )(?=[a-z]{0,40}(?-i:[\d_=]|[a-z][A-Z]))[\w.~+/=-]{8,}",
        rf"(?P<keep>{_NAME}{_ASSIGNS})(?!(?:none|null|true|false)(?![^\s,;)}}]))(?:{_QUOTED}|{_BARE})",
        rf"(?P<keep>--[\w-]{{0,30}}{_NAME}(?:['\"],)? )(?!-)(?:{_QUOTED}|\S++)",
        rf"(?P<keep>(?:password|passphrase|identified by)(?: is| was)?:? )"
        rf"(?:{_QUOTED}|(?=[a-z]{{0,40}}\d)\S++)",
        r"(?P<keep>(?:curl|wget)\b.{0,300}? (?:-u|--user) ['\"]?[^\s:]{1,100}:)[^\s'\"]++",
        r"(?P<keep>(?:mysql\w{0,5}|sshpass)\b.{0,300}? (?-i:-p) ?)\S++",
        r"(?P<keep><(?:password|secret|token)>)[^<\n]++",
        r"(?P<keep>[?&](?:[\w-]{0,20}signature|sig|key)=)[^\s&'\"]++",
        r"(?P<keep>hooks\.slack\.com/)[\w/]++",
        r"(?P<keep>)(?<![\w-])(?-i:xox[a-z]-|xapp-|gh[pousr]_|github_pat_|glpat-|[sr]k_live_|sk-|AIza|ya29\.|eyJ)"
        r"[\w.-]{16,}",
        r"(?P<keep>)\b(?-i:A[KS]IA[A-Z0-9]{16})\b",
    )
]


def redact(text: str, secrets: Iterable[str] = ()) -> str:
    """`text` without the given values, however escaped, and without anything that looks like a credential."""
    spellings = {spelling for secret in secrets for spelling in _spellings(secret) if spelling.strip()}
    for spelling in sorted(spellings, key=lambda spelling: (-len(spelling), spelling)):
        if len(spelling) < _SHORT:
            text = re.sub(rf"(?<!\w){re.escape(spelling)}(?!\w)", MASK, text)
        else:
            text = text.replace(spelling, MASK)
    for pattern in _PATTERNS:
        text = pattern.sub(rf"\g<keep>{MASK}", text)
    return text


def _spellings(secret: str) -> set[str]:
    # A log breaks a secret of several lines apart, with a prefix on each.
    lines = [line.strip() for line in secret.splitlines() if len(line.strip()) >= _SHORT]
    encoded = secret.encode(errors="replace")
    plain = {secret, secret.strip(), *lines}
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
