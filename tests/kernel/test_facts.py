from datetime import UTC, datetime, timedelta

from bot.kernel.facts import Complete, Gap, Partial, derived, known

NOW = datetime(2027, 1, 5, 9, tzinfo=UTC)
EARLIER = NOW - timedelta(minutes=5)


def test_a_derived_fact_is_as_old_as_its_oldest_source():
    assert derived(3, [Complete(1, NOW), Complete(2, EARLIER)]) == Complete(3, EARLIER)


def test_one_partial_source_makes_the_result_partial():
    sources = [Complete([1], EARLIER), Partial([], NOW, Gap.NO_RIGHT)]
    assert derived([1], sources) == Partial([1], EARLIER, Gap.NO_RIGHT)


def test_converting_a_fact_keeps_its_age_and_gap():
    counted = Partial(["a", "b"], EARLIER, Gap.LIMIT).map(len)
    assert counted == Partial(2, EARLIER, Gap.LIMIT)
    assert known(counted) == 2
