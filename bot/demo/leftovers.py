"""A demo's folder, and what a demo that was killed outright has left running."""

import fcntl
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from bot.demo.processes import recorded_in, stop_trees

_PREFIX, _LOCK = "dagbot-demo-", "demo.lock"


@contextmanager
def demo_home() -> Iterator[Path]:
    """It holds a lock, which the system releases however this process ends."""
    with tempfile.TemporaryDirectory(prefix=_PREFIX) as name:
        home = Path(name).resolve()
        with (draft := home / f"{_LOCK}.new").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            # Only now can another demo find it.
            draft.rename(home / _LOCK)
            yield home


def end_leftovers() -> int:
    """Stops the processes of this user's dead demos and removes their folders. Returns how many demos."""
    ended = 0
    for path in Path(tempfile.gettempdir()).glob(f"{_PREFIX}*/{_LOCK}"):
        home = path.parent
        # The lock of a demo that is still running cannot be had.
        with suppress(OSError), path.open() as lock:
            if home.lstat().st_uid == os.getuid():
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                stop_trees(
                    [process for folder in (home, *home.glob("*/")) for process in recorded_in(folder)]
                )
                shutil.rmtree(home, ignore_errors=True)
                ended += 1
    return ended
