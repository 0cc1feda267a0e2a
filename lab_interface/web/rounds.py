"""The button that starts a round."""

from fastapi import APIRouter, Response

from lab_interface.web.visit import ThisVisit

router = APIRouter()


@router.post("/round")
def start(visit: ThisVisit) -> Response:
    state = visit.request.app.state
    state.rounds.start(lambda _: state.start_round())
    return visit.go("/", round="started")


@router.get("/round")
def progress(visit: ThisVisit) -> dict[str, bool]:
    return {"running": visit.request.app.state.rounds.running}
