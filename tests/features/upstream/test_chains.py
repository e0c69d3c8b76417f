"""Chains over made-up facts, judged by their sentences. The adapter's tests have the real facts."""

import re
from datetime import UTC, date, datetime, timedelta
from itertools import product

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.features.upstream.model import Chain, Lineage, StepStatus, Subject
from bot.features.upstream.rules import UnreadableError, held_up_by, trace
from bot.features.upstream.views import LineageDisplay, follow_up, root_buttons, sentence
from bot.kernel.facts import Complete, Gap, Partial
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
        # Task groups by their IDs, and why the lists of the named reads are cut short.
        self.groups, self.gaps = {}, {}

    def fact(self, read, value):
        return Partial(value, END, self.gaps[read]) if read in self.gaps else Complete(value, END)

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

    def on_assets(self, dag_id, condition, kind=ScheduleKind.ASSET):
        self.dags[dag_id], self.conditions[dag_id] = (
            Dag("default", dag_id, schedule="Assets", kind=kind),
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

    def runs_for(self, dag_id, first, last):
        return self.fact(
            "runs", [run for run in self.latest_runs(dag_id) if first <= run.logical_date <= last]
        )

    def group_members(self, ref, group_id):
        return self.groups.get(group_id, ())

    def tasks(self, ref):
        return self.task_lists[ref]

    def graph(self, dag_id):
        return self.graphs.get(dag_id, [])

    def awaited(self, ref, waiter):
        return self.awaits[ref, waiter.task_id]

    def condition(self, dag_id):
        return self.fact("condition", self.conditions.get(dag_id))

    def consumers(self, dag_id):
        found = [
            consumer
            for consumer, condition in self.conditions.items()
            if any(made.dag_id == dag_id for one in condition.assets() for made in one.producers)
        ]
        return self.fact("consumers", found)

    def waiting_runs(self, dag_id):
        found = [
            ref
            for ref, tasks in self.task_lists.items()
            if any(
                one.state == "running" and one.waits_for_dag and one.dependency.dag_id == dag_id
                for one in tasks
            )
        ]
        return self.fact("waiting", found)


def task(task_id, state):
    return Task(task_id=task_id, state=state, ended_at=END if state in ("failed", "success") else None)


def sensor(dag_id, *days, state="running", task_ids=(), group_id=""):
    dependency = Dependency(dag_id=dag_id, task_ids=task_ids, group_id=group_id)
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
        ({"kind": ScheduleKind.CUSTOM}, "has no run for that date yet."),
        ({"has_import_errors": True}, "is in a file that does not import."),
        (
            {"kind": ScheduleKind.TIME, "next_logical_date": DAY, "next_run_at": END},
            "has no run for that date yet. Its next run is due T.",
        ),
        (
            {"kind": ScheduleKind.TIME, "next_logical_date": END, "next_run_at": END},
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


def awaiting_days(world, number, failed=None, **options):
    days = [DAY - timedelta(days=back) for back in reversed(range(number))]
    for day in days:
        state = "failed" if day == failed else "success"
        world.add("ingest", state, task("extract", state), day=day)
    world.add("monthly", "running", sensor("ingest", *days, **options))


@pytest.mark.parametrize("number", [2, 7, 31, 90])
def test_the_failed_date_is_named_however_many_dates_a_sensor_awaits(world, number):
    awaiting_days(world, number, failed=DAY)

    assert told(world, "monthly") == "monthly waits for ingest (for Tue 29 Dec), which failed T in extract."
    assert held_up_by(world, world.run_for("ingest", DAY)) == (("monthly",), False)


def test_a_missing_date_among_many_is_named_only_if_the_list_of_runs_is_complete(world):
    awaiting_days(world, 31)
    world.runs.remove(world.run_for("ingest", EVE))
    assert told(world, "monthly").endswith("(for Mon 28 Dec), which has no run for that date yet.")

    world.gaps["runs"] = Gap.LIMIT
    assert "no run" not in told(world, "monthly")
    assert "I could not check everything that monthly waits for" in told(world, "monthly")


def test_awaited_tasks_that_were_not_read_are_admitted(world):
    awaiting_days(world, 31, task_ids=("extract",))

    assert told(world, "monthly").endswith(f"waits for, because {Gap.LIMIT}.")


@pytest.mark.parametrize(("number", "root", "gap"), [(12, "d11", None), (30, "clean", Gap.LIMIT)])
def test_the_last_of_many_sensors_is_followed_or_admitted(world, number, root, gap):
    for place in range(number):
        world.add(f"d{place}", "failed" if place == number - 1 else "success")
    world.add("clean", "running", *(sensor(f"d{place}", DAY) for place in range(number)))

    chain = chain_of(world, "clean")
    assert (chain.root.dag_id, chain.gap) == (root, gap)


def test_an_asset_or_time_dag_is_not_held_up_by_its_failed_producer(world):
    failed = world.add("clean", "failed", task("publish", "failed"))
    world.on_assets("mart", all_of(asset("orders", "clean")), ScheduleKind.ASSET_OR_TIME)
    world.dags["mart"] = world.dags["mart"]._replace(next_run_at=END)
    world.on_assets("both", all_of(asset("orders", "clean")), ScheduleKind.ASSET_AND_TIME)

    assert told(world, "mart").endswith("in publish. mart will still run at its scheduled time, next due T.")
    assert chain_of(world, "mart").root_key == ""
    assert held_up_by(world, failed).dag_ids == ("both",)


def after_status(world, dag_id):
    message = follow_up(LineageDisplay(Lineage(chain=chain_of(world, dag_id)), "default", TODAY))
    return re.sub(r"<!date[^>]*>", "T", message.markup()).replace("`", "")


@pytest.fixture
def idle_mart(world):
    world.add("clean", "success", task("publish", "success"))
    world.dags["clean"] = world.dags["clean"]._replace(next_run_at=END)
    world.add("mart", "success")
    world.on_assets("mart", all_of(asset("orders", "clean")))
    return world


def test_an_asset_driven_dag_between_updates_is_up_to_date(idle_mart):
    assert (
        "mart is up to date. It waits for the next update of orders. clean makes orders, and is next due T."
    ) in after_status(idle_mart, "mart")


@pytest.mark.parametrize("change", [{"is_paused": True}, {"has_import_errors": True}])
def test_it_is_not_called_up_to_date_when_its_producer_cannot_run(idle_mart, change):
    idle_mart.dags["clean"] = idle_mart.dags["clean"]._replace(**change)
    assert "mart lacks orders" in after_status(idle_mart, "mart")


def test_it_is_not_called_up_to_date_with_an_unused_update_or_before_its_first_run(idle_mart):
    idle_mart.on_assets("mart", all_of(asset("orders", "clean"), asset("rates", has_arrived=True)))
    idle_mart.on_assets("new", all_of(asset("feed")))

    assert "🔗 mart has rates, and waits for the next update of orders." in after_status(idle_mart, "mart")
    assert "🔗 new waits for the next update of feed." in after_status(idle_mart, "new")


@pytest.mark.parametrize("gap", Gap)
def test_assets_that_were_not_all_read_are_neither_lacking_nor_up_to_date(idle_mart, gap):
    idle_mart.gaps["condition"] = gap

    answer = after_status(idle_mart, "mart")
    assert f"I could not check everything that mart waits for, because {gap}." in answer
    assert not re.search("lacks|up to date", answer)


@pytest.mark.parametrize("read", ["waiting", "consumers", "condition"])
def test_what_a_failure_holds_up_may_be_more_when_a_read_fell_short(late_mart, read):
    late_mart.gaps[read] = Gap.NO_RIGHT
    assert held_up_by(late_mart, late_mart.runs[0]).may_be_more


def test_only_airflow_says_which_tasks_are_in_an_awaited_group(world):
    failed = world.add("ingest", "failed", task("load.stray", "failed"), task("copy", "success"))
    world.add("clean", "running", sensor("ingest", DAY, group_id="load"))
    assert told(world, "clean") == (
        "clean waits for the task group load of ingest. Airflow does not show which tasks are in that group; "
        "the whole run (for Tue 29 Dec) failed T in load.stray."
    )
    assert held_up_by(world, failed).dag_ids == ()

    world.groups["load"] = ("copy",)
    assert told(world, "clean").endswith("which finished copy T.")


def test_a_chain_that_release_0_2_0_stored_is_read():
    chain = Chain.model_validate({"steps": [{"dag_id": "mart", "standing": "paused"}], "is_cut": False})
    assert chain.root.status is StepStatus.PAUSED
    assert Chain.model_validate(chain.model_dump(mode="json")) == chain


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
