"""/trigger: a DAG's arguments as a form."""

from bot.forms import handlers, store
from bot.forms.service import trigger
from bot.kernel.feature import Feature

FEATURE = Feature(
    actions=[trigger.Trigger],
    handlers=[handlers.register],
    retention=store.RETENTION,
)
