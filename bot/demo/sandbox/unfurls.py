"""Link previews: which domains an app may claim, and which links in a message it hears of."""

import re
from collections.abc import Sequence
from contextlib import suppress
from urllib.parse import urlsplit

from bot.demo.sandbox import Json

MAX_DOMAINS = 5
COMPOSING, POSTED = "composer", "conversations_history"
_DOMAIN = re.compile(r"([a-z0-9-]+\.)+[a-z][a-z0-9-]+", re.IGNORECASE | re.ASCII)
_LINK = re.compile(r"https?://[^\s<>|`]*[^\s<>|`.,;:!?)]", re.IGNORECASE)


def claimed_domains(manifest: Json) -> list[str]:
    """Raises ValueError for a manifest that Slack would not install."""
    domains: list[str] = manifest["features"].get("unfurl_domains", [])
    if len(domains) > MAX_DOMAINS or not all(map(_DOMAIN.fullmatch, domains)):
        raise ValueError(f"unfurl_domains takes {MAX_DOMAINS} names with a top-level domain, not {domains}")
    return [domain.lower() for domain in domains]


def claimed_links(text: str, domains: Sequence[str]) -> list[Json]:
    """Subdomains, ports and paths all match. A link needs its scheme."""
    links = []
    for url in dict.fromkeys(_LINK.findall(text)):
        with suppress(ValueError):
            host = f".{urlsplit(url).hostname}"
            links += [{"url": url, "domain": domain} for domain in domains if host.endswith(f".{domain}")][:1]
    return links
