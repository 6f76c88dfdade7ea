"""Newton's method without a Hessian, for active sets too large to factor: 16 lambdas at once."""

from dataclasses import replace
from typing import Any

import numpy as np

from penreg.core.arrays import Bools, Floats, is_sparse, read_only
from penreg.core.families import GAUSSIAN
from penreg.core.work import WORTH_THREADS, parallel, ranges
from penreg.solvers import lanes
from penreg.solvers.active_set import CEILING, FLOOR, L2, SLACK
from penreg.solvers.glm import conjugate_kernels as kernels
from penreg.solvers.glm.block import Block
from penreg.solvers.glm.conjugate_kernels import BEND, ERROR, GOAL, REACH, RIDGE, Quadratic
from penreg.solvers.glm.kernels import CURVATURE, HISTORY, LOSS, Trail, judge
from penreg.solvers.glm.likelihood import Likelihood, cautioned
from penreg.solvers.lanes import LANES

_MOST_NEWTON_STEPS = 100


class _Products:
    """Products of LANES vectors with a block's columns.

    Given the columns' `norms`, they are with a copy in single precision that is divided by those.
    """

    def __init__(self, z: Block, norms: Floats | None = None) -> None:
        self.sparse, self.x = is_sparse(z.x), z.x.data if is_sparse(z.x) else z.x
        self.centre, self.shrink = z.centre, z.shrink[:, None]
        if norms is not None:
            shrink = z.shrink / norms
            each = shrink.repeat(np.diff(z.x.indptr)) if self.sparse else shrink
            self.x = np.multiply(self.x, each, out=np.empty_like(self.x, np.float32))
            self.centre = (z.centre * shrink).astype(np.float32)
        self.scaled = norms is not None
        if self.sparse:
            self.compressed = read_only(self.x), z.storage.rows, z.storage.starts, self.centre

    def forward(self, coefs: Any, out: Any) -> None:
        """`out` (K, n, LANES) from `coefs` (V, LANES)."""
        for b, eta in zip(coefs.reshape(len(out), -1, LANES), out, strict=True):
            b = b if self.scaled else b * np.vstack([[1], self.shrink])
            if self.sparse:
                kernels.spread(*self.compressed, b, eta)
            else:
                np.matmul(self.x, b[1:], out=eta)
                eta += b[0] - self.centre @ b[1:]

    def back(self, vectors: Any, out: Any) -> None:
        """`out` (V, LANES) from `vectors` (K, n, LANES)."""
        for r, g in zip(vectors, out.reshape(len(vectors), -1, LANES), strict=True):
            if self.sparse:
                kernels.gather(*self.compressed, r, g)
            else:
                g[0] = r.sum(axis=0, dtype=float)
                np.matmul(self.x.T, r, out=g[1:])
                g[1:] -= self.centre[:, None] * g[0]
            if not self.scaled:
                g[1:] *= self.shrink

    def squares(self, weights: Any, out: Any) -> None:
        """The like for the squared columns. Dense ones have theirs spread evenly over the rows."""
        for w, g in zip(weights, out.reshape(len(weights), -1, LANES), strict=True):
            if self.sparse:
                values, rows, starts, centre = self.compressed
                sums = np.empty_like(g)
                kernels.gather(read_only(values**2), rows, starts, centre**2, w, g)
                kernels.gather(values, rows, starts, centre, w, sums)
                g[1:] -= 2 * centre[:, None] * sums[1:]
            else:
                g[:] = w.sum(axis=0)


class _Slab:
    """Some rows' part of the Hessian. Two fit the cache better, and can take a core each."""

    def __init__(self, z: Block, rows: slice, norms: Floats, classes: int) -> None:
        self.rows, z = rows, replace(z, x=z.x[rows])
        self.products = _Products(z, norms[1 : len(z.centre) + 1])
        self.weights, self.change = lanes.zeros(2, classes, z.x.shape[0])
        self.shares = lanes.zeros(classes, z.x.shape[0]) if classes > 1 else self.weights
        self.out, self.bend = lanes.zeros(len(norms)), lanes.zeros(1)

    def push(self, direction: Any) -> None:
        """Put the product with a direction in `out`, and the curvature along it in `bend`."""
        self.products.forward(direction, self.change)
        kernels.weigh(self.weights, self.shares, self.change, self.bend)
        self.products.back(self.change, self.out)


