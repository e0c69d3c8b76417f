"""A read that falls short says so."""

from types import SimpleNamespace

import pytest

from bot.airflow.errors import Forbidden, NotFound, ServerError
from bot.airflow.paging import read_all, read_first, read_singly, read_up_to
from bot.airflow.payloads import PoolRow
from bot.airflow.xcoms import RunOutputs
from bot.kernel.facts import Gap, known
from bot.kernel.model.runs import RunRef
from bot.kernel.model.xcoms import MAX_COPIES, Obstacle, Source
from tests.support.adapter import adapter_for
from tests.support.memory_airflow import Dag, Task

RUN = RunRef("default", "sales", "run")


def serving(collection, rows, page_limit=100, has_total=True, errors=None):
    """A session for one list. `errors` is by the position of a row that cannot be sent."""

    def call(_method, _path, query):
        start, stop = query["offset"], query["offset"] + min(query["limit"], page_limit)
        for position, error in (errors or {}).items():
            if start <= position < stop:
                raise error
        return {collection: rows[start:stop], "total_entries": len(rows) if has_total else None}

    return SimpleNamespace(call=call, parse=lambda model, row: model.model_validate(row), label="Airflow")


def pools(count, **options):
    return serving("pools", [{"name": f"p{n}", "slots": 1} for n in range(count)], **options)


def copies(count, **options):
    rows = [{"dag_id": "sales", "task_id": "count", "map_index": n} for n in range(count)]
    return RunOutputs(serving("xcom_entries", rows, **options))


@pytest.mark.parametrize("has_total", [True, False])
@pytest.mark.parametrize("page_limit", [1, 7, 100])
def test_a_list_is_complete_exactly_when_all_its_rows_were_read(has_total, page_limit):
    for count in (0, 1, 19, 20, 21, 150):
        session = pools(count, page_limit=page_limit, has_total=has_total)
        assert len(read_all(session, PoolRow, "/pools", {}, lambda row: row)) == count
        capped = read_up_to(session, PoolRow, "/pools", {}, 20)
        assert len(known(capped)) == min(count, 20)
        assert getattr(capped, "gap", None) is (Gap.LIMIT if count > 20 else None)


def test_a_row_that_comes_twice_does_not_hide_that_there_are_more():
    session = serving("pools", [{"name": name, "slots": 1} for name in "abbcd"], page_limit=2)
    assert read_up_to(session, PoolRow, "/pools", {}, 3).gap is Gap.LIMIT


def test_only_the_newest_rows_may_be_read_without_saying_that_there_are_more():
    assert len(read_first(pools(9), PoolRow, "/pools", {"order_by": "-id"}, 3)) == 3
    with pytest.raises(AssertionError):
        read_first(pools(9), PoolRow, "/pools", {"order_by": "id"}, 3)


def test_rows_that_are_read_one_by_one_say_what_was_left_out():
    assert len(read_singly(pools(3), PoolRow, "/pools").value) == 3
    broken = read_singly(pools(3, errors={1: ServerError("500")}), PoolRow, "/pools")
    assert ([pool.name for pool in broken.found], broken.gap) == (["p0", "p2"], Gap.ERROR)
    assert read_singly(pools(101), PoolRow, "/pools").gap is Gap.LIMIT


def test_a_low_page_limit_does_not_cut_a_mapped_result_short():
    result = copies(MAX_COPIES + 1, page_limit=10).read(RUN, Source("count", "key"), ())
    assert result is Obstacle.TOO_MANY_COPIES


def test_a_list_of_results_says_when_it_was_cut_or_refused():
    assert [source.task_id for source in copies(3).offered(RUN).value] == ["count"]
    assert copies(1001).offered(RUN).gap is Gap.LIMIT
    refused = copies(3, errors={0: Forbidden("403")})
    assert refused.offered(RUN).gap is Gap.NO_RIGHT
    assert refused.read(RUN, Source("count", "key"), ()) is Obstacle.FORBIDDEN


def test_refused_pools_and_outputs_are_not_empty_lists(memory_airflow):
    memory_airflow.proxy.refuse(403, "/pools|/xcomEntries")
    api = adapter_for(memory_airflow)
    assert (api.full_pools().gap, api.published_outputs(RUN).gap) == (Gap.NO_RIGHT, Gap.NO_RIGHT)


def test_an_inactive_dag_is_not_said_to_have_lost_its_file(memory_airflow):
    api = adapter_for(memory_airflow)
    for name in ("gone", "broken"):
        memory_airflow.declare(name, Dag(name, Task("load")))
    memory_airflow.declare("gone")
    with pytest.raises(NotFound, match="It does not say why"):
        api.dag("gone")
    memory_airflow.declare("broken", import_error="SyntaxError")
    memory_airflow.proxy.refuse(403, "/importErrors")
    with pytest.raises(NotFound, match="failed to import"):
        api.dag("broken")
