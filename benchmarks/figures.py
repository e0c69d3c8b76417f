"""Measured values, their targets, and the table."""

import json
import math
import operator
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

_RELATIONS = {"under": operator.lt, "at most": operator.le}


class Target(NamedTuple):
    relation: str
    limit: float
    # On the other major release the figure is shown, but not judged.
    only_airflow: int | None = None


class Figure(NamedTuple):
    what: str
    value: float
    unit: str = ""
    target: Target | None = None
    # Whether the short table has it. It has every figure with a target.
    is_headline: bool = False

    def cell(self, release: str) -> str:
        shown = _amount(self.value, self.unit)
        if not self.target or self.target.only_airflow not in (None, int(release[0])):
            return shown
        is_met = _RELATIONS[self.target.relation](self.value, self.target.limit)
        return shown if is_met else f"{shown} **missed**"

    @property
    def goal(self) -> str:
        if not self.target:
            return ""
        scope = f" on Airflow {self.target.only_airflow}" if self.target.only_airflow else ""
        return f"{self.target.relation} {_amount(self.target.limit, self.unit)}{scope}"


def p95(samples: Sequence[float]) -> float:
    """By nearest rank: of fewer than 20 samples, the largest."""
    return sorted(samples)[math.ceil(0.95 * len(samples)) - 1]


def in_ms(what: str, seconds: float, at_most: float | None = None, is_headline: bool = False) -> Figure:
    target = None if at_most is None else Target("at most", at_most * 1000)
    return Figure(what, seconds * 1000, "ms", target, is_headline)


def _amount(value: float, unit: str) -> str:
    if math.isinf(value):
        return "none in time"
    number = f"{value:,.0f}" if abs(value) >= 100 else f"{round(value, 1 if abs(value) >= 10 else 2):g}"
    return f"{number} {unit}".strip()


class Results:
    """With a file, each figure is saved as it comes, beside those of earlier runs."""

    def __init__(self, conditions: str, file: Path | None) -> None:
        self._conditions, self._file = conditions, file
        saved = json.loads(file.read_text()) if file and file.exists() else {"conditions": conditions}
        if saved["conditions"] != conditions:
            raise ValueError(f"{file} has figures for {saved['conditions']}. Name another file.")
        self._rows: dict[str, dict] = saved.get("rows", {})

    def add(self, release: str, size: str, figure: Figure) -> None:
        row = self._rows.setdefault(figure.what, {"cells": {}})
        row |= {"goal": figure.goal, "is_headline": bool(figure.target or figure.is_headline)}
        row["cells"][f"{release}, {size}"] = figure.cell(release)
        if self._file:
            self._file.write_text(json.dumps({"conditions": self._conditions, "rows": self._rows}, indent=1))

    def table(self, headlines_only: bool = False) -> str:
        """Markdown, with a column for each release and size."""
        shown = {what: row for what, row in self._rows.items() if row["is_headline"] or not headlines_only}
        columns = list(dict.fromkeys(column for row in shown.values() for column in row["cells"]))
        lines = [["What", "Target", *columns], ["---"] * (2 + len(columns))]
        lines += [
            [what, row["goal"], *(row["cells"].get(column, "not run") for column in columns)]
            for what, row in shown.items()
        ]
        return "\n".join(f"| {' | '.join(line)} |" for line in lines)
