"""Recognises secrets by their name or their shape, and removes them from text in linear time.

The last word of a name decides: `github_token` is a secret, and `token_file` is not.
"""

import base64
import heapq
import html
import io
import json
import re
import sys
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache, partial
from itertools import chain
from urllib.parse import quote, quote_plus

_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_MAX_NAME_LENGTH = 100


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# Also at the end of a longer word, as in PGPASSWORD.
_ENDINGS = ("password", "passwords", "passwd", "passphrase", "passcode", "secret", "apikey", "apitoken")
_ALWAYS = _words("""authorization bearer credential credentials creds cvv jwt otp passkey pw pwd pword secrets
    totp""")
_VENDORS = _words(
    """airtable algolia anthropic cohere databricks datadog dd devops gemini github gh gitlab groq hubspot
    mailchimp mailgun mistral openai pagerduty pinecone sendgrid slack stripe twilio wandb"""
)
_KEYS = _VENDORS | _words(
    """access account admin aes api app application auth authentication cipher client consumer crypt crypto
    decrypt decryption deploy developer ecdsa enc encrypt encryption fernet gpg hmac integration jwt licence
    license master oauth pgp priv private rsa sa sas secret security service session sftp shared sign signing
    ssh ssl subscription tls unseal vault webhook write"""
)
# A secret only after one of these words: `api_key`, but not `sort_key`.
_ONLY_AFTER = {
    "key": _KEYS,
    "keys": _words("access api encryption fernet private secret signing ssh"),
    "tokens": _words("access api auth bearer oauth refresh"),
    "pat": _VENDORS | _words("ado azure git"),
    "pin": _words("account card security user"),
    "auth": _words("basic http proxy redis"),
    "cookie": _words("auth login session set") | {""},
    "phrase": _words("pass recovery secret seed"),
    "code": _words("access auth authorization mfa otp pass recovery secret security"),
    "header": _words("auth"),
    "hash": _words("password"),
    "salt": _words("hash password secret"),
}
# A secret except after one of these words: `db_pass`, but not `second_pass`.
_EXCEPT_AFTER = {
    "token": _words(
        """bos cancellation cls continuation cursor delimiter end eos expired first idempotency invalid last
        mask next pad padding page pagination paging per resume sep separator special start stop sync
        unexpected unk unknown"""
    ),
    "pass": _words(
        """all backward band boarding by cleanup current day did dry extra final first forward full high
        initial last low min multi must next not one per qa qc quality season second should single tests third
        to two validation will"""
    ),
}
# They tell which one it is, or how it is written: `api_key_prod`, `private_key_pem`.
_QUALIFIERS = _words(
    """admin b backup base confirm confirmation content contents data dev encoded encrypted eu header hex
    json live new old override pem plain plaintext primary prod production raw secondary stage staging str
    string test text uk us v val value"""
)
# These begin the name of a switch or of a number: `use_token`, `max_token`.
_NOT_HOLDING = _words("count has is max min n num number require requires rotate should skip total use")
_JOINED = re.compile(
    r"(.+?)(token)|(admin|db|ftp|key|mysql|pg|root|sftp|smtp|ssh|store|user)(pass|pwd|pw)"
    rf"|(?:aws|secret)?({'|'.join(sorted(_KEYS))})(key)"
)


def is_secret_name(name: str) -> bool:
    return _is_secret_name(name[-_MAX_NAME_LENGTH:])


@lru_cache(4096)
def _is_secret_name(name: str) -> bool:
    words = [part for word in _WORD.findall(name) for part in _split(word.lower())]
    if "for" in words[1:]:
        words = words[: words.index("for", 1)]
    if words[-3:] in (["access", "key", "id"], ["azure", "storage", "key"]):
        return True
    if len(words) > 1 and words[0] in _NOT_HOLDING and words[1] not in ("api", "db"):
        return False
    while words:
        last = words.pop()
        before = words[-1] if words else ""
        if last.endswith(_ENDINGS) or last in _ALWAYS or before in _ONLY_AFTER.get(last, ()):
            return True
        if last in _EXCEPT_AFTER:
            return before not in _EXCEPT_AFTER[last]
        if last not in _QUALIFIERS and last not in _VENDORS and last != "db":
            break
    return False


def _split(word: str) -> list[str]:
    """`accesstoken` and `dbpass` are two words each."""
    joined = _JOINED.fullmatch(word)
    return list(filter(None, joined.groups())) if joined else [word]


MASK = "••••••"

Span = tuple[int, int]

