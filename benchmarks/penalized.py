"""Turns a penalized `Problem` into cases: the path and cross-validation, through both doors."""

import os
from dataclasses import replace
from functools import partial

import numpy as np

import penreg
from benchmarks import python_paths
from benchmarks.harness import FASTEST, Case
from benchmarks.peers import in_adelie, in_python, in_r
from penreg import r
from penreg.core.random import RandomStream

#: Peers' coefficients are compared with ours at these fractions of the way along the grid.
PLACES = (0.1, 0.3, 0.5, 0.7, 0.9)
GLMNET_ANSWER = """
fit <- if (inherits(result, "cv.glmnet")) result$glmnet.fit else result
at <- floor(places * length(fit$lambda)) + 1
classes <- if (is.list(fit$beta)) coef(fit) else list(coef(fit))
list(lambda = fit$lambda, cvm = result$cvm,
     coefs = unname(lapply(classes, function(b) as.matrix(b[, at]))))
"""


def path_cases(problem, ratio=2):
    """The default path. It must be `ratio` times as fast as glmnet's."""
    call = partial(fit, problem, None)
    grid = call().path.index.to_numpy()
    glmnet = glmnet_peer(problem, "glmnet")
    peers = [glmnet, *python_peers(problem, grid)]
    targets = {"glmnet": ratio, FASTEST: 2}
    yield Case(call, partial(check, problem), peers, targets, memory_limit(problem, 0), "path")
    call = partial(r.glmnet, problem.x, problem.y, **r_arguments(problem))
    yield Case(call, check_digits, [glmnet], {"glmnet": 1.5}, label="`r.glmnet`")


def cv_cases(problem, ratio=2, cv=10):
    """Cross-validation on shared folds. It must be `ratio` times as fast as cv.glmnet."""
    n = len(problem.y)
    folds = draw_folds(n, n if cv == "loo" else cv)
    # Left to itself, penreg would stratify classes, and so not use the peers' folds.
    call = partial(fit, problem, folds if problem.family in ("binomial", "multinomial") else cv)
    glmnet = glmnet_peer(problem, "cv.glmnet", foldid=folds)
    peers = [glmnet, *python_peers(problem, fit(problem, None).path.index.to_numpy(), folds)]
    limit = memory_limit(problem, 0 if cv == "loo" else cv)
    yield Case(call, partial(check, problem), peers, {"cv.glmnet": ratio, FASTEST: 2}, limit, "CV")
    call = partial(r.cv_glmnet, problem.x, problem.y, foldid=folds, **r_arguments(problem))
    yield Case(call, check_digits, [glmnet], {"cv.glmnet": 2}, label="`r.cv_glmnet`")


def formula_cases(problem, formula, data, ratio=2):
    """The cross-validated lasso from a formula. The Python peers start from the finished matrix."""
    call = partial(penreg.lasso, formula, data)
    folds = draw_folds(len(problem.y), 10)
    build = "sparse.model.matrix" if problem.is_sparse else "model.matrix"
    glmnet = in_r(
        "cv.glmnet",
        f"set.seed(1); cv.glmnet({build}({formula}, data)[, -1], y)",
        setup="library(glmnet)",
        answer=GLMNET_ANSWER,
        data=data,
        y=problem.y,
        places=PLACES,
    )
    peers = [glmnet, *python_peers(problem, call().path.index.to_numpy(), folds)]
    yield Case(call, partial(check, problem), peers, {"cv.glmnet": ratio, FASTEST: 2}, label="CV")

    def in_r_style():
        r.set_seed(1)
        x = problem.x if problem.is_sparse else r.model_matrix(formula, data).iloc[:, 1:]
        return r.cv_glmnet(x, problem.y)

    yield Case(in_r_style, check_digits, [glmnet], {"cv.glmnet": 2}, label="`r.cv_glmnet`")


def fit(problem, cv):
    options = {"family": problem.family, **_optional(problem)}
    if 0 < problem.mix < 1:
        model = penreg.ElasticNet(problem.y, problem.x, l1_ratio=problem.mix, **options)
    else:
        model = (penreg.Lasso if problem.mix else penreg.Ridge)(problem.y, problem.x, **options)
    return model.fit(cv=cv)


def draw_folds(n, k):
    """The folds of cv.glmnet after ``set.seed(1)``, which are penreg's by default."""
    return RandomStream(1).permutation(n) % k + 1


def memory_limit(problem, folds):
    n, p = problem.x.shape
    if problem.family == "gaussian" and not problem.is_sparse and n > 100 * p:
        return problem.nbytes / 4
    return 2 * problem.nbytes + (p < n) * (folds + 3 * os.cpu_count()) * 8 * p**2


def r_arguments(problem):
    return {"family": problem.family, "alpha": problem.mix, **_optional(problem)}


def glmnet_peer(problem, function, **more):
    arguments = {"x": problem.x, "y": problem.y} | r_arguments(problem) | more
    code = f"{function}({', '.join(key.replace('_', '.') + ' = ' + key for key in arguments)})"
    setup = "library(glmnet)"
    return in_r(function, code, setup=setup, answer=GLMNET_ANSWER, places=PLACES, **arguments)


