"""Newton's method without a Hessian, for active sets too large to factor: 16 lambdas at once."""

from typing import Any

import numpy as np

from penreg.core.arrays import Bools, Floats, is_sparse
from penreg.core.families import GAUSSIAN
from penreg.core.work import checkpoint
from penreg.solvers import conjugate_kernels as kernels
from penreg.solvers import lanes
from penreg.solvers.active_set import CEILING, FLOOR, L2, SLACK
from penreg.solvers.block import Block
from penreg.solvers.conjugate_kernels import ERROR, GOAL, REACH, RIDGE, Quadratic
from penreg.solvers.lanes import LANES
from penreg.solvers.likelihood import Likelihood
from penreg.solvers.newton_kernels import CURVATURE, HISTORY, LOSS, Trail, judge, score_rows

_MOST_NEWTON_STEPS = 100
TUNE = dict(force=0.1, ext=1)
LOG = []


class _Products:
    """Products of LANES vectors with a block's columns, each divided by a norm."""

    def __init__(self, z: Block, norms: Floats | float, dtype: type) -> None:
        self.x, self.shrink = z.x, z.shrink / norms
        self.centre = z.centre * self.shrink
        if is_sparse(z.x):
            values = (z.x.data * self.shrink.repeat(np.diff(z.x.indptr))).astype(dtype, copy=False)
            self.compressed = values, z.storage.rows, z.storage.starts, self.centre.astype(dtype)

    def forward(self, coefs: Any, out: Any) -> None:
        """`out` (K, n, LANES) from `coefs` (V, LANES)."""
        for b, eta in zip(coefs.reshape(len(out), -1, LANES), out, strict=True):
            if is_sparse(self.x):
                kernels.spread(*self.compressed, b, eta)
            else:
                eta[:] = self.x @ (b[1:] * self.shrink[:, None]) + (b[0] - self.centre @ b[1:])

    def back(self, vectors: Any, out: Any) -> None:
        """`out` (V, LANES) from `vectors` (K, n, LANES)."""
        for r, g in zip(vectors, out.reshape(len(vectors), -1, LANES), strict=True):
            if is_sparse(self.x):
                kernels.gather(*self.compressed, r, g)
            else:
                g[0] = total = r.sum(axis=0, dtype=float)
                g[1:] = (
                    self.x.T @ r.astype(float) * self.shrink[:, None] - self.centre[:, None] * total
                )

    def squares(self, weights: Any, out: Any, scratch: Any) -> None:
        """The like for the squared columns. Dense ones have theirs spread evenly over the rows."""
        shape = len(weights), -1, LANES
        for w, g, sums in zip(weights, out.reshape(shape), scratch.reshape(shape), strict=True):
            if is_sparse(self.x):
                values, rows, starts, centre = self.compressed
                kernels.gather(values**2, rows, starts, centre**2, w, g)
                kernels.gather(values, rows, starts, centre, w, sums)
                g[1:] -= 2 * centre[:, None] * sums[1:]
            else:
                g[:] = w.sum(axis=0)
        np.maximum(out, 1e-7, out=out)


