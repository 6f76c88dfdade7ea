"""Subsets against leaps, `step` against R's, and least squares."""

import numpy as np

import penreg
from benchmarks import data
from benchmarks.harness import Case, Row, time_ours, workload
from benchmarks.peers import in_r
from penreg import datasets, r

#: For each kind of data: how the columns are correlated, and how many of them matter.
KINDS = {
    "equicorrelated": ({"rho": 0.5}, 20),
    "chain of 0.9": ({"rho": 0.9, "chain": True}, 20),
    "pure noise": ({"rho": 0.0}, 0),
}


def simulated(n, p, kind="equicorrelated", seed=0):
    options, true = KINDS[kind]
    x = data.predictors(n, p, seed=seed, **options)
    noise = np.random.default_rng([seed, 2]).standard_normal(n)
    return data.frame(x, data.response(x, true=true, seed=seed) if true else noise)


def leaps(frame, name="leaps", method="exhaustive"):
    code = f'regsubsets(y ~ ., d, nvmax = ncol(d), really.big = TRUE, method = "{method}")'
    return in_r(name, code, setup="library(leaps)", answer="summary(result)$rss", d=frame)


def same_rss(fit, answers):
    for theirs in answers.values():
        assert np.allclose(fit.criteria.rss[1:], theirs, rtol=1e-9), "the RSS differs"


def beats_swap(fit, frame):
    swapped = penreg.best_subset("y ~ .", frame, method="swap").criteria.rss
    return bool((fit.criteria.rss <= swapped * (1 + 1e-9)).all())


def exhaustive(p, kind, cap):
    """leaps may need minutes, so it is stopped after `cap` seconds."""
    frame = simulated(1000, p, kind)
    peer = leaps(frame)
    peer.cap = cap

    def check(fit, answers):
        same_rss(fit, answers)
        assert beats_swap(fit, frame), "swap found better"
        return "leaps' RSS" if answers else "no worse than swap"

    return Case(
        lambda: penreg.best_subset("y ~ .", frame), check, [peer], {"leaps": 30}, label=kind
    )


@workload("best subset 1,000 x 40")
def forty():
    for kind in KINDS:
        yield exhaustive(40, kind, 12 if kind == "equicorrelated" else 3)


@workload("best subset 1,000 x 45")
def forty_five():
    for kind in KINDS:
        yield exhaustive(45, kind, 3)


@workload("best subset 1,000 x 60")
def sixty():
    """leaps gets 50 columns, and is stopped once it has plainly taken longer than penreg."""
    for kind in KINDS:
        frame = simulated(1000, 60, kind)
        ours = time_ours(lambda frame=frame: penreg.best_subset("y ~ .", frame))
        right = beats_swap(ours.answer, frame)
        peer = leaps(simulated(1000, 50, kind))
        theirs = peer.run(max(1.5 * ours.seconds, 1)) if peer.installed else None
        shown = f"{'>' * theirs.stopped}{theirs.seconds * 1e3:,.0f}" if theirs else "not installed"
        goal = "under leaps' time for 50", theirs and ours.seconds < theirs.seconds
        answer = "no worse than swap" if right else "WRONG: swap found better"
        yield Row(kind, ours.seconds, f"leaps at 50 {shown}", [goal], None, answer, not right)


@workload("forward and backward 5,000 x 300")
def greedy():
    frame = simulated(5000, 300)
    for method in ("forward", "backward"):
        call = lambda method=method: penreg.best_subset("y ~ .", frame, method=method)  # noqa: E731
        yield Case(call, same_rss, [leaps(frame, method=method)], label=method)


@workload("swap 100 x 30, how often it finds the best")
def swaps():
    for kind in KINDS:
        found = {"swap": [], "forward": []}
        for seed in range(20):
            frame = simulated(100, 30, kind, seed)
            best = penreg.best_subset("y ~ .", frame).criteria.rss[1:-1]
            for method, hits in found.items():
                rss = penreg.best_subset("y ~ .", frame, method=method).criteria.rss[1:-1]
                hits.extend(rss <= best * (1 + 1e-9))
        shares = (f"{method} {np.mean(hits):.1%}" for method, hits in found.items())
        yield Row(kind, answer=f"{', '.join(shares)} of sizes")


@workload("step 5,000 x 60")
def stepwise():
    def check(fit, answers):
        for theirs in answers.values():
            assert fit.steps.step.tolist() == theirs, "the moves differ"

    for kind in ("equicorrelated", "pure noise"):
        frame = simulated(5000, 60, kind)
        peer = in_r("R", "step(lm(y ~ ., d), trace = 0)", answer="c(result$anova$Step)", d=frame)
        call = lambda frame=frame: penreg.step("y ~ .", frame, direction="backward")  # noqa: E731
        yield Case(call, check, [peer], {"R": 100}, label=kind)


def same_coefficients(fit, answers):
    for theirs in answers.values():
        assert np.allclose(fit.params, theirs, rtol=1e-8), "the coefficients differ"


@workload("lm 200,000 x 50")
def least_squares():
    frame = simulated(200_000, 50)
    peer = in_r("R", "lm(y ~ ., d)", answer="unname(coef(result))", d=frame)
    yield Case(lambda: penreg.lm("y ~ .", frame), same_coefficients, [peer])


@workload("Hitters, with summaries")
def hitters():
    """At this size the bar is the time of R's cross-validated pcr."""
    frame, formula = datasets.load("Hitters"), "Salary ~ ."
    code = 'summary(pcr(Salary ~ ., data = d, scale = TRUE, validation = "CV"))'
    bar = in_r("R's pcr", code, setup="library(pls)", d=frame)
    calls = {
        "best_subset": (lambda: penreg.best_subset(formula, frame).summary(), "26194903.9"),
        "lm": (lambda: penreg.lm(formula, frame).summary(), "163.1036"),
        "r.regsubsets": (lambda: r.summary(r.regsubsets(formula, frame, nvmax=19)), "19  ( 1 )"),
        "r.lm": (lambda: r.summary(r.lm(formula, frame)), "163.10359"),
    }
    for label, (call, expected) in calls.items():

        def check(text, _, expected=expected):
            assert expected in text, f"the summary lacks {expected}"

        yield Case(lambda call=call: str(call()), check, [bar], {"R's pcr": 1}, label=label)
