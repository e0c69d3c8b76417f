"""Samples of owning an alert."""

from bot.features.alerts.samples import sample_incident
from bot.features.oncall import views
from bot.kernel.facts import Complete
from bot.kernel.samples import SampleContext, Samples, no_label
from bot.runs.views.lists import Page, list_message


def build(context: SampleContext) -> Samples:
    incident = sample_incident(context)
    page = Page([[incident.model_copy(update={"channel": "C00000000"})]], 1)
    return Samples(
        {
            "list of open alerts": list_message(
                Complete(views.incident_list(page, no_label), context.now), "incidents"
            )
        },
        {
            "form that hands an alert over": views.hand_form([incident], "", None),
            "form that resolves an alert": views.resolve_form([incident], "", None),
        },
    )
