"""The prior that the bundled networks give."""

import numpy as np

from glasschem.systems import OXIDE
from surrogates.features.points import Points
from surrogates.model import models_of


def test_only_glasses_that_share_a_little_known_oxide_share_its_error():
    prior = models_of(OXIDE).literature.priors["ln_tg"]
    glasses = OXIDE.blends(["70SiO2-20Na2O-10PtO2", "70SiO2-21Na2O-9PtO2", "75SiO2-25Na2O", "75TeO2-25ZnO"])
    at = prior.at(Points(glasses))
    covariance = prior.covariance(at.factors, at.factors)
    assert np.allclose(covariance.diagonal(), at.variance) and at.variance[0] > 20 * at.variance[2]
    correlation = covariance[0] / np.sqrt(at.variance[0] * at.variance)
    assert correlation[1] > 0.99 and correlation[2] < 0.25 and correlation[3] == 0
    assert np.allclose(prior.covariance(at.factors[2:3], at.factors), covariance[2:3])
