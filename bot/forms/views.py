"""Each field as an input block, the DAG picker, and the form that starts a run."""

import json
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from datetime import UTC, datetime
from itertools import pairwise
from typing import Any
from zoneinfo import ZoneInfo

from rapidfuzz.distance import Prefix

from bot.forms.model import (
    CHOOSERS,
    IF_PAUSED,
    LOGICAL_DATE,
    LONGEST_ENTRY,
    MAX_OPTIONS,
    Choice,
    Control,
    Draft,
    Entry,
    Field,
    Page,
    Untouched,
    digest,
    key_of,
)
from bot.forms.rules.options import PAUSED, IfPaused
from bot.forms.rules.prefill import Recent
from bot.forms.rules.values import KINDS
from bot.forms.sections import FormSection, Wording
from bot.kernel.actions.model import EXPIRY_SECONDS, Request
from bot.kernel.actions.views import Words, unknown
from bot.kernel.model.dags import Dag, DagRef
from bot.kernel.model.runs import Run
from bot.kernel.secrets.redaction import redact
from bot.kernel.text import duration, some
from bot.kernel.times.grammar import LONGEST as LONGEST_PHRASE
from bot.runs.rules import instantiator_in
from bot.runs.views import buttons
from bot.runs.views.parts import run_type_words, state_status
from bot.slack.blocks import (
    Block,
    actions,
    button,
    context,
    header,
    input_block,
    modal,
    option,
    plain,
    plain_section,
    present,
    section,
)
from bot.slack.text import clip, dag_name, escape, mention

_SECRET = "🔒 The bot does not keep or show this, but Airflow shows a run's values to its own users."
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

LONGEST = 75

FIELD = "form_field"
SUGGESTION = "form_suggestion"
# A hint holds 2,000 characters, and the bot's own words need the rest.
_LONGEST_HELP = 1400

State = Mapping[str, Mapping[str, Mapping[str, Any]]]

# A modal holds 100 blocks and 250 kB. The rest is for the heading, the options and fields added later.
MAX_BLOCKS = 80
MAX_BYTES = 150_000


def remark_of(field: Field) -> str:
    """The remark gets a warning sign if it is about a starting value that could not be used."""
    is_refused = field.is_secret and not field.shown
    is_warning = is_refused or field.is_lost or field.untouched in (Untouched.AS_TYPED, Untouched.INSIST)
    return f"⚠️ {field.remark}" if field.remark and is_warning else field.remark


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


def distinct(labels: Sequence[str]) -> list[str]:
    """Cuts the middle out of long labels. If two then look alike, each shows the part where they differ."""
    short = {label: _ends(label, LONGEST) for label in labels}
    differences: dict[str, int] = {}
    for pair in pairwise(sorted(short, key=lambda label: (short[label], label))):
        if short[pair[0]] == short[pair[1]]:
            differences |= {label: max(differences.get(label, 0), Prefix.similarity(*pair)) for label in pair}
    for label, difference in differences.items():
        short[label] = f"{clip(label, 16)}{clip(label[max(0, difference - 12) :], 38)}{_tail(label, 20)}"
    return _numbered([short[label] for label in labels])


def _numbered(labels: list[str]) -> list[str]:
    uses = Counter(labels)
    return [
        label if uses[label] == 1 else f"{_ends(label, LONGEST - 8)} ({place})"
        for place, label in enumerate(labels, 1)
    ]


def _ends(label: str, limit: int) -> str:
    return label if clip(label, limit) == label else clip(label, 30) + _tail(label, limit - 30)


def _tail(label: str, limit: int) -> str:
    return clip(label[::-1], limit).removesuffix("…")[::-1]


def block_id(form_id: str, field: Field) -> str:
    return f"{digest([form_id, field.name])}:{field.revision}"


def suggestion_id(form_id: str, field: Field) -> str:
    return f"{block_id(form_id, field)}:suggestions"


def is_searched(field: Field) -> bool:
    """Whether the choices load as the person types. A dependent list does, so it cannot outgrow its page."""
    return not 0 < len(field.choices) <= MAX_OPTIONS or field.parent is not None


def options(choices: Sequence[Choice]) -> list[Block]:
    labels = distinct([choice.label for choice in choices])
    return [option(label, c.key, c.description) for label, c in zip(labels, choices, strict=True)]


def search_menu(action_id: str, placeholder: str) -> Block:
    return {
        "type": "external_select",
        "action_id": action_id,
        "placeholder": plain(placeholder),
        "min_query_length": 0,
    }


