import numpy as np
import pytest
from numpy.testing import assert_allclose

from penreg.core import work
from penreg.solvers import lapack


@pytest.fixture
def gram(monkeypatch):
    """A matrix that counts as large."""
    monkeypatch.setattr(lapack, "_BRIEF_ORDER", 40)
    x = np.random.default_rng(2).normal(size=(200, 150))
    return x.T @ x


@pytest.mark.parametrize("most", [1, 7, 150])
def test_an_eigendecomposition_in_steps_is_the_eigendecomposition(gram, most):
    values, vectors = lapack.leading_eigen(gram, most)
    assert_allclose(values, np.linalg.eigvalsh(gram)[::-1][:most], rtol=1e-11)
    assert_allclose(gram @ vectors, vectors * values, atol=1e-10)
    assert_allclose(vectors.T @ vectors, np.eye(most), atol=1e-13)


def test_an_eigendecomposition_ends_when_the_caller_has_given_up(gram):
    with work.working():
        work.signals()[work.STOP] = 1
        with pytest.raises(KeyboardInterrupt):
            lapack.leading_eigen(gram, 3)


@pytest.mark.parametrize("shape", [(90, 50), (50, 90), (48, 48), (49, 49)])
def test_a_qr_decomposition_in_steps_gives_the_matrix_back(monkeypatch, shape):
    monkeypatch.setattr(lapack, "_BRIEF_ORDER", 3)
    x = np.random.default_rng(2).normal(size=shape)
    reflectors, blocks = lapack.householder(x, 8)
    assert_allclose(lapack.reflect(reflectors, blocks, np.triu(reflectors)), x, atol=1e-13)
