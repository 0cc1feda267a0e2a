"""The process in which the app's rounds run.

It is apart from the pages, which so stay quick, and it can be stopped at any moment. It lives on from round
to round, so that the libraries and the models are loaded once.
"""

import gc
import importlib
import os
import queue
import subprocess
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from uuid import UUID

from flows.children import attach_to_parent, child_process

_WATCH_SECONDS = 1


class RoundProcess:
    """It runs one round at a time: hold `busy` for each."""

    def __init__(self, home: Path) -> None:
        self.busy, self._home, self._stack = threading.Lock(), home, ExitStack()
        # Set once the app is closing.
        self.stopping = threading.Event()
        self._process: subprocess.Popen[bytes] | None = None
        self._reader = ThreadPoolExecutor(1)

    def start(self) -> subprocess.Popen[bytes]:
        if self._process is None or self._process.poll() is not None:
            self.stop()
            self._process = self._stack.enter_context(child_process("flows.round_process", home=self._home))
        return self._process

    def stop(self) -> None:
        self._process = None
        self._stack.close()

    def run(self, run_id: UUID, must_stop: Callable[[], bool]) -> int | None:
        """Returns the process's exit code, if it has ended of itself."""
        process = self.start()
        assert process.stdin and process.stdout
        with suppress(OSError):
            os.write(process.stdin.fileno(), f"{run_id}\n".encode())
        answer = self._reader.submit(os.read, process.stdout.fileno(), 1)
        while not wait([answer], _WATCH_SECONDS).done:
            if must_stop():
                process.kill()
                answer.result()
                self.stop()
                return None
        return None if answer.result() else process.wait()


@contextmanager
def round_process(home: Path) -> Iterator[RoundProcess]:
    process = RoundProcess(home)
    try:
        yield process
    finally:
        process.stop()


def main() -> None:
    asked: queue.Queue[str] = queue.Queue()
    to_parent = attach_to_parent(asked.put)
    gc.set_threshold(100_000)  # as the commands do
    from prefect.flow_engine import load_flow_and_flow_run, run_flow

    for module in ("flows.round_flow", "agent.rounds"):
        importlib.import_module(module)
    while True:
        flow_run, flow = load_flow_and_flow_run(UUID(asked.get()))
        run_flow(flow, flow_run=flow_run, return_type="state")
        os.write(to_parent, b".")


if __name__ == "__main__":
    main()
