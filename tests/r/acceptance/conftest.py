import json
from pathlib import Path

import numpy as np
import pytest

from penreg import datasets
from penreg.r import na_omit


def lines(text):
    """R's Call line quotes the caller's own code, which a Python function cannot see."""
    kept = [line.rstrip() for line in text if not line.startswith(("Call:", "lm("))]
    return "\n".join(kept).strip("\n")


@pytest.fixture
def expect(request):
    """Compare a value with what R recorded for that step: numbers, labels and printout."""
    name = request.module.__name__.rpartition("test_")[2]
    steps = json.loads((Path(__file__).parent / f"reference/{name}.json").read_text("utf-8"))

    def compare(step, value):
        recorded = steps[step]
        if "values" in recorded:
            ours = np.atleast_1d(np.squeeze(np.asarray(value, float)))
            np.testing.assert_allclose(ours, recorded["values"], rtol=1e-7, err_msg=step)
        if recorded.get("labels"):
            assert list(value.index) == recorded["labels"], step
        if "text" in recorded:
            assert lines(str(value).splitlines()) == lines(recorded["text"]), step

    return compare


@pytest.fixture
def players():
    return na_omit(datasets.load("Hitters"))
