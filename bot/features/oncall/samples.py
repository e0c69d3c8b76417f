"""Samples of owning an alert."""

from bot.features.alerts.samples import sample_incident
from bot.features.oncall import views
from bot.kernel.samples import SampleContext, Samples, no_label
from bot.runs.views.lists import Page


def build(context: SampleContext) -> Samples:
    incident = sample_incident(context)
    page = Page([incident.model_copy(update={"channel": "C00000000"})], 1)
    return Samples(
        {"list of open alerts": views.incident_list(page, "incidents", no_label)},
        {
            "form that hands an alert over": views.hand_form(incident, "", None),
            "form that resolves an alert": views.resolve_form(incident, "", None),
        },
    )
