"""Users' files as bytes, text or archives, within the stated limits."""

import io
import zipfile
from pathlib import Path

import chardet

from glasschem.errors import GlassloopError
from glasschem.limits import MAX_FILE_BYTES, MAX_UNPACKED_BYTES

# How files begin: archives such as xlsx and ods, and xls.
ZIP, OLD_WORKBOOK = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "cp1252", "gb18030"]


def check_size(size: int, name: str) -> None:
    """Refuse a file past the size limit."""
    if size > MAX_FILE_BYTES:
        raise GlassloopError(f"{name} is larger than the limit of {MAX_FILE_BYTES // 10**6} MB.")


def read_bytes(path: Path) -> bytes:
    """Read a file, but never more of it than the limit allows."""
    try:
        with path.open("rb") as file:
            data = file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise GlassloopError(f"Cannot read {path}: {error.strerror}.") from error
    check_size(len(data), path.name)
    return data


def decode(data: bytes, name: str) -> str:
    """Turn a text file's bytes into text."""
    encoding = chardet.detect(data, max_bytes=MAX_FILE_BYTES, include_encodings=_ENCODINGS)["encoding"]
    if encoding is None:
        raise GlassloopError(f"{name} is not a text file.")
    return data.decode(encoding, errors="replace")


def is_workbook(data: bytes, name: str) -> bool:
    """Whether a file is an xlsx, xls or ods workbook, rather than text or another archive."""
    if not data.startswith(ZIP):
        return data.startswith(OLD_WORKBOOK)
    with open_archive(data, name) as archive:
        return any(member.startswith(("xl/", "content.xml")) for member in archive.namelist())


def open_archive(data: bytes, name: str) -> zipfile.ZipFile:
    """Open a zip-based file (xlsx, ods, brml, rasx) whose unpacked size is within the limit."""
    try:
        archive = zipfile.ZipFile(io.BytesIO(data))
    except (zipfile.BadZipFile, NotImplementedError, ValueError) as error:
        raise GlassloopError(f"{name} is damaged or incomplete: it is not a whole archive.") from error
    if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
        raise GlassloopError(f"{name} unpacks to more than the limit of {MAX_UNPACKED_BYTES // 10**6} MB.")
    return archive
