"""One request: its campaign, what was typed or uploaded, and the ways to answer it."""

import math
import secrets
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Annotated, Any
from urllib.parse import quote, unquote

from fastapi import Depends, Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import UploadFile

from agent.workspace import Workspace
from db.log import Log
from glasschem.display import STANDARD, UNITS
from glasschem.errors import GlassloopError
from lab_interface.entries.plausibility import NeedsConfirmation
from lab_interface.reading.files import check_size
from lab_interface.tables.sheets import Upload
from lab_interface.web.rendering import ROOT, link, render
from lab_interface.web.security import is_loopback
from lab_interface.web.served import CampaignFolder, Served

PAGE_ROWS = 50
_HELD_FILES = 5
# The settings form has most: a box for each key of each declared property.
_MOST_FIELDS = 2000
# Browsers drop a cookie of over 4,096 bytes, and one character can take twelve.
_COOKIE_CHARACTERS = 3800
_YEAR_S = 365 * 24 * 3600


class HeldFiles:
    """The last few uploads. A page cannot refill a file box, so a returned form names its file here."""

    def __init__(self) -> None:
        self._files: dict[str, Upload] = {}
        self._lock = threading.Lock()

    def hold(self, upload: Upload) -> str:
        key = secrets.token_urlsafe()
        with self._lock:
            self._files = dict([*self._files.items(), (key, upload)][-_HELD_FILES:])
        return key

    def get(self, key: str) -> Upload | None:
        return self._files.get(key)


@dataclass
class Visit:
    request: Request
    # None on the pages that belong to no campaign.
    _served: Served | None
    # The fields of a posted form or, for a plain visit, of the query.
    typed: dict[str, str] = field(default_factory=dict)
    upload: Upload | None = None

    @property
    def served(self) -> Served:
        assert self._served
        return self._served

    @property
    def workspace(self) -> Workspace:
        return self.served.workspace

    @property
    def campaigns(self) -> CampaignFolder:
        """None, in the app of one campaign."""
        return self.request.app.state.campaigns

    @property
    def is_local(self) -> bool:
        """Whether the browser is on the computer that runs the app."""
        return is_loopback(self.request.url.hostname or "")

    def text(self, name: str) -> str:
        return self.typed.get(name, "").strip()

    def answered(self, tick: str = "confirmed") -> list[str]:
        """The keys of the doubts that the form showed, if the person has ticked that they are right."""
        return self.text("queried").split() if self.text(tick) else []

    def file(self) -> Upload:
        if self.upload is None:
            raise GlassloopError("Choose a file.")
        check_size(len(self.upload.data), self.upload.name)
        return self.upload

    def hold(self, upload: Upload) -> None:
        """Take a file as this form's, and keep it for when the form is sent again."""
        self.typed["held"], self.upload = self.request.app.state.held_files.hold(upload), upload

    def cookie(self, name: str) -> str:
        return unquote(self.request.cookies.get(f"glassloop_{name}", ""))

    def once(self, action: Callable[[Log], str]) -> str:
        """Write to the log, unless this same form has been sent before. Returns what to tell the person."""
        content = [
            self.request.url.path,
            self.request.url.query,
            self.typed | {"confirmed": "", "queried": ""},
        ]
        with self.workspace.log() as log, log.transaction():
            if self.text("token") and not log.claim(self.text("token"), content):
                return "That form had been sent already. It is in the log once."
            return action(log)

    @property
    def aims(self) -> list[str]:
        """What the campaign aims at, then what it limits; or nothing, while its settings are broken."""
        from agent.objective import Objective

        try:
            return Objective.of(self.workspace.settings).names
        except GlassloopError:
            return []

    def page(self, template: str, error: GlassloopError | None = None, **context: Any) -> Response:
        """Answer with a page. With an `error`, its form comes back as it was typed."""
        shared = {
            **(self._about_campaign() if self._served else {}),
            "visit": self,
            "said": self.cookie("said"),
            "error": error,
            "doubts": error if isinstance(error, NeedsConfirmation) else None,
        }
        response = HTMLResponse(render(template, **shared | context), 422 if error else 200)
        if shared["said"]:
            response.delete_cookie("glassloop_said")
        return response

    def _about_campaign(self) -> dict[str, Any]:
        about = {"system": self.workspace.system, "campaign": self.workspace.folder.name}
        try:
            return about | {"title": self.workspace.settings.title}
        except GlassloopError as problem:  # results can still be recorded, and the settings mended
            return about | {"bad_settings": str(problem)}

    def part(self, template: str, **context: Any) -> Response:
        """Answer with a piece of a page, which the page fetched once it was showing."""
        return HTMLResponse(render(template, visit=self, system=self.workspace.system, **context))

    def go(self, path: str, said: str = "", **query: object) -> Response:
        """Send the browser on after a form, so that reloading sends nothing again."""
        response = RedirectResponse(link(path, **query), 303)
        if said:
            remember(response, "said", said, seconds=60)
        if who := self.text("who") or self.text("operator"):
            remember(response, "who", who)
        return response

    def paged(self, rows: Sequence[Any]) -> dict[str, Any]:
        """The page of a long list that was asked for."""
        last = max(1, math.ceil(len(rows) / PAGE_ROWS))
        asked = self.request.query_params.get("page", "")[:9]
        number = min(max(int(asked), 1), last) if asked.isdecimal() else 1
        return {"rows": rows[(number - 1) * PAGE_ROWS :][:PAGE_ROWS], "number": number, "last": last}


def remember(response: Response, name: str, value: str, seconds: int = _YEAR_S) -> None:
    """What is too long for a cookie is forgotten: half an assay would be a wrong one."""
    text = quote(value, safe="")
    text = text if len(text) <= _COOKIE_CHARACTERS else ""
    response.set_cookie(f"glassloop_{name}", text, max_age=seconds, httponly=True, samesite="strict")


def download(data: bytes, name: str) -> Response:
    """A file to save, never to show: whatever it holds, the browser does not run it."""
    header = f"attachment; filename*=UTF-8''{quote(name, safe='')}"
    return Response(data, media_type="application/octet-stream", headers={"Content-Disposition": header})


async def _campaign_visit(request: Request) -> Visit:
    served = request.state.served = await run_in_threadpool(request.app.state.served, request)
    return await _read(request, served)


async def _folder_visit(request: Request) -> Visit:
    return await _read(request, None)


async def _read(request: Request, served: Served | None) -> Visit:
    """It runs in the request's own task, so the page's thread inherits the root and the units."""
    ROOT.set(served.root if served else "")
    UNITS.set(await run_in_threadpool(lambda: served.workspace.units) if served else STANDARD)
    visit = Visit(request, served)
    if request.method != "POST":
        visit.typed = dict(request.query_params)
        return visit
    held: HeldFiles = request.app.state.held_files
    async with request.form(max_files=1, max_fields=_MOST_FIELDS) as form:
        visit.typed = {name: value for name, value in form.items() if isinstance(value, str)}
        if isinstance(file := form.get("file"), UploadFile) and file.filename:
            visit.hold(Upload(file.filename, await file.read()))
    visit.upload = held.get(visit.text("held"))
    return visit


ThisVisit = Annotated[Visit, Depends(_campaign_visit)]
FolderVisit = Annotated[Visit, Depends(_folder_visit)]
