import pytest

from bot.kernel.model.dags import GraphTask
from bot.kernel.model.run_graph import changed_since
from bot.kernel.model.runs import Question, RunRef, Task
from bot.kernel.model.task_plans import NotApplicable, Verb, by_urgency, plan
from bot.kernel.model.tracking import Snapshot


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


OWN_COPY, EVERY_COPY = "{0}[1] {1}[1]", "{0}[1] {1}[0] {1}[1]"


@pytest.mark.parametrize(
    ("names", "mapped_groups", "expected"),
    [
        (("g.a", "g.b"), ("g", "g"), OWN_COPY),
        # The group has `prefix_group_id=False`.
        (("a", "b"), ("g", "g"), OWN_COPY),
        (("outer.g.a", "outer.h.b"), ("outer.g", "outer.h"), EVERY_COPY),
        (("g.a", "g.b"), ("", ""), EVERY_COPY),
        (("g.a", "g.b"), (None, None), EVERY_COPY),
    ],
)
def test_only_in_one_mapped_group_does_each_copy_follow_its_own(names, mapped_groups, expected):
    states = {f"{name}[{index}]": "success" for name in names for index in (0, 1)}
    graph = [
        node.model_copy(update={"groups": (group,), "mapped_group": group} if group is not None else {})
        for node, group in zip(graph_of({names[0]: names[1], names[1]: ""}), mapped_groups, strict=True)
    ]
    assert preview(Verb.RERUN_DOWNSTREAM, f"{names[0]}[1]", states, graph)[0] == expected.format(*names)


@pytest.mark.parametrize(
    ("verb", "label", "why"),
    [
        (Verb.RERUN, "b", "has not finished"),
        (Verb.RERUN_DOWNSTREAM, "a", "b would run again too"),
        (Verb.RETRY_NOW, "a", "nothing to retry"),
        (Verb.MARK_SUCCESS, "a", "has succeeded already"),
    ],
)
def test_an_action_that_does_not_fit_says_why(verb, label, why):
    with pytest.raises(NotApplicable, match=why):
        preview(verb, label, {"a": "success", "b": "running", "c": "none", "report": "none"}, LINE)


def test_failed_tasks_are_listed_first():
    assert [task.label for task in by_urgency(run_of(BROKEN))] == ["b", "c", "a", "report"]


def test_a_plan_goes_beyond_its_preview_when_a_listed_task_has_another_state():
    def planned(states):
        tasks = run_of(states)
        return plan(Verb.RERUN_DOWNSTREAM, tasks[1], tasks, LINE, (), True)

    changed = planned(BROKEN | {"c": "success"})
    assert changed.goes_beyond(planned(BROKEN))
    assert changed.fingerprint != planned(BROKEN).fingerprint
    assert not planned(BROKEN | {"report": "removed"}).goes_beyond(planned(BROKEN))


def test_each_pass_of_a_loop_is_a_task_of_its_own():
    tasks = [
        Task(task_id=name, state="success", loop_id="loop", loop_pass=number)
        for name in ("a", "b")
        for number in (1, 2)
    ]
    planned = plan(Verb.RERUN_DOWNSTREAM, tasks[1], tasks, graph_of({"a": "b", "b": ""}), (), True)
    assert [task.label for task in planned.cleared] == ["a (pass 2)", "b (pass 2)"]


@pytest.mark.parametrize(
    ("then", "now", "was_stopped", "has_changed"),
    [
        ("failed", "failed", False, False),
        ("success", "failed", True, True),
        ("upstream_failed", "success", False, True),
        ("failed", "skipped", True, True),
        ("skipped", "failed", False, True),
        ("skipped", "failed", True, False),
        ("running", "failed", False, False),
        ("success", "none", False, False),
    ],
)
def test_a_mark_since_the_ending_is_a_change_and_a_late_stop_is_not(then, now, was_stopped, has_changed):
    seen = Snapshot(states={} if then == "success" else {"a": then}, was_stopped=was_stopped)
    assert bool(changed_since(seen, run_of({"a": now}))) == has_changed


