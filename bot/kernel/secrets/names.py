"""Which names stand for a secret. The last word decides: `github_token` is one, `token_file` is not."""

import re
from functools import lru_cache

_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_LONGEST_NAME = 100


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
    return _is_secret_name(name[-_LONGEST_NAME:])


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
