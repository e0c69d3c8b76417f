"""Runs a walk in rounds: each walker takes a step, everything settles, and all claims are checked."""

import os
import time
from collections import Counter
from dataclasses import dataclass, field
from random import Random

from tests.support.memory_airflow import MemoryAirflow
from tests.support.memory_airflow.declarations import CLOSED_POOL
from tests.support.slack_screen import Message
from tests.walk.checks import CHECKS, FINAL, NEED_QUESTIONS, ONLY_ON_A_SERVER, RARE
from tests.walk.dags import SHAPES_PER_FILE, DagFile, shapes_on
from tests.walk.oracle import Oracle
from tests.walk.reading import Passage, read
from tests.walk.steps import STEPS, Walker

# The bot keeps these up to date. Any other message has to be true only when it is posted or edited.
LIVE = ("card", "alert", "overflow", "range", "question")
# On the bot's clock: long enough for its polls, and then for what they queue.
FIRST_PAUSES = (61, 2)
# While a live message is out of date. An idle bot polls every five minutes.
FURTHER_PAUSES = (5, 21, 61, 301, 61, 5, 301, 61, 5)
AIRFLOW_TIMEOUT = 240
MAX_FINDINGS = 20


@dataclass
class Shown:
    """A message as it was last read."""

    message: Message
    edits: int
    passage: Passage
    controls: list
    # Those of its claims that need no further check, unless the message is live.
    checked: set = field(default_factory=set)
    # Those that were found to be false.
    reported: set = field(default_factory=set)

    @property
    def is_live(self):
        return self.passage.place in LIVE and not self.passage.says(*FINAL)


