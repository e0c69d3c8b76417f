"""Finds a DAG's `trigger_arguments` by following its file's statements, without running them."""

import ast
import re
from collections import ChainMap
from collections.abc import Iterable, Iterator, MutableMapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from bot.forms.model import ASK_OWNER, SOURCE_KEY, canonical
from bot.kernel.errors import Refusal
from bot.kernel.model.dags import Param

ATTRIBUTE = "trigger_arguments"
_MAX_STEPS = 200_000
_DEEPEST_CALL = 8
_MUTATORS = {"update", "pop", "popitem", "setdefault", "clear", "append", "extend", "insert", "remove"}

# A value that only running the file would give.
UNKNOWN: Any = object()
UNDECLARED: Any = object()
Scope = MutableMapping[str, Any]

LONGEST_SOURCE = 2_000_000


class TooComplex(Exception):
    pass


class PartialText(NamedTuple):
    """Text of which only parts are known, as a regular expression."""

    pattern: str


@dataclass(eq=False)
class CallResult:
    """A DAG, or the result of a function from another file, which may be a DAG."""

    maker: str
    is_dag: bool
    dag_id: Any
    conditions: tuple[ast.AST, ...]
    declaration: Any = UNDECLARED


@dataclass(eq=False)
class _Function:
    node: ast.FunctionDef
    scope: Scope
    # Set when `@dag` decorates it.
    dag_id: Any = None
    declaration: Any = UNDECLARED


@dataclass
class ParsedSource:
    made: list[CallResult] = field(default_factory=list)
    # The places that set the attribute and were understood, or shown never to run.
    followed: set[ast.AST] = field(default_factory=set)


def read_module(module: ast.Module) -> ParsedSource:
    reader = _Reader(module)
    reader.run(module.body, ChainMap())
    return reader.parsed


def last_name(node: ast.AST) -> str:
    return node.id if isinstance(node, ast.Name) else node.attr if isinstance(node, ast.Attribute) else ""


def is_literal(value: Any) -> bool:
    if isinstance(value, dict | list):
        return all(map(is_literal, [*value, *value.values()] if isinstance(value, dict) else value))
    return value is None or isinstance(value, str | int | float)


def _mark_unknown(value: Any) -> None:
    """Changes the container in place, so that it is no longer a literal under any of its names."""
    if isinstance(value, dict):
        value[UNKNOWN] = UNKNOWN
    elif isinstance(value, list):
        value.append(UNKNOWN)


def _joined(parts: list[Any]) -> Any:
    if all(isinstance(part, str) for part in parts):
        return "".join(parts)[:10_000]
    patterns = (
        re.escape(p) if isinstance(p, str) else p.pattern if isinstance(p, PartialText) else ".*"
        for p in parts
    )
    pattern = "".join(patterns)
    return PartialText(pattern) if pattern.count(".*") <= 3 else UNKNOWN


