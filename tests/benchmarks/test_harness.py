import sys
import time

import numpy as np
import pytest

from benchmarks import data
from benchmarks.harness import FASTEST, Case, measure, peak_memory
from benchmarks.peers import Peer
from benchmarks.problem import Problem
from benchmarks.timing import Timing, capped


def peer(name, seconds, answer=1, stopped=False):
    return Peer(name, True, lambda cap: Timing(seconds, answer, stopped))


def agree(result, answers):
    assert all(answer == result for answer in answers.values()), "they differ"


def slow():
    time.sleep(0.3)
    return 1


def test_each_target_is_judged_against_its_own_peer():
    peers = [peer("slow", 1e6), peer("quick", 1e-6), Peer("absent", False, None)]
    row = measure(Case(slow, agree, peers, {"slow": 2, FASTEST: 2, "absent": 2}))
    assert [met for _, met in row.goals] == [True, False, None]
    assert "absent not installed" in row.peers
    assert not row.failed


def test_a_wrong_answer_fails_the_row():
    row = measure(Case(slow, agree, [peer("other", 1, answer=2)]))
    assert row.failed
    assert row.answer.startswith("WRONG: they differ")


@pytest.mark.skipif(sys.platform != "linux", reason="peers run in forked processes")
def test_a_peer_is_stopped_at_its_cap():
    assert capped(lambda: time.sleep(600), None, 0.05) == Timing(0.05, stopped=True)


def test_peak_memory_counts_scratch_space_but_not_the_result():
    peak = peak_memory(lambda: np.ones(4_000_000)[:1_000_000].copy())
    assert peak == pytest.approx(32e6, rel=0.01)


def test_the_optimality_check_accepts_the_optimum_and_rejects_its_neighbours():
    x, y = data.regression(50, 1)
    slope = np.cov(x[:, 0], y, bias=True)[0, 1] / x.std()
    lambdas = np.array([abs(slope) / 4])
    problem, best = Problem(x, y), 0.75 * slope / x.std()

    def breach(b):
        return problem.violation(lambdas, np.array([[[y.mean() - b * x.mean()], [b]]]))

    assert breach(best) < 1e-12
    assert min(breach(best * 1.001), breach(0)) > 1e-4
