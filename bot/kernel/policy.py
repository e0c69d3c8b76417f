"""Who may do what. `Policy.decide` is the only place that says so."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from fnmatch import fnmatchcase
from typing import NamedTuple

from bot.kernel.model.dags import Dag

MEMBERS = "members"
# Whom a refusal sends people to, where the settings name nobody.
DEFAULT_CONTACT = "whoever runs dagbot"


class Right(StrEnum):
    VIEW = "view"
    TRIGGER = "trigger"
    LOGS = "logs"
    RETRY = "retry"
    OPERATE = "operate"
    APPROVE = "approve"


# One right, or several of which any one is enough.
Rights = Right | tuple[Right, ...]
# What it takes to post or change something that other people see. `view` alone does neither.
TRIGGER_OR_RETRY = (Right.TRIGGER, Right.RETRY)


def quoted(right: Rights) -> str:
    return " or ".join(f"“{one}”" for one in (right if isinstance(right, tuple) else (right,)))


class Person(NamedTuple):
    id: str
    name: str = ""
    real_name: str = ""
    zone: str = "UTC"
    # A full member of this workspace: no guest, bot or outsider.
    is_member: bool = False
    is_active: bool = True
    # Only the user groups that the policy names.
    groups: frozenset[str] = frozenset()
    # Slack did not answer about them, so `groups` may lack some.
    has_unread_groups: bool = False


@dataclass(frozen=True)
class Rule:
    name: str
    who: Sequence[str] = ()
    allow: Sequence[Right] = ()
    # Each list that is not empty narrows the rule.
    dags: Sequence[str] = ()
    tags: Sequence[str] = ()
    airflows: Sequence[str] = ()
    channels: Sequence[str] = ()
    second_person: bool = False

    def names(self, person: Person) -> bool:
        if not person.is_active:
            return False
        return person.id in self.who or (
            person.is_member and (MEMBERS in self.who or not person.groups.isdisjoint(self.who))
        )

    def covers(self, dag: Dag) -> bool:
        return (
            (not self.airflows or dag.airflow in self.airflows)
            and (not self.dags or any(fnmatchcase(dag.dag_id.lower(), glob.lower()) for glob in self.dags))
            and (not self.tags or not {t.lower() for t in dag.tags}.isdisjoint(map(str.lower, self.tags)))
        )

    @property
    def covers_all(self) -> bool:
        return not (self.dags or self.tags or self.airflows)

    def holds_in(self, channel: str | None) -> bool:
        return not self.channels or channel in self.channels

    def grants(self, right: Rights, own_run: bool) -> bool:
        if isinstance(right, tuple):
            return any(self.grants(one, own_run) for one in right)
        if right is Right.VIEW:
            return bool(self.allow)
        if right in (Right.LOGS, Right.RETRY):
            return right in self.allow or self.grants(Right.OPERATE, own_run)
        return right in self.allow or (right is Right.OPERATE and own_run and Right.TRIGGER in self.allow)


class Decision(NamedTuple):
    allowed: bool
    reason: str


@dataclass(frozen=True)
class Policy:
    rules: Sequence[Rule]
    contact: str = DEFAULT_CONTACT

    @property
    def groups(self) -> set[str]:
        return {name for rule in self.rules for name in rule.who if name.startswith("S")}

    def decide(
        self, person: Person, right: Rights, dag: Dag | None, channel: str | None, own_run: bool = False
    ) -> Decision:
        """With no DAG, the question is whether the person has this right for any."""
        granting = [rule for rule in self._granting(person, right, own_run) if not dag or rule.covers(dag)]
        if rule := next((rule for rule in granting if rule.holds_in(channel)), None):
            return Decision(True, f"Granted by {rule.name}.")
        if person.has_unread_groups and person.is_member and person.is_active:
            in_all = person._replace(groups=frozenset(self.groups), has_unread_groups=False)
            if self.decide(in_all, right, dag, channel, own_run).allowed:
                return Decision(False, GROUPS_UNREAD)
        ask = f"Ask {self.contact} for it."
        if not any(rule.names(person) for rule in self.rules):
            if person.is_active and not person.is_member:
                return Decision(
                    False, "Guests and people from other workspaces need to be listed by name. " + ask
                )
            return Decision(False, f"You have no access to this bot. {ask}")
        subject = f" for {dag.dag_id}" if dag and self.viewable(person, channel)(dag) else ""
        if granting:
            return Decision(
                False, f"You have the {quoted(right)} right{subject} only in certain channels, not here."
            )
        return Decision(False, f"You need the {quoted(right)} right{subject}. {ask}")

    def viewable(
        self, person: Person, channel: str | None, right: Rights = Right.VIEW
    ) -> Callable[[Dag], bool]:
        """`decide`, prepared once to filter thousands of DAGs."""
        if self.covers_all(person, channel, right):
            return lambda dag: True
        rules = self.rules_for(person, channel, right)
        return lambda dag: any(rule.covers(dag) for rule in rules)

    def covers_all(self, person: Person, channel: str | None, right: Rights) -> bool:
        """They have this right for every DAG, also for any that is added later."""
        return any(rule.covers_all for rule in self.rules_for(person, channel, right))

    def viewable_by_all(self, channel: str) -> Callable[[Dag], bool]:
        """What every member may view there, or everyone whom a rule lets in."""
        of_members = self.viewable(Person("", is_member=True), channel)
        granting = [rule for rule in self.rules if rule.allow and rule.holds_in(channel)]
        return lambda dag: of_members(dag) or (bool(granting) and all(rule.covers(dag) for rule in granting))

    def is_admin(self, person: Person, channel: str | None) -> bool:
        """They may operate and approve on every DAG, as `DAGBOT_ADMINS` may."""
        return all(self.covers_all(person, channel, right) for right in (Right.OPERATE, Right.APPROVE))

    def rules_for(self, person: Person, channel: str | None, right: Rights) -> list[Rule]:
        return [rule for rule in self._granting(person, right, False) if rule.holds_in(channel)]

    def holders(self, right: Right, dag: Dag, channel: str | None) -> list[str]:
        """The people and groups that are given this right by name."""
        rules = [
            rule for rule in self.rules if right in rule.allow and rule.covers(dag) and rule.holds_in(channel)
        ]
        return list(dict.fromkeys(name for rule in rules for name in rule.who if name != MEMBERS))

    def needs_second_person(self, dag: Dag) -> bool:
        return any(rule.second_person and rule.covers(dag) for rule in self.rules)

    def _granting(self, person: Person, right: Rights, own_run: bool) -> list[Rule]:
        return [rule for rule in self.rules if rule.grants(right, own_run) and rule.names(person)]


GROUPS_UNREAD = (
    "Slack did not say which user groups you are in, so your access could not be checked. "
    "Try again in a minute."
)
