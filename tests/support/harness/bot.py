"""Starts the bot in this process, and moves it on."""

import sys
import threading
import traceback
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ExitStack, contextmanager
from functools import partial
from types import SimpleNamespace
from unittest.mock import patch

from structlog.testing import capture_logs

from bot.airflow.load import Load, Pacer
from bot.app.features import register_all
from bot.app.serve import build_app
from bot.app.socket_mode import SocketMode
from bot.demo.sandbox.journal import Call
from bot.kernel.environment import Answer
from bot.slack.gateway import Gateway
from tests.support.bot import Bot
from tests.support.harness.jobs import Jobs
from tests.support.in_process import engine_for

STEP_SECONDS = 1


class BotInProcess(Bot):
    """It has the `sql`, `wait_idle`, `wait_told` and `run` of a bot that is a process."""

    events = ()

    def __init__(self, folder, slack, airflow, clock, toml="", **settings):
        super().__init__(folder, slack, airflow, toml, **settings)
        self.slack, self.airflow, self.clock = slack, airflow, clock
        self._options, self._calls = {"toml": toml, **airflow.environment(), **settings}, []
        self._stack, self._files_to_share = ExitStack(), []

    @contextmanager
    def running(self, listens=True):
        """Any error in its log fails the test."""
        with capture_logs() as self.events, self._stack:
            yield self.start(listens)
        assert not self.errors, self.errors

    def start(self, listens=True):
        """Only one bot runs in a process at a time."""
        stack = self._stack
        for module in ("bot.app.serve", "bot.kernel.environment"):
            stack.enter_context(patch(f"{module}.ThreadPoolExecutor", self._watched_pool))
        # All jobs share one thread and time stands still, so a poll must not wait for its pace.
        stack.enter_context(patch.object(Pacer, "allows", lambda *_: True))
        self.engine = stack.enter_context(engine_for(self.folder, self.slack, **self._options))
        self._forbid_waiting_inside_a_write(stack)
        self.jobs = Jobs(self.engine)
        if listens:
            self._listen(stack)
        return self

    def _forbid_waiting_inside_a_write(self, stack):
        """A write that waits for the network or for another connection holds up every other write."""
        db, thread, write = self.engine.db, threading.local(), self.engine.db.write

        def outside_a_write(function):
            def checked(*arguments, **options):
                assert not getattr(thread, "is_writing", False), f"{function.__name__} inside a write"
                return function(*arguments, **options)

            return checked

        @contextmanager
        def noted_write():
            with write() as connection:
                thread.is_writing = True
                try:
                    yield connection
                finally:
                    thread.is_writing = False

        db.write = noted_write
        waits = [(db, "write"), (db, "read"), (Gateway, "_call"), (Load, "acquire"), (Answer, "wait")]
        for owner, name in waits:
            stack.enter_context(patch.object(owner, name, outside_a_write(getattr(owner, name))))

    def stop(self):
        """Between two pieces of work. A crash in the middle of one needs a bot that is a process."""
        self._stack.close()
        self.slack.drop_sockets()
        self.slack.wait(lambda: not self.slack.connections, "the bot to go")

    kill = stop

    def _listen(self, stack):
        app = build_app(self.engine)
        register_all(app, self.engine)
        socket = SocketMode(app, self.engine.slack, self.slack.app_token, 8)
        socket.start()
        stack.callback(socket.stop)
        stack.callback(self.wait_for_listeners)
        self.slack.wait_connected()
        # A listener that waits for its request's outcome carries the request out itself.
        pause = SimpleNamespace(sleep=lambda _seconds: self.jobs.empty_queues())
        stack.enter_context(patch("bot.kernel.actions.service.time", pause))
        stack.enter_context(patch("bot.demo.sandbox.api.Call", self._stamped_call))
        # Slack shows an uploaded file a moment later, which here is when time next moves.
        loop = SimpleNamespace(call_later=lambda _seconds, share: self._files_to_share.append(share))
        later = SimpleNamespace(get_running_loop=lambda: loop)
        stack.enter_context(patch("bot.demo.sandbox.methods.files.asyncio", later))
        stack.enter_context(patch.object(self.slack, "wait", self.wait))
        stack.enter_context(patch("tests.support.bot.wait_for", self._wait_for))
        self.run_due()

    def _stamped_call(self, *fields):
        return Call(*fields, at=self.clock.seconds())

    def _watched_pool(self, *arguments):
        pool = ThreadPoolExecutor(*arguments)

        def submit(*call):
            self._calls.append(future := pool.submit(*call))
            return future

        return SimpleNamespace(submit=submit)

    def wait_for_listeners(self):
        while self._calls:
            # A listener may carry out every job that is due, and a long walk on a busy machine has many.
            assert not wait([self._calls[0]], 240).not_done, f"A listener does not end:\n{_stacks()}"
            self._calls.pop(0)

    @property
    def errors(self):
        return [event for event in self.events if event["log_level"] in ("error", "critical")]

    @property
    def log(self):
        return "\n".join(map(str, self.events))

    def run_due(self):
        """Everything that Airflow's scheduler and the bot have to do at this moment. Time stands still."""
        self.wait_for_listeners()
        self.airflow.schedule()
        self.jobs.run_due()

    def skip_time(self, seconds):
        """As if the bot and Airflow had been asleep meanwhile."""
        self.wait_for_listeners()
        self.clock.advance(seconds)
        self.slack.clock.advance(seconds)
        while self._files_to_share:
            self._files_to_share.pop(0)()

    def pass_time(self, seconds, step=STEP_SECONDS):
        for _ in range(round(seconds / step)):
            self.skip_time(step)
            self.run_due()

    @contextmanager
    def in_real_time(self):
        """For an answer that a fault holds back: waits run no background work, and let a listener go on."""
        with patch.object(self.slack, "wait", partial(type(self.slack).wait, self.slack)):
            yield

    def wait(self, condition, what="a condition", timeout=None):
        """Lets time pass until `condition()` is truthy, and returns that."""
        __tracebackhide__ = True
        timeout = self.slack.timeout if timeout is None else timeout
        if result := condition():
            return result
        self.run_due()
        waited = 0
        while not (result := condition()):
            if waited >= timeout:
                what = what() if callable(what) else what
                raise AssertionError(
                    f"Waited {timeout} s for {what}.\n{self.slack.screen()}\n{self.log[-3000:]}"
                )
            # Longer steps keep a long wait cheap.
            step = min(max(STEP_SECONDS, waited // 2), timeout - waited)
            self.pass_time(step, step)
            waited += step
        return result

    def _wait_for(self, condition, timeout=None, *, what):
        return self.wait(condition, what, timeout)


def _stacks():
    """Where each thread that runs the bot's code is now."""
    stacks = ("".join(traceback.format_stack(frame)) for frame in sys._current_frames().values())
    return "\n".join(stack for stack in stacks if "listeners.py" in stack)
