"""Paths as people type them. Windows shells expand nothing, so `~`, variables and `*` are expanded here.

Click would do that to every argument on Windows, notes and passwords too.
"""

import glob
import os
import re
from collections.abc import Sequence
from typing import Any

import click


def matches(text: str) -> list[str]:
    """The paths that some text stands for. A file of just that name goes first."""
    if os.path.lexists(text):
        return [text]
    if re.match(r"~(?:$|[/\\])", text):
        text = os.path.expanduser(text)  # noqa: PTH111
    if os.name != "nt":
        return [text]
    text = os.path.expandvars(text)
    return (re.search(r"[*?]", text) and sorted(glob.glob(text.replace("[", "[[]")))) or [text]  # noqa: PTH207


class UserPath(click.Path):
    """One path."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        if isinstance(value, str):
            value, *others = matches(value)
            if others:
                self.fail(f"It matches {1 + len(others)} files, and only one is taken.", param, ctx)
        return super().convert(value, param, ctx)


def many_paths(_: click.Context, __: click.Parameter, texts: Sequence[str]) -> tuple[str, ...]:
    """The callback of an argument that takes any number of files."""
    return tuple(path for text in texts for path in matches(text))
