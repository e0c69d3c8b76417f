"""Opens a form with what its DAG declares now, and changes its draft until it is submitted."""

import secrets
import threading
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from datetime import datetime
from typing import Any, NamedTuple

from cachetools import LRUCache, cached

from bot.airflow.errors import AirflowError, Forbidden, NotFound
from bot.forms import model, store
from bot.forms.model import (
    ASK_OWNER,
    LOGICAL_DATE,
    MAX_OPTIONS,
    Choice,
    Control,
    Draft,
    Field,
    Source,
    key_of,
)
from bot.forms.rules import options
from bot.forms.rules.declaration import Declared, as_written, declare, started
from bot.forms.rules.entries import public_text
from bot.forms.rules.form import (
    Entries,
    read_values,
    refitted,
    remembering,
    start_each,
    with_remarks,
    with_start,
)
from bot.forms.rules.options import more_options, read_options, with_ds
from bot.forms.rules.prefill import (
    INSTANTIATOR,
    earlier_values,
    had_own_date,
    match_names,
    with_earlier,
    with_person,
    with_typed,
)
from bot.forms.rules.source import Argument, read_arguments
from bot.forms.sections import FormSection, fit_fields
from bot.forms.views import at_page
from bot.kernel import access, clock
from bot.kernel.access import Actor, Reader, hides_details
from bot.kernel.actions import store as requests
from bot.kernel.database import runs
from bot.kernel.database.connection import StoreUnavailable
from bot.kernel.engine import Engine
from bot.kernel.environment import TIMEOUT_SECONDS, Deadline, Environment
from bot.kernel.errors import Refusal
from bot.kernel.model.dags import Dag, DagRef
from bot.kernel.model.runs import Run, State
from bot.kernel.model.tracking import TrackedRun
from bot.kernel.policy import Right
from bot.kernel.secrets.values import holds_mask
from bot.kernel.text import rank, simplify

_MAY_LACK_FIELDS = "so fields that it declares as trigger_arguments would be missing here."
_SOURCE_FORBIDDEN = (
    f"Airflow does not let the bot read this DAG's file, {_MAY_LACK_FIELDS} "
    "The bot's account must be allowed to read DAG code, and every DAG in that file."
)
_SOURCE_NOT_FOUND = f"Airflow did not find this DAG's file, {_MAY_LACK_FIELDS}"

# The person sees a placeholder while the form opens.
OPENING_SECONDS = 25
RECENT_RUNS = 20
VALUES_HIDDEN = (
    "⚠️ These are the defaults. This DAG is marked as sensitive, "
    "so you need the “logs” right to see the values of someone else's run."
)


def read_declared(engine: Engine, ref: DagRef, deadline: Deadline) -> Declared:
    env = engine.environment(ref.airflow)
    # To save time, the likely file is requested together with the details, which name the right file.
    likely_key = env.api.likely_source_key(ref.dag_id)
    source_read = env.ask(_source, env, likely_key) if likely_key else None
    details = env.ask(env.api.details, ref.dag_id).wait(deadline.left)
    env.catalog.remember(details.dag)
    if source_read is None or details.source_key != likely_key:
        source_read = env.ask(_source, env, details.source_key)
    source, notices = source_read.wait(deadline.left)
    sources = {
        name: Source(choice.variable, choice.depends_on)
        for name, choice in engine.settings.choice_sources(ref.dag_id).items()
    }
    declaration = declare(as_written(details.params, source), _arguments(source, ref.dag_id), sources)
    titles = {field.name: field.label for field in declaration.fields if field.label != field.name}
    # Nothing waits for this, so a busy database does not hold up the form.
    env.ask(lambda: env.catalog.save_titles(ref.dag_id, titles))
    texts = {name: env.ask(env.api.variable, name) for name in declaration.variables}
    declaration = declaration.with_variables({name: text.wait(deadline.left) for name, text in texts.items()})
    return Declared(details, declaration, notices)


def _source(env: Environment, key: str) -> tuple[str, tuple[str, ...]]:
    """The DAG file's text, or "" and a notice that says why it could not be read."""
    try:
        source = env.api.source(key)
    except Forbidden:
        return "", (_SOURCE_FORBIDDEN,)
    except NotFound:
        return "", (_SOURCE_NOT_FOUND,)
    return source, ()


