"""Messages inside JSON, logfmt, XML and printed dicts. Patterns read them, as a log often has only a part."""

import re

_MESSAGE_KEY = (
    r"(?:\w{0,20}(?:message|msg)|err(?:or)?s?|error_?(?:description|summary|text)|details?|reason|cause|event"
    r"|exc(?:eption|_info)?|stack(?:_?trace)?|description|(?-i:M))"
)
_FIELD = re.compile(
    rf"""(?<![\w-])(?P<key>{_MESSAGE_KEY})(?:["']? ?[:=] ?\[?"""
    r"""(?:"(?P<double>(?:[^"\\]|\\.)*+)|'(?P<single>(?:[^'\\]|\\.)*+))|>(?P<xml>[^<]++))""",
    re.IGNORECASE,
)
_LEVEL = re.compile(r"""\b(?:level(?:name)?|severity|lvl)"? ?[:=] ?"?(\w+)""")
_LEVELS = {"err": "ERROR", "50": "ERROR", "60": "FATAL", "40": "WARN", "30": "INFO", "20": "DEBUG"}
_RECORD = re.compile(r'\{"|(?:time|ts|t|timestamp|level|lvl)=\S')
_ESCAPE = re.compile(r"\\(?:u([0-9a-fA-F]{4})|(.))")


def messages(text: str) -> list[str]:
    """The distinct values of the fields that usually hold an error's words."""
    values = (
        _unescape(found["double"] or found["single"] or found["xml"] or "") for found in _FIELD.finditer(text)
    )
    return list(dict.fromkeys(value.strip() for value in values if value.strip()))


def record_lines(text: str) -> list[str] | None:
    """A structured logger's record as a plain logger would have printed it. None for any other line."""
    if not (_RECORD.match(text) and (level := _LEVEL.search(text))):
        return None
    name = _LEVELS.get(level[1], level[1].upper())
    found = messages(text)
    # A record often has its message twice, once in a longer form.
    found = [one for one in found[:8] if not any(one != other and one in other for other in found[:8])]
    short = [one for one in found if "\n" not in one]
    long = [line for one in found if "\n" in one for line in one.split("\n")]
    first, *rest = ([": ".join(short)] if short else []) + long or [""]
    return [f"{name} {first}" if first else "", *rest]


def _unescape(text: str) -> str:
    def character(escape: re.Match[str]) -> str:
        return (
            chr(int(escape[1], 16))
            if escape[1]
            else {"n": "\n", "t": "\t", "r": ""}.get(escape[2], escape[2])
        )

    # JSON spells an emoji as two surrogates, which cannot be stored until they are joined.
    return _ESCAPE.sub(character, text).encode("utf-16", "surrogatepass").decode("utf-16", "replace")
