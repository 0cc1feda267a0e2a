"""Keeps each finished measurement in a folder, so that a long benchmark can be stopped and resumed."""

import json
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any


def kept(folder: Path, name: str, measure: Callable[[], Any]) -> Any:
    """The result of `measure`, which is run only if `folder` does not hold one under this name."""
    path = folder / f"{name}.json"
    if not path.exists():
        print(f"Measuring {name}", file=sys.stderr, flush=True)
        result = json.dumps(measure())
        folder.mkdir(parents=True, exist_ok=True)
        path.write_text(result, encoding="utf-8")
    return json.loads(path.read_text(encoding="utf-8"))
