"""What the words around a value say that it is."""

import re
from collections.abc import Callable
from enum import Enum, auto
from functools import lru_cache
from typing import Annotated

import phonenumbers
from email_validator import EmailNotValidError, validate_email
from pydantic import AfterValidator
from stdnum import iban, luhn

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

MASK = "‹e-mail address›"

# Every repeat is bounded, so that hostile text takes linear time.
_ADDRESS = re.compile(
    r"(?:(?<=\\[nt])|(?<![\w+%\\-])|(?<=\\)(?![nt]))"
    r"(?P<local>\w(?:[\w.+-]|%2B|(?<=\w)'(?=\w\w)){0,63}+)"
    r"(?:@@?|%40|\\u0040)"
    # An underscore ends the domain, as an address may be part of a file's name.
    r"(?P<domain>(?:[^\W_]|-){1,63}+(?:\.(?:[^\W_]|-){1,63}+){0,8}+)"
)
_SERVICE_NAME = re.compile(
    r"(?:^|[._+-])(?:airflow|svc|srv|service|serviceaccount|no-?reply|do-?not-?reply|bot|robot|etl|dbt|git"
    r"|deploy|ci|jenkins|root|admin|postmaster|daemon|alerts?|notifications?|ubuntu|ec2-user|postgres"
    r"|reader|writer|read-?only|looker|tableau|metabase|superset|powerbi|grafana|fivetran|airbyte)"
    r"\d*(?:$|[._+-])|^sa[_-]",
    re.IGNORECASE,
)
_HOST = re.compile(
    r"\.(?:gserviceaccount\.com|iam|windows\.net|azure\.com|azuresynapse\.net|amazonaws\.com"
    r"|snowflakecomputing\.com|internal|intranet|local|localdomain|lan|corp|svc|world)$"
    r"|^(?:db|pg|sql|mysql|postgres|s?ftp|ssh|bastion|host|node|server|prod|ip)(?![a-z])[\w-]*\.[\w-]+\."
    r"|\.(?:png|jpe?g|svg|csv|json|txt|log|sql|parquet|gz|service)$",
    re.IGNORECASE,
)
_FREE_MAIL = re.compile(
    r"(?:gmail|googlemail|yahoo|ymail|hotmail|outlook|live|msn|icloud|me|aol|gmx|web|t-online|proton(?:mail)?"
    r"|yandex|mail|qq|163)\.(?:com?\.)?[a-z]{2,3}",
    re.IGNORECASE,
)
_BEFORE_LOGIN = re.compile(r"(?:://(?:[^\s/@,;'\"]*:)?|\b(?:ssh|scp|sftp|rsync) (?:-\S+ (?:[\w/~.]\S* )?)*)$")
# In a database's refusal, a name of three parts is a server. "example.co.uk" is not one.
_BEFORE_DATABASE_USER = re.compile(r"\b(?:for user|role) ['\"]?$")
_SERVER = re.compile(r"[\w-]\.[\w-]{4,}\.\w+$")
_AFTER_LOGIN = re.compile(r":(?:\d{2,5}\b|[/~]|[\w.-]+/)|: Permission denied \(|'s password")
_CUT = ("...", "…")
# A number without a country code is tried as one of these. Between them they fit most other countries' too.
REGIONS = ("GB", "DE", "FR", "NL", "IT", "IN", "AU", "JP", "BR")
# There a number has no leading zero, so it looks like any ID.
REGIONS_WITHOUT_ZERO = ("US", "IN", "ES", "PL", "IT", "BR")

