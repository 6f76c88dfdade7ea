"""Newton's method on a working set, with a Hessian that is kept for as long as it pays."""

import numpy as np

from penreg.core.arrays import Floats, Ints, is_sparse
from penreg.core.work import checkpoint, signals
from penreg.solvers.active_set import COEF, SLACK, ActiveSet, new_table
from penreg.solvers.glm.block import Block
from penreg.solvers.glm.kernels import (
    CURVATURE,
    HISTORY,
    Model,
    Point,
    Trail,
    evaluate,
    follow,
)
from penreg.solvers.glm.likelihood import Likelihood, cautioned, thresholds

#: After this many Hessians at one lambda the aim is relaxed tenfold with each further one.
_MOST_HESSIANS = 60
#: Needing more than this many at one lambda suggests columns too nearly dependent for them.
_MOST_COARSE_HESSIANS = 4


class Factored:
    """The solver for active sets that are small enough to factor."""

    def __init__(self, problem: Likelihood) -> None:
        self.problem = problem
        self.model = self.blank = _model(np.arange(0), np.empty((0, 0)), new_table(0), 1.0, 0.0)
        #: The model's members among all the variables, which outlasts a change of working set.
        self.variables = np.arange(0)
        self.caution = 0.0
        #: Whether large Hessians may be summed in single precision, which halves their cost.
        self.coarse = not is_sparse(problem.z.x)

    def solve(self, z: Block, variables: Ints, terms: Floats, trail: Trail) -> None:
        """Fill in the trail after its history. `z` and `terms` hold just these `variables`."""
        response = self.problem.response
        point = self.problem.point(trail.coefs[HISTORY - 1].copy())
        spare = np.empty((2, len(variables)))
        evaluate(z.storage, response, point, spare[0])
        model = self._carried(variables)
        at, predict, tries = HISTORY, True, 0
        while True:
            reached = follow(
                z.storage, response, terms, model, point, trail, at, predict, spare, signals()
            )
            checkpoint()
            if reached == len(trail.lambdas):
                break
            at, tries = reached, tries + 1 if reached == at else 1
            predict = not len(model.members)
            if tries > _MOST_HESSIANS:
                trail.aims[at] *= 10
            slope = np.abs(point.gradient / terms[SLACK]).max() / (point.totals[CURVATURE] + 1e-200)
            self.caution = float(cautioned(self.caution, np.isneginf(model.state[2]), slope))
            self.coarse &= tries <= _MOST_COARSE_HESSIANS
            # The old Hessian and its factor go before the new ones come.
            model = self.model = self.blank
            model = self._refreshed(z, terms, point, trail.lambdas[at])
        self.model, self.variables = model, variables[model.members]

    def _carried(self, variables: Ints) -> Model:
        members = variables.searchsorted(self.variables)
        if (variables.take(members, mode="clip") != self.variables).any():
            members = members[:0]
        return self.model._replace(members=members)

    def _refreshed(self, z: Block, terms: Floats, point: Point, lam: float) -> Model:
        members = self._members(terms, point, lam)
        table = new_table(len(members))
        table[: SLACK + 1], table[COEF] = terms[:, members], point.coefs[members]
        curvature = max(point.totals[CURVATURE], 1e-200)
        coarse = self.coarse and lam > 0 and z.x.shape[0] * len(members) ** 2 > 1e7
        dtype = np.float32 if coarse else np.float64
        gram = self._hessian(z, members, point.eta, self.caution * curvature, dtype)
        # Damping outweighs the rounding, and bounds the step where the weights have vanished.
        norms, damping = table[SLACK] / table[SLACK, 0], 1e-5 if coarse else 1e-13
        gram.flat[:: len(gram) + 1] += damping * gram.diagonal() + 1e-15 * curvature * norms**2
        patience = _patience(z, len(members), self.problem.classes)
        return _model(members, gram, table, curvature, patience)

    def _members(self, terms: Floats, point: Point, lam: float) -> Ints:
        """The intercepts, the nonzero variables, and those likeliest to join them soon."""
        if len(point.coefs) <= 32 or not lam:
            return np.arange(len(point.coefs))
        urge = thresholds(terms, point.gradient)
        urge[point.coefs != 0] = urge[:: len(urge) // self.problem.classes] = np.inf
        active = np.count_nonzero(urge > 1e100)
        violators = np.count_nonzero(urge > lam) - active
        count = active + min(violators, 30 + active) + 10 + int(0.3 * active)
        if count > 0.9 * len(urge):
            return np.arange(len(urge))
        return np.sort(np.argpartition(-urge, count)[:count])

    def _hessian(self, z: Block, members: Ints, eta: Floats, extra: float, dtype: type) -> Floats:
        problem = self.problem
        w, means = problem.response.w, problem.means(eta)
        roots = np.sqrt(w * (problem.family.variance(means) + extra))
        groups, columns = np.divmod(members, len(z.centre) + 1)
        if problem.classes == 1:
            return z.gram(columns, roots, groups, dtype)
        gram = z.gram(columns, np.sqrt(w) * means, groups, dtype)
        gram *= -1
        edges = groups.searchsorted(np.arange(problem.classes + 1))
        for k in range(problem.classes):
            own = slice(edges[k], edges[k + 1])
            gram[own, own] = z.gram(columns[own], roots[k : k + 1], groups[own] - k, dtype)
        return gram


def _patience(z: Block, count: int, classes: int) -> float:
    """How many steps take as long as a new Hessian, from rough times in nanoseconds."""
    n, m = z.x.shape
    if is_sparse(z.x):
        used = z.entries * count / (m + 1)
        step, products = 2 * z.entries * classes, 5e5 + 5 * used * (4 + used / n)
    else:
        step, products = 0.2 * z.entries * classes**0.5, n * count * (1 + count / 100)
    hessian = products + 7e5 * classes + 10 * n * classes + count**2 * (3 + count / 100)
    return hessian / (step + 3 * n * classes + count**2 + 2e3)


def _model(members: Ints, gram: Floats, table: Floats, curvature: float, patience: float) -> Model:
    count, solver = len(members), ActiveSet(gram, table)
    return Model(
        members,
        gram,
        table,
        *solver.workspace(),
        np.empty((8, count)),
        np.empty(count + 4, dtype=np.intp),
        np.empty((4, count + 1)),
        np.array([solver.size, 0, patience]),
        curvature,
    )
