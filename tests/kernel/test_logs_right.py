import pytest

from bot.kernel.policy import Person, Policy, Right, Rule

ANALYST = Person("U1", is_member=True)


def may(given, wanted, own_run=False):
    return Policy([Rule("a rule", ["U1"], [given])]).decide(ANALYST, wanted, None, None, own_run).allowed


@pytest.mark.parametrize(
    ("given", "of_others", "of_own"),
    [
        (Right.VIEW, False, False),
        (Right.APPROVE, False, False),
        (Right.TRIGGER, False, True),
        (Right.LOGS, True, True),
        (Right.OPERATE, True, True),
    ],
)
def test_who_may_read_logs(given, of_others, of_own):
    assert (may(given, Right.LOGS), may(given, Right.LOGS, own_run=True)) == (of_others, of_own)


def test_the_right_alone_allows_only_viewing_besides():
    assert [right for right in Right if may(Right.LOGS, right, own_run=True)] == [Right.VIEW, Right.LOGS]