class Conjugate:
    """One batch of lambdas on a working set. Spare lanes repeat the last lambda."""

    def __init__(self, problem: Likelihood, z: Block, terms: Floats, trail: Trail) -> None:
        self.problem, self.terms, self.trail = problem, terms, trail
        self.places = np.minimum(HISTORY + np.arange(LANES), len(trail.lambdas) - 1)
        self.lambdas, self.aims = trail.lambdas[self.places], trail.aims[self.places]
        size, shape = terms.shape[1], problem.response.y.shape
        self.exact = _Products(z, 1.0, np.float64)
        self.rough = _Products(z, terms[SLACK, 1 : len(z.centre) + 1], np.float32)
        self.coefs, self.gradients = lanes.zeros(2, size, dtype=float)
        self.eta, self.residuals = lanes.zeros(2, *shape, dtype=float)
        self.weights, self.change = lanes.zeros(2, *shape)
        self.shares = lanes.zeros(*shape) if problem.classes > 1 else self.weights
        step, zero, up, down, diagonal, descent, direction, self.pushed = lanes.zeros(8, size)
        limited = np.isfinite(terms[[FLOOR, CEILING]]).any()
        low, high = lanes.zeros(2, size if limited else 1)
        low[:], high[:] = -np.inf, np.inf
        ridge = (terms[L2] / terms[SLACK] ** 2).astype(np.float32)
        self.q = Quadratic(
            step, zero, low, high, up, down, diagonal, descent, direction, ridge, lanes.zeros(9)
        )
        self.point = problem.point(np.empty(size))
        self.values, self.blurs, self.errors, self.curvatures = np.zeros((4, LANES))

    def solve(self, budget: int) -> bool:
        """Fill in the trail from the starts that it holds; False if `budget` steps fell short."""
        self.coefs[:] = self.trail.coefs[self.places].T
        self._evaluate()
        for _ in range(_MOST_NEWTON_STEPS):
            if (self.errors <= self.aims).all() or budget <= 0:
                break
            units = self._pose()
            used = self._descend(budget)
            LOG.append(used)
            budget -= used
            self._search(units)
        LOG.append(-1)
        return bool((self.errors <= self.aims).all())

    def _evaluate(self) -> None:
        """Find the gradients, objectives and violations, and record them in the trail."""
        response, point, trail = self.problem.response, self.point, self.trail
        self.exact.forward(self.coefs, self.eta)
        count = len(trail.lambdas) - HISTORY
        losses = trail.losses[HISTORY:]
        etas = np.add(self.eta.transpose(2, 0, 1), response.offset, order="C")
        residuals = np.zeros_like(etas)
        for lane in range(count):
            point.totals[:] = 0
            at = point._replace(eta=etas[lane], residuals=residuals[lane])
            score_rows(response, at, 0, len(response.w))
            losses[lane], self.curvatures[lane] = point.totals[LOSS], point.totals[CURVATURE]
        self.residuals[:] = residuals.transpose(1, 2, 0)
        self.exact.back(self.residuals, self.gradients)
        trail.coefs[HISTORY:] = self.coefs.T[:count]
        trail.gradients[HISTORY:] = self.gradients.T[:count]
        if trail.residuals.size:
            trail.residuals[HISTORY:] = residuals[:count].reshape(count, -1)
        for lane in range(count):
            point.totals[:] = losses[lane], self.curvatures[lane]
            at = point._replace(
                coefs=trail.coefs[HISTORY + lane], gradient=trail.gradients[HISTORY + lane]
            )
            found = judge(self.terms, response.family, at, self.lambdas[lane], np.arange(0))
            self.values[lane], self.blurs[lane], self.errors[lane], _ = found
        trail.errors[HISTORY:] = self.errors[:count]
        self.values[count:], self.errors[count:], self.curvatures[count:] = 0, 0, 1

    def _pose(self) -> Floats:
        """State the quadratic problems, with slopes in units of the aim and a Hessian near 1."""
        problem, q = self.problem, self.q
        w, curvatures = problem.response.w[:, None], np.maximum(self.curvatures, 1e-200)
        # The means follow from the residuals, without another exponential.
        means = problem.response.y[:, :, None] - self.residuals / np.where(w > 0, w, np.inf)
        variances = np.maximum(problem.family.variance(means) / curvatures, 1e-12) * w
        self.weights[:] = variances
        self.rough.squares(self.weights, q.diagonal, self.pushed)
        if problem.classes > 1:
            self.shares[:] = np.maximum(means, 0)
            self.weights[:] = self.shares * w / curvatures
        units = np.array([np.ones(LANES), curvatures]) / self.aims
        q.lanes[:] = 0
        q.lanes[REACH], q.lanes[RIDGE] = 1, self.lambdas / curvatures
        share = 1e-5 if problem.family == GAUSSIAN else TUNE["force"]
        wrong = self.errors > self.aims
        q.lanes[GOAL] = np.where(wrong, np.maximum(share * self.errors / self.aims, 0.93), 1e30)
        kernels.pose(q, self.terms, self.lambdas, self.coefs, self.gradients, units)
        return units

    def _descend(self, budget: int) -> int:
        """Take conjugate steps until every lane is at its goal. Return how many."""
        q, taken = self.q, 0
        kernels.move(q, self.pushed)
        while taken < budget and (q.lanes[ERROR] > q.lanes[GOAL]).any():
            checkpoint()
            kernels.direct(q)
            self.rough.forward(q.direction, self.change)
            kernels.weigh(self.weights, self.shares, self.change, q.lanes)
            self.rough.back(self.change, self.pushed)
            kernels.move(q, self.pushed)
            taken += 1
        return taken

    def _search(self, units: Floats) -> None:
        """Take the steps, shortened in the lanes where they would raise the objective."""
        before = self.coefs.copy()
        allowed = self.values + self.blurs
        kernels.land(self.q, self.terms, before, units, self.coefs)
        for shrink in (0.5, 0.5, *[0.1] * 12, 0.0, None):
            self._evaluate()
            worse: Bools = ~(self.values <= allowed)
            if shrink is None or not worse.any():
                break
            LOG.append("b")
            self.coefs[:, worse] = before[:, worse] + shrink * (self.coefs - before)[:, worse]
