"""Chains over made-up facts, judged by their sentences. The adapter's tests have the real facts."""

import re
from datetime import UTC, date, datetime, timedelta
from itertools import product

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.features.upstream.model import Lineage, Subject
from bot.features.upstream.rules import UnreadableError, held_up_by, trace
from bot.features.upstream.views import LineageDisplay, follow_up, root_buttons, sentence
from bot.kernel.model.dags import Asset, Condition, Dag, GraphTask, Producer, ScheduleKind
from bot.kernel.model.runs import Awaited, Dependency, Run, RunRef, State, Task

DAY = datetime(2026, 12, 29, tzinfo=UTC)
EVE = DAY - timedelta(days=1)
END = DAY + timedelta(hours=26)
TODAY = date(2026, 12, 30)


class World:
    def __init__(self):
        self.dags, self.runs, self.task_lists, self.awaits = {}, [], {}, {}
        self.conditions, self.graphs, self.closed = {}, {}, set()

    def add(self, dag_id, state, *tasks, day=DAY):
        """Each task is a `Task`, or one with what it awaits."""
        self.dags.setdefault(dag_id, Dag("default", dag_id, schedule="Daily", kind=ScheduleKind.TIME))
        ref = RunRef("default", dag_id, f"{day:%m%d}")
        ended_at = END if state in ("failed", "success") else None
        self.runs.append(run := Run(ref=ref, state=State(state), logical_date=day, ended_at=ended_at))
        pairs = [(one, None) if isinstance(one, Task) else one for one in tasks]
        self.task_lists[ref] = [one for one, _ in pairs]
        self.awaits |= {(ref, one.task_id): awaited for one, awaited in pairs}
        return run

    def on_assets(self, dag_id, condition):
        self.dags[dag_id], self.conditions[dag_id] = (
            Dag("default", dag_id, schedule="Assets", kind=ScheduleKind.ASSET),
            condition,
        )

    def dag(self, dag_id):
        return self.dags.get(dag_id)

    def latest_runs(self, dag_id):
        if dag_id in self.closed:
            raise UnreadableError
        return [run for run in reversed(self.runs) if run.ref.dag_id == dag_id]

    def run(self, dag_id, run_id):
        return next((run for run in self.latest_runs(dag_id) if run.ref.run_id == run_id), None)

    def run_for(self, dag_id, day):
        return next((run for run in self.latest_runs(dag_id) if run.logical_date == day), None)

    def tasks(self, ref):
        return self.task_lists[ref]

    def graph(self, dag_id):
        return self.graphs.get(dag_id, [])

    def awaited(self, ref, waiter):
        return self.awaits[ref, waiter.task_id]

    def condition(self, dag_id):
        return self.conditions.get(dag_id)

    def consumers(self, dag_id):
        return [
            consumer
            for consumer, condition in self.conditions.items()
            if any(made.dag_id == dag_id for one in condition.assets() for made in one.producers)
        ]

    def waiting_runs(self, dag_id):
        return [
            ref
            for ref, tasks in self.task_lists.items()
            if any(
                one.state == "running" and one.waits_for_dag and one.dependency.dag_id == dag_id
                for one in tasks
            )
        ]


def task(task_id, state):
    return Task(task_id=task_id, state=state, ended_at=END if state in ("failed", "success") else None)


def sensor(dag_id, *days, state="running", task_ids=()):
    dependency = Dependency(dag_id=dag_id, task_ids=task_ids)
    waiter = Task(task_id=f"wait_{dag_id}", state=state, dependency=dependency, ended_at=END)
    return waiter, Awaited(dates=days)


def asset(name, maker="", has_arrived=False):
    producers = (Producer(dag_id=maker, task_id="publish"),) if maker else ()
    return Asset(name=name, has_arrived=has_arrived, producers=producers)


def all_of(*members):
    return Condition(needs_all=True, members=members)


def any_of(*members):
    return Condition(needs_all=False, members=members)


def chain_of(world, dag_id, run_id=""):
    return trace(world, Subject("default", dag_id, run_id))


def told(world, dag_id, run_id="", hidden=()):
    chain = chain_of(world, dag_id, run_id).seen_by(lambda dag_id: dag_id not in hidden)
    return re.sub(r"<!date[^>]*>", "T", sentence(chain, TODAY)).replace("`", "")


@pytest.fixture
def world():
    return World()


@pytest.fixture
def late_mart(world):
    world.add("ingest", "failed", task("extract", "failed"))
    world.add("clean", "running", sensor("ingest", DAY), task("publish", "none"))
    world.graphs["clean"] = [GraphTask(task_id="wait_ingest", downstream=("publish",))]
    world.on_assets("mart", all_of(asset("customers", has_arrived=True), asset("orders", "clean")))
    return world