def field_blocks(
    form_id: str, field: Field, previous: Field | None, is_followed: bool = False, is_live: bool = True
) -> list[Block]:
    """The first field of a section gets its heading. Without `is_live`, the blocks need no listener."""
    blocks = []
    if field.section != (previous.section if previous else ""):
        blocks.append(header(field.section) if field.section else {"type": "divider"})
    element = _element(field) | {"action_id": FIELD}
    if is_followed and element["type"].endswith("_input"):
        element["dispatch_action_config"] = {"trigger_actions_on": ["on_enter_pressed"]}
    hint = "\n".join(filter(None, [remark_of(field), clip(field.help, _LONGEST_HELP), hint_of(field)]))
    blocks.append(
        input_block(block_id(form_id, field), field.label, element, hint, not field.is_required, is_followed)
    )
    if is_live and field.has_suggestions:
        menu = _menu(field, Control.SELECT) | {"action_id": SUGGESTION, "placeholder": plain("Suggestions")}
        blocks.append(actions([menu], suggestion_id(form_id, field)))
    return blocks


def _element(field: Field) -> Block:
    shown = field.shown
    match field.control:
        case Control.CHECKBOX:
            yes = options(field.choices[:1])
            return present(type="checkboxes", options=yes, initial_options=yes if shown else None)
        case Control.SELECT | Control.MULTI_SELECT | Control.RADIO:
            return _chooser(field)
        case Control.DATE:
            return present(type="datepicker", initial_date=shown)
        case Control.TIME:
            return present(type="timepicker", initial_time=shown, timezone=field.zone)
        case Control.DATE_TIME:
            return present(type="datetimepicker", initial_date_time=shown and int(str(shown)))
        case Control.NUMBER:
            return present(
                type="number_input", is_decimal_allowed="number" in field.types, initial_value=shown
            )
    is_multiline = field.control in (Control.PARAGRAPH, Control.LINES, Control.JSON)
    return present(
        type="plain_text_input", multiline=is_multiline, initial_value=shown, max_length=LONGEST_ENTRY
    )


def _menu(field: Field, kind: Control) -> Block:
    several = "multi_" if kind is Control.MULTI_SELECT else ""
    if is_searched(field):
        return {"type": f"{several}external_select", "min_query_length": 0}
    return {"type": f"{several}static_select", "options": options(field.choices)}


def _chooser(field: Field) -> Block:
    if field.control is Control.RADIO:
        element: Block = {"type": "radio_buttons", "options": options(field.choices)}
    else:
        words = "Type to search" if len(field.choices) > MAX_OPTIONS else "Choose"
        element = _menu(field, field.control) | {"placeholder": plain(words)}
    keys = field.shown_keys
    wanted = set(keys)
    offered = element.get("options") or options([choice for choice in field.choices if choice.key in wanted])
    by_key = {one["value"]: one for one in offered}
    chosen = [by_key[key] for key in keys if key in by_key]
    if field.control is Control.MULTI_SELECT:
        return element | present(initial_options=chosen)
    return element | present(initial_option=next(iter(chosen), None))


def entries_in(state: State, form_id: str, fields: Iterable[Field]) -> dict[str, Entry]:
    held = {field.name: state.get(block_id(form_id, field), {}).get(FIELD) for field in fields}
    return {name: _entry(value) for name, value in held.items() if value is not None}


def _entry(held: Mapping[str, Any]) -> Entry:
    if "selected_options" in held:
        return [one["value"] for one in held["selected_options"] or ()]
    if held.get("selected_option"):
        return str(held["selected_option"]["value"])
    keys = ("value", "selected_date", "selected_time", "selected_date_time")
    return next((str(held[key]) for key in keys if held.get(key) is not None), "")


def errors_by_block(form_id: str, fields: Iterable[Field], errors: Mapping[str, str]) -> dict[str, str]:
    return {
        block_id(form_id, field): clip(errors[field.name], 500) for field in fields if field.name in errors
    }


def page_starts(fields: Sequence[Field], first_of_last: int = 0) -> list[int]:
    """The fields from `first_of_last` on start a new page if they do not all fit on the current page."""
    sizes = [(index, len(drawn), len(json.dumps(drawn))) for index, drawn in _drawn(fields)]
    starts, blocks, weight = [0], 0, 0
    for place, (index, own_blocks, own_weight) in enumerate(sizes):
        together = sizes[place:] if index == first_of_last else [sizes[place]]
        if blocks and (
            blocks + sum(size[1] for size in together) > MAX_BLOCKS
            or weight + sum(size[2] for size in together) > MAX_BYTES
        ):
            starts.append(index)
            blocks, weight = 0, 0
        blocks, weight = blocks + own_blocks, weight + own_weight
    return starts


def _drawn(fields: Sequence[Field]) -> Iterator[tuple[int, list[Block]]]:
    previous = None
    for index, field in enumerate(fields):
        if field.control is not Control.HIDDEN:
            yield index, field_blocks("", field, previous)
            previous = field


