"""Pairing rows with what is held, by what they have in common. No entry answers for two rows."""

from bisect import bisect
from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass
from enum import Enum

from lab_interface.books.cells import IDS, Comparer, Held, Likeness, Row, is_remark

# Where many rows look alike, each is compared with the nearest few. This many comparisons are shared out.
_COMPARISONS = 20_000
_MOST_ROUNDS = 6


class Verdict(Enum):
    SAME = "the row is that entry"
    UNSURE = "it could be a mend or a new result"
    NEXT = "it is the next experiment, unless a person has said that it is a mend"


@dataclass(eq=False)
class Pair:
    row: Row
    held: Held
    like: Likeness
    # Whether it stands between the same unchanged rows as before. None where those have been sorted.
    same_place: bool | None = True
    verdict: Verdict | None = None


Judge = Callable[[Pair], Verdict | None]


def pair_up(rows: Sequence[Row], helds: Sequence[Held], comparer: Comparer, judge: Judge) -> list[Pair]:
    """Equal ones first, then the closest. `judge` gives None for two that are not a pair."""
    pairing = _Pairing(rows, helds, comparer, judge)
    pairing.take_equal()
    pairing.take_closest()
    return list(pairing.pairs.values())


class _Pairing:
    def __init__(self, rows: Sequence[Row], helds: Sequence[Held], comparer: Comparer, judge: Judge) -> None:
        self.rows, self.helds, self.comparer, self.judge = rows, helds, comparer, judge
        self.pairs: dict[Row, Pair] = {}
        self.used: set[int] = set()
        ours, theirs = set().union(*(row.cells for row in rows)), set().union(*(held.view for held in helds))
        self.names = sorted(ours & theirs)

    def take_equal(self) -> None:
        row_keys = [self._key(row, self.names) for row in self.rows]
        held_keys = [self._key(held, self.names) for held in self.helds]
        # From both ends first, as a diff does: of two equal rows, this tells which has changed.
        for step in (1, -1):
            sides = (self.rows[::step], self.helds[::step], row_keys[::step], held_keys[::step])
            for row, held, row_key, held_key in zip(*sides, strict=False):
                if row_key != held_key or not self._take(self._judged(row, held)):
                    break
        waiting: dict[Hashable, deque[Held]] = defaultdict(deque)
        for held, key in zip(self.helds, held_keys, strict=True):
            waiting[key].append(held)
        for row, key in zip(self.rows, row_keys, strict=True):
            queue = waiting.get(key) if row not in self.pairs else None
            while queue and queue[0].entry.number in self.used:
                queue.popleft()
            if queue:
                self._take(self._judged(row, queue[0]))

    def take_closest(self) -> None:
        same_place = self._placing()
        for _ in range(_MOST_ROUNDS):
            found = [
                (distance, pair)
                for (row, held), distance in self._candidates().items()
                if (pair := self._judged(row, held, same_place(row, held))).verdict
            ]
            found.sort(key=lambda item: (*_cost(item[1]), item[0]))
            if not sum(self._take(pair) for _, pair in found):
                return

    def _candidates(self) -> dict[tuple[Row, Held], int]:
        """Those that share a label, or all but one part; with how far apart they are among their like."""
        rows = [row for row in self.rows if row not in self.pairs]
        helds = [held for held in self.helds if held.entry.number not in self.used]
        if not rows or not helds:
            return {}
        facts = [name for name in self.names if not is_remark(name)]
        # Where there are ids, the labels find a row whose id stands, so these need find only the others.
        parts = [
            [name for name in facts if self.comparer.setup.get(name) not in part]
            for part in (["id"], ["id", "formula"])
        ]
        if not set(facts).intersection(IDS):
            parts += [
                [name for name in facts if self.comparer.setup.get(name) != part]
                for part in ("date", "shape", None)
            ]

        def keys(one: Row | Held) -> Iterator[Hashable]:
            yield from self.comparer.labels(one)
            yield from ((index, self._key(one, names)) for index, names in enumerate(parts))

        groups: dict[Hashable, tuple[list[Row], list[Held]]] = defaultdict(lambda: ([], []))
        for held in helds:
            for key in keys(held):
                groups[key][1].append(held)
        for row in rows:
            for key in keys(row):
                if key in groups:
                    groups[key][0].append(row)
        reach, candidates = _COMPARISONS // len(rows), {}
        for ours, theirs in groups.values():
            for rank, row in enumerate(ours):
                level = rank * len(theirs) // len(ours)
                for index in range(max(level - reach, 0), min(level + reach + 1, len(theirs))):
                    candidates[row, theirs[index]] = abs(index - level)
        return candidates

    def _placing(self) -> Callable[[Row, Held], bool | None]:
        fixed = sorted(
            (row.number, p.held.place) for row, p in self.pairs.items() if p.held.place is not None
        )
        numbers, places = [number for number, _ in fixed], [place for _, place in fixed]
        if places != sorted(places):
            return lambda row, held: None
        return lambda row, held: (
            held.place is not None and bisect(numbers, row.number) == bisect(places, held.place)
        )

    def _key(self, one: Row | Held, names: Sequence[str]) -> Hashable:
        return tuple(map(self.comparer.plain_cells(one).get, names))

    def _judged(self, row: Row, held: Held, same_place: bool | None = True) -> Pair:
        pair = Pair(row, held, self.comparer.compare(row, held), same_place)
        pair.verdict = self.judge(pair)
        return pair

    def _take(self, pair: Pair) -> bool:
        if not pair.verdict or pair.row in self.pairs or pair.held.entry.number in self.used:
            return False
        self.pairs[pair.row] = pair
        self.used.add(pair.held.entry.number)
        return True


def _cost(pair: Pair) -> tuple[int, ...]:
    like = pair.like
    differences = len(like.setup) + len(like.findings)
    return (
        list(Verdict).index(pair.verdict or Verdict.NEXT),
        differences,
        not like.anchored,
        like.remarks + like.unshared,
        not pair.same_place,
    )
