"""Components by the quickest method that keeps their digits.

Cross-products are tried first: p × p for tall data and n × n for wide. They square the condition
number, so each answer is checked, and one that leans on a direction too small for them to resolve
is worked out again from a QR factor of the rows. Only that decides the rank.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from penreg.core.arrays import Floats
from penreg.core.components import Components
from penreg.core.moments import Moments, shape
from penreg.core.rows import Rows
from penreg.core.work import run
from penreg.solvers.components.rotation import Prepared, Rotation
from penreg.solvers.components.singular import is_graded, significant_svd
from penreg.solvers.lapack import leading_eigen
from penreg.solvers.triangle import Triangle

#: Cross-products keep about nine digits of a sum of squares that is this share of the whole.
_RESOLVED = 1e-7
#: The relative error of stored values, which may have been through a file with 15 digits.
_STORED = 1e-14


@dataclass(frozen=True)
class Recipe:
    """Which components to find.

    Attributes
    ----------
    partial : Partial least squares if true, principal components if not.
    most : How many; fewer come back if the rank is lower.
    about_zero : Whether scaling divides by the root mean square, as ``prcomp`` does when it does
        not centre, and not by the standard deviation, as pls always does.
    axes : If given, wide data gets a projection for only this many of the components.
    noise : For rotated columns, the norm of the error that each carries from the original ones.
    """

    partial: bool
    most: int
    scale: bool = False
    centre: bool = True
    about_zero: bool = False
    axes: int | None = None
    noise: float = 0.0


@dataclass(frozen=True, eq=False)
class _Columns:
    """Where some rows' columns lie, and how they are to be prepared.

    Attributes
    ----------
    mean : (p + 1,)
    spread : (p,)
        Weighted sums of squares about the means.
    """

    recipe: Recipe
    mean: Floats
    spread: Floats
    weight: float
    count: int

    @property
    def centre(self) -> Floats:
        return self.mean if self.recipe.centre else np.zeros_like(self.mean)

    @cached_property
    def stretch(self) -> Floats:
        if not self.recipe.scale:
            return ((self.spread > 0) | (self.centre != self.mean)[:-1]).astype(float)
        square = self.spread / self.weight + self.recipe.about_zero * self.mean[:-1] ** 2
        variance = square * self.count / max(self.count - 1, 1)
        return 1 / np.sqrt(np.where(variance > 0, variance, np.inf))

    @property
    def noise(self) -> Floats:
        """The norm of the rounding error in each prepared column."""
        size = np.sqrt(100 * self.spread + self.weight * self.mean[:-1] ** 2)
        return np.maximum(_STORED * size * self.stretch, self.recipe.noise)

    def components(
        self, parts: tuple[Floats, Floats, Floats, Floats], x_total: float, y_total: float
    ) -> Components:
        """From a projection and loadings that leave out the constant columns."""
        stretch = self.stretch
        projection, loadings, slopes, squares = parts
        if not stretch.all():
            projection, loadings = np.zeros((2, len(stretch), len(slopes)))
            projection[stretch > 0], loadings[stretch > 0] = parts[:2]
        if not self.recipe.partial:
            loadings = projection
        totals = float(x_total), float(y_total), self.weight
        return Components(self.centre, stretch, projection, loadings, slopes, squares, *totals)


def is_wide(rows: Rows, recipe: Recipe) -> bool:
    """Whether there are more columns than the rows can span."""
    n, p = shape(rows)
    return p > n - recipe.centre


def cost(n: int, p: int, recipe: Recipe) -> float:
    """A guess at the seconds that one fit takes, once the cross-products are made."""
    size = min(n, p)
    return 5e-5 + size**2 * (1e-9 * recipe.most if recipe.partial else 5e-8 + 2e-10 * size)


def find_components(rows: Rows | None, moments: Moments | None, recipe: Recipe) -> Components:
    """The components of some rows, given the rows, their moments or both."""
    data = moments or rows
    assert data

    def find() -> Components:
        if rows is None:
            assert moments
            found = _from_products(moments, recipe)
            doubt = 1e-7 if moments.root is None else 0.0
            return _factored(moments, recipe, doubt) if found is None else found
        if moments is None and is_wide(rows, recipe):
            return turned_components(rows, recipe)[0]
        found = from_moments(moments or Moments.of(rows), recipe)
        return _factored(rows, recipe) if found is None else found

    return run(find, cost(*shape(data), recipe))


def from_moments(moments: Moments, recipe: Recipe) -> Components | None:
    """The components, if moments can give them accurately."""
    found = _from_products(moments, recipe)
    if found is None and not recipe.partial:
        # Columns in very different units defeat the eigenvalues, but not Cholesky's factor.
        found = _factored(moments, replace(recipe, most=len(moments.mean)), np.sqrt(_RESOLVED))
        return found.first(recipe.most) if len(found) == found.stretch.astype(bool).sum() else None
    return found


def _from_products(moments: Moments, recipe: Recipe) -> Components | None:
    spread = np.maximum(moments.cross.diagonal()[:-1], 0)
    columns = _Columns(recipe, moments.mean, spread, moments.weight, moments.count)
    products, stretch = moments.products(recipe.centre), columns.stretch
    live = stretch > 0
    gram, xy = products[:-1, :-1], products[:-1, -1] * stretch
    if recipe.scale:
        gram = gram * stretch * stretch[:, None]
    if not live.all():
        gram, xy = gram[np.ix_(live, live)], xy[live]
    most, noise = min(recipe.most, len(xy)), columns.noise[live] ** 2
    if recipe.partial:
        parts = _partial(gram, xy, most, _RESOLVED * gram.diagonal() + noise)
    else:
        squares, v = leading_eigen(gram, most)
        if (squares <= _RESOLVED * gram.trace() + noise @ v**2).any():
            return None
        parts = v, v, xy @ v / squares, squares
    if len(parts[-1]) < most:
        return None
    return columns.components(parts, gram.trace(), products[-1, -1])


def _partial(
    gram: Floats, xy: Floats, most: int, blur: Floats
) -> tuple[Floats, Floats, Floats, Floats]:
    from penreg.solvers.components.krylov import (
        pls_directions,  # Principal components need no numba.
    )

    return pls_directions(gram, xy, most, blur)


def _factored(data: Rows | Moments, recipe: Recipe, doubt: float = 0.0) -> Components:
    """By the SVD of a triangular factor, each of whose columns is good to `doubt` of its norm."""
    triangle = Triangle.of(data)
    columns = _Columns(recipe, triangle.mean, triangle.norms**2, triangle.weight, triangle.count)
    triangle, stretch = triangle.with_intercept(recipe.centre), columns.stretch
    live = stretch > 0
    x, y = (triangle.r[:, :-1] * stretch)[:, live], triangle.r[:, -1]
    if not x.size:
        nothing = np.zeros((live.sum(), 0))
        return columns.components((nothing, nothing, np.zeros(0), np.zeros(0)), 0, triangle.tss)
    noise = np.maximum(columns.noise, doubt * triangle.norms * stretch)[live]
    u, values, v = significant_svd(x, noise)
    most = min(recipe.most, len(values), triangle.count - recipe.centre)
    if recipe.partial:
        # On the principal axes the cross-products are diagonal, and squaring them costs nothing.
        r, loadings, slopes, squares = _partial(
            np.diag(values**2), values * (y @ u), most, np.zeros(len(values))
        )
        parts = v @ r, v @ loadings, slopes, squares
    else:
        parts = v[:, :most], v[:, :most], (y @ u / values)[:most], values[:most] ** 2
    return columns.components(parts, float(np.vdot(x, x)), triangle.tss)


@dataclass(frozen=True, eq=False)
class Turned:
    """Wide rows, prepared and rotated into at most n columns that have the same components.

    Attributes
    ----------
    rows, recipe : The smaller problem. Rows of weight zero are rotated with the others.
    blur : The least sum of squares, along a unit direction, that the rotation has kept accurate.
    """

    rows: Rows
    recipe: Recipe
    blur: float
    rotation: Rotation
    columns: _Columns

    @staticmethod
    def of(rows: Rows, recipe: Recipe, exact: bool) -> "Turned":
        """Rotate by the n × n product, or, more slowly, exactly."""
        from penreg.solvers.columns import column_moments

        w, (n, p) = rows.w, shape(rows)
        mean, variance = column_moments(rows.x, w)
        weight = float(w.sum())
        mean = np.append(mean, w @ rows.target / weight)
        columns = _Columns(recipe, mean, variance * weight, weight, n)
        prepared = Prepared(rows.x, columns.centre[:-1], columns.stretch)
        rotation = prepared.by_reflection() if exact else prepared.by_product()
        z, noise = rotation.z, columns.noise.max() * np.sqrt(max(p / n, 1))
        blur = 0.0 if exact else _RESOLVED * float(np.vdot(z, z) * w.max())
        smaller = replace(recipe, scale=False, noise=noise)
        return Turned(replace(rows, x=z), smaller, blur, rotation, columns)

    def holds(self, found: Components, most: int) -> bool:
        """Whether components of these rows are also, accurately, those of the original ones."""
        if len(found) < most:
            return not self.blur and not is_graded(self.columns.noise)
        lengths = np.einsum("jk,jk->k", found.projection, found.projection)
        return bool((found.squares > self.blur * lengths).all())

    def restored(self, found: Components) -> Components:
        """The same components, in terms of the original columns."""
        if self.recipe.partial:
            both = self.rotation.back(np.hstack([found.projection, found.loadings]))
            projection, loadings = np.hsplit(both, 2)
        else:
            projection = loadings = self.rotation.back(found.projection[:, : self.recipe.axes])
        centre = np.append(self.columns.centre[:-1], found.centre[-1])
        stretch = self.columns.stretch
        return replace(
            found, centre=centre, stretch=stretch, projection=projection, loadings=loadings
        )


def turned_components(rows: Rows, recipe: Recipe) -> tuple[Components, Turned | None]:
    """The components of wide rows, and the rotation that gave them, if one did."""
    if rows.weights is not None and not rows.weights.all():
        return turned_components(rows.take(np.flatnonzero(rows.weights)), recipe)[0], None
    most = min(recipe.most, len(rows.y) - recipe.centre)
    for exact in False, True:
        turned = Turned.of(rows, recipe, exact)
        smaller = replace(turned.recipe, most=most)
        found = find_components(turned.rows, Moments.of(turned.rows), smaller)
        if turned.holds(found, most):
            return turned.restored(found), turned
    return _factored(rows, recipe), None
