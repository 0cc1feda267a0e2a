"""The public tables that can be asked for by name, and their download."""

import hashlib
import os
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from glasschem.errors import GlassloopError
from glasschem.folders import cache_folder
from lab_interface.tables.sheets import Upload

_PATIENCE_S = 20
Declarations = Mapping[str, Mapping[str, Any]]


@dataclass(frozen=True, eq=False)
class PublicTable:
    name: str
    holds: str
    licence: str
    url: str
    sha256: str
    size: int
    system: str = "alloy"
    read: Mapping[str, str] = field(default_factory=dict)
    properties: Declarations = field(default_factory=dict)
    conditions: Declarations = field(default_factory=dict)

    @property
    def terms(self) -> str:
        return (
            f"{self.name} holds {self.holds.rstrip('.')}. Its licence: {self.licence}. "
            f"It comes from {self.url}"
        )

    def download(self, proxies: Mapping[str, str] | None = None) -> Upload:
        """Once: the user's cache keeps it. By default the `proxies` are the environment's."""
        import pooch
        import requests

        pooch.get_logger().setLevel("WARNING")
        downloader = pooch.HTTPDownloader(timeout=_PATIENCE_S, proxies=dict(proxies or {}))
        file_name = self.url.rpartition("/")[2]
        try:
            path = pooch.retrieve(
                self.url, self.sha256, file_name, cache_folder() / "tables", downloader=downloader
            )
        except requests.RequestException:
            raise GlassloopError(
                f"{self.name} could not be downloaded. On a computer with a network, save {self.url} "
                "and add that file here: it is read in just the same way."
            ) from None
        except ValueError:
            raise GlassloopError(
                f"What {self.url} sent is not the file that {self.name} stands for, as its SHA-256 differs. "
                "Nothing was added."
            ) from None
        return Upload(file_name, Path(path).read_bytes())


_ENTRIES = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
CATALOGUE = {name: PublicTable(name, **keys) for name, keys in _ENTRIES.items()}


def table_named(given: object) -> PublicTable | None:
    """A path that exists wins over a name in the catalogue."""
    return CATALOGUE.get(given.lower()) if isinstance(given, str) and not os.path.lexists(given) else None


def recognised(given: object) -> tuple[PublicTable, Upload] | None:
    """A file that is one of them, however it came here."""
    sizes = [one.size for one in CATALOGUE.values()]
    if isinstance(given, str | os.PathLike) and Path(given).is_file() and Path(given).stat().st_size in sizes:
        given = Upload(Path(given).name, Path(given).read_bytes())
    if not isinstance(given, Upload) or len(given.data) not in sizes:
        return None
    sha256 = hashlib.sha256(given.data).hexdigest()
    return next(((one, given) for one in CATALOGUE.values() if one.sha256 == sha256), None)
