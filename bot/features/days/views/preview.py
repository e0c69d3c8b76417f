"""The preview that comes before a day or a range is run."""

from collections.abc import Mapping, Sequence
from datetime import date
from typing import Any

from bot.features.days.rules.calendar import by_day
from bot.features.days.rules.plan import AT_ONCE, Plan, Preview, RangeRequest, RangeSnapshot
from bot.features.days.views import terms
from bot.features.days.views.calendar import strip
from bot.kernel import text
from bot.kernel.model.timetable import Choice, Scope
from bot.kernel.secrets.values import mask
from bot.kernel.times.dates import span_words
from bot.runs.views.parts import value_lines
from bot.slack.blocks import Block, context, input_block, modal, option, plain, section
from bot.slack.text import dag_name, escape

PREVIEW = "days_preview"
CHOOSE = "days_choose"
ZONE = "days_zone"
TITLE = "Preview"
State = Mapping[str, Mapping[str, Mapping[str, Any]]]

_INCOMPLETE = (
    "⚠️ The bot cannot work out the dates of this DAG's timetable, so it lists only the runs that Airflow "
    "made. For any other, enter its logical date under More options in the DAG's form."
)
_ORDERS = {"oldest": "Oldest first", "newest": "Newest first"}
_PLAIN_SCHEDULE = "plain"
_NOT_STARTED = (
    "⚠️ *Nothing has started yet.* Look over what your last choice does, then press the button again."
)


def preview_modal(
    preview: Preview, channel: str | None, today: date, can_go_back: bool = False, was_submitted: bool = False
) -> Block:
    wish, survey, plan = preview.wish, preview.survey, preview.plan
    blocks = [
        section(f"{dag_name(preview.dag.dag_id, preview.env_label)} for *{span_words(wish.span, today)}*")
    ]
    blocks += _zone_question(preview) if preview.zones else []
    blocks += [_timetable_question(preview)] if preview.intervals else []
    submit = ""
    if survey and plan:
        blocks += _days(preview, survey, plan, today)
        submit = _submit_label(preview, survey, plan) if preview.can_start else ""
    blocks += [section(_NOT_STARTED)] if was_submitted and submit else []
    has_inputs = any(block["type"] == "input" for block in blocks)
    metadata = {"channel": channel, "draft": preview.key, "back": can_go_back}
    close = "Back" if can_go_back else "Cancel" if submit else "Close"
    # Slack wants a submit button wherever there is an input.
    return modal(TITLE, blocks, PREVIEW, submit or ("Start" if has_inputs else ""), metadata, close)


def _days(preview: Preview, survey: RangeSnapshot, plan: Plan, today: date) -> list[Block]:
    if not survey.entries:
        return [
            section(
                "The schedule has no run for " + ("that day." if survey.span.length == 1 else "those days.")
            )
        ]
    wish = preview.wish
    squares = strip(by_day((entry.day, entry.standing) for entry in survey.entries), today)
    blocks = [section(squares)] if squares else []
    blocks.append(_lines(terms.what_happens(survey, plan, today)))
    blocks += [] if survey.is_complete else [section(_INCOMPLETE)]
    blocks += [context(terms.dates_of_one(plan, today))] if len(plan.work) == 1 else []
    blocks += [] if survey.is_single else _inputs(preview, survey, plan)
    blocks += [_backfill_offer(survey, plan)] if plan.offers_backfill else []
    if not plan.work:
        return blocks + ([] if survey.is_single else [section("*With this choice there is nothing to run.*")])
    if obstacle := preview.obstacle:
        return [*blocks, section(f"🚫 *{escape(obstacle)}*")]
    blocks += [_lines(remarks)] if (remarks := terms.remarks(survey, plan, wish, today)) else []
    if wish.conf and (plan.new or plan.by_backfill):
        blocks.append(context(value_lines(mask(wish.conf, wish.secret_names))))
    approval = " A second person has to approve it first." if preview.needs_approval else ""
    return [*blocks, section(escape(terms.pace(plan)) + approval)]


def _lines(lines: Sequence[terms.Line]) -> Block:
    return section("\n".join(f"{emoji} {escape(text)}" for emoji, text in lines))