def at_page(draft: Draft, name: str | None = None) -> Draft:
    """The draft at the page that has this field, or by default at the first page."""
    fields = draft.fields
    starts = page_starts(fields)
    if len(starts) > 1:
        last_declared = max((index for index, field in enumerate(fields) if not field.is_option), default=0)
        starts = page_starts(fields, last_declared + 1)
    index = next((index for index, field in enumerate(fields) if field.name == name), 0)
    number = sum(start <= index for start in starts)
    page = Page(starts[number - 1], [*starts, len(fields)][number], number, len(starts))
    return draft.but(page=page)


TITLE = "Trigger a DAG"
PICKER = "form_picker"
PICK = "form_pick"
# Buttons that open a form in this modal's place. Their value is a `dag_value`.
REOPEN = "form_reopen"

# From an Airflow's name to the name to show, which is empty where there is only one.
EnvOf = Callable[[str], str]

FORM = "form"
BACK = "form_back"
MORE = "form_more"
RECENT = "form_recent"
# These are plain text, and the functions that take a request give mrkdwn.
STILL_TRYING = f"I will keep trying for {duration(EXPIRY_SECONDS)}."
TWIN_UNCHECKED = "Airflow did not list this DAG's other runs, so I cannot tell if one has the same values."
_PAUSED_TERMS = {
    "unpause": "The DAG is unpaused too, which resumes its schedule.",
    "drain": "It runs although the DAG is paused, and so do the DAG's other waiting runs.",
}


def option_value(dag: DagRef) -> str:
    """A DAG's ID may be longer than an option's value."""
    value = buttons.dag_value(dag)
    return value if len(value) <= LONGEST else f"#{digest(value)}"


def dag_options(dags: Sequence[Dag], env_of: EnvOf) -> list[Block]:
    labels = distinct([" · ".join(filter(None, [dag.dag_id, env_of(dag.airflow)])) for dag in dags])
    return [
        option(label, option_value(dag.ref), " ".join(["(paused)"] * dag.is_paused + dag.description.split()))
        for label, dag in zip(labels, dags, strict=True)
    ]


def picker_block(block_id: str, chosen: Block | None = None) -> Block:
    return input_block(
        f"dag:{block_id}",
        "DAG",
        search_menu(PICK, "Type to search") | present(initial_option=chosen),
        dispatch=True,
    )


def picked_in(state: State) -> str:
    held = next((inputs[PICK] for inputs in state.values() if PICK in inputs), {})
    return str((held.get("selected_option") or {}).get("value", ""))


def picker_modal(
    channel: str | None,
    env_of: EnvOf,
    problem: str = "",
    nearest: Sequence[Dag] = (),
    airflow: str = "",
    section_words: Mapping[str, str] = {},
) -> Block:
    """If `airflow` is given, only its DAGs are searched. The chosen DAG's form gets `section_words`."""
    # A phrase that is too long stays too long, and so is still refused.
    words = {name: redact(text)[: LONGEST_PHRASE + 1] for name, text in section_words.items()}
    blocks = [plain_section(problem)] if problem else []
    if nearest:
        offers = [
            button(one["text"]["text"], f"{REOPEN}:{index}", buttons.dag_value(dag.ref))
            for index, (dag, one) in enumerate(zip(nearest, dag_options(nearest, env_of), strict=True))
        ]
        blocks += [context("Did you mean:"), actions(offers[:25])]
    return modal(
        TITLE,
        [*blocks, picker_block("first")],
        PICKER,
        "Next",
        {"channel": channel, "airflow": airflow, "words": words},
        "Cancel",
    )


def loading_modal(channel: str | None) -> Block:
    return modal(TITLE, [section("⏳ Asking Airflow for the form…")], metadata={"channel": channel})


def problem_modal(channel: str | None, problem: str, dag: DagRef | None = None, env_label: str = "") -> Block:
    """This modal has no input, and so no submit button."""
    blocks = [section(f"⚠️ The form of {dag_name(dag.dag_id, env_label)} cannot be opened.")] if dag else []
    again = [button("Try again", f"{REOPEN}:again", buttons.dag_value(dag))] if dag else []
    blocks += [plain_section(problem), actions([*again, search_menu(PICK, "Choose a DAG")])]
    return modal(TITLE, blocks, metadata={"channel": channel})


def form_modal(draft: Draft, channel: str | None, sections: Sequence[FormSection] = ()) -> Block:
    wording = Wording(_submit_label(draft))
    for one in sections:
        wording = one.reword(draft, wording) if one.reword else wording
    blocks = _confirmation(draft, wording) if draft.cautions else _page(draft, wording, sections)
    label = wording.submit_label if draft.page.is_last else "Next"
    metadata = {"channel": channel, "draft": draft.key}
    return modal(TITLE, blocks, FORM, label, metadata, "Cancel") | {"notify_on_close": True}


