"""What really happened to runs, and what a channel should be told of it."""

from collections import Counter
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta

from bot.kernel.model.outcomes import Evidence, Mark
from bot.kernel.model.runs import Run, RunRef, State, Task
from bot.kernel.settings.load import DEFAULT_AIRFLOW

START = datetime(2026, 3, 10, tzinfo=UTC)
DAGS = "abcde"
SECOND = timedelta(seconds=1)
# What happened to the work; then Airflow's word for the run, and for its one task.
FATES = {
    "running": (State.RUNNING, "running"),
    "failed": (State.FAILED, "failed"),
    "succeeded": (State.SUCCESS, "success"),
    "skipped": (State.SUCCESS, "skipped"),
    "marked failed": (State.FAILED, "failed"),
    "marked success": (State.SUCCESS, "success"),
    "cancelled": (State.FAILED, "failed"),
    "deleted": (State.DELETED, ""),
}
FAILED = ("failed", "marked failed")


@dataclass(frozen=True)
class Truth:
    """One run at one moment."""

    dag_id: str
    day: int
    run_type: str
    fate: str
    started_at: datetime
    ended_at: datetime | None = None

    @property
    def ref(self):
        return RunRef(DEFAULT_AIRFLOW, self.dag_id, f"run_{self.dag_id}{self.day}")

    def as_airflow_shows_it(self):
        (state, task_state), date = FATES[self.fate], START - timedelta(days=9 - self.day)
        times = {"started_at": self.started_at, "ended_at": self.ended_at}
        run = Run(ref=self.ref, state=state, run_type=self.run_type, logical_date=date, due_at=date, **times)
        done_at = self.ended_at and self.ended_at - SECOND / 2
        task = Task(
            task_id="load", state=task_state, try_number=1, started_at=self.started_at, ended_at=done_at
        )
        mark = Mark(state, self.ended_at) if self.fate.startswith(("marked", "cancelled")) else None
        return run, Evidence([task], mark=mark)


@dataclass
class Streak:
    """Failed runs of one DAG that are one piece of news."""

    opened_at: datetime
    failed_at: datetime = START
    runs: set = field(default_factory=set)
    unresolved: set = field(default_factory=set)
    last_fate: dict = field(default_factory=dict)
    pinged: set = field(default_factory=set)
    works: bool = False
    is_held: bool = False
    is_shown: bool = False


class Channel:
    """The plain model: what a careful person who saw the same readings would tell the channel."""

    def __init__(self):
        self.seen, self.learnt_at, self.news = {}, {}, []
        self.streaks = {dag_id: [] for dag_id in DAGS}
        self.since, self.mentions, self.muted, self.carded = None, (), set(), set()
        self.pings = Counter()

    def read(self, truth, asked_at, now):
        old = self.seen.get(truth.ref)
        if old is None and truth.fate == "deleted":
            return
        if old and asked_at < self.learnt_at[truth.ref]:
            return
        is_same_try = old is not None and old.started_at == truth.started_at
        if (
            old
            and truth.fate != "deleted"
            and FATES[old.fate][0] is FATES[truth.fate][0]
            and (is_same_try or truth.fate == "running")
        ):
            return
        if is_same_try and old.fate not in ("running", "deleted") and truth.fate != "deleted":
            truth = replace(truth, ended_at=now)
        self.seen[truth.ref], self.learnt_at[truth.ref] = truth, now
        self.news += [truth] if truth.fate in FAILED else []

    def review(self, now):
        news, self.news = self.news, []
        heard = [one for one in news if self.since and one.ended_at >= self.since]
        for dag_id, streaks in self.streaks.items():
            failures = [
                one
                for one in heard
                if one.dag_id == dag_id and self.seen[one.ref].fate in (*FAILED, "running")
            ]
            new = [one for one in failures if not any(one.ref in streak.unresolved for streak in streaks)]
            last = streaks[-1] if streaks and streaks[-1].unresolved else None
            together = [*new, *(self.seen[ref] for ref in (last.runs if last else ()))]
            is_one_backfill = all(one.run_type == "backfill" for one in together)
            is_anew = last and last.works and any(one.ended_at >= last.opened_at for one in new)
            if new and (not last or (is_anew and not is_one_backfill)):
                streaks.append(Streak(now))
            for streak in streaks:
                joining = new if streak is streaks[-1] else []
                self._update(
                    streak, [one for one in failures if one.ref in streak.unresolved] + joining, joining
                )
        self.release()

    def _update(self, streak, failures, joining):
        if failures:
            streak.failed_at = max(streak.failed_at, *(one.ended_at for one in failures))
            streak.runs |= {one.ref for one in failures}
            streak.unresolved |= {one.ref for one in failures}
            streak.works &= not joining
            self._tell(streak, on_card=all(one.ref in self.carded for one in failures))
        if streak.unresolved:
            streak.works |= any(self._proves_recovery(run, streak) for run in self.seen.values())
            streak.last_fate |= {ref: self.seen[ref].fate for ref in streak.unresolved}
            streak.unresolved = {
                ref for ref in streak.unresolved if self.seen[ref].fate in (*FAILED, "running")
            }

    def _proves_recovery(self, run, streak):
        members = [self.seen[ref] for ref in streak.runs]
        return (
            run.fate == "succeeded"
            and run.dag_id == members[0].dag_id
            and run.ended_at > streak.failed_at
            and all(run.day >= one.day for one in members)
            and (
                run.run_type == "scheduled"
                or (run.run_type == "manual" and all(one.run_type != "scheduled" for one in members))
            )
        )

    def _is_muted(self, streak):
        return bool(self.muted & {"all", next(iter(streak.runs)).dag_id})

    def _tell(self, streak, on_card=False):
        if self._is_muted(streak):
            streak.is_held |= not on_card
            return
        self.pings.update(set(self.mentions) - streak.pinged)
        streak.pinged |= set(self.mentions)
        if not on_card:
            streak.is_held, streak.is_shown = False, True

    def release(self):
        for streak in self.open():
            if streak.is_held:
                self._tell(streak)

    def unsubscribe(self):
        self.since = None
        self.muted.discard("all")
        for streak in self.open():
            streak.unresolved, streak.last_fate, streak.works = set(), {}, False

    def open(self):
        return [streak for streaks in self.streaks.values() for streak in streaks if streak.unresolved]

    def failed_in(self, streak):
        return sorted(ref.run_id for ref in streak.unresolved if streak.last_fate[ref] in FAILED)
