"""Saving a web page."""

import os
from pathlib import Path

from glasschem.errors import GlassloopError
from glasschem.saving import save


def page_path(name: str | os.PathLike[str]) -> Path:
    """Where a page may go. Ask before long work; and `--plot *.xy` must never overwrite a scan."""
    path = Path(name)
    if path.suffix.lower() not in (".html", ".htm") or not path.parent.is_dir():
        raise GlassloopError(f"A page needs a name that ends in .html, in a folder that exists, not {path}.")
    return path


def write_page(page: str, name: str | os.PathLike[str]) -> Path:
    path = page_path(name)
    save(path, page.encode())
    return path
