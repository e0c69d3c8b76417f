"""Samples of the trigger form and the DAG picker."""

from bot.forms import views as form_views
from bot.forms.model import Draft
from bot.forms.rules.declaration import declare, started
from bot.forms.rules.form import start_each
from bot.forms.rules.options import more_options
from bot.kernel.model.dags import Param
from bot.kernel.samples import DAG, SampleContext, Samples, no_label

# One for each of Slack's input elements.
PARAMS = (
    Param(name="label", default="north", description="Any text."),
    Param(name="rows", default=10, json_schema={"type": "integer", "minimum": 1}),
    Param(name="dry_run", default=True, json_schema={"type": "boolean"}),
    Param(name="region", default="APAC", json_schema={"enum": ["AMER", "APAC", "EMEA"]}),
    Param(name="store", default=0, json_schema={"enum": list(range(150))}),
    Param(name="teams", default=["a"], json_schema={"type": "array", "items": {"enum": ["a", "b"]}}),
    Param(name="day", default="2026-01-05", json_schema={"type": "string", "format": "date"}),
    Param(name="at", default="06:00:00Z", json_schema={"type": "string", "format": "time"}),
    Param(
        name="since", default="2026-01-05T06:00:00Z", json_schema={"type": "string", "format": "date-time"}
    ),
    Param(name="extra", default={"a": 1}, json_schema={"type": "object"}),
)


def build(context: SampleContext) -> Samples:
    declared = declare(PARAMS, None, {})
    fields = start_each(declared.fields, lambda field: started(field, declared.defaults[field.name]))
    draft = form_views.at_page(Draft(form_id="sample", dag=DAG, fields=fields + more_options(), signature=""))
    return Samples(
        views={
            "DAG picker": form_views.picker_modal(None, no_label, "There is no such DAG.", [DAG]),
            "form that is loading": form_views.loading_modal(None),
            "form that cannot open": form_views.problem_modal(None, "Airflow is not answering.", DAG.ref),
            "trigger form": form_views.form_modal(draft, None),
        }
    )