class Conjugate:
    """One batch of lambdas on a working set. Spare lanes repeat the last lambda."""

    def __init__(self, problem: Likelihood, z: Block, terms: Floats, trail: Trail) -> None:
        self.problem, self.terms, self.trail = problem, terms, trail
        self.places = np.minimum(HISTORY + np.arange(LANES), len(trail.lambdas) - 1)
        self.lambdas, self.aims = trail.lambdas[self.places], trail.aims[self.places]
        size, shape = terms.shape[1], problem.response.y.shape
        self.exact = _Products(z)
        self.seconds = z.entries * shape[0] * (4e-9 if is_sparse(z.x) else 7e-10)
        halves = ranges(shape[1], 2 if self.seconds > WORTH_THREADS else 1)
        self.slabs = [_Slab(z, rows, terms[SLACK], shape[0]) for rows in halves]
        self.coefs, self.gradients = lanes.zeros(2, size, dtype=float)
        self.residuals = lanes.zeros(*shape, dtype=float)
        step, zero, up, down, diagonal, descent, direction = lanes.zeros(7, size)
        limited = np.isfinite(terms[[FLOOR, CEILING]]).any()
        low, high = lanes.zeros(2, size if limited else 1)
        low[:], high[:] = -np.inf, np.inf
        ridge = (terms[L2] / terms[SLACK] ** 2).astype(np.float32)
        self.q = Quadratic(
            step, zero, low, high, up, down, diagonal, descent, direction, ridge, lanes.zeros(10)
        )
        self.by_weight = -1 / np.where(problem.response.w > 0, problem.response.w, np.inf)
        self.point = problem.point(np.empty(size))
        self.values, self.blurs, self.errors, self.curvatures, self.caution = np.zeros((5, LANES))

    def solve(self, budget: int) -> bool:
        """Fill in the trail from the starts that it holds; False if `budget` steps fell short."""
        self.coefs[:] = self.trail.coefs[self.places].T
        self._evaluate()
        for _ in range(_MOST_NEWTON_STEPS):
            if (self.errors <= self.aims).all() or budget <= 0:
                break
            units = self._pose()
            budget -= self._descend(budget)
            self._search(units)
        return bool((self.errors <= self.aims).all())

    def _evaluate(self) -> None:
        """Find the gradients, objectives and violations, and record them in the trail."""
        response, point, trail = self.problem.response, self.point, self.trail
        count = len(trail.lambdas) - HISTORY
        totals = np.zeros((count, 2))
        # Each lane holds its linear predictor until its residuals take the place.
        self.exact.forward(self.coefs, self.residuals)
        kernels.score(response, point, self.residuals, totals, trail.residuals[HISTORY:])
        self.residuals[..., count:] = 0
        trail.losses[HISTORY:], self.curvatures[:count] = totals[:, LOSS], totals[:, CURVATURE]
        self.exact.back(self.residuals, self.gradients)
        trail.coefs[HISTORY:] = self.coefs.T[:count]
        trail.gradients[HISTORY:] = self.gradients.T[:count]
        for lane in range(count):
            point.totals[:] = totals[lane]
            at = point._replace(
                coefs=trail.coefs[HISTORY + lane], gradient=trail.gradients[HISTORY + lane]
            )
            found = judge(self.terms, response.family, at, self.lambdas[lane], np.arange(0))
            self.values[lane], self.blurs[lane], self.errors[lane], _ = found
        trail.errors[HISTORY:] = self.errors[:count]
        self.values[count:], self.errors[count:], self.curvatures[count:] = 0, 0, 1

    def _pose(self) -> Floats:
        """State the quadratic problems, with slopes in units of the aim and a Hessian near 1."""
        q, curvatures = self.q, np.maximum(self.curvatures, 1e-200)
        for slab in self.slabs:
            self._weigh(slab, curvatures)
        np.maximum(self._summed(), 1e-7, out=q.diagonal)
        units = np.array([np.ones(LANES), curvatures]) / self.aims
        q.lanes[:] = 0
        q.lanes[REACH], q.lanes[RIDGE] = 1, self.lambdas / curvatures
        share = 1e-5 if self.problem.family == GAUSSIAN else 0.05
        wrong = self.errors > self.aims
        q.lanes[GOAL] = np.where(wrong, np.maximum(share * self.errors / self.aims, 0.93), 1e30)
        kernels.pose(q, self.terms, self.lambdas, self.coefs, self.gradients, units)
        return units

    def _weigh(self, slab: _Slab, curvatures: Floats) -> None:
        """Set a slab's weights, and leave its part of the Hessian's diagonal in its `out`."""
        family, response = self.problem.family, self.problem.response
        w = response.w[slab.rows, None].astype(np.float32)
        if family == GAUSSIAN:
            slab.weights[:] = w
        else:
            # The means follow from the residuals, without another exponential.
            means = self.residuals[:, slab.rows] * self.by_weight[slab.rows, None]
            means += response.y[:, slab.rows, None]
            np.multiply(family.variance(means), 1 / curvatures, out=slab.weights)
            np.maximum(slab.weights, np.float32(self.caution + 1e-12), out=slab.weights)
            slab.weights *= w
        slab.products.squares(slab.weights, slab.out)
        if self.problem.classes > 1:
            means = np.maximum(means, self.caution * curvatures)
            slab.weights[:], slab.shares[:] = means * w / curvatures, means / means.sum(axis=0)

    def _summed(self) -> Any:
        for slab in self.slabs[1:]:
            self.slabs[0].out += slab.out
        return self.slabs[0].out

    def _descend(self, budget: int) -> int:
        """Take conjugate steps until every lane is at its goal. Return how many."""
        q, taken = self.q, 0
        kernels.move(q, q.direction)
        while taken < budget and (q.lanes[ERROR] > q.lanes[GOAL]).any():
            kernels.direct(q)
            parallel(lambda slab: slab.push(q.direction), self.slabs, self.seconds, sure=True)
            q.lanes[BEND] += sum(slab.bend[0] for slab in self.slabs)
            kernels.move(q, self._summed())
            taken += 1
        return taken

    def _search(self, units: Floats) -> None:
        """Take the steps, shortened in the lanes where they would raise the objective."""
        before = self.coefs.copy()
        allowed = self.values + self.blurs
        kernels.land(self.q, self.terms, before, units, self.coefs)
        overshot = np.zeros(LANES, dtype=bool)
        for shrink in (0.5, 0.5, *[0.1] * 12, 0.0, None):
            self._evaluate()
            worse: Bools = ~(self.values <= allowed)
            overshot |= worse
            if shrink is None or not worse.any():
                break
            self.coefs[:, worse] = before[:, worse] + shrink * (self.coefs - before)[:, worse]
        self.caution = cautioned(
            self.caution,
            overshot,
            np.maximum(self.lambdas, self.errors) / (self.curvatures + 1e-200),
        )
