"""Model matrices against R's ``model.matrix``, and the cost of small formulas and of new rows."""

import numpy as np

import penreg
from benchmarks import data
from benchmarks.harness import Case, workload
from benchmarks.peers import in_r
from penreg import datasets

FIVE_WAY = "wage ~ age * educ * sex * union * married"


def against_r(formula, frame, target, label=""):
    """The matrix must have R's names and R's column sums."""
    r = in_r(
        "R",
        f"model.matrix({formula}, d)",
        setup="library(splines)",
        answer="list(names = colnames(result), sums = unname(colSums(result)))",
        d=frame,
    )

    def check(x, answers):
        for theirs in answers.values():
            assert list(x.columns) == theirs["names"], "the names differ"
            assert np.allclose(x.sum(), theirs["sums"], rtol=1e-9, atol=1e-6), "the values differ"

    targets = {"R": target} if target else {}
    return Case(lambda: penreg.model_matrix(formula, frame), check, [r], targets, label=label)


def with_text(n, numeric, levels):
    """Normal columns, and a column of text for each count in `levels`."""
    rng = np.random.default_rng(1)
    frame = data.frame(rng.normal(size=(n, numeric)), rng.normal(size=n))
    for j, count in enumerate(levels):
        frame[f"g{j + 1}"] = np.array([f"level{k:02}" for k in range(count)])[
            rng.integers(count, size=n)
        ]
    return frame


@workload("model matrix 1,000,000 x 52, text factors")
def tall():
    yield against_r("y ~ .", with_text(1_000_000, 20, [3, 10, 21]), 1.5, "main effects")
    frame = with_text(1_000_000, 8, [4, 10])
    yield against_r("y ~ . + (x1 + x2 + x3) * g2 + x4:x5 + x6:g1", frame, 1.5, "interactions")


@workload("model matrix 200 x 5,000")
def wide():
    yield against_r("y ~ .", with_text(200, 5_000, []), 10)


@workload("model matrix 200,000 rows, bases")
def bases():
    formula = "y ~ poly(x1, 4) * g1 + ns(x2, 5) + bs(x3, 6) + cut(x4, 8) + log(abs(x5))"
    yield against_r(formula, with_text(200_000, 5, [4]), 1.5)


@workload("model matrix, course data")
def course():
    yield against_r("Salary ~ .", datasets.load("Hitters"), None, "Hitters")
    yield against_r(FIVE_WAY, datasets.load("CPS85"), None, "CPS85, five-way")
