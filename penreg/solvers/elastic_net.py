"""The one way to solve an elastic-net path. It picks the method; callers set nothing."""

from penreg.core.arrays import is_sparse
from penreg.core.families import GAUSSIAN, Family
from penreg.core.moments import Data, Moments, shape
from penreg.core.path import Path
from penreg.core.rows import Rows
from penreg.solvers.descent.rule import Rule
from penreg.solvers.grid import Grid
from penreg.solvers.penalty import Penalty


def solve_path(
    data: Data, family: Family, penalty: Penalty, grid: Grid, rule: Rule | None = None
) -> Path:
    """The optimum at each lambda or, given glmnet's stopping `rule`, where glmnet stops."""
    if rule is not None:
        from penreg.solvers.descent.path import cyclic_path

        return cyclic_path(data, family, penalty, grid, rule)
    if isinstance(data, Rows) and (family != GAUSSIAN or is_sparse(data.x)):
        from penreg.solvers.glm.path import newton_path

        return newton_path(data, family, penalty, grid)
    from penreg.solvers.gaussian.path import gaussian_path

    return gaussian_path(data, penalty, grid)


def prefers_moments(rows: Rows, family: Family) -> bool:
    """Whether one pass for the cross-products beats working on the rows."""
    n, p = shape(rows)
    if is_sparse(rows.x):
        # A factor costs p³, and conjugate gradients on the rows a multiple of the nonzero entries.
        return family == GAUSSIAN and p <= min(n, 2000) and p**3 <= 1e4 * rows.x.size
    return family == GAUSSIAN and (p <= n or p <= 200)


def path_seconds(data: Data) -> float:
    """A rough guess at the time of one path, for deciding whether threads are worth starting."""
    n, p = shape(data)
    return 1e-7 * p * p if isinstance(data, Moments) else 1e-8 * n * p
