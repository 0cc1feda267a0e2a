"""The web app."""

import mimetypes
import os
from collections.abc import Callable, Mapping

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, HTMLResponse
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException

from agent.workspace import Workspace
from glasschem.errors import GlassloopError
from lab_interface.web import (
    batch,
    campaigns,
    guided_start,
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
from lab_interface.web.rendering import PLOTLY_JS, ROOT, STATIC, render
from lab_interface.web.security import Guard
from lab_interface.web.served import CampaignFolder, Served, StartRound, root_of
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
    start_round: StartRound,
    host: str = "127.0.0.1",
    password: str | None = None,
    prefect_url: str | None = None,
    proxies: Mapping[str, str] | None = None,
) -> FastAPI:
    """The app of one campaign. `host` is the address listened on, and `proxies` are for downloads."""
    served = Served(Workspace.open(folder), start_round)
    app = _app(lambda _: served, "", host, password, proxies)
    app.state.prefect_url, app.state.campaigns = prefect_url, None
    return app


def create_folder_app(
    folder: CampaignFolder,
    host: str = "127.0.0.1",
    password: str | None = None,
    proxies: Mapping[str, str] | None = None,
) -> FastAPI:
    """The app of a folder: a list of its campaigns, the guided start, and each campaign's pages."""
    app = _app(
        lambda request: folder.open(request.path_params["campaign"]),
        root_of("") + "{campaign}",
        host,
        password,
        proxies,
    )
    app.state.prefect_url, app.state.campaigns = None, folder
    for module in (campaigns, guided_start):
        app.include_router(module.router)
    return app


def _app(
    served: Callable[[Request], Served],
    prefix: str,
    host: str,
    password: str | None,
    proxies: Mapping[str, str] | None,
) -> FastAPI:
    app = FastAPI(openapi_url=None)
    app.middleware("http")(Guard(host, password))
    app.state.served, app.state.held_files, app.state.proxies = served, HeldFiles(), proxies
    for module in _PAGES:
        app.include_router(module.router, prefix=prefix)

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
    state = request.app.state
    served = getattr(request.state, "served", None) if state.campaigns else state.served(request)
    ROOT.set(served.root if served else "")
    campaign = served and served.workspace.folder.name
    return HTMLResponse(
        render(template, visit=Visit(request, served), campaign=campaign, message=message), status
    )
