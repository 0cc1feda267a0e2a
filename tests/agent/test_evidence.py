import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from agent.evidence import FINDINGS, contradictions, read_evidence
from glasschem.systems import ALLOY

_NUMBERS = ["diameter_mm", "dmax_low_mm", "dmax_high_mm", "tg_k", "tx_k", "tl_k"]


def evidence_of(*rows):
    blank = {
        "entry": 1,
        "sample": "A",
        "formula": "Zr50Cu50",
        "failed": False,
        "process": None,
        "structure": None,
    }
    results = pd.DataFrame([blank | dict.fromkeys(_NUMBERS, np.nan) | row for row in rows])
    return read_evidence(results, ALLOY)


def rod(diameter_mm, structure):
    return {"process": "cast", "diameter_mm": diameter_mm, "structure": structure}


@pytest.mark.parametrize(
    ("result", "findings"),
    [
        (rod(3, "amorphous"), [{"glass": 1, "dmax_low_mm": 3}]),
        (rod(3, "partial"), [{"dmax_high_mm": 3}]),
        (rod(3, "crystalline"), [{"dmax_high_mm": 3}]),
        (rod(3, "amorphous") | {"failed": True}, []),
        (rod(3, None), []),
        ({"process": "melt_spin", "structure": "amorphous"}, [{"glass": 1}]),
        ({"process": "melt_spin", "structure": "partial"}, [{"glass": 0}]),
        (
            {"process": "melt_spin", "structure": "crystalline", "tg_k": 600, "tl_k": 1100},
            [{"glass": 0, "tl_k": 1100}],
        ),
        ({"dmax_low_mm": 3, "dmax_high_mm": 5}, [{"glass": 1, "dmax_low_mm": 3, "dmax_high_mm": 5}]),
        ({"dmax_high_mm": 3}, [{"dmax_high_mm": 3}]),
        ({"tg_k": 680}, [{"glass": 1, "tg_k": 680}]),
    ],
)
def test_the_rules_of_evidence(result, findings):
    assert [row.dropna().to_dict() for _, row in evidence_of(result)[FINDINGS].iterrows()] == findings


@given(st.lists(st.tuples(st.integers(1, 6), st.booleans()), min_size=1, max_size=5))
def test_every_rod_is_kept_and_only_a_real_clash_is_flagged(rods):
    evidence = evidence_of(*(rod(mm, "amorphous" if passed else "crystalline") for mm, passed in rods))
    assert list(evidence["dmax_low_mm"].fillna(evidence["dmax_high_mm"])) == [mm for mm, _ in rods]
    assert not (evidence["glass"] == 0).any()
    clash = any(wide >= thin for wide, passed in rods for thin, also in rods if passed and not also)
    assert bool(contradictions(evidence)) == clash
