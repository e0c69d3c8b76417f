"""Taking, handing over, resolving and escalating an incident, and finding its runbook."""

from datetime import UTC, datetime, timedelta

import pytest

from bot.features.alerts.model import Finding, Subscription
from bot.features.alerts.rules import lifecycle, ownership
from bot.features.alerts.rules.audience import Audience, Listener
from bot.features.alerts.rules.conditions import AlertCondition
from bot.features.alerts.rules.lifecycle import Decision, Transition
from bot.features.alerts.views import alerts
from bot.features.oncall.service import runbook_in
from bot.kernel.errors import Refusal
from bot.kernel.model.dags import DagRef, Selector
from bot.kernel.policy import Person
from bot.kernel.settings.file import AlertOptions, Event

NOW, MINUTE, DAY = datetime(2026, 3, 1, 12, tzinfo=UTC), timedelta(minutes=1), timedelta(days=1)
JANE, SAM, ADA = Person("U1", "jane"), Person("U2", "sam"), Person("U3", "ada")
OPEN = lifecycle.new("C1", Event.FAILURE, DagRef("prod", "sales"), "sales", NOW, NOW)
JANES = ownership.hand(OPEN, JANE, JANE, OPEN.channel).incident
WATCH = Subscription(
    id=1,
    channel="C1",
    maker_id="U1",
    user_id="U1",
    selector=Selector("dag", "sales"),
    options=AlertOptions(escalate_to=("U3", "S1"), escalate_minutes=15),
    since=NOW - DAY,
)
HEARD, MUTED = (Audience((Listener(WATCH, (), is_muted),)) for is_muted in (False, True))


def test_a_change_of_hands_pings_those_concerned_but_never_whoever_clicked():
    assert ownership.hand(OPEN, JANE, JANE, OPEN.channel).ping == ()
    assert ownership.hand(JANES, JANE, JANE, OPEN.channel) is None
    assert ownership.hand(JANES, JANE, SAM, OPEN.channel).ping == (SAM.id,)
    assert ownership.hand(JANES, SAM, SAM, OPEN.channel).ping == (JANE.id,)
    assert ownership.hand(JANES, ADA, SAM, OPEN.channel).ping == (SAM.id, JANE.id)
    assert ownership.resolve(JANES, JANE, "", NOW).ping == ()
    assert ownership.resolve(JANES, SAM, "", NOW).ping == (JANE.id,)


def test_a_note_stays_text_loses_its_secrets_and_is_not_for_a_shared_channel():
    resolved = ownership.resolve(JANES, JANE, "<!channel> it was password=hunter2", NOW).incident
    shown, shared = (
        alerts.alert(0, alerts.AlertDisplay(resolved, without_details=one), ()).markup()
        for one in (False, True)
    )
    assert "&lt;!channel&gt; it was" in shown
    assert "hunter2" not in shown
    assert "it was" not in shared
    with pytest.raises(Refusal, match="resolved already"):
        ownership.hand(resolved, SAM, SAM, OPEN.channel)


def test_the_owner_is_pinged_with_news_but_not_twice_nor_every_minute():
    first = ownership.with_owner(Decision(JANES, Transition.FAILED_AGAIN), (), NOW)
    assert first.ping == (JANE.id,)
    again = Decision(first.incident, Transition.FAILED_AGAIN)
    assert ownership.with_owner(again, (), NOW + MINUTE).ping == ()
    assert ownership.with_owner(again, (), NOW + 10 * MINUTE).ping == (JANE.id,)
    assert ownership.with_owner(Decision(first.incident, Transition.ENDED), (), NOW).ping == (JANE.id,)
    assert ownership.with_owner(Decision(JANES, Transition.ENDED), [JANE.id], NOW).ping == ()
    assert ownership.with_owner(Decision(JANES), (), NOW).ping == ()


def test_an_alert_that_nobody_takes_is_escalated_once():
    def escalate(incident, audience, now):
        return ownership.escalate(incident, ownership.escalation_times(incident, audience, NOW), now)

    assert escalate(OPEN, HEARD, NOW + 14 * MINUTE) is None
    escalated = escalate(OPEN, HEARD, NOW + 15 * MINUTE)
    assert escalated.ping == ("U3", "S1")
    for incident, audience in ((escalated.incident, HEARD), (JANES, HEARD), (OPEN, MUTED)):
        assert escalate(incident, audience, NOW + DAY) is None


def test_a_resolved_deadline_stays_resolved_until_the_next_is_missed():
    def missed(deadline):
        return AlertCondition("sales", [], [WATCH], Finding(deadline=deadline), "sales")

    told = missed(NOW).incident("C1", "prod", Event.DEADLINE, NOW)
    resolved = ownership.resolve(told, JANE, "", NOW + MINUTE).incident
    assert resolved.is_condition_active
    assert ownership.is_same_condition(resolved, missed(NOW))
    assert not ownership.is_same_condition(resolved, missed(NOW + DAY))


def test_whoever_took_a_warning_has_the_missed_deadline():
    warning = JANES.model_copy(update={"finding": Finding(deadline=NOW)})
    for deadline, owner in ((NOW, JANE.id), (NOW + DAY, "")):
        missed = OPEN.model_copy(update={"finding": Finding(deadline=deadline)})
        assert ownership.inherit(missed, [warning]).ownership.owner_id == owner


URL = "https://wiki.example.com/sales_(daily)"


@pytest.mark.parametrize(
    ("doc", "url"),
    [
        (f"See the [docs](https://example.com) and the [Runbook]({URL}).", URL),
        (f'[on-call run book]({URL} "Title")', URL),
        (f"**Runbook:** {URL}.", URL),
        (f"### Runbook\n\n<{URL}>", URL),
        (f"Runbook: [the wiki]({URL})", URL),
        (f"[runbook]: {URL}", URL),
        (f'<a href="{URL}">Runbook</a>', URL),
        ("There is no runbook. See https://example.com", ""),
        ("[runbook](javascript:alert(1))", ""),
        ("[runbook](https://me:secret@example.com/x)", ""),
        ("[runbook](../runbook.md)", ""),
    ],
)
def test_a_runbook_is_a_link_with_that_label(doc, url):
    assert runbook_in(doc) == url
