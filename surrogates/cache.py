"""The literature does not change, so it is fitted once and kept in the user's cache under a content hash.

The entries are pickles, which only this user's own glassloop writes and reads, outside any campaign.
"""

import hashlib
import os
import pickle
import sys
import tempfile
import zlib
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from importlib.metadata import version
from pathlib import Path

import pandas as pd

from glasschem.elements import DATA
from glasschem.folders import cache_folder
from glasschem.systems import MaterialSystem
from surrogates.fitting import DEFAULT_DESIGN, Design, LiteratureModel, Progress, fit_literature, silent

_KEPT_ON_DISK, _KEPT_IN_MEMORY = 8, 3
# The modules that a fit runs through. A change to any of them makes a new key.
SOURCES = (
    *(
        "alloy_kernels",
        "alloy_prior",
        "descriptors",
        "ep",
        "features",
        "fitting",
        "forests",
        "gp",
        "latent",
        "oxide_screen",
        "oxide_tg",
        "prior",
    ),
    *("quantities", "robust_gp", "screen", "zhou_campaign", "zhou/classifiers", "zhou/gp", "zhou/recipe"),
)
_loaded: dict[str, LiteratureModel] = {}


def cached_fit(
    table: pd.DataFrame,
    system: MaterialSystem,
    design: Design = DEFAULT_DESIGN,
    progress: Progress = silent,
    only: Sequence[str] | None = None,
) -> LiteratureModel:
    """`fit_literature`, or its earlier result. A damaged or unwritable cache only costs the time to refit.

    A study's fit of `only` some latents is kept in memory alone, so that it pushes out no campaign's.
    """
    content = f"{_code()} {system.name} {design} {only} {table.to_csv(index=False, float_format='%.8g')}"
    key = hashlib.sha256(content.encode()).hexdigest()[:32]
    if key not in _loaded:
        path = cache_folder() / "literature" / f"{key}.model"
        model = fit_literature(table, system, design, only) if table.empty or only else _read(path)
        if model is None:
            model = fit_literature(table, system, design, progress=progress)
            with suppress(OSError):
                _write(path, model)
        for old in list(_loaded)[: 1 - _KEPT_IN_MEMORY]:
            del _loaded[old]
        _loaded[key] = model
    return _loaded[key]


@cache
def _code() -> str:
    """A fingerprint of all else that a fit depends on."""
    files = [Path(__file__).parent / f"{module}.py" for module in SOURCES]
    files += [DATA / "elements.csv", DATA / "mixing_enthalpy_kj_mol.csv"]
    libraries = [version(name) for name in ("numpy", "scipy", "pandas", "scikit-learn", "torch", "gpytorch")]
    return f"{sys.version} {libraries} {hashlib.sha256(b''.join(map(Path.read_bytes, files))).hexdigest()}"


def _read(path: Path) -> LiteratureModel | None:
    try:
        with path.open("rb") as file:
            checksum, body = int.from_bytes(file.read(4)), file.read()
    except OSError:
        return None
    if not body or zlib.crc32(body) != checksum:
        return None
    with suppress(OSError):
        os.utime(path)  # marks it as recently used
    return pickle.loads(body)


def _write(path: Path, model: LiteratureModel) -> None:
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    body = pickle.dumps(model)
    with tempfile.NamedTemporaryFile(dir=path.parent, delete=False) as draft:
        draft.writelines([zlib.crc32(body).to_bytes(4), body])
    Path(draft.name).replace(path)
    for old in sorted(path.parent.iterdir(), key=lambda file: file.stat().st_mtime)[:-_KEPT_ON_DISK]:
        old.unlink()
