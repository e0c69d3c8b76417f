"""The preview of a day or a range, the buttons that lead to it, and those of a range's card."""

from bot.core import clock
from bot.core.days.dates import Span, data_date
from bot.core.days.plan import Choice, Scope
from bot.core.days.ranges import ShownFailures
from bot.core.errors import Refusal
from bot.core.forms.day_preview import Preview, Wish
from bot.core.model.dags import Dag
from bot.core.model.requests import Outcome, Request
from bot.engine.days.display import range_report, viewable_range
from bot.engine.forms import day_previews, editing
from bot.engine.requests.actions.cancel_range import CancelRange
from bot.engine.requests.actions.pause_range import PauseRange, ResumeRange
from bot.engine.requests.actions.retry_range import retry_range
from bot.engine.requests.actions.trigger import is_submitted
from bot.engine.requests.range_action import RangeAction, steer
from bot.engine.runs.display import tracked_run
from bot.handlers.calls import Call
from bot.handlers.listeners import Listeners
from bot.handlers.modals import show_when_ready
from bot.slack.views import buttons
from bot.slack.views.blocks import Block
from bot.slack.views.days import preview as views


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


def preview_of(call: Call, dag: Dag, wish: Wish, form_id: str = "") -> Block:
    """With `form_id`, it lies on top of that form."""
    return _modal(call, day_previews.open_preview(call.engine, call.actor, dag, wish, form_id), bool(form_id))


def _open(call: Call, scope: Scope | None) -> None:
    ref, span = buttons.read_days_value(call.value)
    show_when_ready(call, lambda: preview_of(call, call.engine.dag(ref), Wish(span=span, scope=scope)))


def fill_gaps(call: Call) -> None:
    _open(call, Scope.MISSING)


def run_days(call: Call) -> None:
    _open(call, None)


def rerun_day(call: Call) -> None:
    engine, run = call.engine, tracked_run(call.engine, buttons.numbers(call.value)[0])
    day_previews.require_rerun(engine, call.actor, run)
    if not run.logical_date:
        raise Refusal("That run has no date.")
    day = data_date(run.logical_date)
    wish = Wish(span=Span(day, day), scope=Scope.ALL, only=run.logical_date)
    show_when_ready(call, lambda: preview_of(call, engine.dag(run.dag), wish))


def _preview(call: Call) -> Preview:
    return day_previews.load(call.engine, call.actor, call.metadata.get("draft", ""))


def _entered(call: Call, preview: Preview) -> tuple[Wish, Choice]:
    state = call.view["state"]["values"]
    return views.wish_in(state, preview.wish), views.choice_in(state, preview.choice)


def _redrawn(call: Call, preview: Preview, was_submitted: bool = False) -> Block:
    changed = day_previews.changed(call.engine, call.actor, preview, *_entered(call, preview))
    return _modal(call, changed, call.metadata.get("back", False), was_submitted)


def _is_submitted(call: Call) -> bool:
    return is_submitted(call.engine, call.metadata.get("draft", "").partition(":")[0])


def change_plan(call: Call) -> None:
    # The submission that followed this choice may have overtaken it.
    if _is_submitted(call):
        return
    preview = _preview(call)
    if _entered(call, preview) != (preview.wish, preview.choice):
        call.engine.slack.update_view(call.view["id"], _redrawn(call, preview))


def search_zones(call: Call) -> None:
    zones = day_previews.matching_zones(_preview(call), call.body["value"], call.actor.person.zone)
    call.ack(options=views.zone_options(zones))


def confirm_days(call: Call) -> None:
    engine, key = call.engine, call.metadata.get("draft", "")
    if not _is_submitted(call):
        preview = _preview(call)
        wish, choice = _entered(call, preview)
        # A choice may have been made too late for its preview to be seen.
        if wish != preview.wish or not (choice == preview.choice or preview.shows_work_of(choice)):
            call.answer_slowly("update", lambda: _redrawn(call, preview, was_submitted=True))
            return
        day_previews.confirm(engine, call.actor, preview.model_copy(update={"choice": choice}))
    call.ack(response_action="clear")
    editing.forget(engine, call.actor, key)


def show_range(call: Call) -> None:
    range_ = viewable_range(call.engine, call.actor, int(call.value))
    call.reply(range_report(call.engine, call.actor, range_))


def _acknowledge(call: Call, request: Request | None, doing: str) -> None:
    """A click on a range's card is answered in its thread; any other needs a word here."""
    if request and not call.message_ts:
        waits = request.outcome is Outcome.AWAITING_APPROVAL
        call.tell("That needs a second person's approval." if waits else doing, replace=True)


def _steer(call: Call, action: type[RangeAction], doing: str) -> None:
    pk, *round_ = buttons.numbers(call.value)
    range_ = viewable_range(call.engine, call.actor, pk)
    _acknowledge(call, steer(call.engine, call.actor, action, range_, next(iter(round_), None)), doing)


def pause_range(call: Call) -> None:
    _steer(call, PauseRange, "Pausing the range.")


def resume_range(call: Call) -> None:
    _steer(call, ResumeRange, "Resuming the range.")


def cancel_range(call: Call) -> None:
    _steer(call, CancelRange, "Cancelling the range.")


def retry_failed_days(call: Call) -> None:
    pk, *seen = buttons.numbers(call.value)
    range_ = viewable_range(call.engine, call.actor, pk)
    request = retry_range(call.engine, call.actor, range_, ShownFailures(*seen) if seen else None)
    _acknowledge(call, request, "Retrying its failed days. I will ping you when the range ends.")
