"""The preview of a day or a range, the buttons that lead to it, and those of a range's card."""

from bot.features.days.rules.plan import Preview, RangeRequest
from bot.features.days.rules.ranges import ShownFailures
from bot.features.days.service import days
from bot.features.days.service.ranges import (
    CancelRange,
    PauseRange,
    RangeAction,
    ResumeRange,
    range_report,
    record_range_action,
    retry_range,
    viewable_range,
)
from bot.features.days.views import preview as views
from bot.forms.handlers import show_when_ready
from bot.forms.service import drafts
from bot.forms.service.trigger import is_submitted
from bot.kernel import clock
from bot.kernel.actions.model import Outcome, Request
from bot.kernel.errors import Refusal
from bot.kernel.listeners import Call, Listeners
from bot.kernel.model.dags import Dag
from bot.kernel.model.timetable import Choice, Scope
from bot.kernel.times.dates import Span, data_date
from bot.runs.service.display import tracked_run
from bot.runs.views import buttons
from bot.slack.blocks import Block


def register(listen: Listeners) -> None:
    listen.action(buttons.FILL_GAPS, fill_gaps)
    listen.action(buttons.RUN_DAYS, run_days)
    listen.action(buttons.RERUN_DAY, rerun_day)
    listen.action(views.CHOOSE, change_plan)
    listen.options(views.ZONE, search_zones)
    listen.action(views.ZONE, change_plan)
    listen.view(views.PREVIEW, confirm_days)
    listen.action(buttons.SHOW_RANGE, show_range)
    listen.action(buttons.PAUSE_RANGE, pause_range)
    listen.action(buttons.RESUME_RANGE, resume_range)
    listen.action(buttons.CANCEL_RANGE, cancel_range)
    listen.action(buttons.RETRY_RANGE, retry_failed_days)


def _modal(call: Call, preview: Preview, can_go_back: bool, was_submitted: bool = False) -> Block:
    return views.preview_modal(preview, call.channel, clock.now().date(), can_go_back, was_submitted)


def preview_of(call: Call, dag: Dag, request: RangeRequest, form_id: str = "") -> Block:
    """With `form_id`, it lies on top of that form."""
    return _modal(call, days.open_preview(call.engine, call.actor, dag, request, form_id), bool(form_id))


def _open(call: Call, scope: Scope | None) -> None:
    ref, span = buttons.read_days_value(call.value)
    show_when_ready(
        call, lambda: preview_of(call, call.engine.dag(ref), RangeRequest(span=span, scope=scope))
    )


def fill_gaps(call: Call) -> None:
    _open(call, Scope.MISSING)


def run_days(call: Call) -> None:
    _open(call, None)


def rerun_day(call: Call) -> None:
    engine, run = call.engine, tracked_run(call.engine, buttons.numbers(call.value)[0])
    days.require_rerun(engine, call.actor, run)
    if not run.logical_date:
        raise Refusal("That run has no date.")
    day = data_date(run.logical_date)
    request = RangeRequest(span=Span(day, day), scope=Scope.ALL, only=run.logical_date)
    show_when_ready(call, lambda: preview_of(call, engine.dag(run.dag), request), replace=call.is_in_chooser)


def _preview(call: Call) -> Preview:
    return days.load(call.engine, call.actor, call.metadata.get("draft", ""))


def _entered(call: Call, preview: Preview) -> tuple[RangeRequest, Choice]:
    state = call.view["state"]["values"]
    return views.range_request_in(state, preview.request), views.choice_in(state, preview.choice)


def _redrawn(call: Call, preview: Preview, was_submitted: bool = False) -> Block:
    changed = days.changed(call.engine, call.actor, preview, *_entered(call, preview))
    return _modal(call, changed, call.metadata.get("back", False), was_submitted)


def _is_submitted(call: Call) -> bool:
    return is_submitted(call.engine, call.metadata.get("draft", "").partition(":")[0])


def change_plan(call: Call) -> None:
    # The submission that followed this choice may have overtaken it.
    if _is_submitted(call):
        return
    preview = _preview(call)
    if _entered(call, preview) != (preview.request, preview.choice):
        call.engine.slack.update_view(call.view["id"], _redrawn(call, preview))


def search_zones(call: Call) -> None:
    zones = days.matching_zones(_preview(call), call.body["value"], call.actor.person.zone)
    call.ack(options=views.zone_options(zones))


def confirm_days(call: Call) -> None:
    engine, key = call.engine, call.metadata.get("draft", "")
    if not _is_submitted(call):
        preview = _preview(call)
        request, choice = _entered(call, preview)
        # A choice may have been made too late for its preview to be seen.
        if request != preview.request or not (choice == preview.choice or preview.shows_work_of(choice)):
            call.answer_slowly("update", lambda: _redrawn(call, preview, was_submitted=True))
            return
        days.confirm(engine, call.actor, preview.model_copy(update={"choice": choice}))
    call.ack(response_action="clear")
    drafts.forget(engine, call.actor, key)


def show_range(call: Call) -> None:
    range_ = viewable_range(call.engine, call.actor, int(call.value))
    call.reply(range_report(call.engine, call.actor, range_))


def _acknowledge(call: Call, request: Request | None, doing: str) -> None:
    """A click on a range's card is answered in its thread; any other needs a word here."""
    if request and not call.message_ts:
        waits = request.outcome is Outcome.AWAITING_APPROVAL
        call.tell("That needs a second person's approval." if waits else doing, replace=True)


def _act_on_range(call: Call, action: type[RangeAction], doing: str) -> None:
    pk, *round_ = buttons.numbers(call.value)
    range_ = viewable_range(call.engine, call.actor, pk)
    _acknowledge(
        call, record_range_action(call.engine, call.actor, action, range_, next(iter(round_), None)), doing
    )


def pause_range(call: Call) -> None:
    _act_on_range(call, PauseRange, "Pausing the range.")


def resume_range(call: Call) -> None:
    _act_on_range(call, ResumeRange, "Resuming the range.")


def cancel_range(call: Call) -> None:
    _act_on_range(call, CancelRange, "Cancelling the range.")


def retry_failed_days(call: Call) -> None:
    pk, *seen = buttons.numbers(call.value)
    range_ = viewable_range(call.engine, call.actor, pk)
    request = retry_range(call.engine, call.actor, range_, ShownFailures(*seen) if seen else None)
    _acknowledge(call, request, "Retrying its failed days. I will ping you when the range ends.")
