import time

from bot.kernel.environment import DagCache
from bot.kernel.model.dags import Dag

PAUSED, ACTIVE = Dag("default", "sales", is_paused=True), Dag("default", "sales", is_paused=False)


def test_a_list_does_not_undo_what_was_learned_while_it_was_read():
    cache, asked_at = DagCache(None, None), time.monotonic() - 1
    cache.remember(ACTIVE)
    cache.replace([PAUSED], asked_at)
    assert cache.snapshot() == [ACTIVE]


def test_a_later_list_replaces_it():
    cache = DagCache(None, None)
    cache.remember(ACTIVE)
    cache.replace([PAUSED], time.monotonic() + 1)
    assert cache.snapshot() == [PAUSED]
