"""A campaign's folder: its settings, its log and the lock on its rounds."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Self

from filelock import FileLock, Timeout

from agent.settings.checks import impossible_settings
from agent.settings.editing import configured, with_declaration
from agent.settings.model import Settings, parse_settings
from agent.settings.starting import starting_text
from db import definitions
from db.library import Library, read_library, with_texts
from db.log import Log
from db.sources import OWN, Source
from glasschem.display import STANDARD, Units
from glasschem.errors import GlassloopError, StorageError
from glasschem.saving import save
from glasschem.systems import MaterialSystem, system_named

if TYPE_CHECKING:
    import pandas as pd


class RoundInProgress(GlassloopError):
    """Another round holds the campaign's lock."""


@dataclass(frozen=True)
class Workspace:
    folder: Path

    @classmethod
    def open(cls, folder: str | os.PathLike[str]) -> Self:
        workspace = cls(Path(folder).resolve())
        if not workspace.log_path.is_file():
            raise GlassloopError(
                f"There is no campaign in {workspace.folder} (no campaign.db). "
                "Name its folder with -C, or make one with `glassloop start` or `glassloop init`."
            )
        return workspace

    @classmethod
    def find(cls, folder: Path) -> Self | None:
        """For commands that work outside a campaign too. A folder that was named must hold one."""
        return cls.open(folder) if folder != Path() or (folder / "campaign.db").exists() else None

    @classmethod
    def create(
        cls,
        folder: str | os.PathLike[str],
        elements: Sequence[str] | None = None,
        oxides: Sequence[str] | None = None,
        seed: int = 0,
        literature: "pd.DataFrame | Source | Literal['bundled'] | None" = "bundled",
    ) -> Self:
        """Start a campaign on a shelf, with the default settings."""
        return cls.start(folder, starting_text(elements, oxides, settings={"seed": seed}), literature)

    @classmethod
    def start(
        cls,
        folder: str | os.PathLike[str],
        text: str,
        literature: "pd.DataFrame | Source | Literal['bundled'] | None" = "bundled",
    ) -> Self:
        """With this campaign.toml. Nothing is written unless all is valid, and no campaign is overwritten."""
        system = check(parse_settings(text)).system
        if isinstance(literature, str):
            literature = Source.bundled(system)
        elif not (literature is None or isinstance(literature, Source)):
            from agent.literature import source_of

            literature = source_of(literature, system, OWN, "a table")
        workspace = cls(Path(folder).resolve())
        if workspace.log_path.exists() or (
            workspace.settings_path.exists() and workspace.settings_text() != text
        ):
            raise GlassloopError(f"{workspace.folder} already holds a campaign.")
        workspace.inbox.mkdir(parents=True, exist_ok=True)
        # The log comes last and appears whole, so a start that is interrupted can be made again.
        workspace._write_settings(text)
        Log.create(workspace.log_path, system.name, literature).close()
        return workspace

    @property
    def log_path(self) -> Path:
        return self.folder / "campaign.db"

    @property
    def settings_path(self) -> Path:
        return self.folder / "campaign.toml"

    @property
    def inbox(self) -> Path:
        return self.folder / "inbox"

    def log(self) -> Log:
        """Open the log, for a `with` block. While campaign.toml is broken, what it last declared holds."""
        log = Log.open(self.log_path)
        with suppress(GlassloopError):
            log.declare(parse_settings(self.settings_text(), system_named(log.system)).declared)
        return log

    @property
    def system(self) -> MaterialSystem:
        """With the campaign's own properties and conditions, as they stand now."""
        with self.log() as log:
            return log.material

    def settings_text(self) -> str:
        try:
            return self.settings_path.read_text(encoding="utf-8-sig")
        except FileNotFoundError:
            raise GlassloopError(f"{self.settings_path} is missing. Copy one from a new campaign.") from None
        except UnicodeDecodeError:
            raise GlassloopError(f"{self.settings_path} must be saved as UTF-8.") from None

    @property
    def settings(self) -> Settings:
        """The settings as the file has them now."""
        return self._settings_of(self.settings_text())

    @property
    def units(self) -> Units:
        """Those to show things in: the standard ones, while the settings are broken."""
        try:
            return parse_settings(self.settings_text()).units.shown
        except (GlassloopError, OSError):
            return STANDARD

    @property
    def settings_fault(self) -> str:
        """What is wrong with campaign.toml, for whatever goes on working without it."""
        try:
            if self.settings_path.exists():
                self._settings_of(self.settings_text())
        except GlassloopError as error:
            return f"{error}\nUntil campaign.toml is corrected, its last valid properties are used."
        return ""

    def _settings_of(self, text: str) -> Settings:
        with self.log() as log:
            settings = parse_settings(text, log.material)
            definitions.revised(log, settings.declared)
        return settings

    def save_settings(self, text: str) -> None:
        """Replace campaign.toml in one step, if the new text is valid."""
        self.change_settings(lambda: text)

    def change_settings(self, new_text: Callable[[], str]) -> None:
        """As `save_settings`, for a text that depends on the file's. No other change comes in between."""
        try:
            with FileLock(self.folder / ".settings.lock"):
                text = new_text()
                check(self._settings_of(text))
                with suppress(GlassloopError):
                    if text == self.settings_text():  # the file keeps even its line endings
                        return
                self._write_settings(text)
        except OSError as error:
            raise StorageError(f"Cannot write {self.settings_path}: {error.strerror}.") from error

    def configure(self, settings: Mapping[str, Any]) -> None:
        """Change some settings, which are as for `configured`."""
        self.change_settings(lambda: configured(self.settings_text(), settings))

    def declare(self, section: str, name: str, unit: str) -> None:
        """Add one of the `properties` or the `conditions`."""
        self.change_settings(lambda: with_declaration(self.settings_text(), section, name, unit))

    def _write_settings(self, text: str) -> None:
        save(self.settings_path, text.replace("\r\n", "\n").encode())

    def literature(self) -> "pd.DataFrame":
        """The published results that this campaign's models start from."""
        from agent.literature import literature_of

        return literature_of(*self.library())

    def library(self) -> tuple[Library, MaterialSystem]:
        """Its sources and rulings, and the system that they are read in."""
        with self.log() as log, log.snapshot():
            return with_texts(log, read_library(log)), log.material

    @contextmanager
    def round_lock(self) -> Iterator[None]:
        """Hold the one lock on rounds. The operating system frees it if the process dies."""
        lock = FileLock(self.folder / ".round.lock", is_singleton=True)
        try:
            lock.acquire(timeout=0)
        except Timeout:
            raise RoundInProgress(
                "A round is already running in this campaign. Wait for it to end."
            ) from None
        except OSError as error:
            raise GlassloopError(
                f"A round must write to {self.folder}, but cannot: {error.strerror}."
            ) from None
        try:
            yield
        finally:
            lock.release()


def check(settings: Settings) -> Settings:
    """Refuse settings that cannot hold."""
    from agent.space.grid import SearchSpace

    if problems := list(impossible_settings(settings)):
        raise GlassloopError("campaign.toml: " + "\n".join(problems))
    SearchSpace(settings)
    return settings
