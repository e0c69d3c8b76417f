"""Choosing a DAG, and what is shown while there is no form."""

from collections.abc import Callable, Sequence

from bot.core.forms.model import digest
from bot.core.model.dags import Dag, DagRef
from bot.slack.views import buttons
from bot.slack.views.blocks import (
    Block,
    actions,
    button,
    context,
    input_block,
    modal,
    option,
    plain_section,
    present,
    section,
)
from bot.slack.views.form.inputs import State, search_menu
from bot.slack.views.form.labels import LONGEST, distinct
from bot.slack.views.runs.run_parts import dag_name

TITLE = "Trigger a DAG"
PICKER = "form_picker"
PICK = "form_pick"
# Buttons that open a form in this modal's place. Their value is a `dag_value`.
REOPEN = "form_reopen"

# From an Airflow's name to the name to show, which is empty where there is only one.
EnvOf = Callable[[str], str]


def option_value(dag: DagRef) -> str:
    """A DAG's ID may be longer than an option's value."""
    value = buttons.dag_value(dag)
    return value if len(value) <= LONGEST else f"#{digest(value)}"


def dag_options(dags: Sequence[Dag], env_of: EnvOf) -> list[Block]:
    labels = distinct([" · ".join(filter(None, [dag.dag_id, env_of(dag.airflow)])) for dag in dags])
    return [
        option(label, option_value(dag.ref), " ".join(["(paused)"] * dag.is_paused + dag.description.split()))
        for label, dag in zip(labels, dags, strict=True)
    ]


def picker_block(block_id: str, chosen: Block | None = None) -> Block:
    return input_block(
        f"dag:{block_id}",
        "DAG",
        search_menu(PICK, "Type to search") | present(initial_option=chosen),
        dispatch=True,
    )


def picked_in(state: State) -> str:
    held = next((inputs[PICK] for inputs in state.values() if PICK in inputs), {})
    return str((held.get("selected_option") or {}).get("value", ""))


def picker_modal(
    channel: str | None, env_of: EnvOf, problem: str = "", nearest: Sequence[Dag] = (), airflow: str = ""
) -> Block:
    """With `airflow`, the search is in that one only."""
    blocks = [plain_section(problem)] if problem else []
    if nearest:
        offers = [
            button(one["text"]["text"], f"{REOPEN}:{index}", buttons.dag_value(dag.ref))
            for index, (dag, one) in enumerate(zip(nearest, dag_options(nearest, env_of), strict=True))
        ]
        blocks += [context("Did you mean:"), actions(offers[:25])]
    return modal(
        TITLE,
        [*blocks, picker_block("first")],
        PICKER,
        "Next",
        {"channel": channel, "airflow": airflow},
        "Cancel",
    )


def loading_modal(channel: str | None) -> Block:
    return modal(TITLE, [section("⏳ Asking Airflow for the form…")], metadata={"channel": channel})


def problem_modal(channel: str | None, problem: str, dag: DagRef | None = None, env_label: str = "") -> Block:
    """It has no input, and so nothing to submit."""
    blocks = [section(f"⚠️ The form of {dag_name(dag.dag_id, env_label)} cannot be opened.")] if dag else []
    again = [button("Try again", f"{REOPEN}:again", buttons.dag_value(dag))] if dag else []
    blocks += [plain_section(problem), actions([*again, search_menu(PICK, "Choose a DAG")])]
    return modal(TITLE, blocks, metadata={"channel": channel})
