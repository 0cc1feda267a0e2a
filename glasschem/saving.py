"""Writing a file in one step, so that what bears its name is always whole."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from glasschem.errors import StorageError


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a passing name to write under. Once the block ends well, that file takes the place of `path`."""
    draft = path.with_name(f".{secrets.token_hex(8)}.part")
    try:
        try:
            yield draft
            with draft.open("rb+") as file:
                os.fsync(file.fileno())
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise StorageError(f"Cannot write {path}: {error.strerror}.") from error


def save(path: Path, data: bytes) -> None:
    with replacing(path) as draft:
        draft.write_bytes(data)