class Walk:
    def __init__(self, airflow, slack, seed, walkers, prefix="walk"):
        self.airflow, self.slack, self.seed, self.bot = airflow, slack, seed, None
        self.is_real = not isinstance(airflow, MemoryAirflow)
        self.checked, self.taken, self._shown, self._worlds = Counter(), Counter(), {}, []
        # The walk goes on after a false claim, so that one long walk reports them all.
        self.findings = []
        shapes = shapes_on(airflow, self.is_real)
        Random(seed).shuffle(shapes)
        self.walkers = []
        for number in range(walkers):
            name, first = f"{prefix}_{number}", number * SHAPES_PER_FILE
            own = [shapes[(first + index) % len(shapes)] for index in range(SHAPES_PER_FILE)]
            zone = ("Europe/Madrid", "America/Los_Angeles", "Asia/Tokyo")[number % 3]
            person, channel = slack.add_person(f"walker{number}", zone), slack.add_channel(f"walk-{number}")
            file = DagFile(airflow, name, own)
            self.walkers.append(Walker(self, person, channel, file, Random(f"{seed} {number}")))
        dag_ids = [dag_id for walker in self.walkers for dag_id in walker.dag_ids]
        # The DAGs that this round's steps concern.
        self.touched = set(dag_ids)
        self.oracle = Oracle(airflow.request, airflow.version[0], dag_ids, CLOSED_POOL)

    @property
    def settings(self):
        """Each walker sees only their own DAGs, so their lists hold nobody else's runs."""
        return "".join(
            f'[[rules]]\nwho = "{walker.person.id}"\ndags = ["{walker.file.prefix}_*"]\n'
            'allow = ["view", "logs", "trigger", "retry", "operate", "approve"]\n'
            for walker in self.walkers
        )

    def run(self, bot, steps):
        self.bot = bot
        try:
            self._settle()
            while self.taken.total() < steps and len(self.findings) < MAX_FINDINGS:
                self._worlds, self.touched = [self.oracle.world], set()
                for walker in self.walkers[: steps - self.taken.total()]:
                    self.taken[walker.take_step()] += 1
                self._settle()
                assert not bot.errors, bot.errors
        except Exception as error:
            error.add_note(self._report(self.walkers))
            raise
        assert not self.findings, "\n\n".join(self.findings)

    def never_met(self):
        """The steps that were never taken, and the claims that were never checked."""
        expected = {*CHECKS, *(step.__name__ for step in STEPS)} - RARE
        expected -= set() if self.is_real else ONLY_ON_A_SERVER
        expected -= set() if self.airflow.version >= (3, 1) else NEED_QUESTIONS
        return sorted(expected - {*self.checked, *self.taken})

    def shown_to(self, walker):
        return [shown for shown in self._shown.values() if shown.passage.reader is walker]

    def _settle(self):
        self.bot.wait_for_listeners()
        self.bot.jobs.empty_queues()
        self._wait_for_airflow()
        self._ask("early_question")
        for seconds in FIRST_PAUSES:
            self._let_bot_work(seconds)
        pauses = iter(FURTHER_PAUSES)
        while True:
            self._wait_for_airflow()
            if not (false := self._check_messages()):
                break
            if (seconds := next(pauses, None)) is None:
                for shown, claim in false:
                    shown.reported.add(claim)
                    self._fail(shown.passage, claim)
                break
            if self.is_real:
                # Its scheduler may not have looked at the run yet.
                time.sleep(1)
            self._let_bot_work(seconds)
        self._ask("question")

    def _let_bot_work(self, seconds):
        self.bot.skip_time(seconds)
        self.bot.run_due()

    def _wait_for_airflow(self):
        give_up, touched = time.monotonic() + AIRFLOW_TIMEOUT, self.touched
        while True:
            if not self.is_real:
                self.airflow.schedule()
            self._worlds.append(world := self.oracle.read(touched))
            if not (moving := [run for run in world.runs.values() if self.oracle.is_moving(run)]):
                return
            assert self.is_real and time.monotonic() < give_up, f"Airflow does not settle: {moving[0]}"
            time.sleep(0.5)
            touched = {run.dag_id for run in moving}

    def _ask(self, which):
        for walker in self.walkers:
            question = getattr(walker, which)
            setattr(walker, which, None)
            passages = question() if question else []
            if any(passage.says("answer_is_incomplete") for passage in passages):
                self.checked["answer_is_incomplete"] += 1
                continue
            for passage in passages:
                passage.reader = walker
                for claim in passage.claims:
                    if self._holds(passage, claim, [self.oracle.world]):
                        continue
                    # Airflow may have moved since the oracle's last reading.
                    if not self._holds(passage, claim, [self.oracle.read(walker.dag_ids)]):
                        self._fail(passage, claim, "\n".join(one.text for one in passages))

    def _check_messages(self):
        """Returns the live claims that are false for now. Any other false claim fails the walk."""
        false = []
        for shown in self._read_messages():
            passage = shown.passage
            for claim in passage.claims:
                if shown.is_live:
                    if claim not in shown.reported and not self._holds(passage, claim, [self.oracle.world]):
                        false.append((shown, claim))
                elif claim not in shown.checked and not self._holds(passage, claim, self._worlds[::-1]):
                    self._fail(passage, claim)
                shown.checked.add(claim)
        return false

    def _holds(self, passage, claim, worlds):
        self.checked[claim.name] += 1
        return any(CHECKS[claim.name](world, passage, **dict(claim.values)) for world in worlds)

    def _read_messages(self):
        """Only a message's kind comes from the bot's store, as no wording tells a card from an alert."""
        kinds = dict(self.bot.sql("SELECT ts, kind FROM messages WHERE ts IS NOT NULL"))
        for walker in self.walkers:
            for channel in (walker.channel, walker.person.dm):
                for message in self.slack.messages(channel, replies=True):
                    old = self._shown.get(message.ts)
                    if not (old and old.edits == message.edits):
                        self._read_message(walker, message, kinds.get(message.ts, "note"), old)
        return list(self._shown.values())

    def _read_message(self, walker, message, kind, old):
        # A reply is about the run whose card starts its thread.
        first = self._shown.get(message.thread_ts)
        passage = read(kind, message, walker, run_id=first and first.passage.run_id)
        if kind == "range":
            passage.days = old.passage.days if old else walker.days_asked.pop(passage.dag_id, ())
        if kind in ("alert", "repeat"):
            walker.alerted_runs |= {passage.key}
        controls = message.buttons + message.menu_items
        checked = old.checked if old else set()
        self._shown[message.ts] = Shown(message, message.edits, passage, controls, checked)

    def _fail(self, passage, claim, text=""):
        world, walker = self.oracle.world, passage.reader
        dag_ids = [passage.dag_id] if passage.dag_id else walker.dag_ids
        facts = [*(world.dags[dag_id] for dag_id in dag_ids), *world.runs_of(*dag_ids)]
        finding = (
            f"False claim {claim.name} {dict(claim.values) or ''} in this {passage.place}:\n"
            f"{passage.text}\n\n" + (f"The whole answer:\n{text}\n\n" if text else "")
            + "Airflow has:\n" + "\n".join(map(str, facts)) + self._report([walker])
        )  # fmt: skip
        print(finding, flush=True)
        self.findings.append(finding)

    def _report(self, walkers):
        lines = [
            f"\nAfter {self.taken.total()} steps. To repeat this walk, run this test with "
            f"WALK_SEED={self.seed} WALK_WALKERS={len(self.walkers)} WALK_STEPS={self.taken.total() + 1}"
        ]
        for walker in walkers:
            lines += [f"The steps of {walker.person.name}:"]
            lines += [f"{number:4}. {did}" for number, did in enumerate(walker.history, 1)]
        return "\n".join(lines)


def setting(name, default):
    return int(os.environ.get(f"WALK_{name}", default))
