"""Keeps each finished measurement in a folder, so that a long benchmark can be stopped and resumed."""

import hashlib
import json
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

# Each table by name: its headers, then its rows.
Tables = dict[str, list[list[str]]]


@dataclass(frozen=True)
class Store:
    folder: Path
    # The data for judging, which the project may not bundle.
    data: Path

    @cached_property
    def _fingerprint(self) -> str:
        root = Path(__file__).parent.parent
        packages = sorted(file.parent for file in root.glob("*/__init__.py"))
        ours = [
            file
            for each in packages
            for kind in ("py", "csv", "toml", "npz")
            for file in sorted(each.rglob(f"*.{kind}"))
        ]
        digest = hashlib.sha256(b"".join(map(Path.read_bytes, [*ours, *sorted(self.data.rglob("*.csv"))])))
        return digest.hexdigest()[:12]

    def kept(self, name: str, measure: Callable[..., Any], *arguments: Any) -> Any:
        """`measure(*arguments)`, unless the folder holds this name's result from the same code and data."""
        path = self.folder / f"{name}-{self._fingerprint}.json"
        if not path.exists():
            print(f"Measuring {name}", file=sys.stderr, flush=True)
            result = json.dumps(measure(*arguments))
            self.folder.mkdir(parents=True, exist_ok=True)
            path.write_text(result, encoding="utf-8")
        return json.loads(path.read_text(encoding="utf-8"))
