"""The form that adds or edits a subscription: a few presets, and the rest under More options."""

from collections.abc import Mapping, Sequence
from datetime import time
from typing import Any, NamedTuple

from bot.features.alerts.views.words import EVENTS
from bot.kernel.settings.file import CHOOSABLE, MAX_HOURS, MAX_MINUTES, AlertOptions, Event
from bot.kernel.times.of_day import WEEKDAYS
from bot.slack.blocks import (
    Block,
    actions,
    button,
    context,
    header,
    input_block,
    modal,
    option,
    present,
)

FORM = "watch_form"
GROUPS = "watch_groups"
MORE_OPTIONS = "watch_more"
_SCHEDULED = "scheduled"


class Preset(NamedTuple):
    label: str
    description: str
    events: frozenset[Event]


_PRESETS = {
    "failures": Preset("Failures", "A run fails, and when it recovers", frozenset({Event.FAILURE})),
    "lateness": Preset(
        "Failures and lateness",
        "Also a run that does not start, or takes too long",
        frozenset({Event.FAILURE, Event.SLOW, Event.MISSED}),
    ),
    # A deadline and a longest gap each need a time, which only More options asks for.
    "everything": Preset(
        "Everything",
        "Also every success, failed task, broken file, new DAG and outage",
        frozenset(CHOOSABLE) - {Event.DEADLINE, Event.STALE},
    ),
}


def group_option(group_id: str, handle: str) -> Block:
    return option(f"@{handle}", group_id)


def _field(name: str, label: str, element: Block, hint: str = "", optional: bool = True) -> Block:
    return input_block(name, label, present(**{"action_id": name} | element), hint, optional)


def _number(value: int | None, most: int = MAX_MINUTES) -> Block:
    bounds = {"is_decimal_allowed": False, "min_value": "1", "max_value": str(most)}
    return {"type": "number_input", "initial_value": value and str(value), **bounds}


def _time(value: time | None, zone: str) -> Block:
    return {"type": "timepicker", "initial_time": value and f"{value:%H:%M}", "timezone": zone}


def _checkboxes(labels: Mapping[Any, str], ticked: Sequence[Any]) -> Block:
    options = {key: option(label, str(key)) for key, label in labels.items()}
    initial = [one for key, one in options.items() if key in ticked]
    return {"type": "checkboxes", "options": list(options.values()), "initial_options": initial}


def _people(slack_ids: Sequence[str]) -> Block:
    people = [slack_id for slack_id in slack_ids if not slack_id.startswith("S")]
    return {"type": "multi_users_select", "initial_users": people, "max_selected_items": 20}


def _groups(slack_ids: Sequence[str], handles: Mapping[str, str]) -> Block:
    groups = [group_option(one, handles.get(one, one)) for one in slack_ids if one.startswith("S")]
    search = {"type": "multi_external_select", "action_id": GROUPS, "min_query_length": 0}
    return search | {"initial_options": groups, "max_selected_items": 10}


def _preset_of(options: AlertOptions) -> str | None:
    """None if the short form could not show all of these options."""
    if options != AlertOptions(events=options.events, mentions=options.mentions, zone=options.zone):
        return None
    return next((name for name, preset in _PRESETS.items() if preset.events == set(options.events)), None)


def subscription_form(
    selector: str,
    options: AlertOptions,
    handles: Mapping[str, str],
    metadata: Mapping[str, Any],
    has_more_options: bool = False,
) -> Block:
    which = _field(
        "selector",
        "Which DAGs",
        {"type": "plain_text_input", "initial_value": selector, "max_length": 500},
        "A name, a pattern such as sales_*, tag:finance or owner:data.",
        optional=False,
    )
    mentions = [
        _field("people", "People to mention", _people(options.mentions)),
        _field(GROUPS, "Groups to mention", _groups(options.mentions, handles)),
    ]
    if not has_more_options and (chosen := _preset_of(options)):
        choices = {name: option(one.label, name, one.description) for name, one in _PRESETS.items()}
        presets = {
            "type": "radio_buttons",
            "options": list(choices.values()),
            "initial_option": choices[chosen],
        }
        blocks = [which, _field("preset", "Tell us about", presets, optional=False), *mentions]
        blocks += [context("Deadlines, digests and escalation are under More options.")]
        blocks += [actions([button("More options", MORE_OPTIONS)])]
    else:
        blocks = [which, *_event_fields(options), *mentions, *_further_fields(options, handles)]
    return modal("Watch DAGs", blocks, FORM, "Save", metadata, close="Cancel")