def test_a_chain_leads_through_an_asset_and_a_sensor_to_the_failed_task(late_mart):
    assert told(late_mart, "mart") == (
        "For its next run, mart has customers, but lacks orders, which clean makes. "
        "clean waits for ingest (for Tue 29 Dec), which failed T in extract."
    )
    assert held_up_by(late_mart, late_mart.runs[0]) == (("clean", "mart"), False)


@pytest.mark.parametrize("hidden", ["clean", "ingest"])
def test_nothing_of_a_hidden_dag_or_of_what_lies_behind_it_is_kept(late_mart, hidden):
    family = {"parent": RunRef("default", hidden, "r"), "children": (RunRef("default", hidden, "r"),)}
    lineage = Lineage(chain=chain_of(late_mart, "mart"), held_up=(hidden,), **family)
    shown = LineageDisplay(lineage.seen_by(lambda dag_id: dag_id != hidden), "default", TODAY)

    message = str(follow_up(shown))
    assert "a DAG that cannot be named here." in message
    assert not any(word in message for word in (hidden, "ingest", "extract", "29 Dec"))
    assert root_buttons(shown) == []


def test_the_awaited_day_is_followed_and_not_the_latest_run(world):
    eve = world.add("ingest", "failed", task("extract", "failed"), day=EVE)
    today = world.add("ingest", "failed", task("other", "failed"))
    world.add("clean", "running", sensor("ingest", EVE))

    assert told(world, "clean") == "clean waits for ingest (for Mon 28 Dec), which failed T in extract."
    assert (held_up_by(world, eve).dag_ids, held_up_by(world, today).dag_ids) == (("clean",), ())


def test_a_run_that_is_not_shown_is_called_the_latest_and_is_not_blamed(world):
    failed = world.add("ingest", "failed", task("extract", "failed"))
    world.add("clean", "running", sensor("ingest"))

    assert told(world, "clean") == (
        "clean waits for ingest. Airflow does not show which run of it; "
        "the latest (for Tue 29 Dec) failed T in extract."
    )
    assert held_up_by(world, failed).dag_ids == ()


@pytest.mark.parametrize(
    ("dag", "expected"),
    [
        (None, "does not exist in Airflow."),
        ({"is_paused": True}, "is paused."),
        ({}, "has no run for that date yet. It runs only when triggered."),
        ({"has_import_errors": True}, "has no run for that date yet. Its file does not import."),
        (
            {"schedule": "Daily", "next_logical_date": DAY, "next_run_at": END},
            "has no run for that date yet. Its next run is due T.",
        ),
        (
            {"schedule": "Daily", "next_logical_date": END, "next_run_at": END},
            "has no run for that date, and whose schedule is past it.",
        ),
    ],
)
def test_a_missing_run_is_explained(world, dag, expected):
    world.add("clean", "running", sensor("ingest", DAY))
    if dag is not None:
        world.dags["ingest"] = Dag("default", "ingest", **dag)

    assert told(world, "clean") == f"clean waits for ingest (for Tue 29 Dec), which {expected}"


@pytest.mark.parametrize(
    ("awaited", "expected"),
    [
        ("load", "failed T in extract."),
        ("done", "finished done T."),
        ("optional", "skipped its task optional."),
        ("typo", "has no task typo."),
    ],
)
def test_only_what_the_awaited_task_needs_is_blamed(world, awaited, expected):
    states = {"aside": "failed", "extract": "failed", "load": "upstream_failed", "done": "success"}
    world.add("ingest", "failed", *(task(*one) for one in states.items()), task("optional", "skipped"))
    world.graphs["ingest"] = [GraphTask(task_id="extract", downstream=("load",))]
    world.add("clean", "running", sensor("ingest", DAY, task_ids=(awaited,)))

    assert told(world, "clean").endswith(f"which {expected}")


def test_of_several_waits_the_gravest_is_told(world):
    world.add("fine", "success")
    world.add("busy", "running", task("work", "running"))
    world.add("broken", "failed", task("extract", "failed"))
    world.add("clean", "running", *(sensor(name, DAY) for name in ("fine", "busy", "broken")))

    chain = chain_of(world, "clean")
    assert (chain.steps[0].task.task_id, chain.root.dag_id) == ("wait_broken", "broken")


def test_a_sensor_that_failed_is_the_root_once_its_upstream_has_succeeded(world):
    world.add("ingest", "success")
    world.add("clean", "failed", sensor("ingest", DAY, state="failed"))
    world.add("report", "running", sensor("clean", DAY))

    assert "which failed waiting for ingest (for Tue 29 Dec), which succeeded T." in told(world, "report")
    assert chain_of(world, "report").root.dag_id == "clean"


