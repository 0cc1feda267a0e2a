"""The web app of one campaign."""

import mimetypes
import os
from collections.abc import Callable

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, HTMLResponse
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException

from agent.workspace import Workspace
from glasschem.errors import GlassloopError
from lab_interface.web import (
    batch,
    instrument_files,
    literature,
    overview,
    predictions,
    records,
    rounds,
    samples,
    settings,
    tables,
)
from lab_interface.web.jobs import Job
from lab_interface.web.rendering import PLOTLY_JS, STATIC, render
from lab_interface.web.security import Guard
from lab_interface.web.visit import HeldFiles, Visit

_TYPES = {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}
_PAGES = (
    overview,
    rounds,
    batch,
    samples,
    records,
    instrument_files,
    predictions,
    literature,
    tables,
    settings,
)


def create_app(
    folder: str | os.PathLike[str],
    start_round: Callable[[], str | None],
    host: str = "127.0.0.1",
    password: str | None = None,
    prefect_url: str | None = None,
) -> FastAPI:
    """`start_round` blocks until a round ends, and may say what it did. `host` is the address listened on."""
    app = FastAPI(openapi_url=None)
    app.middleware("http")(Guard(host, password))
    app.state.workspace = Workspace.open(folder)
    app.state.rounds = Job("The round")
    app.state.start_round = start_round
    app.state.adding = Job("Adding the source")
    app.state.held_files = HeldFiles()
    app.state.prefect_url = prefect_url
    for module in _PAGES:
        app.include_router(module.router)

    @app.get("/plotly.js")
    def plotly() -> Response:
        return FileResponse(
            PLOTLY_JS, media_type="text/javascript", headers={"Cache-Control": "max-age=86400"}
        )

    for suffix, media in _TYPES.items():  # Windows takes these from its registry, where they may be wrong
        mimetypes.add_type(media, suffix)
    app.mount("/static", StaticFiles(directory=STATIC))
    for kind in (GlassloopError, OSError, HTTPException, RequestValidationError, Exception):
        app.add_exception_handler(kind, _trouble)
    return app


def _trouble(request: Request, error: Exception) -> Response:
    """Say what went wrong in plain words, with no need of the log, which may be the trouble."""
    if isinstance(error, GlassloopError):
        status, message = 400, str(error)
    elif isinstance(error, OSError):
        status, message = 500, f"The campaign's folder cannot be used: {error.strerror or error}."
    elif isinstance(error, HTTPException):
        status, message = error.status_code, f"{error.detail}."
    elif isinstance(error, RequestValidationError):
        status, message = 404, "There is no such page."
    else:
        status, message = (
            500,
            f"glassloop met a fault of its own ({type(error).__name__}). No saved result is lost.",
        )
    template = "trouble_part.html" if "x-part" in request.headers else "trouble.html"
    workspace = request.app.state.workspace
    page = render(template, visit=Visit(request, workspace), campaign=workspace.folder.name, message=message)
    return HTMLResponse(page, status)