@cached(LRUCache(200), key=lambda source, dag_id: (hash(source), dag_id), lock=threading.Lock())
def _arguments(source: str, dag_id: str) -> list[Argument] | None:
    return read_arguments(source, dag_id)


class SavedValues(NamedTuple):
    """Values that a section has stored, for the form that edits them."""

    fill: Callable[[Field], Field]
    # Notices about the values for which the DAG no longer has a field.
    notices: Callable[[Sequence[Field]], list[str]]


class Start(NamedTuple):
    """What a form starts with in place of the defaults."""

    typed: Sequence[tuple[str, Any]] = ()
    # An earlier run's conf, which `open_form` masks.
    conf: Mapping[str, Any] = {}
    secret_names: Collection[str] = ()
    logical_date: datetime | None = None
    note: str = ""
    notices: Sequence[str] = ()
    # Words from the command, by the name of the form section that reads them.
    section_words: Mapping[str, str] = {}
    # Options that are filled in already, such as those of the form that this one replaces.
    options: Sequence[Field] = ()
    saved: SavedValues | None = None
    replaces: int | None = None


def open_form(engine: Engine, actor: Actor, dag: Dag, start: Start, seconds: float) -> Draft:
    env, deadline = engine.environment(dag.airflow), Deadline(seconds)
    declared = read_declared(engine, dag.ref, deadline)
    dag = declared.details.dag
    access.require(engine, actor, Right.TRIGGER, dag, "trigger")
    typed, notices = match_names(declared.declaration.fields, start.typed)
    start = start._replace(conf=earlier_values(start.conf, start.secret_names, declared.declaration))

    def begin(field: Field) -> Field:
        if field.name == INSTANTIATOR and field.control is not Control.HIDDEN:
            field = with_person(field, actor.person)
        field = start.saved.fill(field) if start.saved else with_earlier(field, start.conf)
        return with_typed(field, typed[field.name], actor.person.zone) if field.name in typed else field

    draft = new_draft(engine, declared, begin)
    sections, zone, now = engine.extensions(FormSection), actor.person.zone, clock.now()
    given = {field.name for field in start.options}
    first = (
        field
        for section in sections
        for field in section.first_fields(dag, start.section_words.get(section.name, ""), zone, now)
        if field.name not in given
    )
    above, more = options.split_more_options(start.options)
    fields = (*first, *above, *draft.fields, *_more_options(start, more, draft))
    if dag.is_paused and not start.replaces and access.may(engine, actor, Right.OPERATE, dag):
        others = env.ask(env.api.active_runs, dag.dag_id).wait(deadline.left)
        fields = (
            options.paused_option(declared.details, env.api.version() >= (3, 4), len(others)),
            *fields,
        )
    fields = fit_fields(sections, fields, {}, zone, now)
    notices += start.saved.notices(draft.fields) if start.saved else []
    all_notices = (*start.notices, *(f"⚠️ {notice}" for notice in (*notices, *declared.notices)))
    draft = draft.but(fields=fields, notices=all_notices, replaces=start.replaces)
    return save(engine, actor, at_page(draft))


def new_draft(engine: Engine, declared: Declared, begin: Callable[[Field], Field]) -> Draft:
    """`begin` gets each field with its default, and may give it another start."""
    dag, declaration = declared.details.dag, declared.declaration
    if dag.has_import_errors:
        raise Refusal(f"Airflow cannot import this DAG's file, so it would refuse the run. {ASK_OWNER}")
    return Draft(
        start_date=declared.details.start_date,
        end_date=declared.details.end_date,
        form_id=secrets.token_hex(8),
        dag=dag,
        env_label=engine.env_label(dag.airflow),
        needs_approval=engine.settings.policy.needs_second_person(dag),
        fields=start_each(declaration.fields, lambda f: begin(started(f, declaration.defaults[f.name]))),
        signature=declaration.signature,
        wants_run_id=declaration.wants_run_id,
    )


