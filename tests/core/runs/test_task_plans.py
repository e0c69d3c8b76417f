import pytest

from bot.core.model.dags import GraphTask
from bot.core.model.runs import Task
from bot.core.runs.task_plans import NotApplicable, Verb, by_urgency, plan


def run_of(states):
    return [
        Task(task_id=name.partition("[")[0], map_index=int(name[-2]) if "[" in name else -1, state=state)
        for name, state in states.items()
    ]


def graph_of(edges, rules=None, mapped=()):
    return [
        GraphTask(
            task_id=name,
            downstream=below.split(),
            trigger_rule=(rules or {}).get(name, "all_success"),
            is_mapped=name in mapped,
        )
        for name, below in edges.items()
    ]


def preview(verb, label, states, graph, by_index=True, companions=()):
    tasks = run_of(states)
    planned = plan(verb, next(t for t in tasks if t.label == label), tasks, graph, companions, by_index)
    return [
        " ".join(t.label for t in part)
        for part in (planned.will_run, planned.will_skip, planned.stay_blocked)
    ]


LINE = graph_of({"a": "b", "b": "c report", "c": "", "report": ""}, {"report": "all_done"})
BROKEN = {"a": "success", "b": "failed", "c": "upstream_failed", "report": "success"}


@pytest.mark.parametrize(
    ("verb", "expected"),
    [
        (Verb.RERUN, ["b", "", "c"]),
        (Verb.RERUN_DOWNSTREAM, ["b c report", "", ""]),
        (Verb.RETRY_NOW, ["b c", "", ""]),
        (Verb.MARK_SUCCESS, ["c", "", ""]),
        (Verb.SKIP, ["", "c", ""]),
    ],
)
def test_each_action_on_a_failed_task(verb, expected):
    assert preview(verb, "b", BROKEN, LINE) == expected


def test_a_skip_reaches_tasks_that_have_not_started_as_their_rules_say():
    waiting = {"a": "up_for_reschedule", "b": "none", "c": "none", "report": "none"}
    assert preview(Verb.SKIP, "a", waiting, LINE) == ["", "b c", ""]


def test_a_task_with_another_failed_parent_stays_blocked():
    graph = graph_of({"a": "join", "b": "join", "join": ""})
    states = {"a": "failed", "b": "failed", "join": "upstream_failed"}
    assert preview(Verb.MARK_SUCCESS, "a", states, graph) == ["", "", "join"]


@pytest.mark.parametrize(
    ("label", "by_index", "expected"),
    [
        ("m[0]", True, "m[0]"),
        ("m[1]", True, "m[1]"),
        ("m[1]", False, "m[1] m[2]"),
        ("m[0]", False, "m[0] m[1] m[2]"),
    ],
)
def test_airflow_2_cannot_rerun_one_copy_and_the_preview_says_so(label, by_index, expected):
    states = {"m[0]": "success", "m[1]": "failed", "m[2]": "failed"}
    assert preview(Verb.RERUN, label, states, graph_of({"m": ""}, mapped=["m"]), by_index)[0] == expected


@pytest.mark.parametrize(
    ("mapped", "expected"), [((), "g.a[1] g.b[1]"), (("g.a", "g.b"), "g.a[1] g.b[0] g.b[1]")]
)
def test_only_in_a_mapped_group_does_each_copy_follow_its_own(mapped, expected):
    states = dict.fromkeys(["g.a[0]", "g.a[1]", "g.b[0]", "g.b[1]"], "success")
    graph = graph_of({"g.a": "g.b", "g.b": ""}, mapped=mapped)
    assert preview(Verb.RERUN_DOWNSTREAM, "g.a[1]", states, graph)[0] == expected


@pytest.mark.parametrize(
    ("verb", "label", "why"),
    [
        (Verb.RERUN, "b", "has not finished"),
        (Verb.RERUN_DOWNSTREAM, "a", "b would be rerun too"),
        (Verb.RETRY_NOW, "a", "nothing to retry"),
        (Verb.MARK_SUCCESS, "a", "has succeeded already"),
    ],
)
def test_an_action_that_does_not_fit_says_why(verb, label, why):
    with pytest.raises(NotApplicable, match=why):
        preview(verb, label, {"a": "success", "b": "running", "c": "none", "report": "none"}, LINE)


def test_failed_tasks_are_listed_first():
    assert [task.label for task in by_urgency(run_of(BROKEN))] == ["b", "c", "a", "report"]
