"""The runs that the scheduler makes for some days, with their logical dates and data intervals.

Airflow's API gives a DAG's cron expression or time delta, but neither its zone nor its kind of timetable.
Both are worked out from the dates that Airflow has given to runs. Where those leave either open, there
is one `CandidateSchedule` for each different answer, and the caller asks.
"""

from calendar import monthrange
from collections.abc import Collection, Iterable, Iterator, Sequence
from datetime import UTC, datetime, timedelta
from itertools import islice, pairwise
from typing import NamedTuple

from bot.kernel import text
from bot.kernel.errors import Refusal
from bot.kernel.model.timetable import MAX_RUNS, BackfillOrder, DatedRun, Slot, Timetable, read_rule
from bot.kernel.times import cron
from bot.kernel.times.dates import DAY, Span, data_date, midnight

# No zone is further from UTC.
_WIDEST_OFFSET = timedelta(hours=15)
# So many runs with intervals of one length show that weekends and months do not change it.
_ENOUGH_EXAMPLES = 7
_MONTH = timedelta(days=365.25 / 12)


class TooManyRuns(Refusal):
    def __init__(self) -> None:
        super().__init__(f"That is more than {MAX_RUNS:,} runs, the most for one range. Choose fewer days.")


class CandidateSchedule(NamedTuple):
    slots: list[Slot]
    # The zones that give these slots; empty where the zone does not matter.
    zones: Sequence[str] = ()
    # In words, that of the trigger timetable which gives them. Empty for any other kind.
    interval: str = ""


class InferredSchedule(NamedTuple):
    # Empty when the dates cannot be worked out.
    candidates: list[CandidateSchedule]
    # Runs up to this logical date followed another schedule, which is no longer known.
    changed_at: datetime | None = None


class _Interval(NamedTuple):
    """A trigger timetable's. Airflow counts it back from each tick in UTC, whatever the clocks do."""

    length: timedelta = timedelta()
    months: int = 0

    def before(self, tick: datetime) -> datetime:
        tick = tick.astimezone(UTC)
        year, month = divmod(tick.year * 12 + tick.month - 1 - self.months, 12)
        return tick.replace(year, month + 1, min(tick.day, monthrange(year, month + 1)[1])) - self.length

    @property
    def longest(self) -> timedelta:
        return self.length + 31 * DAY * self.months

    def __str__(self) -> str:
        return text.count(self.months, "month") if self.months else text.duration(self.length.total_seconds())


class _Cron(NamedTuple):
    expression: str
    # None where an interval reaches from one tick to the next.
    interval: _Interval | None

    def fits(self, slot: Slot, zone: str) -> bool:
        if not slot.start or not slot.end or (self.interval and self.interval.before(slot.end) != slot.start):
            return False
        ticks = (slot.start, slot.end) if self.interval is None else (slot.end,)
        is_empty = self.interval is None and slot.start == slot.end
        return not is_empty and all(cron.fires_at(self.expression, t, cron.load_zone(zone)) for t in ticks)

    def zones_for(self, slot: Slot, zones: Iterable[str]) -> list[str]:
        fits_by_offset: dict[tuple[timedelta, ...], bool] = {}
        found = []
        # Hundreds of zones share a few dozen offsets.
        for zone in zones:
            offsets = cron.offsets_around(zone, slot.logical_date, slot.due_at)
            if offsets not in fits_by_offset:
                fits_by_offset[offsets] = self.fits(slot, zone)
            if fits_by_offset[offsets]:
                found.append(zone)
        return found

    def slots(self, wall_times: Iterable[datetime], zone: str) -> list[Slot]:
        clock = cron.load_zone(zone)
        ticks = sorted(
            {tick for wall in wall_times for tick in cron.moments_at(self.expression, wall, clock)}
        )
        if self.interval is None:
            return [Slot(logical_date=start, start=start, end=end) for start, end in pairwise(ticks)]
        return [
            Slot(logical_date=start, start=start, end=tick, fires_at_end=True)
            for start, tick in zip(map(self.interval.before, ticks), ticks, strict=True)
        ]

    def wall_times(self, span: Span) -> list[datetime]:
        """Enough for any zone, and two more so that the last interval has an end."""
        shift, found, beyond = self.interval or _Interval(), [], 0
        stop = (span.stop + shift.longest + _WIDEST_OFFSET).replace(tzinfo=None)
        for wall_time in cron.wall_times(self.expression, span.start + shift.length - _WIDEST_OFFSET):
            found.append(wall_time)
            beyond += wall_time > stop
            if beyond == 2:
                break
            # The margins of a one-day span hold more runs than the day itself.
            if len(found) > 3 * MAX_RUNS:
                raise TooManyRuns
        return found