# A value is not part of a longer name, path, decimal or time. pandas adds ".0" to a column with gaps.
_START = r"(?:(?<=\\[nt])|(?<![\w+])(?<!\w[-./])(?<!\d:))"
_END = r"(?=\.0\b|x\d|(?!\w|[-.]\w|:\d))"
_HAS_NUMBER = re.compile(r"\d(?:[ .()/-]{0,2}\d){5}")
_DATE = re.compile(r"\d{4}[-./]\d\d[-./]\d\d\b|\d\d?[-./]\d\d?[-./](?:19|20)\d\d\b|\d{1,3}(?:\.\d{1,3}){3}$")
_IBAN = re.compile(
    rf"{_START}[A-Za-z]{{2}}\d\d(?:[A-Za-z\d]{{11,30}}|(?:[ -][A-Za-z\d]{{1,4}}\b){{3,8}}){_END}"
)
# Check digits or a country code are telling enough to count inside a file's name or a URL too.
_IBAN_IN_NAME = re.compile(r"(?<![^\W_])[A-Za-z]{2}\d\d[A-Za-z\d]{11,30}(?![^\W_])")
_PHONE_IN_NAME = re.compile(r"(?:(?<![^\W_])\+|%2[Bb])(?P<digits>[1-9](?:(?:%20|\+)?\d){7,14})(?![^\W_])")
_CARD = re.compile(
    rf"{_START}(?:\d{{13,19}}|\d{{4}}([ -])(?:\d{{4}}\1\d{{4}}\1\d{{4}}|\d{{6}}\1\d{{4,5}})){_END}"
)
# The first digits and the lengths of Visa, Mastercard, American Express, Diners, JCB, Discover and UnionPay.
_ISSUED = re.compile(r"(?:4\d|5[0-5]|2[2-7]|35|6[0245])\d{14}|3[47]\d{13}|3[068]\d{12}")
_NUMBER = re.compile(rf"{_START}\(?\+?\d{{1,19}}+(?:(?:[ ./\xa0-]|\)[ .-]?| ?\()\d{{1,12}}+){{0,6}}{_END}")
_NORTH_AMERICAN = re.compile(r"(?:1[ .-]|001-)?(?:\(\d{3}\) ?|\d{3}[ .-])\d{3}[ .-]\d{4}")
_NATIONAL = re.compile(r"(?:0[1-9]\d{0,3}[ ./\xa0-]|\(\d{2,5}\)[ .-]?)\d[\d .\xa0-]{5,}")
_BARE_MOBILE = re.compile(r"0(?:[46]\d{8}|[789]\d{9}|1[5-7]\d{8,9})")
# The start of a number that a tool, or an earlier release, cut short.
_CUT_SHORT = re.compile(
    rf"{_START}(?:(?P<BANK>[A-Z]{{2}}\d\d ?[A-Z\d]{{4}} ?\d[\d ]{{1,24}})|(?P<PHONE>\+[1-9][\d ()-]{{6,16}})"
    r"|(?P<CARD>[3-6]\d{3}(?:[ -]\d{4}){1,2}[ -]\d{0,4}))(?=\.\.\.|…)"
)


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


def mask_addresses(text: str) -> str:
    if not any(at in text for at in ("@", "%40", "\\u0040")):
        return text
    return _ADDRESS.sub(lambda found: MASK if _is_personal(found) else found[0], text)


def _is_personal(found: re.Match[str]) -> bool:
    text, local, domain = found.string, found["local"], found["domain"]
    before, after = text[max(0, found.start() - 100) : found.start()], text[found.end() : found.end() + 60]
    is_kerberos = domain.isupper() and local.islower()
    is_login = _BEFORE_LOGIN.search(before) or _AFTER_LOGIN.match(after) or _HOST.search(domain)
    is_database_user = _BEFORE_DATABASE_USER.search(before) and _SERVER.search(domain)
    is_service = _SERVICE_NAME.search(local) and not _FREE_MAIL.fullmatch(domain)
    if is_kerberos or is_login or is_database_user or is_service:
        return False
    # A tool may have cut the address short, and a mistyped address is often the very reason for the error.
    if after.startswith(_CUT) or label_of(text, *found.span()) is Label.EMAIL:
        return True
    try:
        # The domain alone is checked, because a mistyped name before it still tells who is meant.
        validate_email(f"name@{domain}", check_deliverability=False, test_environment=True)
    except EmailNotValidError:
        return False
    ending = domain.rpartition(".")[2]
    return len(ending) > 1 and ending.isalpha()


MASKS = {Label.PHONE: "‹phone number›", Label.CARD: "‹card number›", Label.BANK: "‹bank number›"}
_DIGITS = {Label.PHONE: range(7, 16), Label.CARD: range(12, 20), Label.BANK: range(6, 19)}


def mask_numbers(text: str) -> str:
    if not _HAS_NUMBER.search(text):
        return text
    text = _CUT_SHORT.sub(lambda found: MASKS[Label[str(found.lastgroup)]], text)
    text = _mask(_IBAN, _as_iban, text)
    text = _mask(_CARD, _as_card, text)
    text = _mask(_NUMBER, _as_phone_or_labelled, text)
    text = _IBAN_IN_NAME.sub(lambda found: MASKS[Label.BANK] if iban.is_valid(found[0]) else found[0], text)
    return _PHONE_IN_NAME.sub(_masked_if_phone, text)


def _masked_if_phone(found: re.Match[str]) -> str:
    number = "+" + _digits(found["digits"].replace("%20", ""))
    return MASKS[Label.PHONE] if _is_dialled_in(number, None) else found[0]


