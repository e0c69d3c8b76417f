"""The bot's own words under a field: what it takes, and what became of its start."""

from bot.core.forms.model import CHOOSERS, Control, Field, Untouched
from bot.core.forms.values.checking import KINDS
from bot.core.text.words import some

_SECRET = "🔒 The bot does not keep or show this, but Airflow shows a run's conf to its own users."
# Slack's date-and-time picker follows the device, and cannot be given a zone.
IN_DEVICE_ZONE = "In this device's time zone."
_CONTROLS = {
    Control.DATE_TIME: IN_DEVICE_ZONE,
    Control.LINES: "One item a line.",
    Control.JSON: "Write it as JSON.",
    Control.QUOTED: "The quotes only show where the text starts and ends; they are not sent.",
}
_FORMATS = {
    "duration": "Such as 1h 30m, or PT1H30M.",
    "date": "Such as 2027-01-31.",
    "time": "Such as 18:30.",
    "date-time": "Such as 2027-01-31 18:00, in your Slack profile's time zone.",
}


def remark_of(field: Field) -> str:
    """Marked when it is about a start that could not be used."""
    is_refused = field.is_secret and not field.shown
    is_trouble = is_refused or field.is_lost or field.untouched in (Untouched.AS_TYPED, Untouched.INSIST)
    return f"⚠️ {field.remark}" if field.remark and is_trouble else field.remark


def hint_of(field: Field) -> str:
    words = [_CONTROLS.get(field.control)]
    if field.control is Control.TEXT:
        words.append(_FORMATS.get(field.format))
    if field.control not in CHOOSERS:
        words += [_kinds(field), _range(field)]
    if field.usual_control in CHOOSERS and field.control not in CHOOSERS:
        words.append(f"Type from these: {some([choice.label[:40] for choice in field.choices], 10)}.")
    if field.parent and not field.choices:
        words.append(f"Nothing to choose yet: the list follows “{field.parent}”.")
    if field.is_secret:
        words += ["Blank keeps the DAG's default." * (field.untouched is Untouched.NOTHING), _SECRET]
    return " ".join(filter(None, words))


def _kinds(field: Field) -> str:
    if len(field.types) < 2 or field.control is Control.NUMBER:
        return ""
    return f"Takes {' or '.join(KINDS[name] for name in field.types)}."


def _range(field: Field) -> str:
    low, high = (field.outline.get(bound) for bound in ("minimum", "maximum"))
    match isinstance(low, int | float), isinstance(high, int | float):
        case True, True:
            return f"From {low} to {high}."
        case True, False:
            return f"At least {low}."
        case False, True:
            return f"At most {high}."
    return ""
