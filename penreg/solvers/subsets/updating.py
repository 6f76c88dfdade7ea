"""A least-squares fit that columns enter and leave, each in time proportional to its size."""

from collections.abc import Sequence

import numpy as np
from scipy.linalg import blas

from penreg.core.arrays import Floats, Ints
from penreg.solvers import lapack
from penreg.solvers.lapack import back_substitute
from penreg.solvers.triangle import TOLERANCE, Triangle, upper


def scaled(triangle: Triangle) -> Floats:
    """The factor with a response of norm 1, and each column dependent at `TOLERANCE`."""
    scale = np.append(triangle.floors / TOLERANCE, np.sqrt(triangle.tss))
    return triangle.r / np.where(scale > 0, scale, 1)


class Updating:
    """All the columns and the response, regressed on k active columns.

    Residuals are kept as coordinates, never as cross-products, and are changed by reflections, so
    the condition number is not squared. Every RSS is a share of the null model's.

    Attributes
    ----------
    active : The k independent columns of the model.
    table : (m, p + 1)
        Its first k rows are slopes on the active columns, and the rest are residuals.
    inverse : The rows of the inverse of a square root of the active columns' cross-products.
    """

    def __init__(self, triangle: Triangle, columns: Sequence[int] | Ints = ()) -> None:
        """Start from those of `columns` that do not depend on the ones before them."""
        self.table = np.ascontiguousarray(scaled(triangle))
        self.most = min(len(self.table), triangle.width, triangle.count - triangle.intercept)
        self.inverse = np.zeros((self.most, self.most))
        self.active: list[int] = []
        if len(columns):
            chosen = np.asarray(columns)
            self._enter(chosen[triangle.take(chosen).solve().kept])

    @property
    def residuals(self) -> Floats:
        """What the active columns leave of each column and of the response."""
        return self.table[len(self.active) :]

    @property
    def rss(self) -> float:
        """The model's residual sum of squares."""
        left = self.residuals[:, -1]
        return float(left @ left)

    def add(self, column: int) -> bool:
        """Bring a column in, unless it depends on the active ones."""
        k, rest = len(self.active), self.residuals
        norm = float(np.sqrt(rest[:, column] @ rest[:, column]))
        if norm <= TOLERANCE or k == self.most:
            return False
        v = _reflector(rest[:, column], norm, 0)
        _subtract(rest, v, v @ rest)
        pivot, slopes = rest[0, column], self.table[:k, column].copy()
        rest[0] /= pivot
        rest[1:, column] = 0
        _subtract(self.table[:k], slopes, rest[0])
        self.inverse[:k, k], self.inverse[k, k] = -slopes / pivot, 1 / pivot
        self.active.append(column)
        return True

    def drop(self, column: int) -> None:
        """Take an active column out."""
        place, last = self.active.index(column), len(self.active) - 1
        for matrix in (self.table, self.inverse):
            matrix[place], matrix[last] = matrix[last], matrix[place].copy()
        self.active[place] = self.active[last]
        self.active.pop()
        inverse = self.inverse[: last + 1]
        v = _reflector(inverse[last], float(np.sqrt(inverse[last] @ inverse[last])), last)
        _subtract(inverse, inverse @ v, v)
        self.table[last] /= inverse[last, last]
        _subtract(self.table[:last], inverse[:last, last].copy(), self.table[last])
        inverse[last] = inverse[:, last] = 0

    def gains(self) -> Floats:
        """(p,) What adding each column would take off the RSS; -1 for one that cannot enter."""
        return _gains(*self._sums())

    def losses(self) -> Floats:
        """(k,) What dropping each active column would add to the RSS."""
        k = len(self.active)
        return self.table[:k, -1] ** 2 / np.einsum("ij,ij->i", self.inverse[:k], self.inverse[:k])

    def exchanges(self) -> Floats:
        """(k, p) What putting each column in place of each active one would take off the RSS."""
        k = len(self.active)
        freed = self.table[:k] / np.linalg.norm(self.inverse[:k], axis=1)[:, None]
        squares, products = self._sums()
        x, y = freed[:, :-1], freed[:, -1:]
        return _gains(squares + x * x, products + x * y) - y * y

    def gain(self, columns: Sequence[int] | Ints) -> tuple[float, int]:
        """What adding some columns together would take off the RSS, and add to the rank."""
        return _explained(self.residuals, columns)

    def loss(self, columns: Sequence[int] | Ints, spares: Sequence[int] = ()) -> tuple[float, int]:
        """What dropping some columns would add to the RSS, and take off the rank.

        `spares` are dependent columns that stay in the model, and may make up for those dropped.
        """
        leaving = set(columns)
        places = [place for place, column in enumerate(self.active) if column in leaving]
        root = upper(self.inverse[places].T)
        freed = back_substitute(root, self.table[np.ix_(places, [*spares, -1])], transposed=True)
        gain, rank = _explained(freed, range(len(spares)))
        lost = len(places) - rank
        return (max(float(freed[:, -1] @ freed[:, -1]) - gain, 0.0) if lost else 0.0), lost

    def _sums(self) -> tuple[Floats, Floats]:
        x, y = self.residuals[:, :-1], self.residuals[:, -1]
        return np.einsum("ij,ij->j", x, x), y @ x

    def _enter(self, columns: Ints) -> None:
        k = len(columns)
        if not k:
            return
        order = np.append(columns, np.delete(np.arange(self.table.shape[1]), columns))
        r = upper(self.table[:, order])
        self.inverse[:k, :k] = lapack.inverse(r[:k, :k])[0]
        r[:k] = back_substitute(r[:k, :k], r[:k])
        self.table[:, order] = r
        self.active = columns.tolist()


def _gains(squares: Floats, products: Floats) -> Floats:
    gains = np.full(squares.shape, -1.0)
    return np.divide(products * products, squares, out=gains, where=squares > TOLERANCE**2)


def _explained(residuals: Floats, columns: Sequence[int] | Ints) -> tuple[float, int]:
    """How much of the last column's sum of squares some columns explain, and their rank."""
    block = np.ascontiguousarray(residuals[:, [*columns, -1]].T)
    gain, rank = 0.0, 0
    for j, column in enumerate(block[:-1]):
        square = column @ column
        if square > TOLERANCE**2:
            slopes = block[j + 1 :] @ column / square
            _subtract(block[j + 1 :], slopes, column)
            gain, rank = gain + float(slopes[-1] ** 2 * square), rank + 1
    return gain, rank


def _reflector(vector: Floats, norm: float, onto: int) -> Floats:
    """The v for which I - v v' turns a vector of the given norm onto one axis."""
    v = vector.copy()
    v[onto] += np.copysign(norm, v[onto])
    return v / np.sqrt(norm * abs(v[onto]))


def _subtract(matrix: Floats, left: Floats, right: Floats) -> None:
    """Take an outer product from a row-major matrix, in place."""
    if matrix.size:
        blas.dger(-1.0, right, left, a=matrix.T, overwrite_a=True)
