"""Assets (Airflow 2's datasets), and the condition on them that starts a DAG."""

from bot.core.model.dags import Frozen


class Producer(Frozen):
    dag_id: str
    task_id: str


class Asset(Frozen):
    """As one DAG that waits for it sees it. An alias is one too, with no known producer."""

    name: str
    # Whether it was updated since that DAG's last run.
    has_arrived: bool = False
    producers: tuple[Producer, ...] = ()


class Condition(Frozen):
    # Else any one member is enough.
    needs_all: bool
    members: tuple["Condition | Asset", ...]

    def assets(self) -> list[Asset]:
        found = (member.assets() if isinstance(member, Condition) else [member] for member in self.members)
        return list(dict.fromkeys(asset for assets in found for asset in assets))

    def unmet(self) -> "Condition | None":
        """What is left of it, without what has arrived. None when it is met."""
        left = [
            member.unmet() if isinstance(member, Condition) else None if member.has_arrived else member
            for member in self.members
        ]
        lacking = tuple(filter(None, left))
        if not lacking or (not self.needs_all and len(lacking) < len(left)):
            return None
        return Condition(needs_all=self.needs_all, members=lacking)

    def requires(self, asset: Asset) -> bool:
        """Whether no other asset could stand in for this one."""
        needed = (
            member.requires(asset) if isinstance(member, Condition) else member == asset
            for member in self.members
        )
        return any(needed) if self.needs_all else all(needed)
