"""BibTeX for the data and the methods that a write-up cites."""

import re
from collections.abc import Iterable
from importlib.resources import files

from db.sources import Source

_LATEX = {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
# BibTeX counts braces even where they are escaped.
_LATEX |= {"{": r"\textbraceleft{}", "}": r"\textbraceright{}"} | {sign: f"\\{sign}" for sign in "&%$#_"}


def source_key(source: Source) -> str:
    return f"source-{source.sha256[:8]}"


def bibtex(methods: str, sources: Iterable[Source], dois: Iterable[str]) -> str:
    """For each [@key] in the methods; and for the DOIs in the sources, of which nothing more is known."""
    shelf = (files(__package__) / "references.bib").read_text(encoding="utf-8")
    entries = {found[1]: found[0] for found in re.finditer(r"(?s)@\w+\{(\w+),.*?\n\}", shelf)}
    for source in sources:
        title, note = (
            _escaped(text) for text in (source.name, f"From {source.about['from']}; SHA-256 {source.sha256}")
        )
        entries[source_key(source)] = (
            f"@misc{{{source_key(source)},\n  title = {{{title}}},\n  note = {{{note}}}\n}}"
        )
    cited = [
        entries[key]
        for key in dict.fromkeys(re.findall(r"(?<=[\[\s])@([\w-]+)(?=[;\]])", methods))
        if key in entries
    ]
    plain = dict.fromkeys(doi for doi in dois if not re.search(r"[{}\\]", doi))
    cited += [
        f"@misc{{report{n},\n  doi = {{{doi}}},\n  note = {{doi:{_escaped(doi)}}}\n}}"
        for n, doi in enumerate(plain, 1)
    ]
    return "\n\n".join(cited) + "\n"


def _escaped(text: str) -> str:
    return "".join(_LATEX.get(sign, sign) for sign in text)