def _mask(pattern: re.Pattern[str], recognise: Callable[[str, Label | None], Label | None], text: str) -> str:
    """A space may end the value as well as group its digits, so a match is also tried in parts."""

    def masked(found: re.Match[str]) -> str:
        if not _HAS_NUMBER.search(found[0]):
            return found[0]
        label, parts = label_of(text, *found.span()), found[0].split(" ")
        kept, start = [], 0
        while start < len(parts):
            for end in range(len(parts), start, -1):
                value = " ".join(parts[start:end])
                # An opening bracket without its partner belongs to the row around the value.
                bracket = "(" if value.startswith("(") and ")" not in value else ""
                if kind := recognise(value.removeprefix(bracket), None if start else label):
                    kept.append(bracket + MASKS[kind])
                    start = end
                    break
            else:
                kept.append(parts[start])
                start += 1
        return " ".join(kept)

    return pattern.sub(masked, text)


def _digits(value: str) -> str:
    return "".join(filter(str.isdecimal, value))


def _as_iban(value: str, label: Label | None) -> Label | None:
    if len(value) < 15 or not (value.isascii() and value[:2].isalpha()):
        return None
    # One with wrong check digits is still someone's account, and is often why the task failed.
    corrected = value[:2] + iban.calc_check_digits(value) + value[4:] if value.isupper() else value
    is_named = label is Label.BANK and value[-1].isdecimal()
    return Label.BANK if is_named or iban.is_valid(corrected, check_country=False) else None


def _as_card(value: str, label: Label | None) -> Label | None:
    digits = _digits(value)
    if label is Label.TECHNICAL and value == digits:
        return None
    # Cards of the rarer lengths look too much like other IDs, except in a person's row.
    is_rare = label is Label.IN_PERSONS_ROW and len(digits) >= 13 and digits[0] in "3456"
    return Label.CARD if (_ISSUED.fullmatch(digits) or is_rare) and luhn.is_valid(digits) else None


def _as_phone_or_labelled(value: str, label: Label | None) -> Label | None:
    digits = _digits(value)
    if len(digits) < 6 or _DATE.match(value):
        return None
    if label in _DIGITS and len(digits) in _DIGITS[label]:
        return label
    return Label.PHONE if 9 <= len(digits) <= 17 and _is_phone(value, label) else None


def _is_phone(value: str, label: Label | None) -> bool:
    """Without a label, only what is written like a phone number counts: 4155552671 could be any ID."""
    if value.startswith(("+", "(+")):
        return _is_dialled_in(value, None, _is_long_enough)
    if label is Label.TECHNICAL and value.replace(" ", "").isdecimal():
        return False
    if _NORTH_AMERICAN.fullmatch(value):
        # Only punctuation makes the shape so telling that a number which nobody could dial counts too.
        is_telling = label is not Label.TECHNICAL and not value.replace(" ", "").isdecimal()
        return is_telling or _is_dialled_in(value.removeprefix("001-"), "US")
    if value.startswith("00") and not value.isdecimal():
        return _is_dialled_in("+" + value[2:], None)
    if _NATIONAL.fullmatch(value) or _BARE_MOBILE.fullmatch(value):
        return any(_is_dialled_in(value, region) for region in REGIONS)
    # Epoch times begin with 1, dates with 20, and amounts have a decimal point.
    may_be_phone = label is Label.IN_PERSONS_ROW and not value.startswith(("1", "20")) and "." not in value
    return may_be_phone and any(_is_dialled_in(value, region) for region in REGIONS_WITHOUT_ZERO)


def _is_long_enough(number: phonenumbers.PhoneNumber) -> bool:
    """A country code shows that a phone number is meant, even if it has a digit too many."""
    return phonenumbers.is_possible_number(number) or len(str(number.national_number)) >= 10


def _is_dialled_in(
    value: str,
    region: str | None,
    check: Callable[[phonenumbers.PhoneNumber], bool] = phonenumbers.is_valid_number,
) -> bool:
    try:
        return check(phonenumbers.parse(value, region))
    except phonenumbers.NumberParseException:
        return False


# The same cause is read from the database for every message that shows it.
@lru_cache(256)
def mask_personal_data(text: str) -> str:
    """Call it before the text is cut, as half a number cannot be recognised."""
    return mask_numbers(mask_addresses(text))


# A model's field that is masked as it is loaded, which covers what an earlier release stored unmasked.
MaskedText = Annotated[str, AfterValidator(mask_personal_data)]