class _Reader:
    def __init__(self, module: ast.Module) -> None:
        self.parsed = ParsedSource()
        self._aliases = {a.asname: a.name for a in ast.walk(module) if isinstance(a, ast.alias) and a.asname}
        # The branches and loops, around the present statement, that may or may not run.
        self._conditions: tuple[ast.AST, ...] = ()
        self._open_dags: list[CallResult] = []
        self._returned: list[list[Any]] = [[]]
        self._steps = 0

    def run(self, body: Iterable[ast.stmt], scope: Scope) -> None:
        for statement in body:
            self._statement(statement, scope)

    def _statement(self, node: ast.stmt, scope: Scope) -> None:
        match node:
            case ast.Assign(targets, value):
                assigned = self._value(value, scope)
                for target in targets:
                    self._assign(target, assigned, scope)
            case ast.AnnAssign(target, _, ast.expr() as value):
                self._assign(target, self._value(value, scope), scope)
            case ast.AugAssign(target):
                _mark_unknown(self._value(target, scope))
                self._assign(target, UNKNOWN, scope)
            case ast.Delete(targets):
                for target in targets:
                    self._assign(target, UNKNOWN, scope)
            case ast.Expr(value):
                self._value(value, scope)
            case ast.Return(ast.expr() as value):
                self._returned[-1].append(self._value(value, scope))
            case ast.FunctionDef(name):
                scope[name] = self._function(node, scope)
            case ast.With(items, body):
                before = list(self._open_dags)
                for item in items:
                    entered = self._value(item.context_expr, scope)
                    if isinstance(entered, CallResult) and entered.is_dag:
                        self._open_dags.append(entered)
                    if item.optional_vars:
                        self._assign(item.optional_vars, entered, scope)
                self.run(body, scope)
                self._open_dags = before
            case ast.If(test, body, otherwise) if is_literal(outcome := self._value(test, scope)):
                self.run(body if outcome else otherwise, scope)
                self.parsed.followed.update(ast.walk(node))
            case ast.If(_, body, otherwise) | ast.While(_, body, otherwise):
                self._maybe([body, otherwise], scope)
            case ast.For():
                self._loop(node, scope)
            case ast.Try(body, handlers, otherwise, final):
                self.run([*body, *otherwise], scope)
                self._maybe([handler.body for handler in handlers], scope)
                self.run(final, scope)
            case ast.Match(_, cases):
                self._maybe([case.body for case in cases], scope)

    def _maybe(self, branches: list[list[ast.stmt]], scope: Scope) -> None:
        """After branches that may not have run, a name that they set has no sure value."""
        changed: dict[str, list[Any]] = {}
        for branch in filter(None, branches):
            own: dict[str, Any] = {}
            with self._condition(branch[0]):
                self.run(branch, ChainMap(own, scope))
            for name, value in own.items():
                changed.setdefault(name, [scope[name]] if name in scope else []).append(value)
        for name, values in changed.items():
            scope[name] = values[0] if len(values) == 1 else UNKNOWN

    @contextmanager
    def _condition(self, node: ast.AST) -> Iterator[None]:
        self._conditions += (node,)
        yield
        self._conditions = self._conditions[:-1]

    def _loop(self, node: ast.For, scope: Scope) -> None:
        items = self._value(node.iter, scope)
        jumps = any(isinstance(inner, ast.Break | ast.Continue) for inner in ast.walk(node))
        if not isinstance(items, list | dict) or jumps:
            self._assign(node.target, UNKNOWN, scope)
            self._maybe([node.body], scope)
            return
        for item in list(items):
            self._assign(node.target, item, scope)
            self.run(node.body, scope)

    def _assign(self, target: ast.expr, value: Any, scope: Scope) -> None:
        match target:
            case ast.Name(name):
                scope[name] = value
            case ast.Tuple(parts) | ast.List(parts):
                fits = isinstance(value, list) and len(value) == len(parts)
                for index, part in enumerate(parts):
                    self._assign(part, value[index] if fits else UNKNOWN, scope)
            case ast.Attribute(owner, name) if name == ATTRIBUTE:
                self._declare(target, self._value(owner, scope), value)
            case ast.Subscript(container):
                self._change(container, scope)

    def _change(self, node: ast.expr, scope: Scope) -> None:
        """The file changes a container in place, which also changes every container that holds it."""
        _mark_unknown(self._value(node, scope))
        if isinstance(node, ast.Subscript):
            self._change(node.value, scope)

    def _declare(self, place: ast.AST, owner: Any, value: Any) -> None:
        if isinstance(owner, _Function):
            owner.declaration = value
        elif isinstance(owner, CallResult):
            is_sure = set(self._conditions) <= set(owner.conditions)
            owner.declaration = value if is_sure else UNKNOWN
        else:
            return
        self.parsed.followed.add(place)

    def _value(self, node: ast.expr | None, scope: Scope) -> Any:
        self._steps += 1
        if self._steps > _MAX_STEPS:
            raise TooComplex
        match node:
            case ast.Constant(value):
                return value
            case ast.UnaryOp(ast.USub(), ast.Constant(int() | float() as number)):
                return -number
            case ast.Name(name):
                return scope.get(name, UNKNOWN)
            case ast.List(items) | ast.Tuple(items):
                return [self._value(item, scope) for item in items]
            case ast.Dict(keys, values):
                pairs = [
                    (self._value(k, scope), self._value(v, scope)) for k, v in zip(keys, values, strict=True)
                ]
                return {key if isinstance(key, str | int) else UNKNOWN: value for key, value in pairs}
            case ast.JoinedStr(parts):
                return _joined([self._value(part, scope) for part in parts])
            case ast.FormattedValue(value, -1, None):
                return self._value(value, scope)
            case ast.BinOp(left, ast.Add(), right):
                return _joined([self._value(left, scope), self._value(right, scope)])
            case ast.Compare(left, [ast.Eq() | ast.NotEq() as operator], [right]):
                sides = [self._value(left, scope), self._value(right, scope)]
                return (
                    (sides[0] == sides[1]) == isinstance(operator, ast.Eq) if is_literal(sides) else UNKNOWN
                )
            case ast.Attribute(owner, name):
                made = self._value(owner, scope)
                known = (
                    {ATTRIBUTE: made.declaration, "dag_id": made.dag_id}
                    if isinstance(made, CallResult)
                    else {}
                )
                return UNKNOWN if known.get(name, UNDECLARED) is UNDECLARED else known[name]
            case ast.Subscript(container, index):
                found, key = self._value(container, scope), self._value(index, scope)
                if isinstance(found, dict) and isinstance(key, str) and UNKNOWN not in found:
                    return found.get(key, UNKNOWN)
            case ast.Call():
                return self._call(node, scope)
        return UNKNOWN

    def _function(self, node: ast.FunctionDef, scope: Scope) -> Any:
        for decorator in node.decorator_list:
            call = decorator if isinstance(decorator, ast.Call) else ast.Call(decorator, [], [])
            if self._real_name(call.func) == "dag":
                arguments, keywords = self._arguments(call, scope)
                return _Function(node, scope, keywords.get("dag_id", next(iter(arguments), "")) or node.name)
        # Any other decorator, such as @task, puts the body off until the run.
        return UNKNOWN if node.decorator_list else _Function(node, scope)

    def _real_name(self, node: ast.expr) -> str:
        name = last_name(node)
        return self._aliases.get(name, name)

    def _arguments(self, call: ast.Call, scope: Scope) -> tuple[list[Any], dict[str, Any]]:
        keywords: dict[str, Any] = {}
        for keyword in call.keywords:
            value = self._value(keyword.value, scope)
            unpacked = value if isinstance(value, dict) and UNKNOWN not in value else {"**": UNKNOWN}
            keywords |= {keyword.arg: value} if keyword.arg else unpacked
        if any(isinstance(argument, ast.Starred) for argument in call.args):
            return [], keywords | {"**": UNKNOWN}
        return [self._value(argument, scope) for argument in call.args], keywords

    def _call(self, call: ast.Call, scope: Scope) -> Any:
        name = self._real_name(call.func)
        arguments, keywords = self._arguments(call, scope)
        if isinstance(call.func, ast.Attribute):
            owner = self._value(call.func.value, scope)
            if name in _MUTATORS:
                self._change(call.func.value, scope)
            if isinstance(owner, dict) and name == "items":
                return [list(pair) for pair in owner.items()]
            if isinstance(owner, dict) and name == "values":
                return list(owner.values())
        elif isinstance(function := self._value(call.func, scope), _Function):
            self.parsed.followed.add(call)
            return self._enter(function, arguments, keywords)
        if name == "setattr" and len(arguments) == 3 and arguments[1] == ATTRIBUTE:
            self._declare(call, arguments[0], arguments[2])
            return None
        if name in ("get_current_dag", "get_current") and self._open_dags:
            return self._open_dags[-1]
        made = self._make(name, name == "DAG", keywords.get("dag_id", next(iter(arguments), UNKNOWN)))
        if ATTRIBUTE in keywords and "dag" in name.lower():
            self._declare(call, made, keywords[ATTRIBUTE])
        return made

    def _make(self, maker: str, is_dag: bool, dag_id: Any) -> CallResult:
        self.parsed.made.append(made := CallResult(maker, is_dag, dag_id, self._conditions))
        return made

    def _enter(self, function: _Function, arguments: list[Any], keywords: dict[str, Any]) -> Any:
        if len(self._returned) > _DEEPEST_CALL:
            return UNKNOWN
        signature = function.node.args
        names = [argument.arg for argument in (*signature.posonlyargs, *signature.args)]
        defaults = [
            *zip(reversed(names), reversed(signature.defaults), strict=False),
            *zip((argument.arg for argument in signature.kwonlyargs), signature.kw_defaults, strict=True),
        ]
        own = {argument.arg: UNKNOWN for argument in ast.walk(signature) if isinstance(argument, ast.arg)}
        if "**" not in keywords:
            own |= {name: self._value(default, function.scope) for name, default in defaults}
        own |= dict(zip(names, arguments, strict=False)) | {k: v for k, v in keywords.items() if k in own}
        made, before = None, list(self._open_dags)
        if function.dag_id is not None:
            made = self._make("DAG", True, function.dag_id)
            made.declaration = function.declaration
            self._open_dags.append(made)
        self._returned.append([])
        self._run_until_return(function.node.body, ChainMap(own, function.scope))
        returned, self._open_dags = self._returned.pop(), before
        return made or (returned[0] if returned and all(one is returned[0] for one in returned) else UNKNOWN)

    def _run_until_return(self, body: list[ast.stmt], scope: Scope) -> None:
        for index, statement in enumerate(body):
            self._statement(statement, scope)
            if self._returned[-1]:
                self._maybe([body[index + 1 :]], scope)
                return


