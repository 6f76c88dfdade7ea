"""Cross-validation of the number of components, as the pls package defines it."""

from dataclasses import dataclass, replace

import numpy as np

from penreg.core.arrays import Floats
from penreg.core.components import Components
from penreg.core.moments import Data, Moments, shape
from penreg.core.path import Path
from penreg.core.rows import Rows
from penreg.core.validation import Validation
from penreg.core.work import run
from penreg.solvers.components.find import (
    Recipe,
    Turned,
    cost,
    find_components,
    from_moments,
    is_wide,
    turned_components,
)
from penreg.tuning.measures import SQUARED_ERROR
from penreg.tuning.split import Fold, Split
from penreg.tuning.validate import Score, score, summarised

#: A fit that leaves less than this share unexplained is too close for subtraction to measure.
_NEARLY = 1e-6


@dataclass(frozen=True, eq=False)
class Tuned:
    """Components, the regressions on them, and how those did on held-out rows.

    Attributes
    ----------
    adjusted : (k + 1,)
        The mean squared error with the bias correction of Mevik and Cederkvist (2004).
    variance : The mean square of the response about its mean.
    moments : Those of all the rows, if the fit made them.
    """

    components: Components
    path: Path
    validation: Validation | None
    adjusted: Floats | None
    variance: float
    moments: Moments | None


def most_components(split: Split) -> int:
    """One less than the rows of the smallest training set, and no more than the columns."""
    if split.rows is None:
        n, p = shape(split.whole)
        held_out = max(part.count for part in split.parts) if split.n_folds else 0
        return min(n - held_out - 1, p)
    (n, p), folds = shape(split.rows), split.folds
    return min((folds.fewest_training(n) if folds else n) - 1, p)


def tune_components(split: Split, recipe: Recipe, keep: bool = False) -> Tuned:
    """Fit all the rows and each fold. `keep` is whether to keep the held-out predictions."""
    rows, turned = split.rows, None
    moments: Moments | None = None
    if rows and is_wide(rows, recipe):
        seconds = cost(*shape(rows), recipe) + 1e-11 * len(rows.y) * rows.x.size
        components, turned = run(lambda: turned_components(rows, recipe), seconds)
        variance = np.cov(rows.target, aweights=rows.weights, ddof=0)
    else:
        split = split.by_moments()
        assert isinstance(split.whole, Moments)
        moments = split.whole
        components = find_components(rows, moments, recipe)
        variance = moments.cross[-1, -1] / moments.weight
    path = _path(components, len(components), rows or moments)
    if not split.n_folds or not len(components):
        return Tuned(components, path, None, None, float(variance), moments)
    trial = _Trial(split, replace(recipe, most=len(components)), turned, keep)
    scores, overall = zip(*split.map(trial.on, trial.seconds), strict=True)
    validation = summarised(list(scores), SQUARED_ERROR, rows)
    shares = np.array([score.weights.sum() for score in scores])
    optimism = path.deviance / components.weight - shares @ np.array(overall) / shares.sum()
    adjusted = np.maximum(validation.mean + optimism, 0)
    return Tuned(components, path, validation, adjusted, float(variance), moments)


def one_sigma(y: Floats, held_out: Floats) -> tuple[int, Floats, Floats]:
    """pls' choice from the held-out predictions, (n, k); and each size's RMSEP and its sigma."""
    n = len(y)
    residuals = np.column_stack([(y - y.mean()) * n / (n - 1), y[:, None] - held_out])
    errors = np.sqrt((residuals**2).mean(axis=0))
    sigmas = residuals.std(axis=0, ddof=1) / np.sqrt(n)
    within = (errors - sigmas < errors.min()) | (errors == errors.min())
    return int(within.argmax()), errors, sigmas


def _path(components: Components, last: int, data: Data | None) -> Path:
    """The regressions, with the error of nearly exact ones taken from the rows or their root."""
    path = components.path(last)
    close = np.flatnonzero(path.deviance < _NEARLY * path.null_deviance)
    if isinstance(data, Rows) and len(close):
        errors = data.y[:, None] - path.select(close).link(data.x, data.offset)
        path.deviance[close] = data.w @ errors**2
    elif isinstance(data, Moments) and len(close):
        path.deviance[close] = data.rss(path.select(close))
    return path


@dataclass(frozen=True, eq=False)
class _Trial:
    """What each fold is put through. `turned` is the rotation that served for all the rows."""

    split: Split
    recipe: Recipe
    turned: Turned | None
    keep: bool

    @property
    def seconds(self) -> float:
        n, p = shape(self.split.whole)
        rotating = 0 if self.split.parts else 1e-11 * n * n * (p if self.recipe.scale else 3 * n)
        seconds = cost(n, p, self.recipe) + rotating
        # Brief fits hold the interpreter, so threads would only slow them.
        return seconds if seconds > 5e-4 or seconds * self.split.n_folds > 0.2 else 0.0

    def on(self, fold: Fold) -> tuple[Score, Floats]:
        """The held-out score, and the mean squared error over training and held-out rows."""
        rows, recipe, train = self.split.rows, self.recipe, None
        if isinstance(fold.train, Rows):
            components, train = self._wide(fold.train)
        elif rows is None:
            components = find_components(None, fold.train, recipe)
        else:
            components, train = self._tall(rows, fold.number, fold.train)
        if rows and train:
            rows, fold = replace(rows, x=train.x), replace(fold, test=None)
        path = _path(components, recipe.most, train if rows else fold.train)
        result = score(path, fold, rows, SQUARED_ERROR, self.split.grouped, self.keep)
        errors = path.deviance + (result.weights @ result.losses if result.weights.any() else 0)
        return result, errors / (components.weight + result.weights.sum())

    def _tall(self, rows: Rows, number: int, moments: Moments) -> tuple[Components, Rows | None]:
        """The fold's components, and its rows if moments are too coarse for its errors."""
        found = from_moments(moments, self.recipe)
        if found is not None and found.squares @ found.slopes**2 < (1 - _NEARLY) * found.y_total:
            return found, None
        assert self.split.folds
        train = rows.only(self.split.folds.train(number, len(rows.y)))
        return find_components(train, None, self.recipe) if found is None else found, train

    def _wide(self, train: Rows) -> tuple[Components, Rows]:
        """The fold's components, and its rows in the coordinates that those are in."""
        recipe, shared = self.recipe, self.turned
        exact = shared is None or not shared.blur
        for careful in (True,) if exact else (False, True):
            # Scaling differs from fold to fold, and so then must the rotation.
            own = shared is None or recipe.scale or careful != exact
            turned = Turned.of(train, recipe, careful) if own else shared
            assert turned
            rows = replace(train, x=turned.rows.x)
            smaller = replace(turned.recipe, most=recipe.most)
            found = find_components(rows, Moments.of(rows), smaller)
            if turned.holds(found, recipe.most):
                return found, rows
        return find_components(train, None, recipe), train