def infer_schedule(
    timetable: Timetable, runs: Sequence[DatedRun], span: Span, listed: Collection[datetime] | None = None
) -> InferredSchedule:
    """`runs` are those in the span and some on either side. `listed` are Airflow 3's own logical dates."""
    rule = read_rule(timetable.expression)
    if not timetable.has_dates:
        if span.length > MAX_RUNS:
            raise TooManyRuns
        schedule = InferredSchedule(
            [CandidateSchedule([Slot(logical_date=midnight(day)) for day in span.days()])]
        )
    elif isinstance(rule, timedelta):
        schedule = _by_delta(rule, timetable, runs, span)
    else:
        schedule = _by_cron(rule, timetable, runs, span) if rule else InferredSchedule([])
    candidates = [
        candidate._replace(slots=[slot for slot in candidate.slots if span.holds(slot.logical_date)])
        for candidate in schedule.candidates
    ]
    # A backfill counts a time delta from wherever it is asked to start, so its list says nothing of those.
    if listed is not None and timetable.has_dates and not isinstance(rule, timedelta):
        dates = set(filter(span.holds, listed))
        candidates = [r for r in candidates if dates <= {slot.logical_date for slot in r.slots}]
        candidates = candidates or [as_listed(timetable, dates, runs, span)]
    candidates = _without_duplicates(
        _with_older_runs(candidate, runs, span, schedule.changed_at) for candidate in candidates
    )
    if any(len(candidate.slots) > MAX_RUNS for candidate in candidates):
        raise TooManyRuns
    return schedule._replace(candidates=candidates)


def is_within_dag_dates(timetable: Timetable, slot: Slot) -> bool:
    """Outside a DAG's start and end dates the scheduler makes no run, and one made by hand runs no task."""
    start, end = timetable.start_date, timetable.end_date
    return not (start and slot.logical_date < start) and not (end and slot.tick > end)


def first_run_date(
    timetable: Timetable, candidate: CandidateSchedule, runs: Iterable[DatedRun]
) -> datetime | None:
    """Of the runs that are on the schedule, whoever made them, also before the candidate's own days."""
    rule, dates = read_rule(timetable.expression), {slot.logical_date for slot in candidate.slots}

    def is_on_schedule(run: DatedRun) -> bool:
        if run.stands_for_schedule or run.logical_date in dates:
            return True
        if not (rule and candidate.slots):
            return False
        example = candidate.slots[0]
        if isinstance(rule, timedelta):
            return not (example.logical_date - run.logical_date) % rule
        tick = run.logical_date + (example.tick - example.logical_date)
        return any(cron.fires_at(rule, tick, cron.load_zone(zone)) for zone in candidate.zones[:1])

    oldest_first = sorted(runs, key=lambda run: run.logical_date)
    return next((run.logical_date for run in oldest_first if is_on_schedule(run)), None)


def listing_order(timetable: Timetable, runs: Sequence[DatedRun], span: Span) -> BackfillOrder:
    """The backfill whose dry run lists the span. It selects a trigger timetable's runs by their ends."""
    margin = max(map(_length, _examples(timetable, runs)), default=timedelta())
    # A month's interval may be longer than the examples.
    return BackfillOrder(from_date=span.start, to_date=span.stop + margin + margin / 8)