class Argument(NamedTuple):
    param: Param
    is_required: bool


def read_arguments(source: str, dag_id: str) -> list[Argument] | None:
    """Returns None if the DAG has no `trigger_arguments`. Raises `Refusal` rather than guess."""
    if ATTRIBUTE not in source:
        return None
    try:
        if len(source) > LONGEST_SOURCE:
            raise TooComplex
        declaration = _declaration(ast.parse(source.lstrip("\ufeff")), dag_id)
        if declaration is UNDECLARED or declaration is None:
            return None
        is_plain = isinstance(declaration, dict) and is_literal(declaration)
    except (SyntaxError, ValueError, RecursionError, MemoryError, TooComplex):
        raise Refusal(
            f"This DAG's file has {ATTRIBUTE}, but the bot cannot read it as Python. {ASK_OWNER}"
        ) from None
    if not is_plain:
        raise Refusal(
            f"This DAG's {ATTRIBUTE} is not a plain literal, so the bot cannot tell its fields without "
            f"running it. {ASK_OWNER}"
        )
    return [_argument(name, declared) for name, declared in declaration.items()]


def _declaration(module: ast.Module, dag_id: str) -> Any:
    if not (places := set(_places(module))):
        return UNDECLARED
    parsed = read_module(module)
    found = [made.declaration for made in _candidates(parsed.made, dag_id)] or [UNDECLARED]
    is_clear = all(one is found[0] or (is_literal([one, found[0]]) and one == found[0]) for one in found)
    if not is_clear or (found[0] is UNDECLARED and places - parsed.followed):
        raise Refusal(
            f"This DAG's file sets {ATTRIBUTE}, but the bot cannot tell for which DAG. Ask its owner to "
            f"write the DAG's ID and “dag.{ATTRIBUTE} = {{…}}” as literals."
        )
    return found[0]


