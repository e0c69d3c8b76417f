"""Finds a DAG's runbook in its documentation."""

import re
from urllib.parse import urlsplit

from bot.core.runs.outputs import is_public

LONGEST_DOC, LONGEST_URL = 100_000, 1000
_LABEL = r"run[ -]?book"
# An address may hold one level of brackets, as a wiki's often does.
_URL = r"<?(https?://(?:[^\s<>()\"`]|\([^\s<>()]{0,200}\)){1,2000})"
_FORMS = re.compile(
    "|".join(
        [
            rf"\[[^\[\]\n]{{0,80}}{_LABEL}[^\[\]\n]{{0,80}}\](?:\(|:)[ \t]{{0,9}}{_URL}",
            rf"{_LABEL}[*_ \t]{{0,9}}[:\-–—\r\n][*_\s]{{0,20}}(?:\[[^\[\]\n]{{0,160}}\]\()?{_URL}",
            rf"<a href=[\"']{_URL}[\"'][^<>]{{0,200}}>[^<>]{{0,80}}{_LABEL}",
        ]
    ),
    re.IGNORECASE,
)


def is_safe_link(url: str) -> bool:
    """A web address with no password or token in it."""
    try:
        parts = urlsplit(url)
    except ValueError:
        return False
    is_web = parts.scheme in ("http", "https") and bool(parts.hostname) and "@" not in parts.netloc
    return is_web and len(url) <= LONGEST_URL and not re.search(r"\s", url) and is_public(url)


def runbook_in(doc_md: str) -> str:
    """The first link that is labelled runbook, or nothing."""
    urls = (
        next(filter(None, found.groups())).rstrip(".,;*'") for found in _FORMS.finditer(doc_md[:LONGEST_DOC])
    )
    return next(filter(is_safe_link, urls), "")
