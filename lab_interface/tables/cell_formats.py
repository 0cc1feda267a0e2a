"""What python-calamine does not tell of a workbook's cells. It runs in the workbook reader's process."""

import io
import re
import zipfile
from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

_ODS = "{urn:oasis:names:tc:opendocument:xmlns:%s:1.0}"
_TABLE, _OFFICE = _ODS % "table", _ODS % "office"
# A percent sign scales the number, unless it is quoted, escaped or only there as padding.
_LITERAL = re.compile(r'"[^"]*"|[\\_*].')
# A percent format, own or built in; and a formula with no value after it. Few workbooks have either.
_XLSX_SIGNS = re.compile(
    rb'formatCode="[^"]*%|numFmtId="(?:9|10)"|'
    rb"(?:f>|[<:]f [^>]*/>)\s*(?:<(?:\w+:)?v ?/>|<v></v>)?\s*</(?:\w+:)?c>"
)


class Mark(NamedTuple):
    """A cell that is shown as a percentage or else has a formula with no saved value. It counts from 0."""

    sheet: str
    row: int
    column: int
    is_percentage: bool


def marks(data: bytes) -> Iterator[Mark]:
    if not zipfile.is_zipfile(io.BytesIO(data)):
        return _of_xls(data)
    archive = zipfile.ZipFile(io.BytesIO(data))
    if "content.xml" in archive.namelist():
        return _of_ods(archive.read("content.xml"))
    parts = (archive.read(name) for name in archive.namelist() if name.endswith(".xml"))
    return _of_xlsx(data) if any(map(_XLSX_SIGNS.search, parts)) else iter(())


def _is_percentage(number_format: str | None) -> bool:
    return "%" in _LITERAL.sub("", number_format or "")


def _of_xlsx(data: bytes) -> Iterator[Mark]:
    from openpyxl import load_workbook

    typed, saved = (load_workbook(io.BytesIO(data), read_only=True, data_only=only) for only in (False, True))
    for formulas, values in zip(typed.worksheets, saved.worksheets, strict=True):
        for sheet in (formulas, values):
            sheet.reset_dimensions()  # some programs state them wrongly
        for down, (row, results) in enumerate(zip(formulas.iter_rows(), values.iter_rows(), strict=True)):
            for across, (cell, result) in enumerate(zip(row, results, strict=True)):
                if result.value is not None and _is_percentage(result.number_format):
                    yield Mark(values.title, down, across, True)
                # A formula whose saved value is "" has the type of text.
                elif result.value is None and (cell.data_type, result.data_type) == ("f", "n"):
                    yield Mark(values.title, down, across, False)


def _of_xls(data: bytes) -> Iterator[Mark]:
    import xlrd

    book = xlrd.open_workbook(file_contents=data, formatting_info=True, logfile=io.StringIO())
    codes = {key: found.format_str for key, found in book.format_map.items()}
    styles = {style.xf_index for style in book.xf_list if _is_percentage(codes.get(style.format_key))}
    for sheet in book.sheets():
        for down, across in product(range(sheet.nrows), range(sheet.ncols)):
            if sheet.cell_xf_index(down, across) in styles:
                yield Mark(sheet.name, down, across, True)


def _of_ods(content: bytes) -> Iterator[Mark]:
    from defusedxml.ElementTree import iterparse

    found: list[tuple[int, int, bool]] = []
    down = 0
    for _, element in iterparse(io.BytesIO(content)):
        if element.tag == f"{_TABLE}table-row":
            rows, across = range(down, down + int(element.get(f"{_TABLE}number-rows-repeated", 1))), 0
            for cell in element:
                columns = range(across, across + int(cell.get(f"{_TABLE}number-columns-repeated", 1)))
                kind = cell.get(f"{_OFFICE}value-type")
                if kind == "percentage" or (cell.get(f"{_TABLE}formula") and not kind and not len(cell)):
                    found += product(rows, columns, [bool(kind)])
                across = columns.stop
            down = rows.stop
            element.clear()
        elif element.tag == f"{_TABLE}table":
            yield from (Mark(element.get(f"{_TABLE}name"), *place) for place in found)
            found, down = [], 0
