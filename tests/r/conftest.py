import pytest

from penreg import r


@pytest.fixture(autouse=True)
def _fresh_r_state():
    """No test sees the sampler or the options that another chose."""
    yield
    r.set_seed(None, sample_kind="default")
    r.options(digits=7, width=80)
