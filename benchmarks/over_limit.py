"""Files that are past a stated limit, or that are built to swell when read."""

import io
import zipfile
from collections.abc import Callable

from glasschem import limits

HEADER = b"formula,tg_k\n"
ROW = b"Cu50Zr50,670\n"
_LAUGHS = '<!DOCTYPE x [<!ENTITY e0 "ha">{}]>'.format(
    "".join(f'<!ENTITY e{n} "{f"&e{n - 1};" * 10}">' for n in range(1, 10))
)


def archive(members: dict[str, bytes]) -> bytes:
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as packed:
        for name, data in members.items():
            packed.writestr(name, data, zipfile.ZIP_STORED if name == "mimetype" else None)
    return file.getvalue()


def xlsx(rows: str, prolog: str = "", string: str = "x") -> bytes:
    """A workbook whose sheet holds a header, and then the XML of `rows`."""
    import openpyxl

    file = io.BytesIO()
    openpyxl.Workbook().save(file)
    with zipfile.ZipFile(file) as blank:
        members = {name: blank.read(name) for name in blank.namelist()}
    header = "".join(f'<c t="inlineStr"><is><t>{name}</t></is></c>' for name in ("formula", "tg_k"))
    sheet = f'{prolog}<worksheet><sheetData><row r="1">{header}</row>{rows}</sheetData></worksheet>'
    strings = f"<sst><si><t>{string}</t></si></sst>"
    return archive(
        members | {"xl/worksheets/sheet1.xml": sheet.encode(), "xl/sharedStrings.xml": strings.encode()}
    )


def stray_cell(column: str, row: int) -> bytes:
    return xlsx(f'<row r="{row}"><c r="{column}{row}"><v>1</v></c></row>')


def _ods(rows: int, columns: int) -> bytes:
    one = 'office:value-type="float" office:value="1"'
    cell = f'<table:table-cell table:number-columns-repeated="{columns}" {one}/>'
    table = f'<table:table-row table:number-rows-repeated="{rows}">{cell}</table:table-row>'
    content = f'<office:spreadsheet><table:table table:name="a">{table}</table:table></office:spreadsheet>'
    return archive(
        {
            "mimetype": b"application/vnd.oasis.opendocument.spreadsheet",
            "META-INF/manifest.xml": b"<manifest:manifest/>",
            "content.xml": content.encode(),
        }
    )


def _sparse_xls() -> bytes:
    import xlwt

    book, file = xlwt.Workbook(), io.BytesIO()
    sheet = book.add_sheet("a")
    sheet.write(0, 0, "formula")
    sheet.write(65535, 255, 1)
    book.save(file)
    return file.getvalue()


def _bomb(member: str) -> bytes:
    return archive({member: bytes(limits.MAX_UNPACKED_BYTES + 1)})


def _points(header: str) -> bytes:
    steps = range(limits.MAX_TRACE_POINTS + 1)
    return (header + "".join(f"{30 + step / 20_000:.5f},{step % 7}\n" for step in steps)).encode()


# What each is, the parser that gets it, and how to make it.
FILES: dict[str, tuple[str, Callable[[], bytes]]] = {
    "CSV past the size limit": ("table", lambda: HEADER + ROW * (limits.MAX_FILE_BYTES // len(ROW) + 1)),
    "CSV of one row too many": ("table", lambda: HEADER + ROW * (limits.MAX_TABLE_ROWS + 1)),
    "CSV of 3 million rows": ("table", lambda: HEADER + ROW * 3_000_000),
    "CSV of too many columns": (
        "table",
        lambda: b"formula,tg_k" + b",x" * limits.MAX_TABLE_COLUMNS + b"\n" + ROW,
    ),
    "CSV of too many cells": ("table", lambda: b"formula,tg_k" + b",x" * 400 + b"\n" + ROW * 90_000),
    "CSV with a line of 20 million cells": ("table", lambda: HEADER + b"1," * 20_000_000),
    "CSV with a cell of 40 MB": ("table", lambda: HEADER + b"Cu50Zr50," + b"6" * 40_000_000),
    "xlsx with a cell at XFD1048576": ("table", lambda: stray_cell("XFD", 1_048_576)),
    "xlsx with a cell at CV1048576": ("table", lambda: stray_cell("CV", 1_048_576)),
    "xlsx with a cell at B400000": ("table", lambda: stray_cell("B", 400_000)),
    "xlsx that unpacks past the limit": ("table", lambda: _bomb("xl/worksheets/sheet1.xml")),
    "xlsx that repeats one long text": (
        "table",
        lambda: xlsx(("<row>" + '<c t="s"><v>0</v></c>' * 20 + "</row>") * 10_000, string="x" * 30_000),
    ),
    "xlsx with nested XML entities": (
        "table",
        lambda: xlsx('<row><c t="inlineStr"><is><t>&e9;</t></is></c><c><v>670</v></c></row>', _LAUGHS),
    ),
    "xls with a cell in the last corner": ("table", _sparse_xls),
    "ods that repeats a cell 90 million times": ("table", lambda: _ods(90_000, 1000)),
    "ods that repeats a cell 17 billion times": ("table", lambda: _ods(1_048_576, 16_384)),
    "brml that unpacks past the limit": ("xrd", lambda: _bomb("Experiment0/RawData0.xml")),
    "rasx that unpacks past the limit": ("xrd", lambda: _bomb("Data0/Profile0.txt")),
    "xrdml with nested XML entities": (
        "xrd",
        lambda: f"{_LAUGHS}<xrdMeasurements>&e9;</xrdMeasurements>".encode(),
    ),
    "scan of too many points": ("xrd", lambda: _points("2theta,counts\n")),
    "DSC run of too many points": ("dsc", lambda: _points("Temperature (°C),Heat flow (mW)\n")),
    "formula of 100,000 brackets": ("alloy formula", lambda: b"(" * 100_000 + b"Cu50Zr50"),
    "formula of 100 nested brackets": ("alloy formula", lambda: b"(" * 100 + b"Cu50Zr50" + b")" * 100),
    "settings of 1 MB": ("settings", lambda: b"seed = 0\n" * 111_112),
    "settings of 9,000 nested lists": ("settings", lambda: b"seed = " + b"[" * 9000 + b"]" * 9000),
    "constraint of 100,000 terms": ("constraint", lambda: b"Zr + " * 100_000 + b"Cu >= 45"),
}
