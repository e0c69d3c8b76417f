"""A DAG's days: its calendar, and running a day or a range of them."""

from bot.features.days import form, handlers, samples, sections, store
from bot.features.days.service import advance, backfills, range_actions, reading, rerun, run_days
from bot.features.days.store import RANGE_MESSAGE
from bot.kernel.database import tables
from bot.kernel.feature import Feature
from bot.kernel.outbox.render import MessageKind, Topics
from bot.runs.hooks import NeedsPolling, OnStateChange, RunGroup

FEATURE = Feature(
    actions=[
        rerun.Rerun,
        run_days.FillDays,
        run_days.RerunDays,
        run_days.StartBackfill,
        range_actions.PauseRange,
        range_actions.ResumeRange,
        range_actions.CancelRange,
        range_actions.RetryRange,
    ],
    jobs=[advance.RANGE, backfills.ADOPT],
    messages=[MessageKind(RANGE_MESSAGE, reading.render_range, reading.subjects_of_range, notifies=False)],
    handlers=[handlers.register],
    on_change={store.RANGES: store.range_changed, tables.environments: store.outage_changed},
    retention=store.RETENTION,
    extensions=[
        *sections.SECTIONS,
        Topics(reading.dags_reported),
        form.SECTION,
        RunGroup(RANGE_MESSAGE, store.held_among, store.card_of_run),
        NeedsPolling(store.has_runs_under_way),
        OnStateChange(backfills.queue_adoption),
    ],
    samples=samples.build,
)
