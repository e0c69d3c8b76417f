"""Test files run side by side, on one machine and one Airflow."""

import ast
import re
import socket
from collections import Counter
from contextlib import ExitStack
from pathlib import Path

from bot.demo.processes import reserve_port

REAL_AIRFLOWS = {"airflow", "airflow3", "each_airflow", "bot", "bot3"}


def for_real_servers(source):
    """The functions that take a real Airflow, and the constants that they name."""
    nodes = ast.parse(source).body
    functions = [node for node in nodes if isinstance(node, ast.FunctionDef)]
    real = [node for node in functions if REAL_AIRFLOWS & {one.arg for one in node.args.args}]
    named = {name for node in real for name in names_in(node)}
    real += [node for node in nodes if isinstance(node, ast.Assign) and named & names_in(node.targets[0])]
    lines = source.splitlines()
    return "\n".join(line for node in real for line in lines[node.lineno - 1 : node.end_lineno])


def names_in(node):
    return {one.id for one in ast.walk(node) if isinstance(one, ast.Name)}


def test_a_dag_whose_runs_a_test_deletes_ends_or_watches_is_named_in_one_file_only():
    texts = [for_real_servers(path.read_text()) for path in Path(__file__).parent.rglob("test_*.py")]
    owned = {name for text in texts for name in re.findall(r'"(held_(?!up)\w+)"', text)}
    owned |= {name for text in texts for name in re.findall(r'\b(?:watch|forget)\(\w+, "(\w+)"', text)}
    files = Counter(name for text in texts for name in owned & set(re.findall(r"\w+", text)))
    assert files
    assert [name for name, count in files.items() if count > 1] == []


def test_a_reserved_port_goes_only_to_a_server_that_asks_for_it():
    reserved = {reserve_port() for _ in range(200)}
    assert len(reserved) == 200
    for _ in range(10):
        with ExitStack() as stack:
            others = [stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(200)]
            assert not reserved & {other.getsockname()[1] for other in others}
    socket.create_server(("127.0.0.1", reserved.pop())).close()
