"""Who may subscribe, mute and own an alert. In this process, with an Airflow that is never called."""

from dataclasses import replace
from types import SimpleNamespace

import pytest

from bot.app.serve import build_engine
from bot.features.alerts.model import KnownRights, Ownership
from bot.features.alerts.rules import audience, lifecycle
from bot.features.alerts.service import mutes, subscriptions
from bot.features.alerts.service.audience import read_audiences
from bot.features.alerts.service.display import subscriptions_report
from bot.features.alerts.service.subscriptions import update_rights
from bot.features.alerts.store import incidents
from bot.features.alerts.store import subscriptions as alerts
from bot.features.oncall import service as oncall_service
from bot.features.oncall.sections import open_alerts
from bot.kernel import access, clock
from bot.kernel.access import Actor, usable_blocks
from bot.kernel.errors import Refusal
from bot.kernel.model.dags import Dag, Selector
from bot.kernel.policy import Policy
from bot.kernel.settings.file import AlertOptions, Event
from bot.kernel.settings.load import load_settings
from tests.support.bot import Bot

CHANNEL = "C0PIPELINES"
SALES, PAYROLL = DAGS = Dag("default", "sales"), Dag("default", "payroll", tags=("hr",))
EVERY_DAG, NEEDED = Selector("pattern", "*"), "You need the “trigger” or “retry” right"
RULES = """
    rules = [
        { who = "members", allow = ["view", "logs", "approve"] },
        { who = "U00SAMLEE", allow = "retry", dags = "sales" },
        { who = "U00ADAOPS", allow = "operate" },
    ]
"""


@pytest.fixture
def engine(tmp_path, slack, monkeypatch):
    nowhere = {"AIRFLOW_URL": slack.url, "AIRFLOW_USERNAME": "none", "AIRFLOW_PASSWORD": "none"}
    bot = Bot(
        tmp_path,
        slack,
        SimpleNamespace(environment=lambda: nowhere),
        RULES,
        DAGBOT_ALLOW="",
        DAGBOT_ADMINS="",
    )
    monkeypatch.chdir(tmp_path)
    for name, value in bot.settings.items():
        monkeypatch.setenv(name, value)
    engine = build_engine(load_settings())
    engine.environment("default").catalog.replace(list(DAGS))
    yield engine
    engine.db.close()


@pytest.fixture
def viewer(engine, jane):
    """She is in @data-team."""
    return Actor(engine.directory.person(jane.id), CHANNEL)


@pytest.fixture
def on_call(engine, sam):
    return Actor(engine.directory.person(sam.id), CHANNEL)


@pytest.fixture
def operator(engine, ada):
    return Actor(engine.directory.person(ada.id), CHANNEL)


def subscribe(engine, actor, selector=EVERY_DAG, channel=CHANNEL, **options):
    return subscriptions.subscribe(engine, actor, channel, selector, AlertOptions(**options)).subscription


def covered(engine, channel=CHANNEL):
    with engine.db.read() as db:
        here = alerts.subscriptions_in(db, channel)
    return [dag for dag in DAGS if read_audiences(engine, here, [dag])]


def old_subscription(engine, actor):
    """With its rights as 0.2.0 stored them."""
    stored = {"scopes": [{"dags": [], "tags": [], "airflows": []}], "groups": [], "is_member": True}
    with engine.db.write() as db:
        added = alerts.subscribe(db, CHANNEL, actor.person.id, EVERY_DAG, AlertOptions())
        return alerts.set_rights(db, added.id, actor.person.id, KnownRights(**stored))


def alert(engine, channel=CHANNEL, **values):
    incident = lifecycle.new(channel, Event.STALE, PAYROLL.ref, "payroll", clock.now(), clock.now())
    with engine.db.write() as db:
        return incidents.save(db, incident.model_copy(update=values)).id


def offered(engine, actor, blocks):
    rows = [one.get("elements") or [one.get("accessory")] for one in usable_blocks(engine, actor, blocks)]
    controls = [one for row in rows for one in row if one and "action_id" in one]
    return [one["text"]["text"] for control in controls for one in control.get("options", [control])]


@pytest.mark.parametrize(
    "selector", [Selector("dag", "payroll", "default"), Selector("tag", "hr"), Selector("pattern", "pay*")]
)
def test_a_channel_is_subscribed_only_with_the_right_for_that_dag(
    engine, viewer, on_call, operator, selector
):
    for actor in (viewer, on_call):
        with pytest.raises(Refusal, match=f"{NEEDED} for payroll.*in your DM"):
            subscribe(engine, actor, selector)
    assert covered(engine) == []
    subscribe(engine, operator, selector)
    assert covered(engine) == [PAYROLL]


def test_a_pattern_is_no_way_round_the_right(engine, viewer, on_call):
    with pytest.raises(Refusal, match=NEEDED):
        subscribe(engine, viewer, Selector("pattern", "not_there_yet_*"))
    made = subscribe(engine, on_call)
    update_rights(engine, made, on_call.person)
    assert covered(engine) == [SALES]
    assert subscriptions.left_out(engine, on_call, made) == [PAYROLL]
    with pytest.raises(Refusal, match=f"{NEEDED} for payroll"):
        subscriptions.change(engine, on_call, made.id, Selector("tag", "hr"), made.options)