def python_peers(problem, grid, folds=None):
    """The Python tools that solve this very problem."""
    small = _small(problem)

    def calls(solver):
        warm = partial(python_paths.path, solver, small, np.array([0.1, 0.01]))
        if folds is None:
            return partial(python_paths.path, solver, problem, grid), warm
        return partial(python_paths.validated, solver, problem, grid, folds), warm

    plain, (n, p) = not _optional(problem), problem.x.shape
    # Working sets pay on wide data. On tall data, the path's row shows how far behind they are.
    working_sets = plain and problem.mix > 0 and (folds is None or n <= p)
    if problem.family != "multinomial":
        yield in_adelie(*calls(python_paths.adelie))
    for name, module, solver, applies in (
        (
            "scikit-learn",
            "sklearn",
            python_paths.scikit_learn,
            plain and problem.family != "poisson",
        ),
        ("celer", "celer", python_paths.celer, working_sets and problem.family == "gaussian"),
        ("skglm", "skglm", python_paths.skglm, working_sets and problem.family != "multinomial"),
    ):
        if applies:
            call, warm = calls(solver)
            yield in_python(name, call, needs=module, warm=warm)


def check(problem, result, answers):
    """The path is the optimum, no peer found a lower objective, and every peer is close."""
    grid, coefs = result.path.index.to_numpy(), coefficients(result)
    breach = problem.violation(grid, coefs) / grid[0]
    bound = 1e-9 if problem.family == "gaussian" and not problem.is_sparse else 1e-6
    assert breach < bound, f"the optimality conditions are off by {breach:.0e} of lambda max"
    for name, answer in answers.items():
        if isinstance(answer, dict):
            shared = min(len(grid), len(answer["lambda"]))
            _check_grid(name, problem, grid[:shared], coefs, np.array(answer["lambda"][:shared]))
            at = _places(answer["lambda"])
            theirs = np.transpose(answer["coefs"])[at < shared]
            _check_objective(name, problem, grid, coefs, at[at < shared], theirs)
            if answer["cvm"]:
                _check_curve(name, result, answer["cvm"])
        elif answer.ndim == 1:
            _check_curve(name, result, answer)
        else:
            _check_objective(name, problem, grid, coefs, _places(grid), answer[_places(grid)])
    return f"optimal to {breach:.0e}" + f"; {len(answers)} agree" * bool(answers)


def check_digits(result, answers):
    """The grid, the coefficients and the validation curve are R's."""
    if not answers:
        return "not checked without R"
    (answer,) = answers.values()
    path = result.glmnet_fit if answer["cvm"] else result
    ours, theirs = len(path.lambda_), len(answer["lambda"])
    assert ours == theirs, f"{ours} lambdas, where R has {theirs}"
    tables = r.coef(path)
    classes = tables.values() if isinstance(tables, dict) else [tables]
    coefs = [np.asarray(table)[:, _places(path.lambda_)] for table in classes]
    gap = max(_gap(path.lambda_, answer["lambda"]), _gap(coefs, answer["coefs"]))
    if answer["cvm"]:
        gap = max(gap, _gap(result.cvm, answer["cvm"]))
    assert gap < 1e-7, f"differs from R by {gap:.0e}"
    return f"R's to {gap:.0e}"


def coefficients(result):
    """A result's path, shaped as `Problem` wants it."""
    path = result.path
    if path.columns.nlevels == 1:
        return path.to_numpy()[..., None]
    return np.dstack([path[label] for label in path.columns.unique(0)])


def _check_grid(name, problem, grid, coefs, theirs):
    if problem.penalty_factor is not None and not problem.penalty_factor.all():
        # glmnet starts from its unconverged fit of the unpenalised columns, so ours is checked
        # against the definition: just below it, the first model is no longer optimal.
        below = problem.violation(grid[:1] * (1 - 1e-6), coefs[:1])
        assert below > 1e-8 * grid[0], "the grid starts above lambda max"
        theirs = theirs * grid[0] / theirs[0]
    assert _gap(grid, theirs) < 1e-6, f"{name}'s grid differs"


def _check_objective(name, problem, grid, coefs, at, theirs):
    start = problem.objective(grid[:1], coefs[:1])
    excess = (problem.objective(grid[at], theirs) - problem.objective(grid[at], coefs[at])) / start
    assert excess.min() > -1e-8, f"{name} found an objective lower by {-excess.min():.0e}"
    assert excess.max() < 1e-2, f"{name}'s objective is higher by {excess.max():.0e}"


def _check_curve(name, result, theirs):
    """Peers stop early and treat folds in their own ways, so curves agree only loosely."""
    ours = result.cv["mean"].to_numpy()
    gap = np.median(np.abs(np.array(theirs[: len(ours)]) / ours[: len(theirs)] - 1))
    assert gap < 0.05, f"{name}'s validation curve differs by {gap:.1%}"


def _gap(ours, theirs):
    return np.abs(np.asarray(ours) - theirs).max() / np.abs(theirs).max()


def _places(grid):
    return (np.array(PLACES) * len(grid)).astype(int)


def _optional(problem):
    given = {"weights": problem.weights, "penalty_factor": problem.penalty_factor}
    return {key: value for key, value in given.items() if value is not None}


def _small(problem):
    """A problem of the same kind, on which a peer imports and compiles what it needs."""
    x = np.random.default_rng(0).standard_normal((100, 30))
    x = type(problem.x)(x) if problem.is_sparse else x
    return replace(problem, x=x, y=np.resize(problem.y, 100), weights=None, penalty_factor=None)
