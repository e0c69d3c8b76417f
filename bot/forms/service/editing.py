"""What happens to an open form before it is submitted. Each change gives the draft to show next."""

from collections.abc import Mapping
from contextlib import suppress

from bot.forms import store
from bot.forms.model import MAX_OPTIONS, Choice, Field
from bot.forms.rules.choices import public_text
from bot.forms.rules.draft import Draft
from bot.forms.rules.form import Entries, read_values, refitted, remembering, with_remarks
from bot.forms.rules.options import LOGICAL_DATE, more_options, read_options, with_ds
from bot.forms.rules.starts import with_start
from bot.forms.sections import FormSection, fit_fields
from bot.forms.views.inputs import turned_to
from bot.kernel import access, clock
from bot.kernel.access import Actor
from bot.kernel.database.connection import StoreUnavailable
from bot.kernel.engine import Engine
from bot.kernel.errors import Refusal
from bot.kernel.policy import Right
from bot.kernel.text import rank, simplify


class FormGone(Refusal):
    def __init__(self) -> None:
        super().__init__("This form has been open for too long. Close it and open a new one.")


def load(engine: Engine, actor: Actor, key: str) -> Draft:
    """Checks access anew, as every use of a form must."""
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


def following(engine: Engine, draft: Draft, entries: Entries, zone: str) -> Draft:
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
    return following(engine, draft.but(fields=tuple(fields)), others, zone)


def turn(draft: Draft, entries: Entries, zone: str, name: str, errors: Mapping[str, str] = {}) -> Draft:
    """Go to the page of this field, keeping what was entered on the present one."""
    fields = refitted(remembering(draft.fields, entries, zone), {}, zone)
    return turned_to(draft.but(fields=with_remarks(fields, errors), cautions={}), name)


def back(draft: Draft, entries: Entries, zone: str) -> Draft:
    if draft.cautions:
        return draft.but(cautions={})
    return turn(draft, entries, zone, draft.fields[max(0, draft.page.start - 1)].name)


def matching_choices(field: Field, query: str) -> list[Choice]:
    """What was typed exactly comes first, as a search ignores the punctuation in which two may differ."""
    choices, query = field.choices, query.strip()
    # A search of the values themselves would give a secret away, letter by letter.
    values = [c.label if c.label == c.value else public_text(c.value) for c in choices]
    exact = [c for c, value in zip(choices, values, strict=True) if query and query in (c.label, value)]
    names = [simplify(v if c.label == v else f"{c.label} {v}") for c, v in zip(choices, values, strict=True)]
    found = [choices[index] for index in rank(query, names, MAX_OPTIONS)]
    return list({choice.key: choice for choice in exact + found}.values())[:MAX_OPTIONS]
