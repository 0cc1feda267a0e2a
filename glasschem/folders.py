"""Where glassloop keeps what can be rebuilt."""

import os
from pathlib import Path

from platformdirs import user_cache_path


def cache_folder() -> Path:
    """The user's own cache, never a part of a campaign. GLASSLOOP_CACHE moves it."""
    return Path(os.environ.get("GLASSLOOP_CACHE") or user_cache_path("glassloop", appauthor=False))