def _event_fields(options: AlertOptions) -> list[Block]:
    # Its number of hours turns that event on.
    events = {event: EVENTS[event].checkbox for event in CHOOSABLE if event is not Event.STALE}
    return [
        _field(
            "events", "Tell us about", _checkboxes(events, options.events), "Tick none for a digest only."
        ),
        _field(
            "runs",
            "Which runs",
            _checkboxes({_SCHEDULED: "Scheduled runs only"}, [_SCHEDULED] * options.scheduled_only),
            "Leaves out manual runs and backfills. A run that an asset starts counts as scheduled.",
        ),
    ]


def _further_fields(options: AlertOptions, handles: Mapping[str, str]) -> list[Block]:
    return [
        header("Time limits"),
        _field(
            "slow",
            "Minutes until a run has taken too long",
            _number(options.slow_minutes),
            "Blank means twice as long as usual.",
        ),
        _field("late", "Minutes to wait for a scheduled run to start", _number(options.late_minutes)),
        _field(
            "deadline",
            "Time of day to have succeeded by",
            _time(options.deadline, options.zone),
            "Counts only with “has not succeeded by a time of day” ticked above. I warn if it is at risk.",
        ),
        _field("stale_hours", EVENTS[Event.STALE].checkbox, _number(options.stale_hours, MAX_HOURS)),
        header("If nobody takes an alert"),
        _field("escalate_people", "People to ping", _people(options.escalate_to)),
        _field("escalate_groups", "Groups to ping", _groups(options.escalate_to, handles)),
        _field("escalate_minutes", "Minutes to wait first", _number(options.escalate_minutes)),
        header("Digest"),
        _field("digest", "Send a digest at", _time(options.digest, options.zone)),
        _field(
            "digest_days",
            "On these days",
            _checkboxes(dict(enumerate(WEEKDAYS)), options.digest_days),
            "Tick none to stop the digest.",
        ),
    ]


def read_subscription_form(values: Mapping[str, Any], zone: str) -> tuple[str, AlertOptions]:
    """The short form lacks most of the fields, which then have their defaults."""

    def read(name: str, key: str) -> Any:
        return next((state.get(key) for state in values.get(name, {}).values()), None)

    def chosen(name: str) -> list[str]:
        return [choice["value"] for choice in read(name, "selected_options") or ()]

    hours, days = read("stale_hours", "value"), sorted(map(int, chosen("digest_days")))
    options = present(
        mentions=[*(read("people", "selected_users") or ()), *chosen(GROUPS)],
        scheduled_only=_SCHEDULED in chosen("runs"),
        slow_minutes=read("slow", "value"),
        late_minutes=read("late", "value"),
        deadline=read("deadline", "selected_time"),
        stale_hours=hours,
        escalate_to=[*(read("escalate_people", "selected_users") or ()), *chosen("escalate_groups")],
        escalate_minutes=read("escalate_minutes", "value"),
        digest=read("digest", "selected_time") if days else None,
        digest_days=days,
        zone=zone,
    )
    preset = read("preset", "selected_option")
    ticked = _PRESETS[preset["value"]].events if preset else chosen("events")
    events = [event for event in CHOOSABLE if event in ticked or (event is Event.STALE and hours)]
    return read("selector", "value") or "", AlertOptions.model_validate(options | {"events": events})
