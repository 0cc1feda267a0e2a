"""Long work that a page starts, and then follows."""

import logging
import threading
from collections.abc import Callable

from glasschem.errors import GlassloopError
from glasschem.progress import Progress


class Job:
    """Runs one piece of work at a time in the background, and keeps what the last had to say."""

    def __init__(self, title: str) -> None:
        self._title, self._busy = title, threading.Lock()
        self.progress, self.message, self.failed = "", "", False

    @property
    def running(self) -> bool:
        return self._busy.locked()

    @property
    def state(self) -> dict[str, bool | str]:
        return {"running": self.running, "progress": self.progress}

    def start(self, work: Callable[[Progress], str | None]) -> bool:
        """Start it, unless other work is still running."""
        if started := self._busy.acquire(blocking=False):
            self.progress = ""
            threading.Thread(target=self._run, args=[work], daemon=True).start()
        return started

    def _run(self, work: Callable[[Progress], str | None]) -> None:
        try:
            said = work(lambda text: setattr(self, "progress", text))
            self.message, self.failed = said or f"{self._title} has finished.", False
        except GlassloopError as error:
            self.message, self.failed = str(error), True
        except Exception as error:
            logging.getLogger("uvicorn.error").exception("%s failed", self._title)
            self.message, self.failed = f"{self._title} failed: {error!r}. No result is lost.", True
        finally:
            self._busy.release()
