"""What acting on one task does to the rest of its run. No plan passes an open or rejected question."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from enum import StrEnum

from bot.kernel.errors import Refusal
from bot.kernel.model.dags import Frozen, GraphTask
from bot.kernel.model.run_graph import (
    FAILED,
    TEARDOWN_RULE,
    Key,
    RunGraph,
    has_started,
    is_other_pass,
    key,
    keys,
)
from bot.kernel.model.runs import CodeVersion, Question, Task
from bot.kernel.model.tracking import AT_WORK, FINISHED

_REJECTED = "whose question was rejected. To go on, run that task and what follows again, and it asks again."
_UNANSWERED = "whose question has no answer yet."
_NOT_CHOSEN = "whose question did not lead to it. Run that task and what follows again, and it asks again."


class Gates:
    """The tasks of one run that ask a question, and what each of them holds back."""

    def __init__(
        self, tasks: Sequence[Task], graph: Sequence[GraphTask], questions: Iterable[Question]
    ) -> None:
        self._tasks, self._graph = tasks, RunGraph(tasks, graph)
        self._questions = {key(question.task): question for question in questions}
        asking = {node.task_id for node in graph if node.asks_question}
        asking |= {task_id for task_id, _, _ in self._questions}
        self._gates = [task for task in tasks if task.task_id in asking and task.state != "removed"]
        self._teardowns = {node.task_id for node in graph if node.trigger_rule == TEARDOWN_RULE}

    def held_back(self, cleared: Sequence[Task], with_skipped: bool) -> dict[Key, str]:
        """Which of these tasks must not be cleared, each with the end of a sentence that says why.

        A task may be cleared if it will then wait for the question, as it does when that is asked again.
        `with_skipped` also holds back what was skipped after a question, which Retry sorts out by itself.
        """
        chosen = keys(cleared)
        pending = chosen | keys(task for task in self._tasks if task.state == "none")
        held: dict[Key, str] = {}
        for gate in self._gates:
            will_ask = key(gate) in chosen or gate.state not in FINISHED
            waiting = keys(self._graph.below(gate, through=pending)) if will_ask else set()
            work, why = self._work_after(gate, with_skipped)
            held |= {key(task): why for task in work if key(task) in chosen - waiting}
        return held

    def objection_to_mark(self, task: Task, cleared: Sequence[Task], outcomes: Mapping[Key, str]) -> str:
        """Why nobody may mark this task, or "". The mark would clear `cleared`, and lead to `outcomes`."""
        for gate in self._gates:
            work, why = self._work_after(gate, with_skipped=True)
            if key(gate) == key(task):
                if self._is_rejected(gate):
                    return f"{task.label} is a task {_REJECTED}"
                if key(gate) not in self._questions:
                    return (
                        f"{task.label} asks a person a question, and only someone who could answer it may "
                        "mark or skip it. I can tell who that is only once it has asked."
                    )
            elif key(task) in keys(work):
                return f"{task.label} comes after {why}"
            elif would_run := self._set_off_by(task, work, outcomes):
                if gate.state in FINISHED and key(gate) not in keys(cleared):
                    return f"That would let {would_run.label} run, which comes after {why}"
                if outcomes[key(gate)] != "success":
                    return f"That would skip the question of {gate.label}, and let {would_run.label} run."
        return ""

    def _set_off_by(self, marked: Task, work: Sequence[Task], outcomes: Mapping[Key, str]) -> Task | None:
        """The first task of `work` that has not run, and would run after this mark."""
        following = keys(self._graph.below(marked))
        waiting = (one for one in work if key(one) in following and one.state in ("none", *FAILED))
        return next((one for one in waiting if outcomes[key(one)] == "success"), None)

    def _work_after(self, gate: Task, with_skipped: bool) -> tuple[list[Task], str]:
        """Without teardowns, and without tasks that the DAG itself ran after the question had ended."""
        work = [
            task
            for task in self._graph.below(gate)
            if task.task_id not in self._teardowns and not _ran_after(task, gate)
        ]
        if self._is_rejected(gate):
            return work, f"{gate.label}, {_REJECTED}"
        if self._is_unanswered(gate):
            return work, f"{gate.label}, {_UNANSWERED}"
        # The question was skipped, it chose another branch, or the bot's account may not read its answer.
        is_approved = gate.state == "success" and self._answer(gate) == ("Approve",)
        skipped = [task for task in work if task.state == "skipped"]
        return skipped if with_skipped and not is_approved else [], f"{gate.label}, {_NOT_CHOSEN}"

    def _answer(self, gate: Task) -> tuple[str, ...] | None:
        return question.chosen if (question := self._questions.get(key(gate))) else None

    def _is_rejected(self, gate: Task) -> bool:
        question = self._questions.get(key(gate))
        return gate.state != "none" and question is not None and question.is_rejected

    def _is_unanswered(self, gate: Task) -> bool:
        return gate.state not in ("success", "skipped")


def _ran_after(task: Task, gate: Task) -> bool:
    has_ended = gate.state in ("success", "skipped", *FAILED)
    return bool(
        has_ended
        and has_started(task)
        and task.started_at
        and gate.ended_at
        and task.started_at >= gate.ended_at
    )


class NotApplicable(Refusal):
    """The action does not fit the state that the task is in."""


class Verb(StrEnum):
    RERUN = "rerun"
    RERUN_DOWNSTREAM = "rerun_downstream"
    RETRY_NOW = "retry_now"
    MARK_SUCCESS = "mark_success"
    SKIP = "skip"

    @property
    def mark(self) -> str | None:
        """The state that it gives the task; None for those that clear it."""
        return {Verb.MARK_SUCCESS: "success", Verb.SKIP: "skipped"}.get(self)


class TaskPlan(Frozen):
    verb: Verb
    task: Task
    # What loses its state: by the bot's clear, or by Airflow itself after a mark.
    cleared: tuple[Task, ...] = ()
    # What then happens, supposing that the tasks which run succeed.
    will_run: tuple[Task, ...] = ()
    will_skip: tuple[Task, ...] = ()
    stay_blocked: tuple[Task, ...] = ()
    # What would be cleared too, if it did not come after a question that is open or was rejected.
    held_back: tuple[Task, ...] = ()
    # Rerunning one task does not bring back what a branch, a question or a cancel skipped.
    stay_skipped: tuple[Task, ...] = ()
    code: CodeVersion = CodeVersion.UNVERSIONED
    # The DAG was paused at the preview, so no task runs yet.
    is_paused: bool = False

    @property
    def fingerprint(self) -> str:
        """Differs as soon as the plan is about other tasks, or other tries of them."""
        listed = [(key(task), attempt(task)) for task in (self.task, *self.cleared)]
        return repr([listed, list(map(key, self.will_skip)), self.code])

    def goes_beyond(self, agreed: "TaskPlan") -> bool:
        """Whether it clears or skips anything that the agreed plan did not list in that same state."""
        listed = {key(task): task for task in agreed.cleared}
        return not (
            all(key(task) in listed and is_unchanged(listed[key(task)], task) for task in self.cleared)
            and keys(self.will_skip) <= keys(agreed.will_skip)
        )


def wholly_cleared(cleared: Iterable[Task]) -> set[str]:
    """The tasks for which clearing the failed copies is not enough."""
    return {task.task_id for task in cleared if task.state not in (*FAILED, "none", "removed")}


def by_urgency(tasks: Iterable[Task]) -> list[Task]:
    """Failed ones first, then those that wait to retry or are at work."""
    first = ("failed", "up_for_retry", *AT_WORK, "upstream_failed")
    listed = (task for task in tasks if task.state != "removed")
    return sorted(
        listed, key=lambda task: (first.index(task.state) if task.state in first else len(first), key(task))
    )


def fitting_verbs(task: Task, below: Sequence[Task]) -> list[Verb]:
    """What is worth offering. For a last task, some actions would do just what another does."""
    has_failed = task.state in ("failed", "up_for_retry")
    # A blocked task would only be blocked again.
    has_ended = has_failed or task.state in ("success", "skipped")
    fits = {
        Verb.RETRY_NOW: has_failed,
        Verb.RERUN: has_ended and (bool(below) or not has_failed),
        Verb.RERUN_DOWNSTREAM: has_ended and bool(below),
        Verb.MARK_SUCCESS: task.state != "success",
        Verb.SKIP: task.state not in ("success", "skipped"),
    }
    return [verb for verb, is_fitting in fits.items() if is_fitting]


def check(verb: Verb, task: Task) -> None:
    if verb.mark and task.state == verb.mark:
        raise NotApplicable(
            f"{task.label} {'has succeeded' if verb is Verb.MARK_SUCCESS else 'is skipped'} already."
        )
    if verb is Verb.RETRY_NOW and task.state not in ("up_for_retry", "failed"):
        raise NotApplicable(f"{task.label} has not failed itself, so there is nothing to retry.")
    if verb in (Verb.RERUN, Verb.RERUN_DOWNSTREAM) and task.state not in (*FINISHED, "up_for_retry"):
        raise NotApplicable(f"{task.label} has not finished, so it cannot run again yet.")


def attempt(task: Task) -> tuple[object, ...]:
    """A task that is under way may move between states, such as a sensor between two pokes."""
    return (task.state, task.try_number, task.ended_at) if task.state in FINISHED else ()


def is_unchanged(then: Task, now: Task) -> bool:
    return attempt(then) == attempt(now)


def left_to_clear(planned: TaskPlan, tasks: Sequence[Task]) -> tuple[Task, ...]:
    """Before 3.1 a clear can take two requests, with the failed tasks last, and may have stopped between."""
    listed = {key(task): task for task in planned.cleared}
    rest = tuple(task for task in tasks if key(task) in listed and is_unchanged(listed[key(task)], task))
    has_started = any(key(task) == key(planned.task) and task.state != "none" for task in tasks)
    return () if has_started and not any(task.state == "failed" for task in rest) else rest


def has_effect(planned: TaskPlan, now: Task) -> bool:
    if planned.verb.mark:
        return now.state == planned.verb.mark
    then = planned.task
    return (now.state, now.try_number, now.ended_at) != (then.state, then.try_number, then.ended_at)


def plan(
    verb: Verb,
    task: Task,
    tasks: Sequence[Task],
    graph: Sequence[GraphTask],
    companions: Collection[str],
    clears_by_index: bool,
    questions: Sequence[Question] = (),
    also: Sequence[Task] = (),
    cut_short: Sequence[Task] = (),
) -> TaskPlan:
    """`companions` are the setups and teardowns that Airflow clears with it. `also` are cleared like it.

    `cut_short` were skipped by a cancel, a mark or a timeout of the run. Retry now brings them back.
    """
    check(verb, task)
    run, gates = RunGraph(tasks, graph), Gates(tasks, graph, questions)
    chosen = [task, *also]
    below, held_back = run.below(*chosen), []
    same_pass = [other for other in tasks if not all(is_other_pass(one, other) for one in chosen)]
    if verb.mark:
        # Airflow clears every failed copy of the tasks below, also in other passes of a mapped group.
        ids = {other.task_id for other in below} | set(companions)
        cleared = [other for other in same_pass if other.task_id in ids and other.state in FAILED]
    else:
        following = {
            Verb.RERUN: [],
            Verb.RERUN_DOWNSTREAM: below,
            Verb.RETRY_NOW: [*(other for other in below if other.state == "upstream_failed"), *cut_short],
        }[verb]
        cleared = [*chosen, *following, *(other for other in same_pass if other.task_id in companions)]
        if not clears_by_index:
            # Of a mapped task, Airflow before 3.1 clears either every copy or every failed one.
            ids, whole = {other.task_id for other in cleared}, wholly_cleared(cleared)
            cleared += [t for t in tasks if t.task_id in whole or (t.task_id in ids and t.state in FAILED)]
        cleared = [other for other in dict.fromkeys(cleared) if other.state not in ("none", "removed")]
        held = gates.held_back(cleared, with_skipped=True)
        if key(task) in held:
            raise NotApplicable(f"{task.label} comes after {held[key(task)]}")
        held_back = [other for other in cleared if key(other) in held]
        cleared = [other for other in cleared if key(other) not in held]
        if busy := [other for other in cleared if other.state not in (*FINISHED, "up_for_retry")]:
            raise NotApplicable(f"{busy[0].label} would run again too, and is under way. Wait for it to end.")
    states = run.outcomes({key(task): verb.mark} if verb.mark else {}, keys(cleared))
    if verb.mark and (objection := gates.objection_to_mark(task, cleared, states)):
        raise NotApplicable(objection)
    open_below = [other for other in below if other.state in ("none", "upstream_failed")]
    concerned = sorted(dict.fromkeys([*cleared, *open_below]), key=run.position)

    skipped = dict.fromkeys([*(below if verb is Verb.RERUN else ()), *cut_short])
    listed = keys([task, *cleared, *held_back])

    def ending_as(state: str, among: Iterable[Task]) -> tuple[Task, ...]:
        return tuple(other for other in among if states[key(other)] == state)

    return TaskPlan(
        verb=verb,
        task=task,
        cleared=tuple(cleared),
        will_run=ending_as("success", sorted(cleared, key=run.position)),
        will_skip=ending_as("skipped", concerned),
        stay_blocked=ending_as("upstream_failed", concerned),
        held_back=tuple(held_back),
        stay_skipped=tuple(
            other for other in skipped if other.state == "skipped" and key(other) not in listed
        ),
    )
