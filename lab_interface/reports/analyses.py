"""The explanations and maps that commands, pages and notebooks all give."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from agent.chances import moulds_of
from agent.objective import Objective
from agent.workspace import Workspace
from glasschem.composition import Composition
from glasschem.errors import GlassloopError
from glasschem.systems import MaterialSystem
from lab_interface.plots import maps
from lab_interface.plots.style import Panel

if TYPE_CHECKING:
    from surrogates.explain.explanation import Explanation
    from surrogates.model import Surrogate


def explanation_of(
    workspace: Workspace | None, surrogate: "Surrogate", formula: str, name: str | None = None
) -> "Explanation":
    from surrogates.explain.explanation import explain

    system = surrogate.system
    return explain(
        surrogate, system.parse(formula), _column(workspace, surrogate, name), moulds_of(workspace, system)
    )


def map_of(
    workspace: Workspace,
    surrogate: "Surrogate",
    corners: Sequence[str],
    name: str | None = None,
    around: str = "",
) -> list[Panel]:
    """With a star at the composition `around`."""
    system, section = surrogate.system, read_corners(corners, surrogate.system)
    panels = maps.map_panels(surrogate, section, _column(workspace, surrogate, name))
    if around:
        maps.add_star(panels, section, system.parse(around), system)
    return panels


def read_corners(texts: Sequence[str], system: MaterialSystem) -> list[Composition]:
    if isinstance(texts, str) or len(texts) != 3 or not all(texts):
        raise GlassloopError("A map needs three corners.")
    maps.check_corners(corners := system.parse_all(list(texts)))
    return corners


def _column(workspace: Workspace | None, surrogate: "Surrogate", name: str | None) -> str:
    """By default, the first aim that can be predicted."""
    schema = surrogate.system.schema
    aims = Objective.of(workspace.settings).names if workspace and not name else []
    return name or next(
        one for one in (*aims, *schema.goals) if one not in (*schema.estimated, *surrogate.unknown)
    )
