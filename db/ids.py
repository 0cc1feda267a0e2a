"""The ids that the log gives out. After a backup is restored, they carry the letters of a new series."""

import re
import secrets
from collections.abc import Iterator
from itertools import count, product
from string import ascii_lowercase

# No vowels, so that they spell nothing; and no l, which looks like 1.
_SERIES_LETTERS = "bcdfghjkmnpqrstvwxz"
_GIVEN = re.compile(r"S(?:[a-z]{3})?-\d{3,}|R\d+(?:[a-z]{3})?-\d{2,}|.+-[a-z]{1,2}")


def new_series() -> str:
    return "".join(secrets.choice(_SERIES_LETTERS) for _ in range(3))


def proposal_ids(round_number: int, series: str) -> Iterator[str]:
    return (f"R{round_number}{series}-{place:02d}" for place in count(1))


def sample_ids(series: str) -> Iterator[str]:
    return (f"S{series}-{number:03d}" for number in count(1))


def specimen_ids(sample: str, series: str) -> Iterator[str]:
    stem = sample[:90] if series in sample else f"{sample[:90]}-{series}"
    return (f"{stem}-{''.join(word)}" for size in count(1) for word in product(ascii_lowercase, repeat=size))


def looks_given(name: str) -> bool:
    """Whether an id has the form of those that a log gives out."""
    return _GIVEN.fullmatch(name) is not None


def is_named_after(specimen: str, sample: str) -> bool:
    return specimen.startswith(f"{sample[:90]}-") and looks_given(specimen)
