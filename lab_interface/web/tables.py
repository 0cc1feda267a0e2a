"""Tables in, with a preview, and tables out."""

import datetime

from fastapi import APIRouter, Response

from glasschem.errors import GlassloopError
from glasschem.systems import MaterialSystem
from lab_interface.tables.exporting import export_bytes
from lab_interface.tables.importing import import_table
from lab_interface.tables.options import TableOptions
from lab_interface.tables.problems import TableError
from lab_interface.web.forms import Field
from lab_interface.web.visit import ThisVisit, download

router = APIRouter()

_AS_TABLE = {"": "As the table says"}
_PROCESSES = {"cast": "Cast", "melt_spin": "Melt spinning", "quench": "Quench"}


@router.get("/tables")
def show(visit: ThisVisit) -> Response:
    return visit.page("tables.html", fields=_fields(visit.workspace.system))


@router.post("/tables")
def preview_or_import(visit: ThisVisit) -> Response:
    """Importing a table again adds nothing, so this form needs no token."""
    fields = _fields(visit.workspace.system)
    try:
        chosen = {item.name: visit.text(item.name) or None for item in fields}
        options = TableOptions(**chosen, confirm=bool(visit.text("confirm")))
        report = import_table(
            visit.workspace, visit.file(), options, dry_run=visit.text("action") != "import"
        )
    except GlassloopError as error:
        problems = error.problems if isinstance(error, TableError) else []
        queried = any(problem.option == "confirm" for problem in problems)
        return visit.page("tables.html", error, fields=fields, queried=queried)
    return visit.page("tables.html", fields=fields, report=report)


@router.get("/export.{kind}")
def export(visit: ThisVisit, kind: str) -> Response:
    name = f"{visit.workspace.folder.name}-{datetime.date.today()}.{kind}"
    return download(export_bytes(visit.workspace, kind), name)


def _fields(system: MaterialSystem) -> list[Field]:
    orders = {"dmy": "Day, month, year", "mdy": "Month, day, year", "ymd": "Year, month, day"}
    return [
        Field("temperature_unit", "Temperature unit", choices=_AS_TABLE | {"K": "K", "C": "°C"}),
        Field("date_order", "Date order", choices=_AS_TABLE | orders),
        Field("amounts", "Amounts", choices=_AS_TABLE | {system.unit.rstrip("%"): system.unit, "wt": "wt%"}),
        Field(
            "process", "Process", choices=_AS_TABLE | {name: _PROCESSES[name] for name in system.processes}
        ),
        Field("sheet", "Sheet", hint="Its name, if the workbook has several."),
    ]
