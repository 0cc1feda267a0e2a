"""Programs that labs use beside glassloop. A test that needs one is skipped where it is not installed."""

import shutil

import pytest


def program(*names):
    path = next(filter(None, map(shutil.which, names)), None)
    if path is None:
        pytest.skip(f"{names[0]} is not on PATH")
    return path
