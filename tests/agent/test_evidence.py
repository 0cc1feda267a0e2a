import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from agent.evidence import contradictions, read_evidence
from glasschem.evidence import as_evidence, findings, known_range
from glasschem.literature import bundled
from glasschem.systems import ALLOY, OXIDE

_NUMBERS = ["diameter_mm", "dmax_low_mm", "dmax_high_mm", "tg_k", "tx_k", "tl_k"]


def evidence_of(*rows):
    blank = {
        "sample": "A",
        "formula": "Zr50Cu50",
        "failed": False,
        "confirmed": False,
        "specimen": None,
        "process": None,
        "structure": None,
    }
    results = pd.DataFrame(
        [blank | dict.fromkeys(_NUMBERS, np.nan) | row | {"entry": n} for n, row in enumerate(rows)]
    )
    return read_evidence(results, ALLOY)


def rod(diameter_mm, structure):
    return {"process": "cast", "diameter_mm": diameter_mm, "structure": structure}


GLASS, CRYSTAL = ("glass", 1, 1), ("glass", 0, 0)


@pytest.mark.parametrize(
    ("result", "said"),
    [
        (rod(3, "amorphous"), [GLASS, ("dmax_mm", 3, None)]),
        (rod(3, "partial"), [("dmax_mm", None, 3)]),
        (rod(3, "crystalline"), [("dmax_mm", None, 3)]),
        (rod(3, "amorphous") | {"failed": True}, []),
        (rod(3, None), []),
        ({"process": "melt_spin", "structure": "amorphous"}, [GLASS]),
        ({"process": "melt_spin", "structure": "partial"}, [CRYSTAL]),
        (
            {"process": "melt_spin", "structure": "crystalline", "tg_k": 600, "tl_k": 1100},
            [CRYSTAL, ("tl_k", 1100, 1100)],
        ),
        ({"dmax_low_mm": 3, "dmax_high_mm": 5}, [GLASS, ("dmax_mm", 3, 5)]),
        ({"dmax_high_mm": 3}, [("dmax_mm", None, 3)]),
        ({"tg_k": 680}, [GLASS, ("tg_k", 680, 680)]),
    ],
)
def test_the_rules_of_evidence(result, said):
    rows = evidence_of(result)[["property", "low", "high"]].replace(np.nan, None)
    assert list(rows.itertuples(index=False, name=None)) == said


def test_the_literature_arrives_in_the_same_form_and_loses_nothing():
    table, columns = bundled.literature(ALLOY), ["formula", "glass", "bulk", *ALLOY.properties, "source"]
    evidence = as_evidence(table)
    assert list(evidence) == list(evidence_of(rod(3, "amorphous")))
    pd.testing.assert_frame_equal(findings(evidence)[columns].reset_index(drop=True), table[columns])


def test_only_a_property_with_a_bound_has_columns_for_bounds():
    table = pd.DataFrame(
        {"formula": ["SiO2", "B2O3"], "liquidus_at_most_k": [2000, np.nan], "density_g_cm3": [2.2, 1.8]}
    )
    found = findings(as_evidence(table, OXIDE.schema), schema=OXIDE.schema)
    assert "density_at_most_g_cm3" not in found
    assert np.array_equal(known_range(found, "density_g_cm3", OXIDE.schema), [[2.2, 1.8]] * 2)
    assert np.array_equal(
        known_range(found, "liquidus_k", OXIDE.schema), [[np.nan] * 2, [2000, np.nan]], True
    )


@given(st.lists(st.tuples(st.integers(1, 6), st.booleans()), min_size=1, max_size=5))
def test_every_rod_is_kept_and_only_a_real_clash_is_flagged(rods):
    evidence = evidence_of(*(rod(mm, "amorphous" if passed else "crystalline") for mm, passed in rods))
    found = findings(evidence)
    assert list(found["dmax_at_least_mm"].fillna(found["dmax_at_most_mm"])) == [mm for mm, _ in rods]
    assert not (found["glass"] == 0).any()
    clash = any(wide >= thin for wide, passed in rods for thin, also in rods if passed and not also)
    assert bool(contradictions(evidence)) == clash
