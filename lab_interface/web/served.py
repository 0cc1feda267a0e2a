"""The campaigns that an app serves: one, or those of a folder."""

import re
import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import quote

from fastapi import HTTPException

from agent.workspace import Workspace
from glasschem.errors import GlassloopError, shown
from lab_interface.web.jobs import Job

# It blocks until a round ends, and may say what that did.
StartRound = Callable[[], str | None]
# In an address, this stands for a campaign that is in the folder itself.
_ITSELF = "-"
_RESERVED = re.compile(r"(?i)(con|prn|aux|nul|com\d|lpt\d)(\..*)?")


@dataclass(frozen=True, eq=False)
class Served:
    workspace: Workspace
    start_round: StartRound
    # What the addresses of its pages begin with.
    root: str = ""
    rounds: Job = field(default_factory=lambda: Job("The round"))
    adding: Job = field(default_factory=lambda: Job("Adding the source"))

    def begin_round(self) -> None:
        self.rounds.start(lambda _: self.start_round())


class CampaignFolder:
    def __init__(self, folder: Path, rounds_of: Callable[[Workspace], StartRound]) -> None:
        """`rounds_of` is asked once for each campaign, when that is first opened."""
        self.folder, self._rounds_of = folder.resolve(), rounds_of
        self._open: dict[str, Served] = {}
        self._lock = threading.Lock()

    def workspaces(self) -> dict[str, Workspace]:
        """By name. A link to anywhere else is not followed."""
        folders = {_ITSELF: self.folder} | {
            one.name: one for one in self.folder.iterdir() if one.name[0] != "."
        }
        found = {name: Workspace(folder) for name, folder in folders.items()}
        return {name: one for name, one in found.items() if _is_here(one)}

    def open(self, name: str) -> Served:
        if not (workspace := self.workspaces().get(name)):
            raise HTTPException(404, "There is no such campaign in this folder")
        with self._lock:
            if name not in self._open:
                self._open[name] = Served(workspace, self._rounds_of(workspace), root_of(name))
            return self._open[name]

    def new_folder(self, name: str) -> Path:
        """Its name must do on any system, as folders are copied from one to another."""
        if not re.fullmatch(r"\w([\w .,()+'-]{0,58}[\w)])?", name) or _RESERVED.fullmatch(name):
            raise GlassloopError("A campaign needs a name of up to 60 letters, digits, spaces and hyphens.")
        if name.casefold() in (one.name.casefold() for one in self.folder.iterdir()):
            raise GlassloopError(
                f"The folder has something called {shown(name)} already. Choose another name."
            )
        return self.folder / name


def root_of(name: str) -> str:
    return f"/campaigns/{quote(name, safe='')}"


def _is_here(workspace: Workspace) -> bool:
    try:
        files = (workspace.log_path, workspace.settings_path)
        return workspace.log_path.is_file() and all(path.resolve() == path for path in files)
    except OSError:  # a folder that this user may not read
        return False