def test_a_failure_of_its_own_is_not_laid_on_upstream(world):
    world.add("ingest", "failed", task("extract", "failed"))
    world.add("clean", "failed", sensor("ingest", DAY, state="failed"), task("own", "failed"))

    assert not chain_of(world, "clean").leads_upstream


def test_a_timeout_that_skipped_a_sensor_leads_upstream(world):
    world.add("ingest", "queued")
    world.add("clean", "failed", sensor("ingest", DAY, state="skipped"))

    assert told(world, "clean") == "clean failed waiting for ingest (for Tue 29 Dec), which is queued."


def test_an_earlier_day_of_the_same_dag_is_no_cycle_but_mutual_waiting_is(world):
    world.add("daily", "failed", task("work", "failed"), day=EVE)
    world.add("daily", "running", sensor("daily", EVE))
    world.add("unshown", "running", sensor("unshown"))
    world.add("a", "running", sensor("b", DAY))
    world.add("b", "running", sensor("a", DAY))
    world.on_assets("x", all_of(asset("from_y", "y")))
    world.on_assets("y", all_of(asset("from_x", "x")))

    assert told(world, "daily").endswith("(for Mon 28 Dec), which failed T in work.")
    assert told(world, "unshown") == "unshown waits for unshown. Airflow does not show which run of it."
    for dag_id in "ax":
        assert told(world, dag_id).endswith("is earlier in this chain, so the waiting goes in a circle.")
        assert len(chain_of(world, dag_id).steps) == 3


def test_a_chain_stops_after_five_steps_both_ways(world):
    root = world.add("d7", "failed", task("extract", "failed"))
    for number in range(7):
        world.add(f"d{number}", "running", sensor(f"d{number + 1}", DAY))

    assert told(world, "d2").endswith("d7 (for Tue 29 Dec), which failed T in extract.")
    assert told(world, "d0").endswith(
        "d5 (for Tue 29 Dec), which waits too. The chain goes on, but I follow five steps at most."
    )
    assert held_up_by(world, root) == (("d6", "d5", "d4", "d3", "d2"), True)


def test_an_asset_with_an_alternative_is_told_as_one_and_holds_nothing_up(world):
    failed = world.add("clean", "failed", task("publish", "failed"))
    world.on_assets("mart", all_of(asset("rates"), any_of(asset("orders", "clean"), asset("feed"))))

    assert told(world, "mart") == (
        "For its next run, mart lacks rates and (either orders or feed). "
        "clean, which makes orders, failed T in publish."
    )
    assert held_up_by(world, failed).dag_ids == ()


def test_a_producer_that_has_succeeded_since_is_awaited_for_its_next_run(world):
    old = world.add("clean", "failed", task("publish", "failed"), day=EVE)
    world.add("clean", "success", task("publish", "success"))
    world.dags["clean"] = world.dags["clean"]._replace(next_run_at=END)
    world.add("mart", "success")
    world.on_assets("mart", all_of(asset("orders", "clean")))

    assert told(world, "mart").endswith("clean makes. clean is not running. Its next run is due T.")
    assert held_up_by(world, old).dag_ids == ()


def test_a_dag_that_airflow_keeps_from_the_bot_is_not_called_missing(world):
    world.add("clean", "running", sensor("ingest", DAY))
    world.closed.add("ingest")

    assert told(world, "clean") == "clean waits for ingest, which is closed to the bot's Airflow account."


NAMES = "abcd"
shapes = st.recursive(
    st.sampled_from(NAMES),
    lambda inner: st.tuples(st.booleans(), st.lists(inner, min_size=1, max_size=3)),
    max_leaves=8,
)


def build(shape, arrived):
    if isinstance(shape, str):
        return asset(shape, has_arrived=shape in arrived)
    return Condition(needs_all=shape[0], members=tuple(build(one, arrived) for one in shape[1]))


def holds(member, arrived):
    if isinstance(member, Asset):
        return member.name in arrived
    return (all if member.needs_all else any)(holds(one, arrived) for one in member.members)


@given(shapes, st.sets(st.sampled_from(NAMES)))
def test_what_is_lacking_is_exactly_what_would_still_meet_the_condition(shape, arrived):
    condition = all_of(build(shape, arrived))
    lacks = condition.unmet()

    assert (lacks is None) == holds(condition, arrived)
    for chosen in product([False, True], repeat=len(NAMES)) if lacks else ():
        more = {name for name, is_chosen in zip(NAMES, chosen, strict=True) if is_chosen}
        assert holds(lacks, more) == holds(condition, arrived | more)
    for one in lacks.assets() if lacks else ():
        assert lacks.requires(one) != holds(condition, set(NAMES) - {one.name})
