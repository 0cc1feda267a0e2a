"""Where glassloop keeps what can be rebuilt."""

import os
import tempfile
from contextlib import suppress
from functools import cache
from pathlib import Path

from platformdirs import user_cache_path


def cache_folder() -> Path:
    """The user's own cache, never a part of a campaign. GLASSLOOP_CACHE moves it.

    Where it cannot be written, as in a read-only home, a private folder serves until the process ends.
    """
    folder = Path(os.environ.get("GLASSLOOP_CACHE") or user_cache_path("glassloop", appauthor=False))
    with suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
        if os.access(folder, os.W_OK):
            return folder
    return Path(_stand_in().name)


@cache
def _stand_in() -> tempfile.TemporaryDirectory[str]:
    return tempfile.TemporaryDirectory(prefix="glassloop-", ignore_cleanup_errors=True)
