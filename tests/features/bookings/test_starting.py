"""A start whose days leave a question open says which one."""

from datetime import time
from types import SimpleNamespace

import pytest

from bot.features.bookings import service
from bot.features.bookings.model import Booking, BookingSpec, Occurrence, Repeat, Schedule
from bot.features.days.rules.plan import Preview
from bot.kernel import clock
from bot.kernel.errors import Refusal
from bot.kernel.model.dags import Dag
from bot.kernel.policy import Person

DAG = Dag("default", "orders")


@pytest.mark.parametrize(
    ("question", "said"),
    [
        ({"zones": ("UTC", "Europe/London")}, "which time zone"),
        ({"intervals": ("", "1 day")}, "which kind of schedule"),
    ],
)
def test_the_refusal_names_what_is_not_known(monkeypatch, question, said):
    spec = BookingSpec(schedule=Schedule(repeat=Repeat.DAILY, zone="UTC", at=time(2)), days="yesterday")
    booking = Booking(
        id=1, **DAG.ref._asdict(), user_id="U1", user_name="jane", channel="C1", spec=spec, request_pk=1
    )
    draft = SimpleNamespace(fields=(), wants_run_id=False, secret_names=())
    declared = SimpleNamespace(details=SimpleNamespace(dag=DAG), declaration=SimpleNamespace(defaults={}))
    monkeypatch.setattr(service, "new_draft", lambda *_: draft)
    monkeypatch.setattr(
        service,
        "build_preview",
        lambda _engine, _actor, dag, wish, key: Preview(form_id=key, dag=dag, wish=wish, **question),
    )
    with pytest.raises(Refusal, match=said):
        service.start(None, Person("U1"), Occurrence(booking, clock.now()), declared)
