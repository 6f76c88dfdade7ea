"""The Python peers' penalized fits. adelie's environment imports this file too.

Each solver takes a `Problem` that `_standardised` made, and a grid. It returns coefficients as
`Problem` describes them. All keep their default tolerances.
"""

import signal
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import partial
from multiprocessing import get_context

import numpy as np
from scipy import sparse

_JOBS = []


def path(solver, problem, lambdas):
    """A peer's whole path, standardising included."""
    problem = replace(problem)  # Drops the cached means and scales, which are part of the work.
    standard, shift, scale = _standardised(problem)
    coefs = solver(standard, lambdas / problem.y_scale) * problem.y_scale
    coefs[:, 1:] /= scale[:, None]
    coefs[:, 0] -= shift @ coefs[:, 1:]
    return coefs


def validated(solver, problem, lambdas, folds):
    """Mean held-out deviance, with a fit to all rows. Standardising only once favours the peer."""
    standard, grid = _standardised(problem)[0], lambdas / problem.y_scale
    splits = [(np.flatnonzero(folds != k), np.flatnonzero(folds == k)) for k in np.unique(folds)]
    if solver is scikit_learn and problem.family == "gaussian" and problem.mix:
        from sklearn.linear_model import ElasticNetCV

        model = ElasticNetCV(l1_ratio=problem.mix, alphas=grid, cv=splits, n_jobs=-1)
        return model.fit(standard.x, standard.y).mse_path_.mean(axis=1) * problem.y_scale**2

    def loss(split):
        train, test = split
        weights = None if problem.weights is None else problem.weights[train]
        x = standard.x[train] if problem.is_sparse else standard.x.T.take(train, axis=1).T
        coefs = solver(replace(standard, x=x, y=standard.y[train], weights=weights), grid)
        return problem.w[test] @ standard.losses(coefs, test)

    def whole():
        solver(standard, grid)
        return 0

    jobs = [whole, *(partial(loss, split) for split in splits)]
    results = _on_every_core(jobs) if problem.nbytes > 500_000 else [job() for job in jobs]
    return 2 * sum(results) * problem.y_scale**2


def scikit_learn(problem, lambdas):
    from sklearn import linear_model as lm

    n, mix = len(problem.y), problem.mix
    if problem.family != "gaussian":
        model = lm.LogisticRegression(l1_ratio=mix, solver="saga", warm_start=True)
        return _refitted(problem, (model.set_params(C=1 / (n * lam)) for lam in lambdas))
    if problem.is_sparse:
        model = lm.ElasticNet(l1_ratio=mix, warm_start=True)
        return _refitted(problem, (model.set_params(alpha=lam) for lam in lambdas))
    if mix:
        return _centred(problem, lambda x, y: lm.enet_path(x, y, l1_ratio=mix, alphas=lambdas)[1])
    # Given a response for each lambda, one Gram matrix or one decomposition serves them all.
    method = "cholesky" if min(problem.x.shape) <= 300 else "svd"

    def ridge(x, y):
        return lm.ridge_regression(x, np.outer(y, lambdas > 0), n * lambdas, solver=method).T

    return _centred(problem, ridge)


def celer(problem, lambdas):
    from celer import ElasticNet, celer_path

    if problem.is_sparse:
        model = ElasticNet(l1_ratio=problem.mix, warm_start=True)
        return _refitted(problem, (model.set_params(alpha=lam) for lam in lambdas))
    # 1e-4 is the default of celer's estimators, and looser than this function's.
    options = {"alphas": lambdas, "l1_ratio": problem.mix, "tol": 1e-4}
    return _centred(problem, lambda x, y: celer_path(x, y, "lasso", **options)[1])


def skglm(problem, lambdas):
    from skglm import ElasticNet, GeneralizedLinearEstimator, datafits, penalties, solvers

    if problem.family == "gaussian":
        coefs = ElasticNet(l1_ratio=problem.mix).path(problem.x, problem.y, lambdas)[1]
        return np.roll(coefs, 1, axis=0).T[..., None]
    datafit = datafits.Poisson() if problem.family == "poisson" else datafits.Logistic()
    model = GeneralizedLinearEstimator(datafit, solver=solvers.ProxNewton(warm_start=True))
    each = (penalties.L1_plus_L2(lam, problem.mix) for lam in lambdas)
    return _refitted(problem, (model.set_params(penalty=penalty) for penalty in each))


def adelie(problem, lambdas):
    import adelie as ad

    state = ad.grpnet(
        ad.matrix.sparse(problem.x) if problem.is_sparse else problem.x,
        getattr(ad.glm, problem.family)(problem.y, weights=problem.w),
        alpha=problem.mix,
        penalty=problem.factors,
        lmda_path=lambdas,
        early_exit=False,
        progress_bar=False,
    )
    return np.column_stack([state.intercepts, state.betas.toarray()])[..., None]


def _on_every_core(jobs):
    """Run in forked processes, since several peers hold the GIL. The jobs are not pickled."""
    _JOBS[:] = jobs
    # The workers take over the time limit, so that none outlives a peer that is stopped.
    alarm = (signal.ITIMER_REAL, signal.getitimer(signal.ITIMER_REAL)[0])
    with ProcessPoolExecutor(None, get_context("fork"), signal.setitimer, alarm) as pool:
        return list(pool.map(_run_job, range(len(jobs))))


def _run_job(number):
    return _JOBS[number]()


def _standardised(problem):
    """The problem with unit-variance columns, centred if dense, and the shift and scale used."""
    scale = np.where(problem.x_scale, problem.x_scale, 1)
    if problem.is_sparse:
        shift, x = np.zeros(len(scale)), sparse.csc_matrix(problem.x @ sparse.diags(1 / scale))
        x.sort_indices()
    else:
        shift, x = problem.x_mean, np.subtract(problem.x, problem.x_mean, order="F")
        x /= scale
    return replace(problem, x=x, y=problem.y / problem.y_scale), shift, scale


def _centred(problem, slopes_of):
    """Add the intercept to a solver without one, whose slopes are shaped (p, lambdas)."""
    means, level = problem.x.mean(axis=0), problem.y.mean()
    x = problem.x if np.abs(means).max() < 1e-10 else problem.x - means
    slopes = slopes_of(x, problem.y - level)
    return np.vstack([level - means @ slopes, slopes]).T[..., None]


def _refitted(problem, models):
    fits = (model.fit(problem.x, problem.y) for model in models)
    return np.array(
        [np.column_stack([np.ravel(f.intercept_), np.atleast_2d(f.coef_)]).T for f in fits]
    )