def _more_options(start: Start, entered: Sequence[Field], draft: Draft) -> tuple[Field, ...]:
    """The options stay out of sight unless the earlier run used them."""
    known = {options.RUN_ID_KEY, *(field.name for field in draft.fields)}
    given = {
        model.EXTRA_CONF: {key: value for key, value in start.conf.items() if key not in known} or None,
        model.LOGICAL_DATE: start.logical_date and start.logical_date.isoformat(),
        model.NOTE: start.note or None,
    }
    if not (entered or any(given.values())):
        return ()
    return tuple(
        with_earlier(field, given) if given.get(field.name) else field
        for field in entered or options.more_options()
    )


def save(engine: Engine, actor: Actor, draft: Draft) -> Draft:
    with engine.db.write() as db:
        store.save(db, draft, actor.person.id)
    return draft


def again(engine: Engine, actor: Actor, run: TrackedRun, dag: Dag) -> Start:
    """The start of the form behind Run again."""
    if hides_details(engine, Reader(actor), run.dag, run.owner_id):
        return Start(notices=[VALUES_HIDDEN])
    env = engine.environment(run.airflow)
    conf = run.conf
    if conf is None:
        conf = env.ask(env.api.run, run.ref).wait(OPENING_SECONDS).conf
    elif holds_mask(conf):
        # Only the real values tell which secrets were merely the DAG's defaults.
        with suppress(AirflowError):
            conf = env.ask(env.api.run, run.ref).wait(TIMEOUT_SECONDS).conf
    start = Start(conf=_as_their_own(conf, actor, run.owner_id), secret_names=run.secret_names)
    if run.state is State.NOT_STARTED:
        notice = f"⚠️ This run did not start. {run.problem}"
        with engine.db.read() as db:
            note = requests.unsent_note(db, run.id, actor.person.id)
        logical_date = run.logical_date if run.dated else None
        return start._replace(notices=[notice], logical_date=logical_date, note=note)
    if run.run_type == "manual" and not run.dated:
        return start._replace(notices=["These are that run's values."])
    return start._replace(notices=[_for_another_date(run.logical_date)])


def _for_another_date(logical_date: datetime | None) -> str:
    if logical_date is None:
        return "⚠️ This is a new run for now, so it may work on other data than that run did."
    date = f"{logical_date:%Y-%m-%d %H:%M %Z}"
    return f"⚠️ That run was for {date}. This one is a new run for now, so it may work on other data."


def recent_runs(engine: Engine, draft: Draft, actor: Actor, seconds: float = TIMEOUT_SECONDS) -> list[Run]:
    """The latest runs whose values the person may see."""
    env, dag, reader = engine.environment(draft.dag.airflow), draft.dag.ref, Reader(actor)
    latest = env.ask(env.api.latest_runs, dag.dag_id, RECENT_RUNS).wait(seconds)
    if not hides_details(engine, reader, dag):
        return latest
    with engine.db.read() as db:
        owners = {run.ref: tracked.owner_id for run in latest if (tracked := runs.find(db, run.ref))}
    return [run for run in latest if not hides_details(engine, reader, dag, owners.get(run.ref))]


def from_recent(engine: Engine, actor: Actor, draft: Draft, entries: Entries, key: str) -> Start:
    """That run's values take the place of the DAG's fields. The options that were entered stay."""
    run = next(
        (r for r in recent_runs(engine, draft, actor, OPENING_SECONDS) if key_of(r.ref.run_id) == key), None
    )
    if run is None:
        raise Refusal("That run is no longer among this DAG's latest. Choose another.")
    with engine.db.read() as db:
        tracked = runs.find(db, run.ref)
    entered = remembering(draft.fields, entries, actor.person.zone)
    kept = [field for field in entered if field.is_option and field.name != model.IF_PAUSED]
    notices = [f"These are the values of {run.ref.run_id}"]
    dates = {name for section in engine.extensions(FormSection) for name in section.date_fields}
    has_date = any(field.shown for field in kept if field.name in (model.LOGICAL_DATE, *dates))
    if not has_date and (had_own_date(run) or (tracked and tracked.dated)):
        notices.append(_for_another_date(run.logical_date))
    return Start(
        conf=_as_their_own(run.conf, actor, tracked.owner_id if tracked else None),
        secret_names=tracked.secret_names if tracked else (),
        notices=notices,
        options=kept,
        replaces=draft.replaces,
    )


