"""What is slow to work out, such as a fitted model, kept under a hash of all that went into it.

What rests on the literature alone is also kept in the user's cache folder. Those entries are pickles, which
only this user's own glassloop writes and reads, outside any campaign.
"""

import hashlib
import os
import pickle
import sys
import zlib
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from importlib.metadata import version
from pathlib import Path
from threading import RLock
from typing import Any, TypeVar

import pandas as pd

from glasschem.errors import StorageError
from glasschem.folders import cache_folder
from glasschem.saving import save

Value = TypeVar("Value")
# The entries that were used longest ago make way for new ones. In memory, each kind has its own places.
_BYTES_ON_DISK, _KEPT_IN_MEMORY = 10**9, 2
# The packages whose code and data an entry can rest on.
_PACKAGES = [Path(__file__).parent.parent / name for name in ("glasschem", "surrogates", "papers")]
_loaded: dict[str, dict[str, Any]] = {}
# The web app asks for the same models again and again, from several threads.
_locks = defaultdict[str, Any](RLock)


def cached(kind: str, make: Callable[[], Value], *inputs: object, on_disk: bool = False) -> Value:
    """`make()`, or its earlier result for these inputs. A damaged or unwritable cache only costs time."""
    texts = (_digest(each) if isinstance(each, pd.DataFrame) else repr(each) for each in inputs)
    key = hashlib.sha256("\0".join([_code(), *texts]).encode()).hexdigest()[:32]
    path = cache_folder() / "literature" / f"{key}.{kind}"
    with _locks[kind]:
        loaded = _loaded.setdefault(kind, {})
        value = loaded.pop(key, None)
        for old in list(loaded)[: 1 - _KEPT_IN_MEMORY]:
            del loaded[old]
        if value is None and (value := _read(path) if on_disk else None) is None:
            value = make()
            if on_disk:
                with suppress(OSError, StorageError):
                    _write(path, value)
        loaded[key] = value
        return value


def _digest(table: pd.DataFrame) -> str:
    cells = pd.util.hash_pandas_object(table, categorize=False).to_numpy()
    return f"{list(table)} {hashlib.sha256(cells.tobytes()).hexdigest()}"


@cache
def _code() -> str:
    files = sorted(
        file
        for package in _PACKAGES
        for kind in ("py", "csv", "toml", "npz")
        for file in package.rglob(f"*.{kind}")
    )
    names = ("numpy", "scipy", "pandas", "scikit-learn", "torch", "gpytorch", "botorch")
    digest = hashlib.sha256(b"".join(map(Path.read_bytes, files))).hexdigest()
    return f"{sys.version} {[version(name) for name in names]} {digest}"


def _read(path: Path) -> Any:
    """It goes through the file twice, which is quicker than to hold a second copy of it all."""
    with suppress(OSError), path.open("rb") as file:
        expected, checksum = int.from_bytes(file.read(4)), 0
        while block := file.read(2**20):
            checksum = zlib.crc32(block, checksum)
        if file.tell() > 4 and checksum == expected:
            with suppress(OSError):
                os.utime(path)  # marks it as recently used
            file.seek(4)
            return pickle.load(file)
    return None


def _write(path: Path, value: object) -> None:
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    body = pickle.dumps(value, pickle.HIGHEST_PROTOCOL)
    save(path, zlib.crc32(body).to_bytes(4) + body)
    total = 0
    for entry in sorted(path.parent.iterdir(), key=lambda file: -file.stat().st_mtime):
        if (total := total + entry.stat().st_size) > _BYTES_ON_DISK and entry != path:
            entry.unlink()