def _page(draft: Draft, wording: Wording, sections: Sequence[FormSection]) -> list[Block]:
    watched = (name for one in sections for name in one.watched)
    followed = {LOGICAL_DATE, *watched, *(field.parent for field in draft.fields)}
    blocks, labels = _heading(draft, wording), {field.name: field.label for field in draft.fields}
    for previous, field in zip([None, *draft.on_page], draft.on_page, strict=False):
        # A hint names the field that a list follows, as the person sees that field.
        shown = field.but(parent=labels.get(field.parent, field.parent)) if field.parent else field
        blocks += field_blocks(draft.form_id, shown, previous, field.name in followed)
    return blocks + _foot(draft, wording, sections)


def _confirmation(draft: Draft, wording: Wording) -> list[Block]:
    """A step of its own, because a warning among the fields could be out of sight when the person submits."""
    title, sign = wording.confirmation_title, wording.confirmation_sign
    return [
        section(f"*{title}* · {dag_name(draft.dag.dag_id, draft.env_label)}"),
        plain_section("\n\n".join(f"{sign}{text}" for text in draft.cautions.values())),
        actions([button("Back to the form", BACK)]),
    ]


def _submit_label(draft: Draft) -> str:
    if draft.needs_approval:
        return "Request anyway" if draft.cautions else "Request approval"
    return "Trigger anyway" if draft.cautions else "Trigger"


def _heading(draft: Draft, wording: Wording) -> list[Block]:
    dag, page = draft.dag, draft.page
    notices = list(draft.notices)
    if page.number > 1:
        blocks = [context(f"{dag_name(dag.dag_id, draft.env_label)}  ·  Page {page.number} of {page.of}")]
    else:
        picker = picker_block(draft.form_id, dag_options([dag], lambda _: draft.env_label)[0])
        blocks = [section(wording.heading) if wording.heading else picker]
        if dag.description.strip():
            blocks.append({"type": "context", "elements": [plain(dag.description.strip(), 1000)]})
        if _has_fields(draft):
            blocks.append(
                actions([search_menu(RECENT, "Start from a recent run")], f"recent:{draft.form_id}")
            )
        if page.of > 1:
            blocks.append(context("  ·  ".join(filter(None, [f"Page 1 of {page.of}", wording.about_pages]))))
        if (
            dag.holds_runs
            and wording.warns_of_pause
            and not any(field.name == IF_PAUSED for field in draft.fields)
        ):
            notices.append(f"⏸️ {PAUSED['paused']}")
    if notices:
        blocks.append(plain_section("\n".join(clip(notice, 700) for notice in notices)))
    return blocks


def _foot(draft: Draft, wording: Wording, sections: Sequence[FormSection]) -> list[Block]:
    page = draft.page
    takes_date = any(field.name in one.date_fields for one in sections for field in draft.fields)
    notes = {
        "This DAG has nothing to fill in.": not (_has_fields(draft) or takes_date),
        f"A second person has to approve {wording.to_approve}.": draft.needs_approval and page.is_last,
    }
    offers = [button("Back", BACK)] if page.number > 1 else []
    if page.is_last and not draft.has_more_options:
        offers.append(button("More options", MORE))
    return [context(note) for note, applies in notes.items() if applies] + (
        [actions(offers)] if offers else []
    )


def _has_fields(draft: Draft) -> bool:
    return any(field.control is not Control.HIDDEN for field in draft.declared)


def run_options(rows: Sequence[Recent], zone: str) -> list[Block]:
    return [
        option(_run_label(row.run, zone), key_of(row.run.ref.run_id), row.summary or "The DAG's defaults")
        for row in rows
    ]


def _run_label(run: Run, zone: str) -> str:
    moment = run.started_at or run.due_at or run.logical_date
    who = instantiator_in(run.ref.run_id) or run_type_words(run.run_type)
    when = f"{moment.astimezone(ZoneInfo(zone)):%-d %b %H:%M:%S}" if moment else ""
    return " · ".join(filter(None, [when, state_status(run.state).word, who]))


def unconfirmed(request: Request, words: Words, env_label: str) -> str:
    advice = "Do not start it again yet: I will tell you once Airflow can say."
    return f"{unknown(request, words, env_label)} {advice}"


def trigger_terms(logical_date: datetime | None, if_paused: IfPaused, note: str) -> list[str]:
    terms = [
        logical_date and f"Logical date: {logical_date.astimezone(UTC):%Y-%m-%d %H:%M:%S} UTC",
        _PAUSED_TERMS.get(if_paused),
        note and f"Note: {note}",
    ]
    return [term for term in terms if term]


def late_twin(request: Request, caution: str) -> str:
    return f"⚠️ {mention(request.user_id)} Airflow was too slow for me to warn you first. {escape(caution)}"
