"""What a DAG or run waits for upstream, and what it holds up."""

from bot.airflow.load import Priority
from bot.features.upstream import handlers, sections, store
from bot.features.upstream.service import display, refresh
from bot.kernel.feature import Feature
from bot.kernel.jobs.runner import Poll
from bot.runs.hooks import CardSection, OnStateChange, OnTasksRead

FEATURE = Feature(
    polls=[
        Poll(lambda engine, env: refresh.refresh_due(engine, env, "alert"), 0.3, Priority.HIGH),
        Poll(lambda engine, env: refresh.refresh_due(engine, env, "event"), 0.5, Priority.NORMAL),
        Poll(lambda engine, env: refresh.refresh_due(engine, env, "recheck"), 1),
    ],
    handlers=[handlers.register],
    on_change={store.LINEAGES: store.lineage_changed},
    retention=store.RETENTION,
    extensions=[
        *sections.SECTIONS,
        CardSection(display.card_additions),
        OnStateChange(store.wake),
        OnTasksRead(store.note_tasks),
    ],
)
