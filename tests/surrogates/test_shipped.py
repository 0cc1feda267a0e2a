"""The arrays that come with the package are what the code would learn, and are used when they should be."""

import numpy as np
import pandas as pd
import pytest

from glasschem.literature import bundled
from glasschem.literature.amended import Literature
from glasschem.systems import ALLOY, OXIDE
from surrogates import shipped
from surrogates.features.points import Points
from surrogates.model import Surrogate, models_of
from surrogates.priors.fitting import AlloyDesign, fit_literature
from surrogates.priors.oxides.network import THOROUGH
from surrogates.priors.oxides.prior import JointPrior

STALE = "Run `python -m scripts.learn`."


def test_the_alloy_arrays_are_up_to_date(tmp_path):
    table = bundled.literature(ALLOY)
    with shipped.writing_to(tmp_path):
        fresh = Surrogate(ALLOY, fit_literature(table, ALLOY, AlloyDesign()))
    assert {file.name for file in tmp_path.iterdir()} < {file.name for file in shipped.FOLDER.iterdir()}, (
        STALE
    )
    blends = ALLOY.blends(table["formula"][::20])
    ours, theirs = (models.estimate(blends) for models in (models_of(ALLOY), fresh))
    # Another version of scikit-learn may draw other trees.
    assert (ours["p_glass"] - theirs["p_glass"]).abs().mean() < 0.02, STALE
    assert np.allclose(ours[["dmax_mm", "tg_k"]], theirs[["dmax_mm", "tg_k"]], rtol=2e-3), STALE


def test_the_oxide_networks_are_the_large_ones_and_still_give_what_they_gave():
    literature = models_of(OXIDE).literature
    for prior in (each for each in literature.priors.values() if isinstance(each, JointPrior)):
        output = prior.output
        assert output.networks.layers[1][0].shape == (THOROUGH.members, THOROUGH.width, THOROUGH.width), STALE
        rows = np.flatnonzero(literature.found[output.item.column].notna())[::500]
        today = output.networks_mean(Points(literature.blends[rows]))
        assert today == pytest.approx(output.fitted[::500], abs=1e-3 * output.scale), STALE


def test_other_rows_never_get_the_shipped_arrays():
    rows = pd.DataFrame({"formula": ["Zr50Cu50"], "low": [1.0]})
    assert shipped.shipped_or(lambda: {"learnt": np.ones(1)}, "dmax_mm", rows).keys() == {"learnt"}


def test_a_changed_oxide_value_moves_only_its_neighbourhood():
    plain, near, far = models_of(OXIDE), "61.3SiO2-20.4K2O-18.3SrO", "75TeO2-25ZnO"
    before = plain.estimate(OXIDE.blends([near, far]), ["tg_k"])["tg_k"]
    series = [f"{61 + step}SiO2-{21 - step}K2O-18SrO" for step in range(-2, 3)]
    rows = pd.DataFrame({"formula": series, "glass": 1.0, "tg_k": before[0] + 25, "source": "A paper"})
    amended = models_of(OXIDE, Literature(len(OXIDE.editions) - 1, rows, tuple(series)))
    moved = amended.estimate(OXIDE.blends([near, far]), ["tg_k"])["tg_k"] - before
    assert 15 < moved[0] < 27 and moved[1] == pytest.approx(0, abs=1e-6)
    assert (
        amended.literature.priors["ln_tg"].output.networks is plain.literature.priors["ln_tg"].output.networks
    )
