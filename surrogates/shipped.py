"""What is learnt from the bundled literature comes with the package as plain arrays, so is not learnt again.

`python -m scripts.learn` writes them. Each is named by a hash of the rows that it was learnt from, so any
other rows, such as those of a fold, are learnt afresh.
"""

import hashlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

import numpy as np
import pandas as pd

from glasschem.elements import DATA

Arrays = dict[str, np.ndarray]
FOLDER = Path(str(DATA)) / "learnt"
_writing_to: ContextVar[Path | None] = ContextVar("writing_to", default=None)


def shipped_or(learn: Callable[[], Arrays], name: str, rows: pd.DataFrame, recipe: object = None) -> Arrays:
    """What `learn` makes of these `rows`, each a `formula` and numbers, by a recipe with this `repr`."""
    numbers = rows.drop(columns="formula")
    digest = hashlib.sha256("\n".join([repr(recipe), *numbers, *rows["formula"].tolist()]).encode())
    # Rounded, as a logarithm's last digit depends on the computer.
    digest.update((np.nan_to_num(numbers.to_numpy(float).round(6), nan=-1e300) + 0.0).astype("<f8").tobytes())
    file = f"{name}-{digest.hexdigest()[:12]}.npz"
    if folder := _writing_to.get():
        np.savez_compressed(folder / file, allow_pickle=False, **(arrays := learn()))
        return arrays
    if not (FOLDER / file).is_file():
        return learn()
    with np.load(FOLDER / file) as saved:
        return dict(saved)


@contextmanager
def writing_to(folder: Path) -> Iterator[None]:
    """All is learnt afresh, and saved there."""
    token = _writing_to.set(folder)
    try:
        yield
    finally:
        _writing_to.reset(token)
