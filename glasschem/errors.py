"""The errors that users are meant to read."""

from collections.abc import Iterable
from difflib import get_close_matches


class GlassloopError(ValueError):
    """Something the user can put right. Commands and pages show its message with no traceback."""


class StorageError(GlassloopError):
    """The file or the disk is at fault, not what was being recorded: that can be tried again."""


class SpaceUsedUp(GlassloopError):
    """There is nothing left to propose."""


class Unsettled(GlassloopError):
    """A table can be read in two ways, and the named option of `import` says which."""

    def __init__(self, message: str, option: str) -> None:
        super().__init__(message)
        self.option = option


def did_you_mean(word: str, choices: Iterable[str]) -> str:
    """Return " Did you mean 'x'?" for the closest choice, or nothing where none is close."""
    by_lower = {choice.lower(): choice for choice in choices}
    with_unit = [choice for choice in by_lower if choice.rpartition("_")[0] == word.lower()]
    close = with_unit or get_close_matches(word.lower(), by_lower, n=1)
    return f" Did you mean '{by_lower[close[0]]}'?" if close else ""


def shown(value: object) -> str:
    """A user's text in quotes, short and printable, for a message."""
    text = "".join(char if char.isprintable() else " " for char in str(value)[:61])
    return f"'{text[:60]}…'" if len(text) > 60 else f"'{text}'"
