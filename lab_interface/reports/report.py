"""The overview and explanations, each as one file that can be mailed."""

import os
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from agent.chances import as_proposed
from agent.objective import Objective
from agent.standing.status import Status, status
from agent.workspace import Workspace
from glasschem.display import showing
from glasschem.systems import MaterialSystem
from lab_interface.plots.overview import overview_panels
from lab_interface.plots.style import Panel
from lab_interface.reports.pages import write_page
from lab_interface.web.rendering import render_file, state_text

if TYPE_CHECKING:
    from surrogates.explain.explanation import Explanation


def overview(workspace: Workspace) -> dict[str, Any]:
    """All that the template standing.html shows."""
    standing = status(workspace)
    return {"standing": standing, "panels": plots_of(workspace, standing), **waiting_work(workspace)}


def plots_of(workspace: Workspace, standing: Status) -> list[Panel]:
    return overview_panels(standing, workspace.settings.objective.target, workspace.system.schema)


def waiting_work(workspace: Workspace) -> dict[str, Any]:
    """The part of it that needs no settings."""
    with workspace.log() as log, log.snapshot():
        notices, files, operators = log.notices(), log.suggestions(state="waiting"), log.last_operators()
        proposals = log.proposals()
    # A file can wait on a sample that was never proposed.
    rows = [{"sample": file.sample, "state": "to_accept"} for file in files]
    rows += proposals[proposals["open"]].to_dict("records")
    waiting: dict[str, list[str]] = defaultdict(list)
    for state, sample in dict.fromkeys((state_text(row), row["sample"]) for row in rows):
        waiting[state].append(sample)
    return {
        "waiting": waiting,
        "operators": {row["sample"]: operators[row["sample"]] for row in rows if row["sample"] in operators},
        "notices": notices,
    }


def report_html(workspace: Workspace) -> str:
    with workspace.log() as log:
        proposals, summaries = log.proposals(), list(log.rounds()["summary"])
    latest = proposals[proposals["round"] == proposals["round"].max()]
    with showing(workspace.units):
        return render_file(
            "report.html",
            campaign=workspace.folder.name,
            system=workspace.system,
            aims=Objective.of(workspace.settings).names,
            proposals=as_proposed(latest.to_dict("records"), summaries[-1] if summaries else {}),
            **overview(workspace),
        )


def explanation_html(system: MaterialSystem, explanation: "Explanation", panels: Sequence[Panel]) -> str:
    return render_file("explanation_file.html", system=system, explanation=explanation, panels=panels)


def write_report(workspace: Workspace, path: str | os.PathLike[str]) -> Path:
    return write_page(report_html(workspace), path)
