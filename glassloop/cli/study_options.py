"""What `validate`, `replay` and `simulate` share: options, and the data and settings that they study."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import click

from glasschem.errors import GlassloopError
from glasschem.literature import bundled
from glassloop.cli.common import folder_option, json_option
from glassloop.cli.paths import UserPath
from glassloop.cli.plotting import plot_option

if TYPE_CHECKING:
    import pandas as pd

    from agent.objective import Aim
    from agent.settings.model import Settings
    from agent.workspace import Workspace


oxide_option = click.option("--oxide", is_flag=True, help="Outside a campaign: oxide glasses, not alloys.")


def study_options(plot: str) -> Callable[[Callable[..., None]], Callable[..., None]]:
    file: dict[str, Any] = {"type": UserPath(path_type=Path, dir_okay=False), "metavar": "FILE"}
    options = [
        folder_option,
        click.option("--table", help="Study your own table of results.", **file),
        click.option("--dask", metavar="ADDRESS", help="Run on this Dask cluster, such as tcp://host:8786."),
        plot_option("The plots.", plot),
        json_option,
    ]

    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


@dataclass(frozen=True, eq=False)
class Subject:
    """A campaign's settings and literature; outside one, the defaults and the bundled literature."""

    workspace: "Workspace | None"
    settings: "Settings"
    literature: "pd.DataFrame"

    @classmethod
    def at(cls, folder: Path, oxide: bool) -> Self:
        from agent.settings.blank import settings_text
        from agent.settings.model import parse_settings
        from agent.workspace import Workspace
        from glasschem.systems import ALLOY, OXIDE

        if workspace := Workspace.find(folder):
            if oxide and workspace.system.name != OXIDE.name:
                raise GlassloopError("--oxide was given, but this campaign is of alloys.")
            return cls(workspace, workspace.settings, workspace.literature())
        system, shelf = (OXIDE, ["SiO2", "B2O3"]) if oxide else (ALLOY, ["Zr", "Cu"])
        return cls(None, parse_settings(settings_text(system, shelf)), bundled.literature(system))

    def read(self, table: Path) -> "pd.DataFrame":
        from glassloop.campaign import log_notes
        from lab_interface.literature.reading import read_published
        from lab_interface.tables.problems import without_options

        with without_options():
            reading = read_published(table, self.settings.system)
        log_notes(reading.notes)
        return reading.table()

    def with_table(self, table: Path | None) -> tuple["pd.DataFrame", "pd.DataFrame"]:
        """The rows to study, and the literature with them in it."""
        import pandas as pd

        from glasschem.literature.merging import tidy_literature

        if not table:
            return self.literature, self.literature
        rows = self.read(table)
        return rows, tidy_literature(pd.concat([self.literature, rows]), self.settings.system)

    def aiming_at(self, aim: "Aim", seed: int) -> "Settings":
        """The settings for one draw of a study, with this one aim and no limits."""
        from agent.settings.sections import ObjectiveSettings

        wish: dict[str, Any] = {"maximise" if aim.sense > 0 else "minimise": [aim.name]}
        wish = wish if aim.target is None else {"target": {aim.name: aim.target}}
        objective = ObjectiveSettings(budget=self.settings.objective.budget, **wish)
        return self.settings.model_copy(update={"objective": objective, "limits": {}, "seed": seed})
