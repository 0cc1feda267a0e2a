"""A file on the desktop that runs `glassloop start`."""

import re
import shlex
import sys
from pathlib import Path

from platformdirs import user_desktop_path

from glasschem.saving import save

_ICON = Path(__file__).parent / "static" / "icon.svg"


def put_launcher(folder: Path) -> Path:
    """It opens a window of text, which says what glassloop is doing. Closing that stops the app."""
    # With -P, nothing in the working folder is taken for a module.
    command = [sys.executable, "-P", "-m", "glassloop", "start", str(folder.resolve())]
    suffix, text = {"win32": _batch_file, "darwin": _shell_script}.get(sys.platform, _desktop_entry)(command)
    path = user_desktop_path() / f"glassloop - {folder.resolve().name}{suffix}"
    path.parent.mkdir(parents=True, exist_ok=True)
    save(path, text.encode())
    path.chmod(0o755)
    return path


def _batch_file(command: list[str]) -> tuple[str, str]:
    words = " ".join(f'"{word}"'.replace("%", "%%").replace('\\"', '\\\\"') for word in command)
    return ".cmd", f"@echo off\r\nchcp 65001 > nul\r\n{words} || pause\r\n"


def _shell_script(command: list[str]) -> tuple[str, str]:
    return ".command", f"#!/bin/sh\nexec {shlex.join(command)}\n"


def _desktop_entry(command: list[str]) -> tuple[str, str]:
    """As freedesktop.org has it: an argument is quoted, and then escaped as any other value is."""

    def value(text: str) -> str:
        return text.replace("\\", "\\\\").replace("\n", "\\n")

    words = ('"' + re.sub(r'["`$\\]', r"\\\g<0>", word).replace("%", "%%") + '"' for word in command)
    keys = {
        "Type": "Application",
        "Name": f"glassloop - {Path(command[-1]).name}",
        "Exec": " ".join(words),
        "Icon": str(_ICON),
        "Terminal": "true",
    }
    return ".desktop", "[Desktop Entry]\n" + "".join(f"{key}={value(text)}\n" for key, text in keys.items())