def without_skipped(
    timetable: Timetable, schedule: InferredSchedule, real_dates: Collection[datetime], until: datetime
) -> InferredSchedule:
    """A timetable that extends a cron one, to skip holidays for example, still shows the cron expression.

    `real_dates` are those that Airflow lists or has a run for. They say nothing of runs due after `until`.
    """

    def is_kept(slot: Slot) -> bool:
        return (
            slot.logical_date in real_dates or slot.due_at > until or not is_within_dag_dates(timetable, slot)
        )

    kept = [one._replace(slots=list(filter(is_kept, one.slots))) for one in schedule.candidates]
    return schedule._replace(candidates=_without_duplicates(kept))


def _examples(timetable: Timetable, runs: Iterable[DatedRun]) -> list[Slot]:
    """Newest first. The scheduler's next run leads, as it alone is sure to follow today's schedule."""
    past = sorted((run.slot for run in runs if run.is_from_timetable), key=lambda slot: slot.logical_date)
    return [slot for slot in (timetable.upcoming, *reversed(past)) if slot and slot.start and slot.end]


def _length(slot: Slot) -> timedelta:
    return slot.due_at - slot.logical_date


def _by_cron(expression: str, timetable: Timetable, runs: Sequence[DatedRun], span: Span) -> InferredSchedule:
    if not (examples := _examples(timetable, runs)):
        return InferredSchedule([])
    fits = [
        _narrow_zones(rule, zones, examples[1:])
        for rule, zones in _kinds_of(expression, examples[0])
        if zones
    ]
    if not fits:
        return InferredSchedule([])
    # Only the kinds that explain the most runs.
    changes = [fit.changed_at for fit in fits if fit.changed_at]
    changed_at = min(changes) if len(changes) == len(fits) else None
    candidates = []
    for rule, zones, _ in (fit for fit in fits if fit.changed_at == changed_at):
        wall_times, interval = rule.wall_times(span), str(rule.interval or "")
        groups = cron.alike(zones, span.start - DAY, wall_times[-2].replace(tzinfo=UTC) + DAY)
        candidates += [
            CandidateSchedule(rule.slots(wall_times, group[0]), group, interval) for group in groups
        ]
    return InferredSchedule(candidates, changed_at)


class _Fit(NamedTuple):
    rule: _Cron
    zones: list[str]
    # The date of the newest run that it does not explain.
    changed_at: datetime | None = None


def _narrow_zones(rule: _Cron, zones: list[str], examples: Iterable[Slot]) -> _Fit:
    seen = set()
    for example in examples:
        day = data_date(example.logical_date)
        # One run a day tells the zones apart; the others need only fit some zone.
        if day in seen and any(rule.fits(example, zone) for zone in zones):
            continue
        seen.add(day)
        if not (fitting := rule.zones_for(example, zones)):
            return _Fit(rule, zones, example.logical_date)
        zones = fitting
    return _Fit(rule, zones)