def _places(node: ast.AST) -> Iterator[ast.AST]:
    """The nodes that set the attribute, except in classes that are not DAGs."""
    for child in ast.iter_child_nodes(node):
        match child:
            case ast.ClassDef(name, bases) if "dag" not in " ".join([name, *map(ast.unparse, bases)]).lower():
                continue
            case ast.Attribute(_, name, ast.Store()) if name == ATTRIBUTE:
                yield child
            case ast.Assign([ast.Name(name)]) if name == ATTRIBUTE and isinstance(node, ast.ClassDef):
                yield child
            case ast.Call(ast.Name("setattr"), [_, ast.Constant(name), _]) if name == ATTRIBUTE:
                yield child
            case ast.Call(function, _, keywords) if any(keyword.arg == ATTRIBUTE for keyword in keywords):
                if "dag" in last_name(function).lower():
                    yield child
        yield from _places(child)


def _candidates(made: list[CallResult], dag_id: str) -> list[CallResult]:
    """The call results that may be this DAG. Weaker matches count only if there is no stronger match."""
    makers = {one.maker for one in made if one.declaration is not UNDECLARED}
    dags = [one for one in made if one.is_dag or one.maker in makers]
    return (
        [one for one in dags if one.is_dag and one.dag_id == dag_id]
        or [one for one in dags if one.dag_id == dag_id]
        or [one for one in made if one.dag_id == dag_id and "dag" in one.maker.lower()]
        or [one for one in dags if not one.is_dag or _may_be(one.dag_id, dag_id)]
    )


def _may_be(written: Any, dag_id: str) -> bool:
    if isinstance(written, PartialText):
        return bool(re.fullmatch(written.pattern, dag_id))
    return not isinstance(written, str)


def _argument(name: Any, declared: Any) -> Argument:
    if not isinstance(name, str) or not isinstance(declared, dict):
        raise Refusal(
            f"In this DAG's {ATTRIBUTE}, {name} should be a name with a dict of settings. {ASK_OWNER}"
        )
    kind = str(declared.get("arg_type") or "text").strip().lower()
    if kind not in ("text", "enum"):
        raise Refusal(f"The arg_type of {name} is “{kind}”, but only text and enum are known. {ASK_OWNER}")
    schema: dict[str, Any] = {"type": "string", "title": declared.get("display_name")}
    if kind == "enum":
        if not declared.get("plural"):
            raise Refusal(
                f"The enum {name} has no “plural”, which names the Variable of its choices. {ASK_OWNER}"
            )
        schema[SOURCE_KEY] = {"variable": f"valid_{declared['plural']}"}
    default = declared.get("default_value")
    if default is not None:
        default = canonical(default) if isinstance(default, list | dict) else str(default)
    param = Param(
        name=name, default=default, description=str(declared.get("help_text") or ""), json_schema=schema
    )
    return Argument(param, str(declared.get("required")).lower() in ("true", "yes", "1"))
