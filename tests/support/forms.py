"""A form without a bot or an Airflow: the real fields and views, checked by the sandbox's own rules."""

import json
import uuid
from datetime import datetime
from pathlib import Path

import jsonschema
from pydantic_core import to_jsonable_python

from bot.demo.sandbox.blockkit import problems
from bot.demo.sandbox.controls import client_errors, untouched_values
from bot.forms.model import Draft
from bot.forms.rules.declaration import declare, declared_field, started
from bot.forms.rules.entries import value_of
from bot.forms.rules.form import read_values, start_each
from bot.forms.service import drafts
from bot.forms.views import at_page, block_id, entries_in, form_modal
from bot.kernel import clock
from bot.kernel.model.dags import Dag, Param
from bot.kernel.secrets.values import holds_secret, is_secret_param

ZONE = "Europe/Madrid"
ROOT = Path(__file__).parents[2]


def param(name="x", default=None, description="", **schema):
    return Param(name=name, default=default, description=description, json_schema=schema)


def field(default=None, name="x", **schema):
    return started(declared_field(param(name, default, **schema)), default)


def sent(one, entry=None):
    """What the field sends, untouched or with this entry."""
    return value_of(one, one.shown if entry is None else entry, ZONE)


def same(first, second):
    """Unlike `==`, it tells 1 from True and from 1.0."""
    return json.dumps(first, sort_keys=True) == json.dumps(second, sort_keys=True)


def is_valid(value, schema):
    """As Airflow decides it."""
    try:
        jsonschema.validate(value, schema, format_checker=jsonschema.FormatChecker())
    except jsonschema.ValidationError:
        return False
    return True


def draft_of(params, arguments=None, variables=None):
    declaration = declare(params, arguments, {}).with_variables(variables or {})
    fields = start_each(declaration.fields, lambda one: started(one, declaration.defaults[one.name]))
    return at_page(Draft(form_id="f", dag=Dag("main", "dag"), fields=fields, signature=""))


def stored(draft):
    return Draft.model_validate(json.loads(json.dumps(draft.model_dump(), default=to_jsonable_python)))


def submit_untouched(draft):
    """Goes through every page, each of which Slack must accept. Returns the values and who was refused."""
    stopped = set()
    while True:
        draft = stored(draft)
        view = form_modal(draft, "C1")
        assert problems("modal", view) == []
        state = untouched_values(view)
        objections = client_errors([block for block in view["blocks"] if "block_id" in block], state)
        stopped |= {one.name for one in draft.on_page if block_id(draft.form_id, one) in objections}
        entries = entries_in(state, draft.form_id, draft.on_page)
        if draft.page.is_last:
            values, errors = read_values(draft.fields, entries, ZONE)
            assert stopped <= set(errors), "Slack would stop a value that the bot accepts."
            return values, errors
        draft = drafts.go_to_field(draft, entries, ZONE, draft.fields[draft.page.stop].name)


def check_laws(params):
    values, errors = submit_untouched(draft_of(params))
    for one in params:
        if is_valid(one.default, one.json_schema):
            assert one.name not in errors
            # Airflow itself fills in a default that the bot does not show.
            is_withheld = is_secret_param(one) or ("const" in one.json_schema and holds_secret(one.default))
            assert same(values[one.name], one.default) if one.name in values else is_withheld
        elif one.default is None or one.json_schema.get("type") not in ("null", ["null"]):
            assert one.name in errors


class Analyst:
    """A person in a channel of their own, and the runs that they start."""

    def __init__(self, slack, airflow, person=None):
        self.person = person or slack.add_person(f"analyst.{uuid.uuid4().hex[:8]}", ZONE)
        self.slack, self.airflow = slack, airflow
        self.channel = slack.add_channel(f"room-{uuid.uuid4().hex[:8]}")
        self._known = {}
        self._since = clock.now()

    def open(self, text, showing=None, channel=None):
        modal = self.person.command(f"/trigger {text}".strip(), channel or self.channel).modal(showing)
        if showing is None:
            self.slack.wait(lambda: modal.submit_label, "the form")
        return modal

    def card(self, run, channel=None):
        return self.slack.wait_message(channel or self.channel, run["dag_run_id"])

    def runs(self, dag_id):
        """The newest first."""
        found = self.airflow.api("GET", f"/dags/{dag_id}/dagRuns", params={"order_by": "-id"})["dag_runs"]
        theirs = [run for run in found if self.person.id in (run["note"] or "")]
        # The sandbox gives out the same user IDs in every test run; a run ID ends with its time.
        return [run for run in theirs if datetime.fromisoformat(run["dag_run_id"][-31:]) > self._since]

    def wait_run(self, dag_id):
        """Their first run that was not yet returned."""
        known = self._known.setdefault(dag_id, set())
        run = self.slack.wait(
            lambda: next((run for run in self.runs(dag_id) if run["dag_run_id"] not in known), None),
            f"a run of {dag_id}",
        )
        known.add(run["dag_run_id"])
        return run

    def trigger(self, modal, dag_id):
        """Submits, also beside another test's run with the same values, and returns the run."""
        submission = modal.submit()
        if submission.updated and "same values" in modal.text:
            submission = modal.submit()
        assert submission.closed, submission
        return self.wait_run(dag_id)
