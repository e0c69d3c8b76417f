"""`dag.trigger_arguments`, read from a file that is never run."""

import pytest

from bot.forms.rules.source import read_arguments
from bot.kernel.errors import Refusal
from tests.support.forms import draft_of, param, submit_untouched

A, B = "{'a': {'arg_type': 'text'}}", "{'b': {}}"


def names(source, dag_id="one"):
    arguments = read_arguments(source, dag_id)
    return arguments and [argument.param.name for argument in arguments]


@pytest.mark.parametrize(
    "source",
    [
        f"dag = DAG('one')\ndag.trigger_arguments = {A}",
        f"\ufeffwith models.DAG(dag_id='one') as d:\r\n  d.trigger_arguments = {A}\r\n",
        f"dag = DAG('one')\ndag.trigger_arguments = {A}\ndag = DAG('two')\ndag.trigger_arguments = {B}",
        f"x = DAG('two')\ny = DAG('one')\ny.trigger_arguments = {A}\nx.trigger_arguments = {B}",
        f"NAME = 'o' + 'ne'\nARGS = {A}\ndag = DAG(NAME)\ndag.trigger_arguments = ARGS",
        f"dag = DAG(Path(__file__).stem)\ndag.trigger_arguments = {A}",
        f"@dag(schedule=None)\ndef one(): pass\nmade = one()\nmade.trigger_arguments = {A}",
        f"def f(name, args):\n  d = DAG(name)\n  d.trigger_arguments = args\nf('two', {B})\nf('one', {A})",
        f"for name, args in [('one', {A}), ('two', {B})]:\n  d = DAG(name)\n  d.trigger_arguments = args",
        f"dag = DAG('one')\ndag.trigger_arguments = {B}\nsetattr(dag, 'trigger_arguments', {A})",
        f"dag = company_dag('one')\ndag.trigger_arguments = {A}",
    ],
)
def test_the_right_dags_declaration_is_found(source):
    assert names(source) == ["a"]


@pytest.mark.parametrize(
    "source",
    [
        "dag = DAG('one')",
        "dag = DAG('one')  # no trigger_arguments here",
        f"x = DAG('one')\ny = DAG('two')\ny.trigger_arguments = {B}",
        "x = DAG('one')\ny = DAG('two')\ny.trigger_arguments = load()",
    ],
)
def test_a_dag_without_one_has_none(source):
    assert names(source) is None


@pytest.mark.parametrize(
    ("lines", "reason"),
    [
        ("dag.trigger_arguments = load()", "not a plain literal"),
        ("dag.trigger_arguments = {'a': {'default_value': today()}}", "not a plain literal"),
        (f"dag.trigger_arguments = {{**shared, **{A}}}", "not a plain literal"),
        (f"dag.trigger_arguments = {A}\ndag.trigger_arguments['b'] = {{}}", "not a plain literal"),
        (f"dag.trigger_arguments = {A}\ndag.trigger_arguments.update(more)", "not a plain literal"),
        (f"if is_production():\n  dag.trigger_arguments = {A}", "not a plain literal"),
        (f"imported.trigger_arguments = {A}", "cannot tell for which DAG"),
        ("dag.trigger_arguments = {", "cannot read it as Python"),
        ("dag.trigger_arguments = {'a': {'arg_type': 'date'}}", "only text and enum"),
        ("dag.trigger_arguments = {'a': {'arg_type': 'enum'}}", "has no “plural”"),
    ],
)
def test_what_only_running_the_file_would_tell_is_refused(lines, reason):
    with pytest.raises(Refusal, match=reason):
        names(f"dag = DAG('one')\n{lines}")


def test_values_are_strings_and_params_win():
    declared = {
        "year": {"default_value": 2027},
        "site": {"arg_type": "enum", "plural": "sites", "default_value": 1},
        "optional": {"required": False},
        "empty": {"default_value": ""},
        "needed": {"required": True, "default_value": ""},
        "both": {"default_value": "argument"},
    }
    arguments = read_arguments(f"dag = DAG('one')\ndag.trigger_arguments = {declared}", "one")
    values, errors = submit_untouched(draft_of([param("both", 5)], arguments, {"valid_sites": "[1, 2]"}))
    assert values == {"year": "2027", "site": "1", "empty": "", "both": 5}
    assert list(errors) == ["needed"]
