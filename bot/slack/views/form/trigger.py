"""The form that starts a run."""

from collections.abc import Sequence
from zoneinfo import ZoneInfo

from bot.core.forms.cautions import PAUSED
from bot.core.forms.draft import Draft
from bot.core.forms.model import Control, key_of
from bot.core.forms.options import IF_PAUSED, LOGICAL_DATE, WHEN
from bot.core.forms.recent import Recent
from bot.core.model.runs import Run
from bot.core.runs.run_ids import instantiator_in
from bot.slack.views import buttons
from bot.slack.views.blocks import (
    Block,
    actions,
    button,
    context,
    modal,
    option,
    plain,
    plain_section,
    section,
)
from bot.slack.views.form.inputs import field_blocks, search_menu
from bot.slack.views.form.picker import TITLE, dag_options, picker_block
from bot.slack.views.runs.run_parts import dag_name, run_type_words, state_status
from bot.slack.views.text import clip

FORM = "form"
BACK = "form_back"
MORE = "form_more"
RECENT = "form_recent"


def form_modal(draft: Draft, channel: str | None) -> Block:
    blocks = _warning(draft) if draft.cautions else _page(draft)
    metadata = {"channel": channel, "draft": draft.key}
    return modal(TITLE, blocks, FORM, _submit_label(draft), metadata, "Cancel") | {"notify_on_close": True}


def _page(draft: Draft) -> list[Block]:
    followed = {LOGICAL_DATE, WHEN, *(field.parent for field in draft.fields)}
    blocks = _heading(draft)
    for previous, field in zip([None, *draft.on_page], draft.on_page, strict=False):
        blocks += field_blocks(draft.form_id, field, previous, field.name in followed)
    return blocks + _foot(draft)


def _warning(draft: Draft) -> list[Block]:
    """A step of its own: among the fields it could be out of sight, while the same button went ahead."""
    booking = "Nothing has changed yet" if draft.replaces else "Nothing is booked yet"
    title, sign = (booking, "") if draft.is_booking else ("Nothing has started yet", "⚠️ ")
    return [
        section(f"*{title}* · {dag_name(draft.dag.dag_id, draft.env_label)}"),
        plain_section("\n\n".join(f"{sign}{text}" for text in draft.cautions.values())),
        actions([button("Back to the form", BACK)]),
    ]


def _submit_label(draft: Draft) -> str:
    if not draft.page.is_last or (draft.is_booking and not draft.cautions):
        return "Next"
    if draft.is_booking:
        return "Request approval" if draft.needs_approval else "Save" if draft.replaces else "Book"
    if draft.needs_approval:
        return "Request anyway" if draft.cautions else "Request approval"
    return "Trigger anyway" if draft.cautions else "Trigger"


def _heading(draft: Draft) -> list[Block]:
    dag, page = draft.dag, draft.page
    notices = list(draft.notices)
    if page.number > 1:
        blocks = [context(f"{dag_name(dag.dag_id, draft.env_label)}  ·  Page {page.number} of {page.of}")]
    else:
        picker = picker_block(draft.form_id, dag_options([dag], lambda _: draft.env_label)[0])
        changing = section(f"✏️ You are changing this booking of {dag_name(dag.dag_id, draft.env_label)}.")
        blocks = [changing if draft.replaces else picker]
        if dag.description.strip():
            blocks.append({"type": "context", "elements": [plain(dag.description.strip(), 1000)]})
        if _has_fields(draft):
            blocks.append(
                actions([search_menu(RECENT, "Start from a recent run")], f"recent:{draft.form_id}")
            )
        if page.of > 1:
            blocks.append(context(f"Page 1 of {page.of}  ·  When it starts is on the last page."))
        if (
            dag.holds_runs
            and not draft.is_booking
            and not any(field.name == IF_PAUSED for field in draft.fields)
        ):
            notices.append(f"⏸️ {PAUSED['paused']}")
    if notices:
        blocks.append(plain_section("\n".join(clip(notice, 700) for notice in notices)))
    if draft.retry and page.number == 1:
        blocks.append(actions([button("Retry failed tasks", buttons.RETRY, draft.retry, "primary")]))
    return blocks


def _foot(draft: Draft) -> list[Block]:
    page = draft.page
    approved = "this booking" if draft.is_booking else "this run before it starts"
    notes = {
        "This DAG has nothing to fill in.": not (_has_fields(draft) or draft.has_days_option),
        f"A second person has to approve {approved}.": draft.needs_approval and page.is_last,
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
        option(_run_label(row.run, zone), key_of(row.run.ref.run_id), row.telling or "The DAG's defaults")
        for row in rows
    ]


def _run_label(run: Run, zone: str) -> str:
    moment = run.started_at or run.due_at or run.logical_date
    who = instantiator_in(run.ref.run_id) or run_type_words(run.run_type)
    when = f"{moment.astimezone(ZoneInfo(zone)):%-d %b %H:%M:%S}" if moment else ""
    return " · ".join(filter(None, [when, state_status(run.state).word, who]))
