"""What a DAG or run waits for upstream, and what it holds up."""

from bot.features.upstream import handlers, samples, sections, service, store
from bot.kernel.feature import Feature
from bot.runs.hooks import CardSection, OnStateChange, OnTasksRead

FEATURE = Feature(
    jobs=service.JOBS,
    handlers=[handlers.register],
    on_change={store.LINEAGES: store.lineage_changed},
    retention=store.RETENTION,
    extensions=[
        *sections.SECTIONS,
        CardSection(service.card_additions),
        OnStateChange(store.wake),
        OnTasksRead(store.note_tasks),
    ],
    samples=samples.build,
)
