"""The optimality check of the columns that are not in play, for many lambdas in one pass."""

import numpy as np

from penreg.core.arrays import Floats, Ints, read_only
from penreg.core.work import parallel
from penreg.solvers.active_set import CEILING, FLOOR, L1, SLACK
from penreg.solvers.gaussian.squares import Standardised
from penreg.solvers.kernel import PLAIN, TRANSPOSED, fortran, kernel


class Screen:
    """Scores each column's gradient against the largest that would leave it at zero."""

    def __init__(self, z: Standardised, table: Floats) -> None:
        self.z = z
        self.by_column = z.x.flags.f_contiguous
        self.x = read_only(z.x.T if self.by_column else z.x)
        # X is read uncentred, so a product may be off by rounding in proportion to the centre.
        doubt = 1e-14 * np.abs(z.scaling.centre) * z.inverse
        rise, fall = z.inverse * (table[CEILING] > 0), -z.inverse * (table[FLOOR] < 0)
        self.terms = np.array([rise, fall, doubt, table[L1], 2 * table[SLACK]])

    def omit(self, columns: Ints) -> None:
        """Give these columns a score of zero from now on."""
        self.terms[:3, columns] = 0

    def scores(self, residuals: Floats, lambdas: Floats, exact: int) -> tuple[Floats, Floats]:
        """The highest score of each column (p,) and at each lambda (L,); above 1 is a failure.

        At the first `exact` lambdas, only a failure counts towards a column's score.
        """
        spare = -len(lambdas) % 8
        vectors = np.zeros((len(self.z.x), len(lambdas) + spare))
        vectors[:, : len(lambdas)] = self.z.spread(residuals).T
        levels = np.zeros((3, vectors.shape[1]))
        levels[:2, : len(lambdas)] = lambdas, np.linalg.norm(residuals, axis=1)
        levels[2, :exact] = 1
        by_column = np.empty(self.terms.shape[1])

        def some(part: slice) -> Floats:
            worst, block = np.zeros(vectors.shape[1]), np.empty((1024, vectors.shape[1]))
            arrays = vectors, self.terms, levels, by_column, worst, block
            _score(self.x, self.by_column, part.start, part.stop, *arrays)
            return worst

        worst = parallel(some, self.z.parts(), self.x.size * 7e-10, sure=True)
        return by_column, np.max(worst, axis=0)[: len(lambdas)]


@kernel
def _score(
    x: Floats,
    by_column: bool,
    first: int,
    last: int,
    vectors: Floats,
    terms: Floats,
    levels: Floats,
    scores: Floats,
    worst: Floats,
    block: Floats,
) -> None:
    """`x` is (p, n) or (n, p), and `vectors` (n, L).

    The products are kept small enough that BLAS reads `x` in place. For larger ones it makes a
    packed copy first, which doubles the time when L is this small.
    """
    (n, count), lead = vectors.shape, x.shape[1]
    width, depth = (48, 1024) if by_column else (len(block), 32)
    flip = PLAIN if by_column else TRANSPOSED
    for start in range(first, last, width):
        q = min(width, last - start)
        for i in range(0, n, depth):
            part = x[start, i:] if by_column else x[i, start:]
            rows, old = min(depth, n - i), 1.0 if i else 0.0
            fortran(
                "dgemm",
                (
                    PLAIN,
                    flip,
                    count,
                    q,
                    rows,
                    1.0,
                    vectors[i],
                    count,
                    part,
                    lead,
                    old,
                    block,
                    count,
                ),
            )
        for j in range(start, start + q):
            rise, fall, doubt = terms[0, j], terms[1, j], terms[2, j]
            l1, slack, products = terms[3, j], terms[4, j], block[j - start]
            for at in range(count):
                pull = max(products[at] * rise, products[at] * fall) + doubt * levels[1, at]
                products[at] = pull / (l1 * levels[0, at] + slack)
            best = 0.0
            for at in range(count):
                worst[at] = max(worst[at], products[at])
                best = max(best, products[at] if products[at] > levels[2, at] else 0.0)
            scores[j] = best