# Also when the quotes are escaped, as in JSON inside JSON, or when the closing one was cut off.
_QUOTED = r"""b?"(?:[^"\\\n]|\\.)*+"?|b?'(?:[^'\\\n]|\\.)*+'?|\\+"[^"\n]*+"?|\\+'[^'\n]*+'?"""
# ODBC puts a value with a semicolon in braces.
_BRACED = r"\{\{[^{}\n]{0,200}\}\}|\{(?:[^{}\n\"']|\}\}){1,200}\}(?=;|\s|$)"
_BARE = r"(?:[^\s&;,]|[&;,](?!\s|$|[\w ]{1,40}=))++"
# In an ARN, `:secret:` is followed by the name of one.
_NAME = r"(?<![\w.-])(?P<name>[\w.-]++(?: (?i:key))?)(?<!:secret)"
_ASSIGNS = r"""\\{0,3}["']?\]?[ \t]{0,20}(?:=>|:=|[:=](?![:=]))[ \t]{0,20}"""

# What may be a secret's name, and the value that follows it.
_NAMED = [
    (re.compile(name), re.compile(value))
    for name, value in (
        (_NAME + _ASSIGNS, f"{_QUOTED}|{_BRACED}|{_BARE}"),
        (r"(?<![\w-])--(?P<name>[\w-]++)(?:['\"],)? (?!-)", rf"{_QUOTED}|{_BRACED}|\S++"),
        (r"<(?P<name>[\w-]{1,60})>(?=[^<\n]{1,2000}</)", r"[^<\n]++"),
    )
]
# Words that follow a secret's name and are none: nothing, a placeholder, or what is masked already.
_NO_SECRET = re.compile(
    r"""(?:\\*["'])?(?:(?i:none|null|true|false|required|missing)|\*{3,}|•+|\?|:[a-z_]+|%s|%\(\w+\)s"""
    r"""|\$\{\w+\}|\$[A-Z_]{2,}|\{\{.*\}\}|\{[a-z_]+\}|<[a-z_ -]+>|)(?:\\*["'])?[)}\]"']*"""
)

_TOKEN = re.compile(
    r"(?<![\w-])(?:(?:xox[a-z][-.]|xapp-|gh[pousr]_|github_pat_|gl(?:pat|rt|dt)-|[sr]k_(?:live|test)_|whsec_"
    r"|AIza|GOCSPX-|ya29\.|eyJ|dckr_pat_|shp(?:at|ss|ca)_|pypi-AgE|AGE-SECRET-KEY-|do[opr]_v1_|ATATT|PMAK-)"
    r"[\w.-]{16,}+"
    # Ordinary words begin so too, so a long run of random characters has to follow.
    r"|(?:sk-|hf_|npm_|dapi|SG\.|hv[sb]\.|gsk_|glsa_|lin_api_|dbt[cu]_|sq0[a-z]{3}-|xkeysib-|ntn_)"
    r"(?=[\w.-]{0,40}?(?=[a-z]{0,15}[A-Z\d])[A-Za-z\d]{16})[\w.-]++"
    r"|sk-[a-z]{32,}+|key-[a-z\d]{32}\b|A[KS]IA[A-Z0-9]{16}\b)"
)
# Each is tried only on a text that has one of its signs. Its group is the credential.
_SHAPES = [
    (signs.split(), re.compile(pattern, re.IGNORECASE))
    for signs, pattern in (
        ("-----begin", r"(?s:(-----BEGIN [A-Z ]{0,30}PRIVATE KEY.*?(?:-----END [A-Z ]{0,50}-----|\Z)))"),
        ("://", r"://[^\s:/\[]{0,200}:(?!\d{1,5}[/?#\"',])((?:(?!://)\S){1,500})(?=@)"),
        ("://", r"https?://([\w-]{20,500}):?(?=@)"),
        ("%40", r"%3A%2F%2F[\w.-]{0,200}%3A((?:(?!%3A%2F)[\w.%-]){1,500})%40"),
        ("@", r"(?<![^\s'\"=])[\w.-]{1,100}[:/]([^\s@/]{1,200})@[\w.-]{1,250}:\d{2,5}\b"),
        ("jdbc:oracle", r"jdbc:oracle:\w{1,10}:[\w$#]{1,100}/([^\s@]{1,200})@"),
        ("sqlplus sqlldr", r"(?:sqlplus|sqlldr) (?:-\w{1,10} |userid=)?\w{1,100}/([^\s@]++)"),
        ("@tcp(", r"(?<![\w.-])[\w.-]{1,100}:(\S{1,200})@tcp\("),
        ("authorization cookie", rf"(?:authorization|cookie){_ASSIGNS}({_QUOTED}|[^\n'\"]++)"),
        ("bearer", r"\bbearer (?=[a-z]{0,40}(?-i:[\d_=-]|[a-z][A-Z]))([\w.~+/=-]{8,})"),
        (
            "passw passp identified",
            r"(?:password|passphrase|identified by)(?: is| was)?:? "
            rf"({_QUOTED}|(?=[a-z]{{0,40}}\d)(?!\d{{1,4}}\b)\S++)",
        ),
        ("curl wget", r"(?:curl|wget)\b.{0,300}? (?:-u|--user) ['\"]?[^\s:]{1,100}:([^\s'\"]++)"),
        ("mysql", r"mysql\w{0,5}\b.{0,300}? (?-i:-p)(\S++)"),
        ("sshpass login", r"(?:sshpass|(?:docker|az) login)\b.{0,300}? (?-i:-p) ?(\S++)"),
        ("sig", r"(?:[?&;]|\b(?=sig=[\w%]{20}))(?:[\w-]{0,20}signature|sig)=([^\s&;'\"]++)"),
        (
            "key= code= auth=",
            r"[?&](?:key|code|auth)=(?=[a-z_-]{0,40}\d)(?=[\w-]{0,40}?[a-z\d]{12})([\w%=-]{16,}+)(?![./])",
        ),
        ("hooks.", r"hooks\.(?:slack|zapier)\.com/([\w/-]++)"),
        ("webhook", r"(?:discord(?:app)?\.com/api/webhooks|\.office\.com/webhook\w{0,2})/([\w@/-]++)"),
        (":aa", r"(?<!\d)(\d{8,12}:(?-i:AA)[\w-]{30,}+)"),
    )
]
_SIGNS = [sign for signs, _ in _SHAPES for sign in signs]
_SHAPE_SIGN = re.compile("|".join(map(re.escape, _SIGNS)))
_ANY_SIGN = re.compile(f"[:=<]|--|basic|{_SHAPE_SIGN.pattern}")
_BASIC = re.compile(r"\b[Bb]asic ([A-Za-z\d+/]{6,}+)=*")
# A longer text is never copied whole: with one emoji in it, a copy takes four bytes a character.
_SLICE = 2**16
_OVERLAP = max(map(len, _SIGNS))