def _submit_label(preview: Preview, survey: RangeSnapshot, plan: Plan) -> str:
    if preview.needs_approval:
        return "Request approval"
    if plan.by_backfill:
        return "Start backfill"
    if survey.is_single:
        return "Rerun" if plan.reruns else "Start"
    return f"Start {text.count(len(plan.work), terms.noun_of(survey))}"


def _select(
    name: str, label: str, labels: Mapping[str, str], chosen: str, kind: str = "static_select"
) -> Block:
    element = {
        "type": kind,
        "action_id": CHOOSE,
        "options": [option(text, value) for value, text in labels.items()],
        "initial_option": option(labels[chosen], chosen),
    }
    return input_block(name, label, element, dispatch=True)


def _inputs(preview: Preview, survey: RangeSnapshot, plan: Plan) -> list[Block]:
    noun, choice = terms.noun_of(survey), preview.choice
    scopes = {
        Scope.MISSING_AND_FAILED.value: f"Missing and failed {noun}s",
        Scope.MISSING.value: f"Only missing {noun}s",
        Scope.ALL.value: f"All {noun}s, also those that succeeded",
    }
    blocks = [_select("scope", "What to run", scopes, choice.scope, "radio_buttons")]
    if len(plan.work) > 1 and not survey.depends_on_past:
        blocks += [
            _select("at_once", "How many at once", {str(n): str(n) for n in AT_ONCE}, str(choice.at_once)),
            _select("order", "Order", _ORDERS, "newest" if choice.newest_first else "oldest"),
        ]
    return blocks


def _backfill_offer(survey: RangeSnapshot, plan: Plan) -> Block:
    overwrites = survey.has_values and any(entry.run for entry in (*plan.work, *plan.blocked))
    ways = {
        "range": "Without a backfill" + (": existing runs keep their values" if overwrites else ""),
        "backfill": "As an Airflow backfill" + (", which overwrites their values" if overwrites else ""),
    }
    return _select("way", "How to run", ways, "backfill" if plan.by_backfill else "range", "radio_buttons")


def _zone_question(preview: Preview) -> list[Block]:
    element = {"type": "external_select", "action_id": ZONE, "min_query_length": 0}
    element |= {"placeholder": plain("Choose its time zone")}
    element |= {"initial_option": zone_options([preview.wish.zone])[0]} if preview.wish.zone else {}
    hint = (
        "Airflow does not say, and the DAG's runs fit several zones that give other times on these days. "
        "It is the zone of the DAG's start_date or timetable."
    )
    return [input_block("zone", "Which time zone is this DAG's schedule in?", element, hint, dispatch=True)]


def _timetable_question(preview: Preview) -> Block:
    options = {
        interval: option(f"CronTriggerTimetable with an interval of {interval}", interval)
        if interval
        else option("A plain cron schedule, or CronDataIntervalTimetable", _PLAIN_SCHEDULE)
        for interval in preview.intervals
    }
    element: Block = {"type": "radio_buttons", "action_id": CHOOSE, "options": list(options.values())}
    if (chosen := preview.wish.interval) is not None and chosen in options:
        element["initial_option"] = options[chosen]
    hint = (
        "Airflow does not say. The DAG's runs fit each of these, but they give other logical dates or data "
        "intervals on these days. Look at schedule= in the DAG's code."
    )
    return input_block(
        "timetable", "Which kind of schedule does this DAG have?", element, hint, dispatch=True
    )


def zone_options(zones: Sequence[str]) -> list[Block]:
    return [option(zone.replace("_", " "), zone) for zone in zones]


def _chosen(state: State, name: str) -> str:
    entered = next(iter(state.get(name, {}).values()), {})
    return str((entered.get("selected_option") or {}).get("value", ""))


def choice_in(state: State, before: Choice) -> Choice:
    """An input that is not on the screen keeps its value, except that a backfill must be chosen in sight."""
    order = _chosen(state, "order")
    return Choice(
        scope=Scope(_chosen(state, "scope") or before.scope),
        at_once=int(_chosen(state, "at_once") or before.at_once),
        newest_first=order == "newest" if order else before.newest_first,
        as_backfill=_chosen(state, "way") == "backfill",
    )


def range_request_in(state: State, before: RangeRequest) -> RangeRequest:
    """With the answers that are on the screen."""
    kind = _chosen(state, "timetable")
    interval = "" if kind == _PLAIN_SCHEDULE else kind or before.interval
    return before.model_copy(update={"zone": _chosen(state, "zone") or before.zone, "interval": interval})
