"""The button that starts a round."""

import logging
import threading
from collections.abc import Callable

from fastapi import APIRouter, Response

from glasschem.errors import GlassloopError
from lab_interface.web.visit import ThisVisit

router = APIRouter()


class RoundRunner:
    """Runs one round at a time in the background, and keeps what the last one had to say."""

    def __init__(self, start_round: Callable[[], str | None]) -> None:
        self._start_round = start_round
        self._busy = threading.Lock()
        self.message, self.failed = "", False

    @property
    def running(self) -> bool:
        return self._busy.locked()

    def start(self) -> None:
        """Start a round, unless one that was started here is still running."""
        if self._busy.acquire(blocking=False):
            threading.Thread(target=self._run, daemon=True).start()

    def _run(self) -> None:
        try:
            self.message, self.failed = self._start_round() or "The round has finished.", False
        except GlassloopError as error:
            self.message, self.failed = str(error), True
        except Exception as error:
            logging.getLogger("uvicorn.error").exception("A round failed")
            self.message, self.failed = f"The round failed: {error!r}. No result is lost.", True
        finally:
            self._busy.release()


@router.post("/round")
def start(visit: ThisVisit) -> Response:
    visit.request.app.state.rounds.start()
    return visit.go("/", round="started")


@router.get("/round")
def progress(visit: ThisVisit) -> dict[str, bool]:
    return {"running": visit.request.app.state.rounds.running}
