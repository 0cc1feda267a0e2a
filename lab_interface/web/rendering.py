"""Templates, and how values are written in them. The pages and the report share these."""

import math
import re
import secrets
from collections.abc import Mapping, Sequence
from contextvars import ContextVar
from datetime import datetime
from importlib.resources import files
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlencode

import jinja2
import plotly.graph_objects as go
from markupsafe import Markup

from db.entries import Entry
from glasschem.display import degrees
from glasschem.lab_tests import LabTest
from glasschem.limits import MAX_FILE_BYTES
from glasschem.literature.references import DOI
from glasschem.schema.schema import SHARED
from glasschem.systems import MaterialSystem, shown_formula
from lab_interface.dsc.figures import shown_note
from lab_interface.entries.entry_text import describe, describe_conditions, published_text
from lab_interface.plots.labels import chance_text, known, number_text
from lab_interface.web import shelves
from lab_interface.web.wording import form_words

STATIC = Path(__file__).parent / "static"
PLOTLY_JS = Path(str(files("plotly") / "package_data" / "plotly.min.js"))
# What the addresses of this visit's campaign begin with.
ROOT = ContextVar("root", default="")

_AMOUNT = re.compile(r"(?<=[A-Za-z)\]}])(\d+(?:[.,]\d+)?)")
_STATES = {
    "to_melt": "To melt",
    "to_xrd": "Needs XRD",
    "to_accept": "File to accept",
    "to_dsc": "Needs DSC",
    "to_measure": "To measure",
    "to_settle": "Results disagree",
    "done": "Done",
    "failed": "Failed",
    "cancelled": "Cancelled",
}


def render(template: str, **context: Any) -> str:
    return _ENVIRONMENT.get_template(template).render(context)


def render_file(template: str, **context: Any) -> str:
    """A template that extends file.html, as one page that needs no other file and no network."""
    sources = {"styles": STATIC / "app.css", "plotly": PLOTLY_JS, "script": STATIC / "app.js"}
    inline = {name: Markup(path.read_text(encoding="utf-8")) for name, path in sources.items()}
    return render(template, inline=inline, written_at=datetime.now().isoformat(), **context)


def link(path: str, **query: object) -> str:
    """An address among a campaign's pages. Ids go in the query, where slashes and dots mean nothing."""
    given = {name: value for name, value in query.items() if value not in (None, "")}
    return ROOT.get() + (f"{path}?{urlencode(given)}" if given else path)


def _formula(text: str) -> Markup:
    """Amounts as subscripts. A long alloy may wrap after one; a glass wraps at its hyphens."""
    amount = Markup("<sub>{}</sub>" if "-" in text else "<sub>{}</sub><wbr>")
    parts = [amount.format(part) if n % 2 else part for n, part in enumerate(_AMOUNT.split(text))]
    kind = "formula long" if text.count("-") > 3 else "formula"
    return Markup('<span class="{}">{}</span>').format(kind, Markup().join(parts))


def _reference(text: object) -> Markup:
    """With each DOI as a link."""
    anchor = Markup('<a href="https://doi.org/{}" rel="noreferrer">{}</a>')
    parts = DOI.split(text if isinstance(text, str) else "")
    return Markup().join(anchor.format(quote(part), part) if n % 2 else part for n, part in enumerate(parts))


def kind_title(kind: str) -> str:
    return kind.upper() if kind in ("xrd", "dsc", "edx") else kind.title()


def state_text(proposal: Mapping[str, Any]) -> str:
    return _STATES.get(proposal["state"]) or f"To {SHARED.processes[proposal['process']].kind}"


def _test(proposal: Mapping[str, Any]) -> str:
    process = SHARED.processes[proposal["process"]]
    making = process.label if process.melts else LabTest.of(proposal).piece.capitalize()
    return making + " + DSC" * bool(proposal["needs_dsc"])


def _task(proposal: Mapping[str, Any], system: MaterialSystem) -> str:
    """What is to be done besides: "Measure hardness. Conditions: load 5 N." """
    needs = ", ".join(system.schema[name].label for name in proposal["needs"] if name not in SHARED)
    conditions = describe_conditions(proposal, system.schema)
    return f"Measure {needs}. " * bool(needs) + f"Conditions: {conditions}. " * bool(conditions)


def _columns(
    rows: Sequence[Mapping[str, Any]], system: MaterialSystem, aims: Sequence[str] = ()
) -> list[str]:
    """The properties to show. On a narrow screen the last must be scrolled to, so those in use come first."""
    needed, built_in = {name for row in rows for name in row.get("needs", ())}, system.built_in.schema
    rest = sorted(system.schema.reported, key=lambda k: (k in built_in, k not in needed or k in SHARED))
    return [
        name
        for name in dict.fromkeys([*aims, *rest])
        if (name in rest and name not in built_in) or any(known(row.get(name)) for row in rows)
    ]


def _grams(mass_g: float) -> str:
    """To 0.1 mg as an analytical balance shows it, and to six figures above 100 g."""
    return f"{mass_g:.{min(4, max(0, 5 - int(math.log10(max(mass_g, 1)))))}f}"


def _roughly(count: float) -> str:
    """To two figures."""
    count = float(f"{count:.2g}")
    if count >= 1e15:
        return f"10^{math.log10(count):.0f}"
    power = max(int(math.log10(max(count, 1))) // 3 - 1, 0)
    return (
        f"{count / 1000 ** (power + 1):g} {('million', 'billion', 'trillion')[power - 1]}"
        if power
        else f"{count:,.0f}"
    )


def _moment(stamp: str) -> str:
    moment = datetime.fromisoformat(stamp).astimezone()
    return f"{moment.day} {moment:%b %Y, %H:%M}"


def _figure(figure: go.Figure) -> Markup:
    """As the JSON inside a script element. Plotly escapes every <, so no text in it can end that."""
    return Markup(figure.to_json())


def _summary(entry: Entry, system: MaterialSystem) -> Markup:
    """An entry after its kind: "Cast 3 mm rod, amorphous"."""
    kind = kind_title(entry.kind)
    return Markup('<span class="soft">{}</span> {}').format(
        kind, describe(entry, system.schema).removeprefix(f"{kind} ")
    )


_ENVIRONMENT = jinja2.Environment(
    loader=jinja2.PackageLoader(__package__), autoescape=True, trim_blocks=True, lstrip_blocks=True
)
_ENVIRONMENT.filters |= {
    "chance": chance_text,
    "describe": describe,
    "figure": _figure,
    "form_words": form_words,
    "composition": lambda text: _formula(shown_formula(text)),
    "note": shown_note,
    "formula": _formula,
    "grams": _grams,
    "kind": kind_title,
    "moment": _moment,
    "number": number_text,
    "columns": _columns,
    "published": published_text,
    "roughly": _roughly,
    "reference": _reference,
    "state": state_text,
    "summary": _summary,
    "task": _task,
    "test": _test,
}
_ENVIRONMENT.tests["known"] = known
_ENVIRONMENT.globals |= {
    "MAX_FILE_BYTES": MAX_FILE_BYTES,
    "degrees": degrees,
    "shelves": shelves,
    "link": link,
    "new_token": secrets.token_urlsafe,
}
