"""Whether two tasks failed from the same cause, judged by the causes that were quoted from their logs.

A wrong "yes" hides a second problem, and a wrong "no" only costs a second alert. So in doubt it is "no".
"""

import re
from functools import lru_cache
from typing import NamedTuple

from bot.features.causes.rules import vocabulary


def _pattern(*alternatives: str) -> re.Pattern[str]:
    return re.compile("|".join(alternatives), re.IGNORECASE)


# The bot's own sentences say how a task ended, and nothing of why.
_OWN_SENTENCE = re.compile(
    r"I cannot read the task|It was killed|It crashed|The log |The sensor timed out|A container of the pod"
    r"|The task (?:ran past|was (?:killed|stopped|ended)|never ran|failed, and)|The DAG (?:or task|run) that"
)
# Unrelated bugs print these in the very same words.
_COMMON_BUG = _pattern(
    r"\b(?:Index|ZeroDivision|Name|UnboundLocal|JSONDecode|Unicode\w+|Recursion|EmptyData)Error\b",
    r"KeyError: (?!'(?-i:[A-Z0-9]+_[A-Z0-9_]+)'|.*does not exist)",
    r"(?:Type|Attribute)Error: (?!module |.*unexpected keyword)",
    r"NullPointer|nil pointer|StopIteration|MemoryError|division by zero|invalid literal|could not convert",
    r"no objects to concatenate|values to unpack|could not be broadcast|time data .* match format",
    r"invalid input syntax|syntax error|value too long|length of values|deadlock",
)
# A text of only these words does not say what is wrong, or with what.
_VAGUE = vocabulary.GENERIC_WORDS | frozenset(
    """access after allowed an api attempts authentication bad because been broke broken bucket by call
    cancelled canceling check checks client closed column connect connecting connection could data database
    deadline denied directory does due during empty end exceeded execution exist exists expected file files
    forbidden found from gateway got had has host http input internal invalid is it key known limit login many
    max missing name no not object on operation or out peer permission pipe processing quality query reached
    read refused remote request requested requests reset resolution response retries returned rows s second
    seconds minutes server service socket something specified statement such table temporary test tests time
    timed timeout to too try unable unauthorized unavailable unexpected unexpectedly unknown url validation
    value waiting was went while without wrong yet
    accessdenied curl nosuchbucket nosuchkey""".split()  # noqa: SIM905
)

_NETWORK_FAULTS = {
    "name lookup": _pattern(
        r"name or service not known|name resolution|could not translate host|(?:failed to|not) resolve",
        r"nodename nor servname|no such host|unknownhost|unknown \w+ server host|enotfound|getaddrinfo",
    ),
    "tls": _pattern(r"certificate.verify.failed|certificate has expired|wrong.version.number|\[SSL: "),
    "refused": _pattern(
        r"connection ?refused|connection .{0,120}refused|refused (?:the )?connection|econnrefused",
        r"connect call failed|couldn't connect to server",
    ),
    "no route": _pattern(r"no route to host|network is unreachable"),
    "no answer": _pattern(r"connect(?:ion)? ?time(?:d )?out|connection to .{0,120}timed out|timeout expired"),
    "dropped": _pattern(r"connection (?:reset|aborted)|closed (?:the )?connection|lost connection"),
}
_HOST = r"[a-z0-9][\w.-]{0,200}\w"
# The surest ways to name a host come first.
_HOSTS = [
    re.compile(one, re.IGNORECASE)
    for one in (
        rf"\b(?:host(?: ?name)?|server (?:at|on)|resolve(?: host)?)[ =:]{{1,2}}['\"]({_HOST})",
        rf"\b[a-z][a-z0-9+]{{1,20}}://(?:[^\s/@]{{1,200}}@)?({_HOST})",
        rf"(?<![\w./-])((?=[\w.-]*[a-z.]){_HOST})(?::|['\"], | port )\d{{2,5}}\b(?![:.]\d)",
        rf"\b(?:to|host|lookup|UnknownHostException):? ((?=[\w-]*[.\d_-]\w){_HOST})",
    )
]
_IP_ADDRESS = re.compile(r"(?<![\w.])\d{1,3}(?:\.\d{1,3}){3}\b")
_HELP_LINK = _pattern(r"\(?(?:background on this error|for more information).*")
_HTTP_STATUS = _pattern(
    r"\b([45]\d\d)(?: (?:client|server) error|, message=)",
    r"\b(?:error|status(?: code)?|http|returned|answered)\W{1,3}([45]\d\d)\b",
)
_URL_PATH = re.compile(r"https?://[^\s/]+(/[^\s?'\"]*)")
# These are about the whole service. Any other status may be about one address.
_STATUSES_OF_HOST = ("401", "429", "500", "502", "503", "504")
_MISSING_FILE = _pattern(
    r"no such file or directory: '([^']+)'", r"(/[^\s:'\"]+)['\"]?: no such file or directory"
)

