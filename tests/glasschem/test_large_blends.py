"""A large literature is kept sparse, and answers as a dense one does."""

import pickle

import numpy as np
import pytest

from glasschem.blends import Blends, distinct_rows


def test_sparse_blends_agree_with_dense_ones():
    rng = np.random.default_rng(0)
    amounts = rng.random((21_000, 5)) * (rng.random((21_000, 5)) < 0.5) * [1, 1, 1, 1, 0] + [0.1, 0, 0, 0, 0]
    dense = Blends(tuple("ABCDE"), amounts / amounts.sum(1, keepdims=True))
    sparse, other = pickle.loads(pickle.dumps(dense)), Blends(("B", "F"), np.array([[0.9, 0.1]]))
    assert sparse.present == dense.present == tuple("ABCD")
    assert np.array_equal(sparse.over("DFA"), dense.over("DFA"))
    assert np.allclose(sparse.share_of("DFA"), dense.fractions[:, [0, 3]].sum(1))
    assert np.array_equal(sparse[5:9].fractions, dense.fractions[5:9])
    assert np.array_equal(sparse.largest, dense.fractions.max(1))
    assert np.array_equal(other.join(sparse).over("FB"), np.vstack([[0.1, 0.9], dense.over("FB")]))
    assert np.array_equal(sparse.join(dense[:3]).fractions, np.vstack([dense.fractions, dense.fractions[:3]]))
    nearest = other.distances(dense).min()
    assert np.isclose(other.nearest(sparse)[0], nearest)
    assert [other.within(sparse, nearest + step)[0] for step in (-0.01, 0.01)] == [False, True]
    assert "fractions" not in vars(sparse)


@pytest.mark.parametrize("shape", [(0, 3), (1, 1), (200, 3)])
def test_distinct_rows_are_numpys(shape):
    rows = np.random.default_rng(0).choice([0, 0.5, np.inf], shape)
    distinct, which = np.unique(rows, axis=0, return_inverse=True)
    assert [each.tolist() for each in distinct_rows(rows)] == [distinct.tolist(), which.ravel().tolist()]
