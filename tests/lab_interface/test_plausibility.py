"""Forms, corrections, tables, literatures, rulings and Predict ask the same questions."""

import pandas as pd
import pytest

from agent.evidence import read_evidence, results_of
from db.entries import Entry
from glasschem.errors import GlassloopError
from glasschem.systems import OXIDE
from glassloop import Campaign
from lab_interface.entries.entry_text import read_fields
from lab_interface.entries.plausibility import NeedsConfirmation
from lab_interface.entries.recording import correct, record
from tests.declaring import campaign_with, imported

VIT_105, SODA_LIME = "Zr52.5Cu17.9Ni14.6Al10Ti5", "74SiO2-16Na2O-10CaO"
SIGNED = {"who": "AB", "why": "See the paper."}


@pytest.mark.parametrize(
    ("formula", "tg_k", "column", "value", "words"),
    [
        (VIT_105, None, "tg_k", 400, "Tg is 400 K, but published alloys near it have .* Is it in °C"),
        (VIT_105, None, "tg_k", 1200, "Tg is 1200 K, but published alloys near it have .* or less"),
        (VIT_105, 670, "tx_k", 640, r"Tx \(640 K\) is below Tg"),
        (SODA_LIME, 900, "softening_point_k", 880, r"softening point \(880 K\) is below Tg"),
    ],
)
def test_each_door_has_the_same_doubt(tmp_path, formula, tg_k, column, value, words):
    shelf = {"oxides": ["SiO2", "Na2O", "CaO"]} if formula == SODA_LIME else {"elements": ["Zr", "Cu", "Al"]}
    sound = {"formula": formula, "tg_k": tg_k or 670}
    campaign = Campaign.create(tmp_path, **shelf, literature=pd.DataFrame([sound]))
    with campaign._workspace.log() as log:
        record(log, Entry(sample="A", **sound))
        doors = [
            lambda: record(log, Entry.of({"sample": "A", column: value}, log.material.schema)),
            lambda: correct(log, 1, {column: value}, **SIGNED),
            lambda: campaign.import_table(pd.DataFrame([sound | {"sample": "B", column: value}])),
            lambda: campaign.overrule(formula, column, value, **SIGNED),
        ]
        for door in doors:
            with pytest.raises(GlassloopError, match=words):
                door()
        assert log.revision() == 1
    campaign.add_literature(pd.DataFrame([sound | {column: value}]), name="doubtful")
    assert pd.Series(campaign.sources()["notes"][1]).str.contains(f"Row 2: .*{words}").any()
    campaign.overrule(formula, column, value, **SIGNED, confirm=True)
    assert campaign.literature()[column].tolist() == [value]


@pytest.mark.parametrize(
    ("text", "ppm_k"),
    [
        *((text, 10.1) for text in ("10.1", "10.1e-6", "1.01E-05 /K", "10,1 x 10-6 K-1", "10.1 ppm/°C")),
        *((text, 9.5) for text in ("95 × 10⁻⁷/K", "95·10^-7", "9.5×10⁻⁶ K⁻¹")),
        ("0.02", 0.02),
        (">95 × 10⁻⁷/K", ">9.5"),
    ],
)
def test_an_expansion_is_read_in_the_unit_that_it_can_only_be_in(text, ppm_k):
    assert read_fields({"cte_ppm_k": text}, OXIDE.schema) == {"cte_ppm_k": ppm_k}


def test_a_superscript_is_no_digit():
    with pytest.raises(GlassloopError):
        read_fields({"tg_k": "468¹"})
    assert read_fields({"tl_k": "1.2 × 10³"}) == {"tl_k": 1200}


def test_predict_says_what_is_odd_about_a_formula_or_a_condition(tmp_path, small_literature):
    campaign = campaign_with(tmp_path, "", small_literature[::3])
    notes = campaign.predict(["Ti6Al4V", "Zr52.5Cu179Ni14.6Al10Ti5", "Zr55Cu30Al10Cu5", "Zr55Cu30Al10Ni5"])[
        "note"
    ]
    for note, words in zip(notes, ("name by weight", "adds up to 261.1", "has Cu twice"), strict=False):
        assert words in note
    assert "read as" not in notes[3]
    assert "usually from 0.5 to 500" in campaign.predict("Cu50Zr50", at={"heating_rate": 2000})["note"][0]


def confirmed(campaign):
    with campaign._workspace.log() as log:
        evidence = read_evidence(results_of(log), log.material)
    return set(evidence["property"][evidence["confirmed"]])


def test_a_yes_stands_by_what_was_queried_and_nothing_else(tmp_path):
    campaign = campaign_with(tmp_path / "a", "")
    rod = {"sample": "A", "formula": VIT_105, "diameter_mm": 40, "structure": "amorphous", "tl_k": 1100}
    with campaign._workspace.log() as log:
        with pytest.raises(NeedsConfirmation) as asked:
            record(log, Entry(**rod, tg_k=400))
        with pytest.raises(NeedsConfirmation, match="Diameter is 400"):
            record(log, Entry(**rod | {"diameter_mm": 400}, tg_k=400), asked.value.keys)
        assert not record(log, Entry(**rod | {"sample": "B"}, tg_k=670), asked.value.keys).confirmed
        record(log, Entry(**rod, tg_k=400), asked.value.keys)
        assert confirmed(campaign) == {"tg_k"}
        campaign.export(tmp_path / "out.csv")
        correct(log, 2, {}, **SIGNED, answer=True)
    assert confirmed(campaign) == {"tg_k", "tl_k", "dmax_mm", "glass"}
    other = campaign_with(tmp_path / "b", "")
    assert other.import_table(tmp_path / "out.csv").unknown_columns == [] and confirmed(other) == {"tg_k"}


def test_confirming_an_import_stands_by_the_queried_value_until_it_is_mended(tmp_path):
    campaign, book = campaign_with(tmp_path, ""), f"sample,formula,Dmax,tg_k,tl_k\nA,{VIT_105},40,{{}},1100\n"
    imported(campaign, book.format(400), confirm=True)
    assert confirmed(campaign) == {"tg_k"} and imported(campaign, book.format(400)).already_known == 1
    imported(campaign, book.format(673))
    assert confirmed(campaign) == set()