def test_a_new_subscription_stops_when_its_person_is_left_with_view(engine, viewer, on_call):
    made, policy = subscribe(engine, on_call), engine.settings.policy
    assert audience.check_rights(policy, made, viewer.person, DAGS).change is audience.Change.RIGHTS_CUT
    assert not any(map(audience.viewable(policy, made, viewer.person), DAGS))


@pytest.mark.parametrize("option", ["mentions", "escalate_to"])
def test_a_viewer_subscribes_their_dm_but_reaches_nobody_else_through_it(engine, viewer, jane, sam, option):
    dm = engine.directory.dm(jane.id)
    made = subscribe(engine, viewer, channel=dm)
    assert covered(engine, dm) == list(DAGS)
    subscriptions.change(engine, viewer, made.id, EVERY_DAG, AlertOptions(**{option: (jane.id,)}))
    mutes.mute_subscription(engine, viewer, made.id, 3600)
    mutes.mute_incident(engine, viewer, alert(engine, dm), 3600)
    with pytest.raises(Refusal, match=NEEDED):
        subscriptions.change(engine, viewer, made.id, EVERY_DAG, AlertOptions(**{option: (sam.id,)}))


def test_a_viewers_old_subscription_goes_on_and_they_can_only_remove_it(engine, viewer):
    old = old_subscription(engine, viewer)
    update_rights(engine, old, viewer.person)
    assert covered(engine) == list(DAGS)
    for change in (
        lambda: subscriptions.change(engine, viewer, old.id, EVERY_DAG, AlertOptions(events=(Event.SLOW,))),
        lambda: subscriptions.take_over(engine, viewer, old.id),
        lambda: mutes.mute_subscription(engine, viewer, old.id, 3600),
        lambda: mutes.mute_incident(engine, viewer, alert(engine), 3600),
    ):
        with pytest.raises(Refusal, match=NEEDED):
            change()
    assert offered(engine, viewer, subscriptions_report(engine, viewer, 0)["blocks"]) == ["Remove"]
    subscriptions.remove(engine, viewer, old.id)
    assert covered(engine) == []


def test_an_edit_never_drops_dags_of_an_old_subscription_unsaid(engine, on_call):
    old = old_subscription(engine, on_call)
    with pytest.raises(Refusal, match=f"{NEEDED} for payroll"):
        subscriptions.change(engine, on_call, old.id, EVERY_DAG, AlertOptions(events=(Event.SLOW,)))


def test_an_alert_needs_the_right_for_its_own_dag(engine, viewer, on_call, operator):
    pk = alert(engine, mentions=("U0SOMEONE",))
    for actor in (viewer, on_call):
        with pytest.raises(Refusal, match=f"{NEEDED} for payroll"):
            oncall_service.take(engine, actor, pk)
        with pytest.raises(Refusal, match=NEEDED):
            oncall_service.resolve(engine, actor, pk, "")
        assert offered(engine, actor, open_alerts(engine, actor, "")) == []
    assert offered(engine, operator, open_alerts(engine, operator, "")) == [
        "I'm on it",
        "Hand to…",
        "Resolve",
    ]


@pytest.mark.parametrize(
    "called_on",
    [
        {"mentions": ("U0JANEDOE",)},
        {"mentions": ("S0DATATEAM",)},
        {"ownership": Ownership(escalated_to=("S0DATATEAM",))},
        {"channel": "D0JANE", "subscriber_id": "U0JANEDOE"},
    ],
)
def test_whom_an_alert_mentions_may_take_and_resolve_it_but_not_hand_it_on(engine, viewer, sam, called_on):
    pk = alert(engine, **called_on)
    assert offered(engine, viewer, open_alerts(engine, viewer, "")) == ["I'm on it", "Resolve"]
    with pytest.raises(Refusal, match=NEEDED):
        oncall_service.hand_to(engine, viewer, pk, sam.id)
    oncall_service.take(engine, viewer, pk)
    oncall_service.resolve(engine, viewer, pk, "")
    with engine.db.read() as db:
        assert incidents.rows.one(db, pk).ownership.resolved_by == "jane.doe"


def test_a_hand_over_counts_as_a_mention_even_after_another_has_taken_the_alert(
    engine, viewer, operator, jane
):
    pk = alert(engine)
    oncall_service.hand_to(engine, operator, pk, jane.id)
    oncall_service.take(engine, operator, pk)
    oncall_service.take(engine, viewer, pk)
    with engine.db.read() as db:
        assert incidents.rows.one(db, pk).ownership.owner_id == jane.id


def test_a_member_whom_no_rule_names_can_own_only_an_alert_that_mentions_them(engine, jane, slack):
    engine.settings = replace(engine.settings, policy=Policy([]))
    actor = access.admit(engine, jane.id, CHANNEL, oncall_service.TAKE, any_member=True)
    with pytest.raises(Refusal, match="no access"):
        oncall_service.take(engine, actor, alert(engine, channel="C0OTHER"))
    pk = alert(engine, mentions=(jane.id,))
    oncall_service.take(engine, actor, pk)
    oncall_service.resolve(engine, actor, pk, "")
    with engine.db.read() as db:
        assert incidents.rows.one(db, pk).ownership.resolved_by == "jane.doe"
    with pytest.raises(Refusal, match="listed by name"):
        access.admit(engine, slack.person("gus.guest").id, CHANNEL, oncall_service.TAKE, any_member=True)
