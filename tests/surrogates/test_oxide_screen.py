import numpy as np
import pytest

from glasschem.oxides import OXIDES
from glasschem.systems import OXIDE
from surrogates.features.points import Points
from surrogates.priors.oxides.gaps import FORMERS, Gaps
from surrogates.priors.oxides.melts import MeltModel
from surrogates.priors.oxides.screen import OxideScreen


def chances(known, *formulas):
    return OxideScreen(OXIDE.blends(known)).chances(Points(OXIDE.blends(formulas)))[:, 0].tolist()


def test_with_no_literature_it_knows_what_forms_a_glass():
    assert min(chances([], "70SiO2-30Na2O", "50SiO2-50PbO", "70TeO2-30ZnO", "72SiO2-14Na2O-13CaO-1F")) > 0.7
    assert max(chances([], "MgO", "70ZrO2-30CaO", "90Na2O-10TeO2", "50MgO-50Al2O3")) < 0.25


def test_a_small_literature_speaks_for_what_is_near_it_and_against_nothing():
    formulas = ["62CaO-38Al2O3", "50P2O5-50CaO"]
    (near, far), (alone, far_alone) = chances(formulas[:1], *formulas), chances([], *formulas)
    assert near > alone + 0.05 and far == pytest.approx(far_alone)


@pytest.mark.parametrize(
    ("inside", "outside"),
    [
        ("90SiO2-10CaO", "62SiO2-38CaO"),
        ("70SiO2-30MgO", "70SiO2-20MgO-10Al2O3"),
        ("85SiO2-7CaO-7MgO-1Na2O", "75SiO2-10CaO-15Na2O"),
        ("90B2O3-10CaO", "65B2O3-35CaO"),
        ("90B2O3-10PbO", "70B2O3-30PbO"),
        ("90B2O3-10Bi2O3", "65B2O3-35Bi2O3"),
        ("45B2O3-45SiO2-10ZnO", "99.5SiO2-0.5ZnO"),
    ],
)
def test_a_melt_in_a_two_liquid_gap_is_unlikely_though_it_was_published(inside, outside):
    separating, mixing = chances([inside, outside], inside, outside)
    assert separating < 0.1 and mixing > 0.75


def test_gaps_are_read_from_the_melts():
    """The melts are synthetic."""
    formulas = [f"{100 - x}{former}-{x}CaO" for former in ("B2O3", "SiO2") for x in range(5, 50, 5)]
    outcomes = ["separated"] * 4 + ["glass"] * 5 + ["separated"] * 6 + ["glass"] * 3
    formulas += [f"{100 - x}SiO2-{x}BaO" for x in (5, 10, 15)]
    ends = Gaps.read(OXIDE.blends(formulas), np.array(outcomes + ["glass"] * 3)).ends

    def end(former, oxide):
        return ends[FORMERS.index(former), OXIDES.index(oxide)]

    assert (end("B2O3", "CaO"), end("SiO2", "CaO"), end("SiO2", "MgO")) == pytest.approx((22.5, 32.5, 32.5))
    assert end("B2O3", "MgO") == end("SiO2", "BaO") == end("SiO2", "PbO") == 0


def test_a_fitted_model_carries_a_rule_to_new_oxides():
    """Synthetic melts, which are glasses if they are mostly silica."""
    rng = np.random.default_rng(0)
    silica, others = (
        rng.integers(5, 96, 3000),
        rng.choice(["Li2O", "Na2O", "Rb2O", "CaO", "SrO", "BaO"], 3000),
    )
    melts = OXIDE.blends([f"{x}SiO2-{100 - x}{other}" for x, other in zip(silica, others, strict=True)])
    model = MeltModel.fit(melts, np.where(silica > 50, "glass", "crystal"), np.ones(len(melts)))
    rich, poor = model.chances(OXIDE.blends(["80SiO2-20K2O", "20SiO2-80K2O"]), np.ones(2))
    assert rich > 0.9 and poor < 0.1
