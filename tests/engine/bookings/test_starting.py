"""A start whose days leave a question open says which one."""

from datetime import time
from types import SimpleNamespace

import pytest

from bot.core import clock
from bot.core.bookings.booking import Booking, Terms, Turn
from bot.core.bookings.schedule import Repeat, Schedule
from bot.core.errors import Refusal
from bot.core.forms.day_preview import Preview
from bot.core.model.dags import Dag
from bot.core.security.access import Person
from bot.engine.bookings import starting
from bot.engine.runtime.access import Actor

DAG = Dag("default", "orders")


@pytest.mark.parametrize(
    ("question", "said"),
    [
        ({"zones": ("UTC", "Europe/London")}, "which time zone"),
        ({"intervals": ("", "1 day")}, "which kind of schedule"),
    ],
)
def test_the_refusal_names_what_is_not_known(monkeypatch, question, said):
    terms = Terms(schedule=Schedule(repeat=Repeat.DAILY, zone="UTC", at=time(2)), days="yesterday")
    booking = Booking(
        id=1, **DAG.ref._asdict(), user_id="U1", user_name="jane", channel="C1", terms=terms, request_pk=1
    )
    draft = SimpleNamespace(fields=(), wants_run_id=False, secret_names=())
    declared = SimpleNamespace(details=SimpleNamespace(dag=DAG), declaration=SimpleNamespace(defaults={}))
    monkeypatch.setattr(starting, "new_draft", lambda *_: draft)
    monkeypatch.setattr(
        starting.day_previews,
        "surveyed",
        lambda _engine, _actor, dag, wish, key: Preview(form_id=key, dag=dag, wish=wish, **question),
    )
    with pytest.raises(Refusal, match=said):
        starting.start(None, Actor(Person("U1"), "C1", Turn(booking, clock.now())), declared)
