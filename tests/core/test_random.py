import json
from pathlib import Path

import numpy as np
import pytest

from penreg import PenregError
from penreg.core.random import RandomStream

CASES = json.loads((Path(__file__).parent / "reference/random.json").read_text())["cases"]


@pytest.mark.parametrize("case", CASES, ids=lambda c: f"{c['kind']}-{c['method']}{c['arguments']}")
def test_a_call_gives_rs_values_and_leaves_the_stream_where_r_does(case):
    stream, arguments = RandomStream(case["seed"], case["kind"]), case["arguments"]
    if case["method"] == "sample":
        n, size, replace, cycle = arguments
        prob = np.arange(1, n + 1) * 7 % cycle + (cycle == 1) if cycle else None
        arguments = n, size, replace, prob
    values = getattr(stream, case["method"])(*arguments)
    np.testing.assert_allclose(values[:8], case["first"], rtol=1e-15)
    checksum = values % 1009 @ (np.arange(1, len(values) + 1) % 997)
    assert checksum == pytest.approx(case["checksum"], rel=1e-13)
    assert stream.runif(1)[0] == case["after"]


@pytest.mark.parametrize("n", [0, 1, 1023, 1026, 2049, 40_000])
def test_a_permutation_holds_each_position_once(n):
    assert np.array_equal(np.sort(RandomStream(n).permutation(n)), np.arange(n))


def test_a_short_sample_is_the_start_of_the_permutation():
    whole = RandomStream(3).permutation(5000)
    for size in [1, 900, 904, 905, 3000, 4999]:
        assert np.array_equal(RandomStream(3).sample(5000, size), whole[:size])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda s: s.sample(3, 4), "replace=True"),
        (lambda s: s.sample(0, 1, True), "from 0 items"),
        (lambda s: s.sample(3, 2, prob=[1, 1]), "2 values for 3 items"),
        (lambda s: s.sample(3, 2, prob=[1, 0, 0]), "too few"),
        (lambda s: s.sample(2, 1, prob=[2, -1]), "negative"),
        (lambda s: s.sample(2, 1, prob=[1, np.nan]), "finite"),
        (lambda s: s.rnorm(2, sd=-1), "sd"),
        (lambda s: s.rnorm(-1), "n must"),
        (lambda s: s.runif(2, 1, 0), "max"),
        (lambda s: s.runif(2, "low"), "min"),
        (lambda s: s.rbinom(2, 1.5), "prob"),
    ],
)
def test_a_refused_call_draws_nothing(call, message):
    stream = RandomStream(1)
    with pytest.raises(PenregError, match=message):
        call(stream)
    assert stream.runif(1) == RandomStream(1).runif(1)


@pytest.mark.parametrize("seed", [None, 1.5, "1", 2**31])
def test_a_seed_is_one_of_rs_integers(seed):
    with pytest.raises(PenregError, match="seed"):
        RandomStream(seed)
