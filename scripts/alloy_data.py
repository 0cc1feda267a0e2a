"""The alloy literature: Forrest and Greer's table, Borg et al.'s crystalline castings, and landmarks."""

from pathlib import Path
from typing import BinaryIO

import pandas as pd

from glasschem.errors import GlassloopError
from glasschem.literature.reports import checked_reports
from glasschem.schema.items import BULK_MM
from glasschem.systems import ALLOY


def build(forrest_greer: BinaryIO, borg: BinaryIO) -> pd.DataFrame:
    landmarks = pd.read_csv(Path(__file__).with_name("landmarks.csv"))
    landmarks["source"] = "doi:" + landmarks.pop("doi")
    reports = pd.concat([_forrest_greer(forrest_greer), _borg(borg), landmarks], ignore_index=True)
    return checked_reports(reports[reports["formula"].map(_readable)], ALLOY)


def _forrest_greer(file: BinaryIO) -> pd.DataFrame:
    source = pd.read_csv(file)
    # Crystals are listed at 0 mm and ribbons at 0.15 mm: placeholders, which nobody measured.
    dmax_mm = source["Dmax"].where(source["GFA"] == "BMG")
    bulk = source["GFA"].map({"Crystal": 0, "Ribbon": 0, "BMG": 1}).mask(dmax_mm < BULK_MM, 0)
    return pd.DataFrame(
        {
            "formula": source["composition"],
            "glass": source["GFA"].map({"Crystal": 0, "Ribbon": 1, "BMG": 1}),
            "bulk": bulk,
            "dmax_mm": dmax_mm,
            **{ALLOY.schema.column_of(name): source[name] for name in ("Tg", "Tx", "Tl")},
            "source": "Forrest and Greer 2022",
        }
    )


def _borg(file: BinaryIO) -> pd.DataFrame:
    """A crystalline casting says that an alloy is not bulk, and nothing of its ribbon."""
    source = pd.read_csv(file)
    cast = source[source["PROPERTY: Processing method"] == "CAST"]
    # The amounts are molar ratios, which may add up to anything.
    formulas = [ALLOY.format_amounts(_percent(text)) for text in cast["FORMULA"]]
    return pd.DataFrame({"formula": formulas, "bulk": 0, "source": "Borg et al. 2020"})


def _percent(text: str) -> dict[str, float]:
    amounts = ALLOY.read_amounts(text)
    return {symbol: 100 * amount / sum(amounts.values()) for symbol, amount in amounts.items()}


def _readable(text: str) -> bool:
    try:
        ALLOY.parse(text)
    except GlassloopError as error:
        print(f"Left out. {error}")
        return False
    return True
