"""What the words around a value say that it is."""

import re
from enum import Enum, auto


class Label(Enum):
    EMAIL = auto()
    PHONE = auto()
    CARD = auto()
    BANK = auto()
    # It has no name, and is the field after a masked one, so the row is a person's.
    IN_PERSONS_ROW = auto()
    # An ID, a count or a time: it explains the failure, whatever else it looks like.
    TECHNICAL = auto()


_NAMES = {
    Label.EMAIL: "email emails mail recipient",
    Label.PHONE: "phone phones telephone tel mobile cellphone fax msisdn whatsapp telefon telefono "
    "phonenumber",
    Label.CARD: "card cards creditcard cardnumber pan cc ccn",
    Label.BANK: "iban bban routing aba bsb sortcode bankaccount accountnumber",
    Label.TECHNICAL: "id ids uuid job run task batch request query session transaction txn xid lsn scn "
    "snapshot version revision build commit trace span pid order invoice tracking shipment sku ean gtin imei "
    "offset customer project workspace cluster pipeline execution statement message event sequence seq "
    "partition shard position location count total size length limit bytes rows records timestamp ts time "
    "epoch at ms us ns millis micros nanos watermark checksum hash seed expected",
}
_LABELS = {word: label for label, words in _NAMES.items() for word in words.split()}
_NUMBER_WORDS = {"number", "numbers", "num", "no", "nr"}
# These may stand between a label and its value, as in "phone number is".
_FILLERS = _NUMBER_WORDS | {"address", "is", "was", "value"}
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+|[,;|›]")
_UNIT = re.compile(
    r" ?(?:bytes?|rows?|records?|lines?|items?|files?|messages?|events?|seconds?|[mnuµ]s|[KMGT]i?B)\b"
)
# The value has a name of its own, as in `"created": "` or `created='`.
_NAMED = re.compile(r"""(?<!value)(?<!number)(?:["']\s?:\s?|=)\\?["']$""", re.IGNORECASE)
_MASKED = re.compile(r"‹[^›]{1,20}›")
_AFTER_MASKED = re.compile(r"""›["']? ?[,;|\t] ?["']?$""")
# PostgreSQL lists a key's columns and then their values: Key (tenant_id, phone)=(7, …
_KEY = re.compile(r"\((?P<columns>[^()]+)\)=\((?P<values>[^()]*)$")
_QUOTES = ("'", '"')


def label_of(text: str, start: int, end: int) -> Label | None:
    """By the name just before the value. For a value in quotes, also by a column that is named nearby."""
    before, after = text[max(0, start - 200) : start], text[end : end + 120]
    if _UNIT.match(after):
        return Label.TECHNICAL
    # The first value of a key is matched with its bracket.
    bracket = "(" if text.startswith("(", start) else ""
    if label := _column_label(before + bracket) or _last_label(_words(before[-50:])):
        return label
    if _AFTER_MASKED.search(before[-8:]):
        return Label.IN_PERSONS_ROW
    if not (before.endswith(_QUOTES) and after.startswith((*_QUOTES, "\\"))) or _NAMED.search(before[-12:]):
        return None
    nearby = (_LABELS.get(word) for word in _words(_MASKED.sub("", f"{before} {after}")))
    kinds = (Label.EMAIL,) if "@" in text[start:end] else (Label.PHONE, Label.CARD, Label.BANK)
    return next((label for label in nearby if label in kinds), None)


def _column_label(before: str) -> Label | None:
    if not (key := _KEY.search(before)):
        return None
    columns, position = key["columns"].split(","), key["values"].count(",")
    return _last_label(_words(columns[position])) if position < len(columns) else None


def _words(text: str) -> list[str]:
    return [word.lower() for word in _WORD.findall(text)]


def _last_label(words: list[str]) -> Label | None:
    is_number = False
    while words and words[-1] in _FILLERS:
        is_number |= words.pop() in _NUMBER_WORDS
    # A bare "account" is more often a cloud account, whose ID explains the failure.
    if is_number and words[-1:] in (["account"], ["acct"]) and "aws" not in words:
        return Label.BANK
    return _LABELS.get("".join(words[-2:])) or _LABELS.get("".join(words[-1:]))
