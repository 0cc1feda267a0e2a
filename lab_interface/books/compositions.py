"""A formula that has been mended in a book."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import replace

from db.entries import IMPORTER
from db.ledger import Recipe
from db.placing import Placer
from lab_interface.books.merging import Merge
from lab_interface.books.pairing import Pair
from lab_interface.tables.problems import Problems


def recompose(placer: Placer, sample: str, formula: str) -> None:
    placer.bind(sample, replace(Recipe.of(formula, placer.parse(formula)), who=IMPORTER))


def mend_formulas(
    placer: Placer, merges: Mapping[Pair, Merge], proposals: Collection[str], problems: Problems
) -> None:
    """Give a sample the formula that all its rows now have. A row with no id leaves it if they differ."""
    staying: dict[str, list[Pair]] = defaultdict(list)
    for pair, merge in merges.items():
        stays = not ("sample" in merge.changes or merge.waits or pair.held.entry.void)
        if stays and "formula" in pair.row.cells:
            staying[pair.held.entry.sample].append(pair)
    for sample, pairs in staying.items():
        mended = [pair for pair in pairs if "formula" in merges[pair].changes]
        if not mended:
            continue
        row = mended[0].row
        formula = row.cells["formula"]
        other = next(
            (p.row for p in pairs if not placer.parse(p.row.cells["formula"]).same_as(placer.parse(formula))),
            None,
        )
        named = row.entry.sample or row.entry.specimen
        if named and other:
            problems.add(
                row.number, f"{sample} is {formula} here, but {other.entry.formula} in row {other.number}."
            )
            for pair in mended:
                del merges[pair].changes["formula"]
        elif named or not (other or sample in proposals or placer.proposed(formula)):
            recompose(placer, sample, formula)
        else:
            for pair in mended:
                merges[pair].changes["sample"] = None
