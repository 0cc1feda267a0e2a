"""The button that starts a round."""

from fastapi import APIRouter, Response

from lab_interface.web.visit import ThisVisit

router = APIRouter()


@router.post("/round")
def start(visit: ThisVisit) -> Response:
    visit.served.begin_round()
    return visit.go("/", round="started")


@router.get("/round")
def progress(visit: ThisVisit) -> dict[str, bool]:
    return {"running": visit.served.rounds.running}
