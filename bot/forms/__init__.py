"""/trigger: a DAG's arguments as a form."""

from bot.forms import handlers, samples, store
from bot.forms.service import trigger
from bot.kernel.feature import Feature
from bot.kernel.policy import Right
from bot.runs.sections import run_button_rule
from bot.runs.views import buttons

FEATURE = Feature(
    actions=[trigger.Trigger],
    handlers=[handlers.register],
    retention=store.RETENTION,
    extensions=[run_button_rule(buttons.RUN_AGAIN, Right.TRIGGER)],
    samples=samples.build,
)