# Lines that quote the statement or the row, or give advice.
_ASIDE = _pattern(r"LINE \d+:|\[SQL:|\[parameters:|DETAIL: +(?:Key|Failing row)|HINT:|Did you mean|\^")
_WRAPPERS = _pattern(
    r"^Caused by ",
    r"\((?:\w+\.)+\w+\) ",
    r"Execution failed on sql '.*': ",
    r"connection to server at .{1,300}? failed: ",
    r" when calling the \w+ operation(?: \(reached max retries: \d+\))?",
    r"(?<=cannot execute )[\w ]{1,40}(?=in a read-only)",
    r"(?<=perform: )\w+:\w+",
    r"(?<=:::)([\w.-]+)/[^\s\"]*",
    r"\[Errno -?\d+\] |\bin prepare, |; did you mean.*",
)
_LABEL = re.compile(r"(?:[\w.]*\.)?(?:[A-Z][a-z0-9]*){2,}|(?i:[\w.]*(?:error|exception)|fatal|psql|\W*)")
_VARIABLE = _pattern(
    r"\b(?:manual|scheduled|backfill|\w+_triggered)__[\w:+.-]*\w",
    r"(?<![a-z0-9])[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}",
    r"(?<!\d)20\d\d[-/]?[01]\d[-/]?[0-3]\d(?:[T _]?\d\d:?\d\d(?::?\d\d)?(?:[.,]\d+)?(?:Z|[+-]\d\d:?\d\d)?)?",
    r"\b0x[0-9a-f]+|(?<![a-z0-9])(?=[a-f]*\d)[0-9a-f]{8,}(?![a-z0-9])",
    r"(?<![a-z])(?:(?:request|query|job|trace|session|run|batch)[ _-]?)?id[ =:]{1,3}['\"]?[\w-]*\d[\w-]*",
    r"\b(?:req|request|job|query|batch|session|txn|trace|attempt)[ _-][a-z0-9-]*\d[a-z0-9-]*",
    r"\b(?:tmp|airflowtmp)[a-z0-9_]{8}\b",
    # Digits inside a name, as in db7 or orders_2, are part of that name.
    r"(?<![\w.-])\d+(?:[.,:]\d+)*(?:m?s|[kmg]i?b|%)?(?![\w-])",
)
# Numbers that tell one error, or one machine, from another.
_KEPT_NUMBER = _pattern(
    r"(?:\b(?:status|code|http|error|errno|returned|port|shard|node|server|host|cluster)\W{1,3}\d{1,5}\b)",
    r"(?:^[45]\d\d$|\b[45]\d\d (?=bad |unauth|forbid|not found|too many|internal|service|gateway))",
    rf"(?:{_IP_ADDRESS.pattern})",
)
_NAME = re.compile(
    r"""(?<!\w)['"`][^'"`#]*[a-z][^'"`]*['"`]|[a-z][\w-]*[._/][a-z0-9]|[a-z]-?\d|\d\.\d+\.\d"""
)
_RESOURCE = re.compile(
    r"\b(host|server|bucket|table|relation|connection|database|schema|queue|topic|warehouse)"
    r"(?: with name|:)? ['\"`]?(\w[\w.-]*)|(s3|gs)://([\w.-]+)"
)
_WORD = re.compile(r"[^\W\d_]+")
# The share of their words that two failures of one DAG must have in common to be one problem.
_ALIKE_SHARE = 0.6


class _Parsed(NamedTuple):
    # A fault that many libraries word differently, such as "refused". Empty for any other.
    fault: str = ""
    # The host's name first, and then its addresses.
    hosts: tuple[str, ...] = ()
    port: str = ""
    # The message between its colons, from the outermost wrapper to the root, without variable parts.
    clauses: tuple[str, ...] = ()


def _hosts_in(text: str) -> tuple[tuple[str, ...], str]:
    found = next(filter(None, (pattern.findall(text) for pattern in _HOSTS)), None) or _IP_ADDRESS.findall(
        text
    )
    if not found:
        return (), ""
    # A wrapper may name another host, and the root of a chain comes last.
    names = [one for one in found if not _IP_ADDRESS.fullmatch(one)]
    host = (names or found)[-1]
    beside = rf"{re.escape(host)}(?:['\"]? \(([\d.]+)\))?(?:\W{{1,3}}(?:port\W)?(\d{{2,5}})\b(?!\.\d))?"
    mentions = re.findall(beside, text)
    addresses = dict.fromkeys(address for address, _ in mentions if address)
    return (host.lower(), *addresses), next((port for _, port in mentions if port), "")


def _fault_in(text: str, has_host: bool) -> str:
    if missing := _MISSING_FILE.search(text):
        return f"no file {_without_variables(missing[1] or missing[2])}"
    if not has_host:
        return ""
    if status := _HTTP_STATUS.search(text):
        code, path = status[1] or status[2], _URL_PATH.search(text)
        if code in _STATUSES_OF_HOST:
            return code
        return f"{code} {_without_variables(path[1])}" if path else ""
    return next((fault for fault, pattern in _NETWORK_FAULTS.items() if pattern.search(text)), "")


