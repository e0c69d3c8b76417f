"""Child processes that log to a file and can be stopped with everything they started."""

import os
import signal
import socket
import subprocess
import time
import urllib.request
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

START_SECONDS = 600
STOP_SECONDS = 5
_RECORD = ".process"
# The system works a start time out from its clock, which may be corrected meanwhile.
_SAME_START_SECONDS = 2

# A proxy named in the environment cannot reach this machine's loopback.
loopback = urllib.request.build_opener(urllib.request.ProxyHandler({}))


class StartError(Exception):
    """Something did not start, or stopped by itself. The message is for the person at the terminal."""


@dataclass(frozen=True)
class Child:
    name: str
    process: psutil.Process
    log: Path

    @classmethod
    def start(cls, name: str, command: Sequence[str], environment: Mapping[str, str], home: Path) -> "Child":
        log = home / f"{name.replace(' ', '-')}.log"
        with log.open("ab") as output:
            # In a session of its own, Ctrl-C does not reach it, so we choose the order of stopping.
            process = psutil.Popen(
                command,
                env=environment,
                cwd=home,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=subprocess.STDOUT,
                start_new_session=True,
            )
        log.with_suffix(_RECORD).write_text(f"{process.pid} {process.create_time()}")
        return cls(name, process, log)

    def check(self) -> None:
        if not is_alive(self.process):
            raise self.failure("stopped")

    def failure(self, what_happened: str) -> StartError:
        last_lines = "\n".join(self.log.read_text(errors="replace").splitlines()[-20:])
        return StartError(f"The {self.name} {what_happened}. Its last words:\n{last_lines}")


def recorded_in(home: Path) -> list[psutil.Process]:
    """The children that were started with this home, and no process that has since got one's ID."""
    found = []
    for record in home.glob(f"*{_RECORD}"):
        with suppress(OSError, ValueError, psutil.Error):
            pid, started = record.read_text().split()
            process = psutil.Process(int(pid))
            if abs(process.create_time() - float(started)) < _SAME_START_SECONDS:
                found.append(process)
    return found


def is_alive(process: psutil.Process) -> bool:
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def stop_trees(roots: Iterable[psutil.Process]) -> None:
    """Ask these processes and their descendants to stop, then kill whatever remains."""
    living = [root for root in roots if is_alive(root)]
    family = list(living)
    for root in living:
        with suppress(psutil.NoSuchProcess):
            family += root.children(recursive=True)
            root.terminate()
    _wait_for_exit(living)
    for root in living:
        # The group also holds whatever was forked after the family was listed.
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(root.pid, signal.SIGKILL)
    for process in family:
        with suppress(psutil.NoSuchProcess):
            process.kill()
    _wait_for_exit(family)


def _wait_for_exit(processes: Sequence[psutil.Process]) -> None:
    deadline = time.monotonic() + STOP_SECONDS
    while any(map(is_alive, processes)) and time.monotonic() < deadline:
        time.sleep(0.05)


def wait_until_ready(is_ready: Callable[[], bool], children: Sequence[Child]) -> None:
    """Wait for a server, whose refused connections and error answers mean "not yet"."""
    deadline = time.monotonic() + START_SECONDS
    while time.monotonic() < deadline:
        for child in children:
            child.check()
        with suppress(OSError):
            if is_ready():
                return
        time.sleep(0.3)
    raise children[0].failure(f"was not ready after {START_SECONDS // 60} minutes")


def reserve_port(port: int = 0) -> int:
    """This port, or any free one, for a server that is about to start.

    It is left in TIME_WAIT for a minute, in which the system gives it to nobody who asks for any free port.
    """
    with socket.create_server(("127.0.0.1", port)) as server, socket.create_connection(server.getsockname()):
        server.accept()[0].close()
        return int(server.getsockname()[1])
