from types import SimpleNamespace

import pytest

from bot.kernel.model.dags import Dag
from bot.kernel.policy import Person, Policy, Right, Rule
from bot.slack.directory import Directory

SALES, PAYROLL = Dag("prod", "Sales_daily", tags=("Finance",)), Dag("prod", "payroll")
ANALYST = Person("U1", is_member=True, groups=frozenset({"S1"}))
POLICY = Policy(
    [
        Rule("rule 1", ["S1"], [Right.TRIGGER], dags=["sales_*"], airflows=["prod"]),
        Rule("rule 2", ["members"], [Right.OPERATE], tags=["finance"], channels=["C1"]),
    ]
)


@pytest.mark.parametrize(
    ("person", "right", "dag", "channel", "own", "reason"),
    [
        (ANALYST, Right.TRIGGER, SALES, None, False, "Granted by rule 1"),
        (ANALYST, Right.OPERATE, SALES, "C2", True, "Granted by rule 1"),
        (ANALYST, Right.OPERATE, SALES, "C1", False, "Granted by rule 2"),
        (ANALYST, Right.OPERATE, SALES, "C2", False, "only in certain channels"),
        (ANALYST, Right.APPROVE, SALES, "C1", False, "need the “approve” right for Sales_daily"),
        (ANALYST, Right.VIEW, PAYROLL, "C1", False, "need the “view” right. "),
        (ANALYST, Right.TRIGGER, SALES._replace(airflow="staging"), "C2", False, "need the “trigger” right"),
        (ANALYST._replace(is_member=False), Right.VIEW, SALES, "C1", False, "listed by name"),
        (ANALYST._replace(is_active=False), Right.VIEW, SALES, "C1", False, "no access"),
    ],
)
def test_what_no_rule_grants_is_refused_with_what_is_missing(person, right, dag, channel, own, reason):
    decision = POLICY.decide(person, right, dag, channel, own)
    assert reason in decision.reason
    assert decision.allowed == reason.startswith("Granted")
    assert own or POLICY.viewable(person, channel, right)(dag) == decision.allowed


def test_leaving_a_group_or_the_company_is_noticed_within_five_minutes():
    now, user, members = [0], {"team_id": "T1"}, ["U1"]
    slack = SimpleNamespace(
        workspaces=lambda: ["T1"],
        open_dm=str,
        user=lambda _: user,
        groups=lambda *_: [{"id": "S1", "users": members}],
    )
    directory = Directory(slack, ["S1"], lambda: now[0])
    assert directory.person("U1") == ANALYST
    members.clear()
    user["deleted"], now[0] = True, 299
    assert directory.person("U1") == Person("U1", is_member=True, is_active=False)
