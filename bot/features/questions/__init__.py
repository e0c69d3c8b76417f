"""The questions of human-in-the-loop tasks, asked and answered in Slack."""

from bot.features.questions import handlers, samples, sections, service, store
from bot.features.questions.store import QUESTION_MESSAGE
from bot.kernel.feature import Feature
from bot.kernel.jobs.runner import Poll
from bot.kernel.outbox.render import MessageKind
from bot.runs.hooks import AnswerLookup, RunStatusSection

FEATURE = Feature(
    actions=[service.Answer],
    jobs=[service.UPDATE_QUESTIONS],
    polls=[Poll(service.poll_questions, 3)],
    messages=[MessageKind(QUESTION_MESSAGE, service.render_question, service.subjects_of_question)],
    handlers=[handlers.register],
    on_change={store.QUESTIONS: store.question_changed},
    retention=store.RETENTION,
    extensions=[
        *sections.SECTIONS,
        AnswerLookup(service.answered_by),
        RunStatusSection(service.read_questions, service.blocks_in_run_status),
    ],
    samples=samples.build,
)
