"""Instrument files in the inbox: which specimen a file is named for, and which instrument wrote it."""

import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import PurePosixPath

from db.ledger import Ledger
from db.log import Log
from glasschem.errors import GlassloopError
from lab_interface.dsc.reading import read_trace
from lab_interface.entries.instruments import attach
from lab_interface.xrd.reading import read_scan

XRD_SUFFIXES = (".xrdml", ".ras", ".rasx", ".brml", ".raw", ".uxd", ".xy", ".xye")
_READERS: dict[str, Callable[[bytes, str], object]] = {"xrd": read_scan, "dsc": read_trace}


def attach_by_name(log: Log, name: str, data: bytes, why_no_table: str | None) -> str:
    """Analyse a file and leave it waiting for a person. `name` is its path within the inbox."""
    path = PurePosixPath(name)
    subject = named_subject(path.stem, log.ledger())
    if subject is None:
        unnamed = "An XRD or DSC file must be named for a specimen in the log, as in R1-01-a_xrd.txt."
        raise GlassloopError(f"{why_no_table} {unnamed}" if why_no_table else unnamed)
    kind = _kind(path, data)
    suggestion = attach(log, kind, subject, data, path.name)
    return f"{kind.upper()} of {suggestion.specimen or suggestion.sample}"


def named_subject(stem: str, ledger: Ledger) -> str | None:
    """The specimen or sample that a file is named for. Doubt is an error: the wrong rod's scan misleads."""
    words = _words(stem)
    spans = {}
    for name in filter(ledger.is_taken, {*ledger.recipes, *ledger.owners}):
        start = words.find(_words(name))
        # An id that is a bare number could be part of a date, so it counts only at the start.
        if start == 0 or (start > 0 and re.search(r"[^\W\d]", name)):
            spans[name] = range(start, start + len(_words(name)))
    found = [
        name
        for name, span in spans.items()
        if not any(span != other and span[0] in other and span[-1] in other for other in spans.values())
    ]
    if len(found) > 1:
        raise GlassloopError(f"Its name has several ids: {', '.join(sorted(found))}. Keep one.")
    if not found:
        return None
    sample, specimen = ledger.find(found[0])
    rest = words[spans[found[0]].stop :]
    if not specimen and (letter := re.match(r"[a-z](?= )", rest)):
        raise GlassloopError(f"{sample} has no specimen {sample}-{letter[0]}. Record its cast or spin first.")
    made = [one for one in ledger.specimens[sample].values() if specimen in (None, one.specimen)]
    if size := re.search(r"(?<![\d.,])(\d+(?:[.,]\d+)?) ?mm(?![a-z])", stem.lower()):
        made = [one for one in made if one.size_mm == float(size[1].replace(",", "."))]
    elif " ribbon " in words:
        made = [one for one in made if one.process == "melt_spin"]
    else:
        return found[0]
    if not made:
        raise GlassloopError(f"The log has no {f'{size[1]} mm rod' if size else 'ribbon'} for {found[0]}.")
    return made[0].specimen if len(made) == 1 else found[0]


def _words(text: str) -> str:
    """The same text for A-01, a_01 and A 01, with a space at each end so that only whole words match."""
    words = re.findall(r"[^\W_]+", text.casefold()) or [text]
    return f" {' '.join(words)} "


def _kind(path: PurePosixPath, data: bytes) -> str:
    if path.suffix.lower() in XRD_SUFFIXES:
        return "xrd"
    named = [kind for kind in _READERS if f" {kind} " in _words(str(path))]
    if len(named) == 1:
        return named[0]
    readable = []
    for kind, read in _READERS.items():
        with suppress(GlassloopError):
            read(data, path.name)
            readable.append(kind)
    if len(readable) != 1:
        what = "either an XRD scan or" if readable else "neither a table of results, an XRD scan nor"
        raise GlassloopError(
            f"It reads as {what} a DSC run. If it is one of those two, put xrd or dsc in its name."
        )
    return readable[0]
