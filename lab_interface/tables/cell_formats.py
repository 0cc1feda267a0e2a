"""What python-calamine does not tell of a workbook's cells. It runs in the workbook reader's process."""

import io
import re
import zipfile
from collections.abc import Iterator
from itertools import product
from xml.etree.ElementTree import Element

# A sheet's name; "percent", "unsaved", "struck", "hidden" or "merged"; and a row and a column, from 0.
Mark = tuple[str, str, int, int]

_ODS = "{urn:oasis:names:tc:opendocument:xmlns:%s:1.0}"
_TABLE, _OFFICE, _STYLE = _ODS % "table", _ODS % "office", _ODS % "style"
# A percent sign scales the number, unless it is quoted, escaped or only there as padding.
_LITERAL = re.compile(r'"[^"]*"|[\\_*].')
_XLSX_HIDDEN = re.compile(rb'row [^>]*hidden="[1t]')
# A percent format, own or built in; a line through a font; a formula with no value. Few workbooks have any.
_XLSX_SIGNS = re.compile(
    rb'formatCode="[^"]*%|numFmtId="(?:9|10)"|[<:]strike(?! val="[0f])|'
    rb"(?:f>|[<:]f [^>]*/>)\s*(?:<(?:\w+:)?v ?/>|<v></v>)?\s*</(?:\w+:)?c>"
)


def marks(data: bytes) -> Iterator[Mark]:
    if not zipfile.is_zipfile(io.BytesIO(data)):
        return _of_xls(data)
    archive = zipfile.ZipFile(io.BytesIO(data))
    if "content.xml" in archive.namelist():
        return _of_ods(archive.read("content.xml"))
    parts = [archive.read(name) for name in archive.namelist() if name.endswith(".xml")]
    has_hidden = any(map(_XLSX_HIDDEN.search, parts))
    return _of_xlsx(data, has_hidden) if has_hidden or any(map(_XLSX_SIGNS.search, parts)) else iter(())


def _is_percentage(number_format: str | None) -> bool:
    return "%" in _LITERAL.sub("", number_format or "")


def _of_xlsx(data: bytes, has_hidden: bool) -> Iterator[Mark]:
    from openpyxl import load_workbook

    # Only a workbook that is loaded whole says which rows are hidden.
    typed = load_workbook(io.BytesIO(data), read_only=True)
    saved = load_workbook(io.BytesIO(data), read_only=not has_hidden, data_only=True)
    for formulas, values in zip(typed.worksheets, saved.worksheets, strict=True):
        for sheet in (formulas,) if has_hidden else (formulas, values):
            sheet.reset_dimensions()  # some programs state them wrongly
        for number, row in values.row_dimensions.items() if has_hidden else ():
            yield from [(values.title, "hidden", number - 1, 0)] * row.hidden
        for down, (row, results) in enumerate(zip(formulas.iter_rows(), values.iter_rows(), strict=False)):
            for across, (cell, result) in enumerate(zip(row, results, strict=False)):
                is_filled = result.value is not None
                kinds = {
                    "percent": is_filled and _is_percentage(result.number_format),
                    "struck": is_filled and result.font.strike,
                    # A formula whose saved value is "" has the type of text.
                    "unsaved": not is_filled and (cell.data_type, result.data_type) == ("f", "n"),
                }
                yield from ((values.title, kind, down, across) for kind, is_so in kinds.items() if is_so)


def _of_xls(data: bytes) -> Iterator[Mark]:
    import xlrd

    book = xlrd.open_workbook(file_contents=data, formatting_info=True, logfile=io.StringIO())
    codes = {key: found.format_str for key, found in book.format_map.items()}
    kinds = [
        ["percent"] * _is_percentage(codes.get(one.format_key))
        + ["struck"] * book.font_list[one.font_index].struck_out
        for one in book.xf_list
    ]
    for sheet in book.sheets():
        yield from ((sheet.name, "hidden", down, 0) for down, row in sheet.rowinfo_map.items() if row.hidden)
        for down, across in product(range(sheet.nrows), range(sheet.ncols)):
            yield from ((sheet.name, kind, down, across) for kind in kinds[sheet.cell_xf_index(down, across)])


def _of_ods(content: bytes) -> Iterator[Mark]:
    from defusedxml.ElementTree import iterparse

    found: list[tuple[str, int, int]] = []
    down, struck, usual = 0, set(), []
    for _, element in iterparse(io.BytesIO(content)):
        if element.tag == f"{_STYLE}style":
            lines = {part.get(f"{_STYLE}text-line-through-style", "none") for part in element}
            struck |= {element.get(f"{_STYLE}name")} if lines - {"none"} else set()
        elif element.tag == f"{_TABLE}table-column":
            usual += [element.get(f"{_TABLE}default-cell-style-name")] * _count(element, "columns-repeated")
        elif element.tag == f"{_TABLE}table-row":
            rows, across = range(down, down + _count(element, "rows-repeated")), 0
            for cell in element:
                columns = range(across, across + _count(cell, "columns-repeated"))
                kind, style = cell.get(f"{_OFFICE}value-type"), cell.get(f"{_TABLE}style-name")
                kinds = {
                    "percent": kind == "percentage",
                    "unsaved": cell.get(f"{_TABLE}formula") and not kind and not len(cell),
                    "struck": kind and struck & {style, *usual[across : across + (not style)]},
                    "hidden": kind and element.get(f"{_TABLE}visibility", "visible") != "visible",
                }
                for name in filter(kinds.get, kinds):
                    found += product([name], rows, columns)
                found += product(["merged"], range(down + 1, down + _count(cell, "rows-spanned")), [across])
                across = columns.stop
            down = rows.stop
            element.clear()
        elif element.tag == f"{_TABLE}table":
            yield from ((element.get(f"{_TABLE}name"), *mark) for mark in found)
            found, down, usual = [], 0, []


def _count(element: Element, what: str) -> int:
    return int(element.get(f"{_TABLE}number-{what}", 1))
