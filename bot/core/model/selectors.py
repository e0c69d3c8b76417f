"""Which DAGs a command or a subscription is about."""

from collections.abc import Mapping
from fnmatch import fnmatchcase
from typing import Literal, NamedTuple

from bot.core.model.dags import Dag


class Selector(NamedTuple):
    kind: Literal["dag", "pattern", "tag", "owner"]
    text: str
    # Empty for every Airflow.
    airflow: str = ""

    def matches(self, dag: Dag) -> bool:
        if self.airflow and self.airflow != dag.airflow:
            return False
        if self.kind == "dag":
            return dag.dag_id == self.text
        names = {"pattern": (dag.dag_id,), "tag": dag.tags, "owner": dag.owners}[self.kind]
        # Only * and ? are special: a tag may well hold a bracket.
        pattern = self.text.lower().replace("[", "[[]")
        return any(fnmatchcase(name.lower(), pattern) for name in names)

    def among(self, dags: Mapping[str, Dag]) -> list[Dag]:
        """Those that match, of one Airflow's DAGs by their IDs."""
        named = [dags[self.text]] if self.text in dags else []
        return list(filter(self.matches, named if self.kind == "dag" else dags.values()))

    def __str__(self) -> str:
        text = f'"{self.text}"' if " " in self.text else self.text
        return f"{self.kind}:{text}" if self.kind in ("tag", "owner") else text
