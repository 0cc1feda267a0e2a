"""Who may reach the app, and how much they may send."""

import base64
import ipaddress
import secrets
from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from fastapi import HTTPException, Request, Response
from fastapi.responses import PlainTextResponse

from glasschem.errors import GlassloopError
from glasschem.limits import MAX_FILE_BYTES

# A form's other fields travel with its file.
MAX_REQUEST_BYTES = MAX_FILE_BYTES + 1_000_000

_HEADERS = {
    # Plotly sets inline styles, and saves a picture through a data: or blob: address.
    "Content-Security-Policy": (
        "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data: blob:; "
        "form-action 'self'; frame-ancestors 'none'; base-uri 'none'; object-src 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-cache",
}


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


@dataclass(frozen=True)
class Guard:
    """Middleware that judges each request by its headers, before any of its body is read."""

    host: str
    password: str | None = None

    def __post_init__(self) -> None:
        if not is_loopback(self.host) and not self.password:
            raise GlassloopError(
                f"Other computers could reach the app on '{self.host}', so it needs a password."
            )
        if self.password and not self.password.isascii():
            raise GlassloopError("Browsers disagree on how to send accents, so keep the password to ASCII.")

    async def __call__(
        self, request: Request, call_next: Callable[[Request], Awaitable[Response]]
    ) -> Response:
        try:
            self._check_caller(request)
            if request.method not in ("GET", "HEAD"):
                _check_origin(request)
                _check_size(request)
        except HTTPException as refusal:
            response: Response = PlainTextResponse(refusal.detail, refusal.status_code, refusal.headers)
        else:
            response = await call_next(request)
        for name, value in _HEADERS.items():
            response.headers.setdefault(name, value)
        return response

    def _check_caller(self, request: Request) -> None:
        if self.password:
            # A browser sends the password only to the name it was typed for, so any Host will do.
            if not secrets.compare_digest(_given_password(request), self.password.encode()):
                challenge = {"WWW-Authenticate": 'Basic realm="glassloop"'}
                raise HTTPException(
                    401, "This campaign needs its password. Any user name will do.", challenge
                )
            return
        # Another site can point its own name at this computer, but cannot then hide that name.
        host = request.headers.get("host", "")
        name = host[1:].partition("]")[0] if host.startswith("[") else host.partition(":")[0]
        if not is_loopback(name):
            raise HTTPException(400, "Without a password, the app answers only as localhost or 127.0.0.1.")


def _given_password(request: Request) -> bytes:
    """That of HTTP Basic, as bytes: the user name before it may be in any encoding."""
    scheme, _, encoded = request.headers.get("authorization", "").partition(" ")
    try:
        return base64.b64decode(encoded).partition(b":")[2] if scheme.lower() == "basic" else b""
    except ValueError:
        return b""


def _check_origin(request: Request) -> None:
    """Refuse cross-site posts. Browsers name the posting page's origin, and no page can forge it.

    Unlike a token, this lets a form that was left open outlive a restart of the app.
    """
    headers = request.headers
    if "sec-fetch-site" in headers:
        own_page = headers["sec-fetch-site"] == "same-origin"
    else:
        own_page = headers.get("origin", "").partition("://")[2] == headers.get("host")
    if not own_page:
        raise HTTPException(
            403, "This form did not come from one of the app's own pages. Nothing was changed."
        )


def _check_size(request: Request) -> None:
    """The server delivers no more than the stated length, so checking that bounds the upload."""
    length = request.headers.get("content-length", "")
    if "transfer-encoding" in request.headers or not length.isdecimal():
        raise HTTPException(411, "An upload must state its length.")
    if int(length) > MAX_REQUEST_BYTES:
        raise HTTPException(413, f"The upload is larger than the limit of {MAX_FILE_BYTES // 10**6} MB.")
