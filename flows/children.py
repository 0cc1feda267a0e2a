"""Child processes that cannot outlive their parent.

A child's standard input is a pipe that only the parent holds. However the parent ends, even if it is
killed, the operating system closes the pipe, and the child ends too.
"""

import os
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

LOG_NAME = "processes.log"


@contextmanager
def child_process(module: str, *arguments: str, home: Path) -> Iterator[subprocess.Popen[bytes]]:
    """Run a module in `home` until the block ends. Its errors go to a log file there."""
    with (
        (home / LOG_NAME).open("ab") as log,
        subprocess.Popen(
            [sys.executable, "-m", module, *arguments],
            cwd=home,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=log,
            # Ctrl-C reaches the parent alone, which then stops things in order (POSIX; Windows).
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        ) as process,
    ):
        try:
            yield process
        finally:
            process.kill()


def last_error(home: Path) -> str:
    """The last line that a child wrote to the log."""
    lines = (home / LOG_NAME).read_text(encoding="utf-8", errors="replace").strip().splitlines()
    return lines[-1] if lines else "it gave no reason"


def attach_to_parent(on_line: Callable[[str], None] = lambda line: None) -> int:
    """In a child: take the parent's lines, and end when it does. Returns a descriptor for writing to it."""
    lifeline, to_parent = os.dup(0), os.dup(1)
    # Windows stalls on loading a library while standard input itself is being read.
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)

    def watch() -> None:
        for line in os.fdopen(lifeline, "rb", buffering=0):
            on_line(line.decode().strip())
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
    return to_parent
