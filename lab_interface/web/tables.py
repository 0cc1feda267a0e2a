"""Tables in, with a preview, and tables out."""

import datetime
from typing import Any

from fastapi import APIRouter, Response

from db.log import Log
from glasschem.errors import GlassloopError
from glasschem.systems import MaterialSystem
from lab_interface.entries.inbox import set_aside_files
from lab_interface.reading.files import read_bytes
from lab_interface.tables.exporting import export_bytes
from lab_interface.tables.importing import import_table
from lab_interface.tables.offers import offers_of
from lab_interface.tables.options import TableOptions
from lab_interface.tables.problems import TableError
from lab_interface.tables.sheets import Upload
from lab_interface.web.forms import Field
from lab_interface.web.settings import declare_typed
from lab_interface.web.visit import ThisVisit, Visit, download

router = APIRouter()

_AS_TABLE = {"": "As the table says"}
_ANSWERS = {"": "Choose…", "mend": "Mend: these rows replace the old", "new": "New: both stand"}
_LISTED = 10


@router.get("/tables")
def show(visit: ThisVisit) -> Response:
    return _page(visit)


@router.post("/tables")
def preview_or_import(visit: ThisVisit) -> Response:
    """Importing a table again changes nothing, so this form needs no token."""
    said = ""
    try:
        if visit.text("action") == "declare":
            said = declare_typed(visit)
        if path := set_aside_files(visit.workspace).get(visit.typed.pop("set_aside", "")):
            visit.hold(Upload(path.name, read_bytes(path)))
        options = typed_options(visit, visit.workspace.system)
        report = import_table(
            visit.workspace, visit.file(), options, dry_run=visit.text("action") != "import"
        )
    except GlassloopError as error:
        offers = (
            offers_of(visit.upload, visit.workspace.system, visit.text("sheet") or None)
            if visit.upload
            else []
        )
        return _page(visit, error, offers=offers, said=said, **questions(visit, error))
    return _page(visit, report=report, offers=report.offers if report.dry_run else [], said=said)


@router.post("/imports/{number}/undo")
def undo(visit: ThisVisit, number: int) -> Response:
    def write(log: Log) -> str:
        return log.undo_import(number, visit.text("who")).undoing

    return visit.go("/tables", visit.once(write))


@router.get("/export.{kind}")
def export(visit: ThisVisit, kind: str) -> Response:
    name = f"{visit.workspace.folder.name}-{datetime.date.today()}"
    return download(export_bytes(visit.workspace, kind, name), f"{name}.{kind}")


def _page(visit: Visit, error: GlassloopError | None = None, **context: Any) -> Response:
    with visit.workspace.log() as log:
        imports = log.imports()[:_LISTED]
    return visit.page(
        "tables.html",
        error,
        fields=option_fields(visit.workspace.system),
        answer=Field("changed", "Changed rows", choices=_ANSWERS),
        imports=imports,
        set_aside=list(set_aside_files(visit.workspace))[:_LISTED],
        **context,
    )


def typed_options(visit: Visit, system: MaterialSystem) -> TableOptions:
    names = ["changed", *(item.name for item in option_fields(system))]
    chosen: dict[str, Any] = {name: visit.text(name) or None for name in names}
    return TableOptions(**chosen, confirm=visit.answered("confirm"), withdraw=bool(visit.text("withdraw")))


def questions(visit: Visit, error: GlassloopError) -> dict[str, Any]:
    """The options that a refused table has `asked` for, and the keys of the doubts that it `queried`."""
    problems = error.problems if isinstance(error, TableError) else []
    return {
        "asked": {problem.option for problem in problems}
        | {name for name in visit.typed if visit.text(name)},
        "queried": [*visit.answered("confirm"), *(key for problem in problems for key in problem.keys)],
    }


def option_fields(system: MaterialSystem) -> list[Field]:
    orders = {"dmy": "Day, month, year", "mdy": "Month, day, year", "ymd": "Year, month, day"}
    return [
        Field("temperature_unit", "Temperature unit", choices=_AS_TABLE | {"K": "K", "C": "°C"}),
        Field("date_order", "Date order", choices=_AS_TABLE | orders),
        Field("amounts", "Amounts", choices=_AS_TABLE | {system.unit.rstrip("%"): system.unit, "wt": "wt%"}),
        Field(
            "process",
            "Process",
            choices=_AS_TABLE | {name: system.schema.processes[name].label for name in system.processes},
        ),
        Field("sheet", "Sheet", hint="Its name, if the workbook has several."),
    ]
