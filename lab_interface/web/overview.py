"""The first page: where the campaign stands."""

import datetime

from fastapi import APIRouter, Response

from glasschem.errors import GlassloopError
from lab_interface.reports.report import overview, report_html, waiting_work
from lab_interface.web.visit import ThisVisit, download

router = APIRouter()


@router.get("/")
def show(visit: ThisVisit) -> Response:
    rounds = visit.served.rounds
    # Read before the log is: if the round ends in between, the page reloads and misses nothing.
    running = rounds.running
    try:
        _ = visit.workspace.settings
    except GlassloopError:  # every page's banner says what is wrong
        return visit.page("overview.html", **waiting_work(visit.workspace))
    return visit.page(
        "overview.html",
        running=running,
        ended=rounds if visit.text("round") and not running else None,
        # Prefect listens on loopback only, so its link is of no use to a tablet.
        prefect_url=visit.request.app.state.prefect_url if visit.is_local else None,
        **overview(visit.workspace),
    )


@router.post("/notices/{number}")
def dismiss(visit: ThisVisit, number: int) -> Response:
    with visit.workspace.log() as log:
        log.dismiss_notice(number)
    return visit.go("/")


@router.get("/report")
def report(visit: ThisVisit) -> Response:
    name = f"{visit.workspace.folder.name}-{datetime.date.today()}.html"
    return download(report_html(visit.workspace).encode(), name)