def _as_their_own(conf: Mapping[str, Any], actor: Actor, owner_id: str | None) -> dict[str, Any]:
    """Someone else's run is not repeated under their name."""
    return {key: value for key, value in conf.items() if key != INSTANTIATOR or owner_id == actor.person.id}


class FormGone(Refusal):
    def __init__(self) -> None:
        super().__init__("This form has been open for too long. Close it and open a new one.")


def load(engine: Engine, actor: Actor, key: str) -> Draft:
    """Also checks the person's access, which may have changed since the form opened."""
    with engine.db.read() as db:
        draft = store.load(db, key, actor.person.id, Draft)
    if draft is None:
        raise FormGone
    dag = engine.environment(draft.dag.airflow).catalog.known(draft.dag.dag_id) or draft.dag
    access.require(engine, actor, Right.TRIGGER, dag, "trigger")
    return draft


def forget(engine: Engine, actor: Actor, key: str) -> None:
    # Old drafts are pruned anyway.
    with suppress(StoreUnavailable), engine.db.write() as db:
        store.forget(db, key, actor.person.id)


def with_entries(engine: Engine, draft: Draft, entries: Entries, zone: str) -> Draft:
    """Updates the lists, hints and fields that depend on what the person has entered."""
    fields = refitted(draft.fields, entries, zone)

    def saying_ds(field: Field) -> Field:
        return with_ds(field, read_options(read_values([field], entries, zone).values).logical_date)

    fields = tuple(saying_ds(f) if f.name == LOGICAL_DATE else f for f in fields)
    return with_section_fields(engine, draft.but(fields=fields), entries, zone)


def with_section_fields(engine: Engine, draft: Draft, entries: Entries, zone: str) -> Draft:
    """Sections add and remove fields only on the last page, so that no other page shifts."""
    if not draft.page.is_last:
        return draft
    fields = fit_fields(engine.extensions(FormSection), draft.fields, entries, zone, clock.now())
    return draft.but(fields=fields, page=draft.page._replace(stop=len(fields)))


def with_more_options(engine: Engine, draft: Draft, entries: Entries, zone: str) -> Draft:
    fields = draft.fields + (() if draft.has_more_options else more_options())
    return with_section_fields(engine, draft.but(fields=fields), entries, zone)


def with_suggestion(
    engine: Engine, draft: Draft, field: Field, key: str, entries: Entries, zone: str
) -> Draft:
    value = next(choice.value for choice in field.choices if choice.key == key)
    fields = (with_start(f, value, "That suggestion") if f is field else f for f in draft.fields)
    others = {name: entry for name, entry in entries.items() if name != field.name}
    return with_entries(engine, draft.but(fields=tuple(fields)), others, zone)


def go_to_field(
    draft: Draft, entries: Entries, zone: str, name: str, errors: Mapping[str, str] = {}
) -> Draft:
    """Goes to the page of this field, keeping what was entered on the present one."""
    fields = refitted(remembering(draft.fields, entries, zone), {}, zone)
    return at_page(draft.but(fields=with_remarks(fields, errors), cautions={}), name)


def back(draft: Draft, entries: Entries, zone: str) -> Draft:
    if draft.cautions:
        return draft.but(cautions={})
    return go_to_field(draft, entries, zone, draft.fields[max(0, draft.page.start - 1)].name)


def matching_choices(field: Field, query: str) -> list[Choice]:
    """An exact match comes first, because the search ignores punctuation, in which two choices may differ."""
    choices, query = field.choices, query.strip()
    # A search of the values themselves would give a secret away, letter by letter.
    values = [c.label if c.label == c.value else public_text(c.value) for c in choices]
    exact = [c for c, value in zip(choices, values, strict=True) if query and query in (c.label, value)]
    names = [simplify(v if c.label == v else f"{c.label} {v}") for c, v in zip(choices, values, strict=True)]
    found = [choices[index] for index in rank(query, names, MAX_OPTIONS)]
    return list({choice.key: choice for choice in exact + found}.values())[:MAX_OPTIONS]