def _without_variables(text: str) -> str:
    kept = _KEPT_NUMBER.findall(text)
    pieces = (_VARIABLE.sub("#", piece) for piece in _KEPT_NUMBER.split(text))
    return "".join(piece + number for piece, number in zip(pieces, [*kept, ""], strict=True))


def _clauses_in(text: str) -> tuple[str, ...]:
    lines = (line for line in map(str.strip, text.splitlines()) if not _ASIDE.match(line))
    bare = (_WRAPPERS.sub(lambda found: found[1] or "", line) for line in lines)
    parts = (part.strip(" .!") for line in bare for part in re.split(r": +", line))
    clauses = (
        " ".join(_without_variables(part).lower().split()) for part in parts if not _LABEL.fullmatch(part)
    )
    # A wrapper often repeats its root, which stays last.
    return tuple(reversed(dict.fromkeys(reversed([one for one in clauses if re.search(r"\w", one)]))))


@lru_cache(4096)
def _parse(cause: str) -> _Parsed | None:
    """None for a cause that is too general to be shared."""
    lines = (line for line in cause.splitlines() if not vocabulary.is_exit_code(line))
    if _OWN_SENTENCE.match(cause) or not any(map(vocabulary.strength, lines)):
        return None
    text = _HELP_LINK.sub("", cause)
    hosts, port = _hosts_in(text)
    parsed = _Parsed(_fault_in(text, bool(hosts)), hosts, port, _clauses_in(text))
    is_vague = _COMMON_BUG.search(text) or not _says_what(parsed.clauses)
    return None if is_vague and not parsed.fault else parsed


def _telling_words(clauses: tuple[str, ...]) -> set[str]:
    return {word for one in clauses for word in _WORD.findall(one)} - _VAGUE


def _says_what(clauses: tuple[str, ...]) -> bool:
    # Of a command that failed, only its output could say why.
    reasons = tuple(one for one in clauses if not vocabulary.EXIT_CODE.search(one))
    return bool(_telling_words(reasons) or any(map(_NAME.search, reasons)))


def _resources(clauses: tuple[str, ...]) -> dict[str, str]:
    found = (
        (kind or scheme, name or bucket)
        for kind, name, scheme, bucket in _RESOURCE.findall(" ".join(clauses))
    )
    return {kind: name for kind, name in found if name not in _VAGUE}


def _is_same_host(one: _Parsed, other: _Parsed) -> bool:
    if not (one.hosts and other.hosts):
        return True
    is_same_port = one.port == other.port or not (one.port and other.port)
    return is_same_port and (one.hosts[0] in other.hosts or other.hosts[0] in one.hosts)


def _has_same_root(one: tuple[str, ...], other: tuple[str, ...]) -> bool:
    """Whether they end alike, and what comes before that is only wrapping."""
    shared = 0
    while shared < min(len(one), len(other)) and one[-1 - shared] == other[-1 - shared]:
        shared += 1
    root, wrappers = one[len(one) - shared :], [some[: len(some) - shared] for some in (one, other)]
    if not _says_what(root):
        return False
    if any(map(_NAME.search, root)) or _resources(root) or not all(wrappers):
        first, second = map(_resources, wrappers)
        return all(second.get(kind, name) == name for kind, name in first.items())
    # The root names nothing, so a name in a wrapper may be what failed.
    return not any(_NAME.search(clause) or _resources((clause,)) for some in wrappers for clause in some)


def is_specific(cause: str) -> bool:
    """False for a cause such as "exit code 1", a timeout or a `KeyError`, which matches no other."""
    return _parse(cause) is not None


def is_same_cause(first: str, second: str) -> bool:
    one, other = _parse(first), _parse(second)
    if not (one and other and one.fault == other.fault and _is_same_host(one, other)):
        return False
    return bool(one.fault) or _has_same_root(one.clauses, other.clauses)


def is_recurrence(first: str, second: str) -> bool:
    """For two failures of one DAG, which need less in common: each may quote another row or file."""
    one, other = _parse(first), _parse(second)
    if not (one and other):
        return one is other
    if one.hosts or other.hosts or is_same_cause(first, second):
        return is_same_cause(first, second)
    words, others = (set(" ".join(parsed.clauses).split()) for parsed in (one, other))
    return len(words & others) >= _ALIKE_SHARE * max(len(words), len(others))


def host_of(cause: str) -> str:
    """The first host name in an error, in lower case, or an empty string."""
    parsed = _parse(cause)
    return parsed.hosts[0] if parsed and parsed.hosts else ""


def headline(cause: str) -> str:
    """The line that says most, without the names of exceptions in front of it."""
    lines = [line for line in map(str.strip, cause.splitlines()) if line and not _ASIDE.match(line)] or [""]
    host = host_of(cause)
    line = next(
        (one for one in reversed(lines) if one.startswith("Caused by ") and host in one.lower()), lines[0]
    )
    parts = re.sub(r"^Caused by |\((?:\w+\.)+\w+\) ", "", line).split(": ")
    while len(parts) > 1 and _LABEL.fullmatch(parts[0]) and len(" ".join(parts[1:]).split()) > 1:
        del parts[0]
    return ": ".join(parts)
