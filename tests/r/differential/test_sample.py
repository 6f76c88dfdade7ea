"""A sample of the differential run that has every argument, family, measure and kind of matrix."""

import json
from pathlib import Path

import pytest

from tests.r.differential import problems, run

LINES = (Path(__file__).parent / "reference/answer.jsonl").read_text().splitlines()
ANSWERS = {record["seed"]: record["answer"] for record in map(json.loads, LINES)}


@pytest.mark.parametrize("seed", ANSWERS)
def test_grid_coefficients_passes_curve_and_choices_are_those_of_r(seed):
    gaps = problems.gaps(problems.answer(seed), ANSWERS[seed])
    assert max(gaps.values()) < run.TOLERANCE, f"{run.describe(seed)}: {gaps}"