GATED = [
    node.model_copy(update={"asks_question": node.task_id == "ask"})
    for node in graph_of(
        {"first": "ask", "ask": "prepare", "side": "prepare", "prepare": "pay", "pay": ""},
        {"pay": "none_failed"},
    )
]
OPEN = {"ask": "awaiting_input", "prepare": "none", "pay": "none"}
CLOSED = {"ask": "success", "prepare": "skipped", "pay": "skipped"}
BLOCKED = {"prepare": "upstream_failed", "pay": "upstream_failed"}


def gated(verb, label, states, answer, graph=GATED):
    """`answer` is False for a question that has not been asked, and None for one that is open."""
    tasks = {task.label: task for task in run_of({"first": "success", "side": "success"} | states)}
    question = Question(
        run=RunRef("", "", ""),
        task=tasks["ask"],
        subject="Pay?",
        options=("Approve", "Reject"),
        chosen=(answer,) if answer else None,
    )
    planned = plan(
        verb, tasks[label], list(tasks.values()), graph, (), True, [question][: answer is not False]
    )
    return " ".join(task.label for task in planned.cleared)


@pytest.mark.parametrize(
    ("verb", "label", "states", "answer", "why"),
    [
        (Verb.MARK_SUCCESS, "prepare", OPEN, None, "no answer yet"),
        (Verb.SKIP, "prepare", OPEN, None, "no answer yet"),
        (Verb.RERUN, "pay", OPEN | {"prepare": "success", "pay": "success"}, None, "no answer yet"),
        (Verb.MARK_SUCCESS, "ask", OPEN | {"ask": "none"}, False, "only once it has asked"),
        (Verb.SKIP, "first", OPEN | {"ask": "none", "first": "running"}, False, "let pay run"),
        (Verb.RERUN, "pay", CLOSED, "Reject", "was rejected"),
        (Verb.MARK_SUCCESS, "prepare", CLOSED, "Reject", "was rejected"),
        (Verb.MARK_SUCCESS, "ask", BLOCKED | {"ask": "failed"}, "Reject", "was rejected"),
        # The bot's account may not read the answer, or the run was cancelled before the question.
        (Verb.RERUN, "pay", CLOSED, False, "did not lead to it"),
        (Verb.RERUN, "pay", CLOSED | {"ask": "skipped"}, False, "did not lead to it"),
    ],
)
def test_nothing_lets_the_work_after_a_question_run_without_its_answer(verb, label, states, answer, why):
    with pytest.raises(NotApplicable, match=why):
        gated(verb, label, states, answer)


@pytest.mark.parametrize(
    ("verb", "label", "states", "answer", "cleared"),
    [
        (Verb.RERUN_DOWNSTREAM, "ask", CLOSED, "Reject", "ask prepare pay"),
        (Verb.RERUN_DOWNSTREAM, "side", CLOSED, "Reject", "side"),
        (Verb.RETRY_NOW, "side", OPEN | BLOCKED | {"side": "failed"}, None, "side prepare pay"),
        (Verb.RETRY_NOW, "ask", BLOCKED | {"ask": "failed"}, "Reject", "ask prepare pay"),
        (Verb.RERUN, "pay", CLOSED, "Approve", "pay"),
        (Verb.MARK_SUCCESS, "ask", OPEN, None, ""),
    ],
)
def test_work_that_will_wait_for_its_question_can_be_cleared(verb, label, states, answer, cleared):
    assert gated(verb, label, states, answer) == cleared


def lenient(rule):
    return [
        node.model_copy(update={"trigger_rule": rule}) if node.task_id == "prepare" else node
        for node in GATED
    ]


def test_a_mark_beside_a_rejected_question_does_not_set_off_their_join():
    states = {"ask": "success", "side": "failed"} | BLOCKED
    with pytest.raises(NotApplicable, match="would let prepare run, which comes after ask, whose question"):
        gated(Verb.MARK_SUCCESS, "side", states, "Reject", lenient("none_failed"))
    assert gated(Verb.MARK_SUCCESS, "side", states, "Approve", lenient("none_failed")) == "prepare pay"


def test_a_question_that_a_cancel_cut_off_holds_back_even_a_task_that_runs_after_failures():
    with pytest.raises(NotApplicable, match="no answer yet"):
        gated(Verb.RERUN_DOWNSTREAM, "prepare", CLOSED | {"ask": "failed"}, None, lenient("all_done"))
