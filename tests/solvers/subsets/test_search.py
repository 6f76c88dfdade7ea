"""The searches against brute force, on small problems with awkward columns."""

from itertools import combinations

import numpy as np
import pytest
from numpy.testing import assert_allclose

from penreg.core.rows import Rows
from penreg.solvers.subsets import search as subsets
from penreg.solvers.subsets.greedy import Candidates
from penreg.solvers.subsets.search import Search, subset_path
from penreg.solvers.triangle import Triangle


class Problem:
    """By its seed it may be wide, weighted or grouped, and have forced or dependent columns."""

    def __init__(self, seed, grouped=False):
        rng = np.random.default_rng(seed)
        p = rng.integers(3, 14 if grouped else 11)
        n = rng.integers(4, p + 2) if seed % 5 == 0 else rng.integers(p + 2, 40)
        x = rng.normal(size=(n, p)) + rng.choice([0, 1, 4]) * rng.normal(size=(n, 1))
        for _ in range(seed % 3):
            a, b, c = rng.choice(p, 3, replace=False)
            x[:, a] = [x[:, b], x[:, b] - 2 * x[:, c], np.full(n, 0.1)][rng.integers(3)]
        y = x @ (rng.normal(size=p) * (rng.random(p) < 0.4)) + rng.normal(size=n)
        self.rows = Rows(x, y, rng.uniform(0.2, 2, n) if seed % 4 == 0 else None)
        self.intercept = seed % 7 > 0
        self.groups = np.cumsum(rng.random(p) < (0.6 if grouped else 2))
        self.forced = np.isin(self.groups, rng.choice(self.groups, seed % 2 * rng.integers(3)))
        self.largest = int(rng.integers(1, p + 1) if seed % 4 == 1 else p)
        self.triangle = Triangle.of(self.rows, self.intercept)

    def search(self, method, count=1):
        candidates = Candidates(self.groups, self.forced)
        search = Search(candidates, np.zeros_like(self.forced), method, self.largest, count)
        return search.subsets(self.triangle)

    def fit(self, columns):
        """The rank of some columns, and the share of the null RSS that they leave."""
        root = np.sqrt(self.rows.w)
        ones = np.ones((len(root), int(self.intercept)))
        x, y = np.hstack([ones, self.rows.x[:, columns]]) * root[:, None], self.rows.y * root
        slopes, _, rank, _ = np.linalg.lstsq(x, y, rcond=1e-10)
        return rank - self.intercept, np.sum((y - x @ slopes) ** 2) / self.triangle.tss

    def brute_force(self):
        """For each rank, the ascending RSS of every allowed subset that has it."""
        free, found = np.unique(self.groups[~self.forced]), {}
        for count in range(len(free) + 1):
            for chosen in combinations(free, count):
                rank, rss = self.fit(np.flatnonzero(self.forced | np.isin(self.groups, chosen)))
                found.setdefault(rank, []).append(rss)
        return {rank: sorted(found[rank]) for rank in sorted(found) if rank <= self.largest}


def by_size(found):
    return {len(subset.columns): subset.rss for subset in found}


@pytest.mark.parametrize("threads", [False, True])
@pytest.mark.parametrize("seed", range(30))
def test_the_exhaustive_search_finds_the_best_of_each_size(seed, threads, monkeypatch):
    if threads:
        monkeypatch.setattr(subsets, "_BRIEF", 1.0)
    problem = Problem(seed + 30 * threads)
    best = {size: values[0] for size, values in problem.brute_force().items()}
    assert by_size(problem.search("exhaustive")) == pytest.approx(best, rel=1e-8, abs=1e-12)


@pytest.mark.parametrize("threads", [False, True])
@pytest.mark.parametrize("seed", range(30))
def test_with_groups_it_finds_each_size_that_beats_the_smaller_ones(seed, threads, monkeypatch):
    if threads:
        monkeypatch.setattr(subsets, "_BRIEF", 1.0)
    problem, best = Problem(seed + 30 * threads, grouped=True), {}
    for size, values in problem.brute_force().items():
        if values[0] < min(best.values(), default=np.inf) - 1e-12:
            best[size] = values[0]
    assert by_size(problem.search("exhaustive")) == pytest.approx(best, rel=1e-8, abs=1e-12)


@pytest.mark.parametrize("seed", [3, 6, 9, 12, 18, 21, 24, 27])
def test_it_ranks_the_runners_up(seed):
    problem = Problem(seed)
    expected = [rss for values in problem.brute_force().values() for rss in values[:3]]
    assert_allclose([subset.rss for subset in problem.search("exhaustive", 3)], expected, 1e-8)


@pytest.mark.parametrize("grouped", [False, True])
@pytest.mark.parametrize("method", ["forward", "backward", "swap"])
def test_every_search_reports_the_true_fit_of_what_it_found(method, grouped):
    for seed in (1, 2, 4, 7, 8, 11, 13, 14)[:: 3 if method == "swap" else 1]:
        problem = Problem(seed, grouped)
        found = problem.search(method)
        path = subset_path(problem.triangle, found) if found else None
        for k, subset in enumerate(found):
            whole = Candidates(problem.groups, problem.forced).whole(subset.columns)
            assert problem.fit(whole) == (len(subset.columns), pytest.approx(subset.rss))
            errors = problem.rows.y - path.link(problem.rows.x)[:, k]
            assert problem.rows.w @ errors**2 == pytest.approx(subset.rss * problem.triangle.tss)


@pytest.mark.parametrize("seed", [2, 3, 5, 7, 8])
def test_swap_lies_between_forward_and_the_best_and_repeats_itself(seed):
    problem = Problem(seed)
    best, swap, forward = (by_size(problem.search(m)) for m in ("exhaustive", "swap", "forward"))
    assert best.keys() == swap.keys() == forward.keys()
    assert all(best[size] - 1e-12 <= swap[size] <= forward[size] for size in best)
    assert by_size(problem.search("swap")) == swap
