"""The form that starts a run."""

import json
from collections.abc import Sequence
from zoneinfo import ZoneInfo

from bot.core.forms.cautions import PAUSED
from bot.core.forms.draft import Draft
from bot.core.forms.model import Control, as_text, key_of
from bot.core.forms.options import IF_PAUSED, RUN_ID_KEY
from bot.core.model.runs import Run
from bot.core.runs.run_ids import instantiator_in
from bot.core.security.secrets import mask
from bot.slack.views import buttons
from bot.slack.views.blocks import Block, actions, button, context, modal, option, plain, plain_section
from bot.slack.views.form.inputs import field_blocks, search_menu
from bot.slack.views.form.picker import TITLE, dag_options, picker_block
from bot.slack.views.run_parts import STATES, dag_name
from bot.slack.views.text import clip

FORM = "form"
BACK = "form_back"
MORE = "form_more"
RECENT = "form_recent"
# A form with more fields scrolls, so a caution is repeated at its foot.
_ONE_SCREEN = 4


def form_modal(draft: Draft, channel: str | None) -> Block:
    cautions = (
        [plain_section("\n".join(f"⚠️ {text}" for text in draft.cautions.values()))] if draft.cautions else []
    )
    followed = {field.parent for field in draft.fields}
    blocks = [*cautions, *_heading(draft)]
    for previous, field in zip([None, *draft.on_page], draft.on_page, strict=False):
        blocks += field_blocks(draft.form_id, field, previous, field.name in followed)
    blocks += _foot(draft) + (cautions if len(draft.on_page) > _ONE_SCREEN else [])
    metadata = json.dumps({"channel": channel, "draft": draft.key})
    return modal(TITLE, blocks, FORM, _submit_label(draft), metadata, "Cancel") | {"notify_on_close": True}


def _submit_label(draft: Draft) -> str:
    if not draft.page.is_last:
        return "Next"
    if draft.needs_approval:
        return "Request anyway" if draft.cautions else "Request approval"
    return "Trigger anyway" if draft.cautions else "Trigger"


def _heading(draft: Draft) -> list[Block]:
    dag, page = draft.dag, draft.page
    notices = list(draft.notices)
    if page.number > 1:
        blocks = [context(f"{dag_name(dag.dag_id, draft.env_label)}  ·  Page {page.number} of {page.of}")]
    else:
        blocks = [picker_block(draft.form_id, dag_options([dag], lambda _: draft.env_label)[0])]
        if dag.description.strip():
            blocks.append({"type": "context", "elements": [plain(dag.description.strip(), 1000)]})
        if _has_fields(draft):
            blocks.append(
                actions([search_menu(RECENT, "Start from a recent run")], f"recent:{draft.form_id}")
            )
        if page.of > 1:
            blocks.append(context(f"Page 1 of {page.of}"))
        if dag.is_paused and not any(field.name == IF_PAUSED for field in draft.fields):
            notices.append(f"⏸️ {PAUSED['paused']}")
    if notices:
        blocks.append(plain_section("\n".join(clip(notice, 700) for notice in notices)))
    if draft.retry and page.number == 1:
        blocks.append(actions([button("Retry failed tasks", buttons.RETRY, draft.retry, "primary")]))
    return blocks


def _foot(draft: Draft) -> list[Block]:
    page = draft.page
    notes = {
        "This DAG has nothing to fill in.": not _has_fields(draft),
        "A second person has to approve this run before it starts.": draft.needs_approval and page.is_last,
    }
    offers = [button("Back", BACK)] if page.number > 1 else []
    if page.is_last and not draft.has_more_options:
        offers.append(button("More options", MORE))
    return [context(note) for note, applies in notes.items() if applies] + (
        [actions(offers)] if offers else []
    )


def _has_fields(draft: Draft) -> bool:
    return any(field.control is not Control.HIDDEN for field in draft.declared)


def run_options(runs: Sequence[Run], secret_names: set[str], zone: str) -> list[Block]:
    return [
        option(_run_label(run, zone), key_of(run.ref.run_id), _run_values(run, secret_names)) for run in runs
    ]


def _run_label(run: Run, zone: str) -> str:
    moment = run.started_at or run.due_at or run.logical_date
    who = instantiator_in(run.ref.run_id) or run.run_type.replace("_", " ")
    when = f"{moment.astimezone(ZoneInfo(zone)):%-d %b %H:%M:%S}" if moment else ""
    return " · ".join(filter(None, [when, STATES[run.state][1], who]))


def _run_values(run: Run, secret_names: set[str]) -> str:
    shown = (
        f"{name}={' '.join(as_text(value)[:100].split())}"
        for name, value in mask(run.conf, secret_names).items()
        if name != RUN_ID_KEY and value is not None
    )
    return ", ".join(shown) or "The DAG's defaults"
