"""Whose rights a subscription goes by, twins, and what is typed after /dag-watch."""

from datetime import UTC, datetime, time

import pytest

from bot.features.alerts.model import Subscription
from bot.features.alerts.rules import audience
from bot.features.alerts.rules.audience import Change
from bot.features.alerts.rules.command import read_command
from bot.kernel.model.dags import Dag, Selector
from bot.kernel.policy import Person, Policy, Right, Rule
from bot.kernel.settings.file import AlertOptions, Event

NOW = datetime(2026, 3, 1, tzinfo=UTC)
SALES, PAYROLL = DAGS = Dag("prod", "sales", tags=("open",)), Dag("prod", "payroll")
JANE = Person("U1", is_member=True, groups=frozenset({"S1"}))
# Slack also takes a deactivated account out of its groups.
DEACTIVATED = JANE._replace(is_active=False, groups=frozenset())
ALL, OPEN, NONE = (
    Policy([Rule("rule", who, [Right.VIEW], tags=tags)])
    for who, tags in ((["S1"], []), (["S1"], ["open"]), (["U2"], []))
)


def subscription(policy=ALL, channel="C1", selector="*", person=JANE, **options):
    return Subscription(
        id=1,
        channel=channel,
        maker_id=person.id,
        user_id=person.id,
        selector=Selector("pattern", selector),
        options=AlertOptions(**options),
        since=datetime(2026, 1, 1, tzinfo=UTC),
        rights=audience.rights_of(policy, person, channel, is_view_enough=True),
    )


def history(one, *steps):
    """At each check: what the channel is told, and which DAGs it hears of."""
    for policy, person in steps:
        rights, change = audience.check_rights(policy, one, person, filter(one.selector.matches, DAGS))
        one = one.model_copy(update={"rights": rights})
        yield change, list(filter(audience.viewable(policy, one, person), DAGS))


def test_alerts_outlive_an_account_but_not_the_rule_that_named_it():
    assert list(history(subscription(), (ALL, DEACTIVATED), (ALL, DEACTIVATED), (NONE, DEACTIVATED))) == [
        (Change.DEACTIVATED, [SALES, PAYROLL]),
        (Change.NONE, [SALES, PAYROLL]),
        (Change.RIGHTS_CUT, []),
    ]


def test_a_deactivated_guest_gains_no_members_rights():
    guest, members = Person("U2"), Rule("members", ["members"], [Right.VIEW])
    policy = Policy([members, Rule("guest", ["U2"], [Right.VIEW], tags=["open"])])
    gone = guest._replace(is_active=False, is_member=True)
    assert list(history(subscription(policy, person=guest), (policy, gone))) == [
        (Change.DEACTIVATED, [SALES])
    ]


def test_a_lost_right_is_told_once_and_so_is_its_return():
    assert list(history(subscription(), (OPEN, JANE), (OPEN, JANE), (ALL, JANE), (ALL, JANE))) == [
        (Change.RIGHTS_CUT, [SALES]),
        (Change.NONE, [SALES]),
        (Change.RIGHTS_BACK, [SALES, PAYROLL]),
        (Change.NONE, [SALES, PAYROLL]),
    ]


def test_a_rule_that_takes_none_of_its_dags_is_no_news():
    assert list(history(subscription(selector="sales*"), (OPEN, JANE))) == [(Change.NONE, [SALES])]


def test_leaving_a_group_just_before_the_account_goes_does_not_stop_alerts_for_good():
    left = JANE._replace(groups=frozenset())
    assert list(history(subscription(), (ALL, left), (ALL, DEACTIVATED)))[-1] == (
        Change.DEACTIVATED,
        [SALES, PAYROLL],
    )


@pytest.mark.parametrize(
    ("existing", "wanted", "is_twin"),
    [
        (subscription(events=(Event.FAILURE, Event.SLOW), mentions=("U3",), zone="Asia/Tokyo"), {}, True),
        (subscription(events=(Event.SLOW,)), {}, False),
        (subscription(), {"mentions": ("U3",)}, False),
        (subscription(selector="s*"), {}, False),
        (
            subscription(events=(Event.DEADLINE,), deadline=time(6)),
            {"events": (Event.DEADLINE,), "deadline": time(9)},
            False,
        ),
        # Its subscriber may view none of these DAGs.
        (subscription(person=Person("U9")), {}, False),
    ],
)
def test_a_twin_is_one_that_already_gives_all_that_is_asked(existing, wanted, is_twin):
    twin = audience.twin(ALL, [existing], Selector("pattern", "*"), AlertOptions(**wanted), DAGS)
    assert twin == (existing if is_twin else None)


def test_only_an_edit_that_asks_for_more_starts_afresh():
    old = subscription()
    assert audience.since_after_edit(old, old.selector, AlertOptions(mentions=("U3",)), NOW) == old.since
    assert audience.since_after_edit(old, old.selector, AlertOptions(events=(Event.SUCCESS,)), NOW) == NOW


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("", ("list", "")),
        ("List", ("list", "")),
        ("OFF", ("remove", "")),
        ("turn off", ("remove", "")),
        ("remove all", ("remove", "")),
        ("remove  sales_*", ("remove", "sales_*")),
        ("unsubscribe env:prod tag:x", ("remove", "env:prod tag:x")),
        ("sales off", ("remove", "sales")),
        ("add sales", ("add", "sales")),
        ("add off", ("add", "off")),
        ("tag: off", ("add", "tag: off")),
        ("remove_old_rows", ("add", "remove_old_rows")),
    ],
)
def test_commands_as_people_type_them(typed, meant):
    assert read_command(typed)[:2] == meant
