"""Failures as one plain message, shown on the overview where nobody is at the terminal."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from agent.workspace import Workspace
from glasschem.errors import GlassloopError

ROUND_FAILED = "A round failed"
SCHEDULE_TROUBLE = "The schedule"
# By name, since Prefect, whose class the second is, may not be imported yet.
_INTERRUPTIONS = ("KeyboardInterrupt", "TerminationSignal")


@contextmanager
def plain_failure(what: str) -> Iterator[None]:
    """Turn any error into a GlassloopError that says what failed. The cause stays chained to it."""
    try:
        yield
    except GlassloopError:
        raise
    except Exception as error:
        # Interrupted as it sets up a task, Prefect raises an error of its own over the interruption.
        earlier = error.__context__
        while earlier is not None:
            if type(earlier).__name__ in _INTERRUPTIONS:
                raise earlier from None
            earlier = earlier.__context__
        raise GlassloopError(f"{what} failed ({type(error).__name__}: {error})") from error


def leave_notice(folder: str | Path, subject: str, message: str) -> None:
    # What failed may be the log itself, and that must not stop the schedule as well.
    with suppress(GlassloopError, OSError), Workspace.open(folder).log() as log:
        log.add_notice(subject, message)


def withdraw_notices(folder: Path, subject: str) -> None:
    with suppress(GlassloopError, OSError), Workspace.open(folder).log() as log:
        for notice in log.notices():
            if notice.subject == subject:
                log.dismiss_notice(notice.id)
