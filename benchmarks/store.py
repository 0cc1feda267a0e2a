"""Keeps each finished measurement in a folder, so that a long benchmark can be stopped and resumed."""

import json
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

# Each table by name: its headers, then its rows.
Tables = dict[str, list[list[str]]]


@dataclass(frozen=True)
class Store:
    folder: Path
    # The data for judging, which the project may not bundle.
    data: Path

    def kept(self, name: str, measure: Callable[..., Any], *arguments: Any) -> Any:
        """`measure(*arguments)`, which is run only if the folder holds no result under this name."""
        path = self.folder / f"{name}.json"
        if not path.exists():
            print(f"Measuring {name}", file=sys.stderr, flush=True)
            result = json.dumps(measure(*arguments))
            self.folder.mkdir(parents=True, exist_ok=True)
            path.write_text(result, encoding="utf-8")
        return json.loads(path.read_text(encoding="utf-8"))
