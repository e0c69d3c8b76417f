"""Keeps the work after a human-in-the-loop task from running while its question is open or was rejected."""

from collections.abc import Iterable, Mapping, Sequence

from bot.core.model.dags import GraphTask
from bot.core.model.runs import Question, Task
from bot.core.model.tracking import FINISHED
from bot.core.runs.cut_short import FAILED, TEARDOWN_RULE, has_started
from bot.core.runs.run_graph import Key, RunGraph, key, keys

_REJECTED = "whose question was rejected. To go on, rerun that task and what follows, and it asks again."
_UNANSWERED = "whose question has no answer yet."
_NOT_CHOSEN = "whose question did not lead to it. Rerun that task and what follows, and it asks again."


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