def _kinds_of(expression: str, example: Slot) -> Iterator[tuple[_Cron, list[str]]]:
    """The kinds of timetable that give this slot, the commonest first, and the zones in which each does.

    A trigger timetable whose interval is its period differs from a plain schedule only where the period does:
    on a change of the clocks, or over a weekend.
    """
    rule = _Cron(expression, None)
    zones = rule.zones_for(example, cron.every_zone())
    # A trigger timetable's interval may also start on a tick, but then need not end on the next.
    if zones and example.start:
        after = example.start.astimezone(cron.load_zone(zones[0])) - timedelta(hours=2)
        wall_times = list(islice(cron.wall_times(expression, after), 3 + cron.times_a_day(expression) // 6))
        if any(slot.interval == example.interval for slot in rule.slots(wall_times, zones[0])):
            yield rule, zones
            # A timetable spells a preset out, so this one was given as `schedule="@daily"`.
            if expression.startswith("@"):
                return
    length = _length(example)
    months = round(length / _MONTH)
    for interval in [*([_Interval(months=months)] if months else []), _Interval(length)]:
        rule = _Cron(expression, interval)
        yield rule, rule.zones_for(example, cron.every_zone())


def _by_delta(
    delta: timedelta, timetable: Timetable, runs: Sequence[DatedRun], span: Span
) -> InferredSchedule:
    """Each run follows the one before: without catchup, the count starts anew after a pause."""
    if not (examples := _examples(timetable, runs)):
        return InferredSchedule([])
    if (span.stop - span.start) // delta > MAX_RUNS:
        raise TooManyRuns
    length = _length(examples[0])
    changed_at = next((slot.logical_date for slot in examples if _length(slot) != length), None)
    known = sorted({run.logical_date for run in runs if run.stands_for_schedule})
    if not known or examples[0].logical_date >= known[-1] + delta:
        known.append(examples[0].logical_date)
    dates = set(known) | set(_steps(known[0], delta, span, span.start, known[0]))
    for earlier, later in pairwise([*known, span.stop + delta]):
        dates.update(_steps(earlier, delta, span, earlier, later - delta))
    slots = [
        Slot(logical_date=date, start=date, end=date + length, fires_at_end=length != delta)
        for date in sorted(dates)
    ]
    return InferredSchedule([CandidateSchedule(slots)], changed_at)


def _steps(anchor: datetime, delta: timedelta, span: Span, first: datetime, last: datetime) -> list[datetime]:
    """The moments in the span, from `first` to `last`, that are whole steps from the anchor."""
    first, last = max(first, span.start), min(last, span.stop)
    return [
        anchor + delta * step for step in range(-((anchor - first) // delta), (last - anchor) // delta + 1)
    ]


def as_listed(
    timetable: Timetable, dates: set[datetime], runs: Sequence[DatedRun], span: Span
) -> CandidateSchedule:
    """Airflow lists no data intervals, and leaves out the dates whose runs are under way."""
    made = {
        run.logical_date: run.slot for run in runs if run.is_from_timetable and span.holds(run.logical_date)
    }
    ordered = sorted(dates | made.keys())
    length = _usual_length(_examples(timetable, runs), ordered)

    def slot(date: datetime) -> Slot:
        if length is None:
            return Slot(logical_date=date)
        return Slot(logical_date=date, start=date, end=date + length, is_inferred=bool(length))

    return CandidateSchedule([made.get(date) or slot(date) for date in ordered])


def _usual_length(examples: Sequence[Slot], dates: Sequence[datetime]) -> timedelta | None:
    """The length of every data interval of a custom timetable, where Airflow's own runs show it."""
    lengths = {_length(slot) for slot in examples}
    if len(lengths) != 1 or any(slot.start != slot.logical_date for slot in examples):
        return None
    (length,) = lengths
    follow_on = {later - earlier for earlier, later in pairwise(dates)} == lengths
    return length if not length or follow_on or len(set(examples)) >= _ENOUGH_EXAMPLES else None


def _with_older_runs(
    candidate: CandidateSchedule, runs: Iterable[DatedRun], span: Span, changed_at: datetime | None
) -> CandidateSchedule:
    """A day that ran under an earlier schedule keeps the runs that it was given then."""
    if not changed_at:
        return candidate
    dated = (run for run in runs if run.is_from_timetable and span.holds(run.logical_date))
    older = [run.slot for run in dated if run.logical_date <= changed_at]
    days = {data_date(slot.logical_date) for slot in older}
    # On the day of the change, what today's schedule would add after the last old run is not that day's.
    made = {run.logical_date for run in runs if run.logical_date > changed_at}
    kept = [s for s in candidate.slots if data_date(s.logical_date) not in days or s.logical_date in made]
    return candidate._replace(slots=sorted(older + kept, key=lambda slot: slot.logical_date))


def _without_duplicates(candidates: Iterable[CandidateSchedule]) -> list[CandidateSchedule]:
    """Where two kinds of timetable give a zone the same dates, the first stands for both."""
    zones: dict[tuple[tuple[Slot, ...], str], list[str]] = {}
    answered: dict[tuple[object, ...], set[str]] = {}
    for candidate in candidates:
        known = answered.setdefault(tuple((slot.logical_date, slot.end) for slot in candidate.slots), set())
        if (new := [zone for zone in candidate.zones if zone not in known]) or not candidate.zones:
            zones.setdefault((tuple(candidate.slots), candidate.interval), []).extend(new)
            known.update(new)
    merged = [CandidateSchedule(list(slots), names, interval) for (slots, interval), names in zones.items()]
    if len(answered) == 1:
        return [merged[0]._replace(zones=[zone for candidate in merged for zone in candidate.zones])]
    return merged
