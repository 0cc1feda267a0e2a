"""Everything that is wrong with a table, gathered so that it can be put right in one go."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from glasschem.errors import GlassloopError, Unsettled, shown

# A message lists this many different problems; reading stops at the second number.
_LISTED = 20
_GATHERED = 1000


@dataclass(frozen=True)
class Problem:
    """`row` counts as a spreadsheet does. `option` is the field of TableOptions that would settle it."""

    row: int | None
    message: str
    option: str | None = None
    # Of the doubts that it raises.
    keys: Sequence[str] = ()

    def __str__(self) -> str:
        return self.message if self.row is None else f"Row {self.row}: {self.message}"


def summed_up(problems: Sequence[Problem]) -> list[str]:
    """A line for each of the first few messages, with its rows. The rest are named by row alone."""
    rows: dict[str, list[int | None]] = defaultdict(list)
    for problem in problems:
        rows[problem.message].append(problem.row)
    lines = [
        f"Rows {listed(own)}: {message}" if own[1:] else str(Problem(own[0], message))
        for message, own in list(rows.items())[:_LISTED]
    ]
    rest = sorted({row or 0 for own in list(rows.values())[_LISTED:] for row in own})
    return lines + [f"... and more, in rows {listed(rest)}."] * bool(rest)


class TableError(GlassloopError):
    """A table was refused, for all of these `problems`."""

    def __init__(self, name: str, problems: Iterable[Problem]) -> None:
        self.name = name
        self.problems = sorted(problems, key=lambda problem: problem.row or 0)
        count = len(self.problems)
        many = f"at least {count:,}" if count >= _GATHERED else str(count)
        lines = [f"Nothing was taken from {name}, which has {many} problem{'s' * (count > 1)}:"]
        super().__init__("\n  ".join([*lines, *summed_up(self.problems)]))

    def __reduce__(self) -> tuple[type, tuple[str, list[Problem]]]:
        return type(self), (self.name, self.problems)


class Problems:
    """Collects a table's problems. A question about a whole column is asked once, at its first row."""

    def __init__(self, name: str, gives_up: bool = True) -> None:
        self.name, self._gives_up = name, gives_up
        self.count = 0
        self._found: dict[object, Problem] = {}

    def add(
        self,
        row: int | None,
        message: str,
        option: str | None = None,
        column: str = "",
        keys: Sequence[str] = (),
    ) -> None:
        self.count += 1
        key = (row, message) if option in (None, "confirm", "changed") else (option, column)
        self._found.setdefault(key, Problem(row, message, option, keys))
        if self._gives_up and len(self._found) >= _GATHERED:
            self.raise_any()

    @contextmanager
    def at(self, row: int | None, column: str = "") -> Iterator[None]:
        """Note an error of the block as a problem of this row, and carry on."""
        try:
            yield
        except TableError:
            raise
        except GlassloopError as error:
            message = f"in {shown(column)}, {error}" if column else str(error)
            self.add(row, message, error.option if isinstance(error, Unsettled) else None, column)

    def __iter__(self) -> Iterator[Problem]:
        return iter(self._found.values())

    def raise_any(self) -> None:
        if self._found:
            raise TableError(self.name, self._found.values())


@contextmanager
def without_options() -> Iterator[None]:
    """For commands that lack the options of `import`: a message offers only the change to the table."""
    try:
        yield
    except (TableError, Unsettled) as error:
        raise GlassloopError(re.sub(r", or give --[\w -]+", "", str(error))) from None


def listed(items: Sequence[object]) -> str:
    more = f" and {len(items) - 20:,} more" if len(items) > 20 else ""
    return ", ".join(map(str, items[:20])) + more


def sentences(remarks: Mapping[str, Sequence[object]]) -> list[str]:
    return [f"{words}: {listed([*dict.fromkeys(items)])}." for words, items in remarks.items() if items]
