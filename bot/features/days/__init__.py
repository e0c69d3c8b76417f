"""A DAG's days: its calendar, and running a day or a range of them."""

from bot.features.days import form, handlers, samples, sections, store
from bot.features.days.service import actions, range_runs, ranges
from bot.features.days.store import RANGE_MESSAGE
from bot.kernel.database import tables
from bot.kernel.feature import Feature
from bot.kernel.outbox.render import MessageKind, Topics
from bot.runs.hooks import NeedsPolling, OnStateChange, RunGroup

FEATURE = Feature(
    actions=[
        actions.Rerun,
        actions.FillDays,
        actions.RerunDays,
        actions.StartBackfill,
        ranges.PauseRange,
        ranges.ResumeRange,
        ranges.CancelRange,
        ranges.RetryRange,
    ],
    jobs=[ranges.RANGE, range_runs.ADOPT],
    messages=[MessageKind(RANGE_MESSAGE, ranges.render_range, ranges.subjects_of_range, notifies=False)],
    handlers=[handlers.register],
    on_change={
        store.RANGES: store.range_changed,
        tables.runs: store.run_changed,
        tables.environments: store.outage_changed,
    },
    retention=store.RETENTION,
    extensions=[
        *sections.SECTIONS,
        Topics(ranges.dags_reported),
        form.SECTION,
        RunGroup(RANGE_MESSAGE, store.held_among, store.card_of_run),
        NeedsPolling(store.has_runs_under_way),
        OnStateChange(range_runs.queue_adoption),
    ],
    samples=samples.build,
)
