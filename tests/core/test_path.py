import numpy as np
import pytest
from scipy import sparse

from penreg.core.path import Path

#: Three models that use columns 1 and 3 out of 12.
PATH = Path(
    tuning=np.array([4.0, 2.0, 1.0]),
    intercepts=np.array([1.0, 2.0, 4.0]),
    columns=np.array([1, 3]),
    coefs=np.array([[0.0, 1.0, 3.0], [0.0, 0.0, -2.0]]),
    width=12,
    deviance=np.array([10.0, 6.0, 5.0]),
    null_deviance=10.0,
    unsolved=(1.0,),
)


def test_interpolation_is_linear_in_lambda_and_constant_past_the_ends():
    between = PATH.interpolated(np.array([9, 3, 2, 1.25, 0]))
    np.testing.assert_allclose(between.intercepts, [1, 1.5, 2, 3.5, 4])
    np.testing.assert_allclose(between.coefs, [[0, 0.5, 1, 2.5, 3], [0, 0, 0, -1.5, -2]])
    assert between.nonzero.tolist() == [0, 1, 1, 2, 2]


def test_a_single_model_stands_for_every_lambda():
    assert PATH.select([1]).interpolated(np.array([5.0, 0.0])).intercepts.tolist() == [2, 2]


def test_a_selection_keeps_only_its_own_unsolved_lambdas():
    assert PATH.select([0, 1]).unsolved == ()
    assert PATH.select([2]).unsolved == (1.0,)


@pytest.mark.parametrize("kind", [np.asarray, sparse.csc_array])
def test_the_linear_predictor_is_that_of_the_full_coefficients(kind):
    x, offset, at = np.sin(np.arange(60.0)).reshape(5, 12), np.arange(5.0), np.array([4, 0])
    expected = x @ PATH.dense() + PATH.intercepts + offset[:, None]
    np.testing.assert_allclose(PATH.link(kind(x), offset), expected)
    np.testing.assert_allclose(PATH.link(kind(x), offset, at), expected[at])