# A shorter secret is removed only as a whole word, or no text would be left to read.
_SHORT = 4


def has_credential(text: str) -> bool:
    return any(credential_spans(text))


def credential_spans(text: str) -> Iterator[Span]:
    """Where the credentials are, in order and without overlaps."""
    # Most values are plain words, and a form may have 50,000 of them.
    if len(text) <= _SLICE and not _ANY_SIGN.search(text.lower()) and not _TOKEN.search(text):
        return
    last: Span | None = None
    for start, end in heapq.merge(*_searches(text)):
        if _NO_SECRET.fullmatch(text, start, end):
            continue
        if last and start <= last[1]:
            last = (last[0], max(end, last[1]))
        else:
            if last:
                yield last
            last = (start, end)
    if last:
        yield last


def _searches(text: str) -> Iterator[Iterator[Span]]:
    """Each gives its spans in order."""
    if _TOKEN.search(text):
        yield (token.span() for token in _TOKEN.finditer(text))
    if found := _signs_in(text):
        for signs, shape in _SHAPES:
            if not found.isdisjoint(signs):
                yield (match.span(1) for match in shape.finditer(text))
    if "asic " in text:
        yield ((match.start(1), match.end()) for match in _BASIC.finditer(text) if _is_login(match[1]))
    for names, values in _NAMED:
        if names.search(text):
            yield _named(text, names, values)


def _signs_in(text: str) -> set[str]:
    found: set[str] = set()
    for start in range(0, len(text), _SLICE):
        if _SHAPE_SIGN.search(lowered := text[start : start + _SLICE + _OVERLAP].lower()):
            found.update(sign for sign in _SIGNS if sign in lowered)
    return found


def _named(text: str, names: re.Pattern[str], values: re.Pattern[str]) -> Iterator[Span]:
    place = 0
    while match := names.search(text, place):
        place, name = match.end(), match["name"][-_SLICE:]
        if is_secret_name(name) and (value := values.match(text, place)):
            before, place = text[match.start() - 1 : match.start()], value.end()
            if place - value.start() > _SLICE or not _is_ordinary(name.lower(), before, value[0]):
                yield value.span()


def _is_ordinary(name: str, before: str, value: str) -> bool:
    """A count of tests (PASS=12), a folder (/token=eth/) or a join (a.token = b.token)."""
    if name in ("pass", "token") and before == "/" and "/" in value:
        return True
    if name == "pass":
        return bool(re.fullmatch(r"\d{1,3}", value))
    column = name.partition(".")[2]
    return bool(column) and value.lower().partition(".")[2] == column


def _is_login(encoded: str) -> bool:
    """HTTP's Basic scheme is `user:password` in base64, which tells it from "Basic reporting"."""
    decoded = base64.b64decode(encoded[: min(len(encoded), 400) // 4 * 4])
    return bool(re.fullmatch(rb"[ -9;-~]*:[ -~\x80-\xff]*", decoded))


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
