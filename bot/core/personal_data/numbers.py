"""Tells phone, card and bank numbers from the IDs, counts and times that look like them."""

import re
from collections.abc import Callable

import phonenumbers
from stdnum import iban, luhn

from bot.core.personal_data.context import Label, label_of

MASKS = {Label.PHONE: "‹phone number›", Label.CARD: "‹card number›", Label.BANK: "‹bank number›"}
# A number without a country code is tried as one of these. Between them they fit most other countries' too.
REGIONS = ("GB", "DE", "FR", "NL", "IT", "IN", "AU", "JP", "BR")
# There a number has no leading zero, so it looks like any ID.
REGIONS_WITHOUT_ZERO = ("US", "IN", "ES", "PL", "IT", "BR")
_DIGITS = {Label.PHONE: range(7, 16), Label.CARD: range(12, 20), Label.BANK: range(6, 19)}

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
