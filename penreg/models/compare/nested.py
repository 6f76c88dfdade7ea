"""`compare`: cross-validation outside, and each method's own tuning inside."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from penreg.core import checks
from penreg.core.design import Design
from penreg.core.errors import DataError, PenregError
from penreg.core.moments import shape
from penreg.core.path import Path
from penreg.core.random import RandomStream
from penreg.core.validation import Validation
from penreg.core.work import checkpoint, parallel, working
from penreg.formula import FormulaInput
from penreg.models.compare.methods import Method, Trial, chosen_methods, mean_model
from penreg.models.compare.results import Comparison, Entry
from penreg.models.keywords import named_keywords
from penreg.models.lazy import is_dask
from penreg.models.prepare import prepare
from penreg.models.training import Training
from penreg.tuning.folds import Folds
from penreg.tuning.measures import SQUARED_ERROR
from penreg.tuning.split import Fold, Split
from penreg.tuning.validate import Score, score, summarised

#: With fewer training rows than this, an inner fold could not fit a slope.
_FEWEST_ROWS = 3


@named_keywords
def compare(
    formula: str,
    data: Any,
    models: Any = None,
    *,
    choice: str = "min",
    weights: Any = None,
    offset: Any = None,
    subset: Any = None,
    env: Mapping[str, Any] | None = None,
    cv: Any = 10,
    inner_cv: int = 10,
    seed: int = 1,
    n_jobs: int | None = None,
    progress: bool = True,
) -> Comparison:
    """Find which method predicts best, by nested cross-validation. R needs a loop for this.

    Each method is tuned and fitted on a fold's training rows alone, and then scored on the rest.

    Parameters
    ----------
    formula : str
    data : DataFrame
    models : list or dict, optional
        Any of `lm`, `best_subset`, `ridge`, `lasso`, `elastic_net`, `pcr` and `plsr`; by default,
        all. Give each by name, as the function, or with keywords through `functools.partial`.
        A dict's keys name the rows. The mean of the response is always added, as a baseline.
    choice : {"min", "1se"}
        Which point of its own validation curve each tuned method takes.
    weights, offset : str, Series or array, optional
    subset : mask, positions or str, optional
    env : mapping, optional
        Outside values and functions that the formula may name.
    cv : int, "loo", labels, column name, splitter, or list of (train, test)
        The outer folds, which score the methods.
    inner_cv : int
        The number of random folds that tune the methods, within each training set.
    seed : int
        Both sets of folds are those that cv.glmnet draws after ``set.seed(seed)``.
    n_jobs : int, optional
        The most threads to use. The answer does not depend on it.
    progress : bool
        Whether a long comparison shows a progress bar.

    Returns
    -------
    Comparison

    Notes
    -----
    Three defaults differ from the functions' own. `pcr` and `plsr` scale the columns.
    `best_subset` searches forward, up to size 100, if there are over 30 columns or too few rows.
    `ridge` keeps ``lambda_min_ratio=1e-4`` when there are more columns than rows.

    Examples
    --------
    >>> from penreg import compare, datasets
    >>> found = compare("Salary ~ .", datasets.load("Hitters"), ["lm", "lasso", "pcr"])
    >>> found.table[["mse", "se", "size"]].round(1)
                 mse       se  size
    method
    lm      116379.7  17731.1  19.0
    lasso   117046.9  16058.3  13.1
    pcr     129238.7  14870.6  11.5
    mean    203655.2  13213.0   0.0
    """
    checks.one_of("choice", choice, ("min", "1se"))
    inner = checks.count("inner_cv", inner_cv, 2)
    seed = checks.seed(seed)
    if cv is None:
        raise PenregError("compare() scores held-out rows, so it cannot take cv=None.")
    if is_dask(data):
        raise DataError("compare() needs the rows in memory. Call the Dask frame's compute().")
    with working(n_jobs, progress):
        training, _ = prepare(FormulaInput(formula, data, weights, offset, subset, env), cv, seed)
        design, folds = training.needed("compare()"), training.folds
        assert folds
        if not design.spec.names:
            raise PenregError("The model has no predictors, so there is nothing to compare.")
        n, p = shape(design.rows)
        fewest = folds.fewest_training(n)
        if fewest < _FEWEST_ROWS:
            raise PenregError(
                f"compare() needs {_FEWEST_ROWS} training rows in every fold, but one has {fewest}."
            )
        methods = chosen_methods(models, design.rows, fewest)
        contest = _Contest(design, folds, list(methods.values()), choice, inner, seed)
        # Small fits hold the interpreter, so threads would only slow them.
        seconds = float(p * min(n, p) > 2_000 or n * p > 1e5)
        outcomes = parallel(contest.on, range(len(folds)), seconds)
    return _gathered(training, methods, outcomes, choice, inner)


@dataclass(frozen=True, eq=False)
class _Outcome:
    """How one method did in one fold; or, with no score, why it could not run."""

    score: Score | None
    size: float = np.nan
    reason: str = ""


@dataclass(frozen=True, eq=False)
class _Contest:
    """What each outer fold is put through."""

    design: Design
    folds: Folds
    methods: list[Method]
    choice: str
    inner: int
    seed: int

    def on(self, number: int) -> list[_Outcome]:
        trial, outcomes = self._trial(number), []
        rows = trial.training.rows("compare()")
        flat = np.ptp(rows.target) == 0
        for done, method in enumerate(self.methods):
            checkpoint(done / len(self.methods))
            try:
                path = mean_model(rows) if flat else method.fit(trial)
            except PenregError as error:
                outcomes.append(_Outcome(None, reason=str(error)))
            else:
                outcomes.append(self._scored(path, Fold(number, rows, self.folds.tests[number])))
        return outcomes

    def _trial(self, number: int) -> Trial:
        """A copy of the training rows, so that no method can see the others."""
        design = self.design
        train = self.folds.train(number, len(design.kept))
        rows, n = design.rows.take(train), len(train)
        tally = replace(design.tally, used=n)
        design = replace(design, rows=rows, kept=design.kept[train], tally=tally, digest=None)
        folds = Folds.drawn(n, min(self.inner, n), RandomStream(self.seed))
        split = Split(rows, folds)
        if found := split.factored():
            # One pass over the rows then serves every method.
            split = found[0]
        return Trial(Training.of(design, folds), split, self.choice, self.seed)

    def _scored(self, path: Path, fold: Fold) -> _Outcome:
        rows = self.design.rows
        grouped = Split(rows, self.folds).grouped and len(self.folds) > 1
        size = path.nonzero if path.df is None else path.df
        return _Outcome(score(path, fold, rows, SQUARED_ERROR, grouped), float(size[0]))


def _gathered(
    training: Training,
    methods: dict[str, Method],
    outcomes: list[list[_Outcome]],
    choice: str,
    inner: int,
) -> Comparison:
    """One entry for each method, from each fold's outcomes."""
    by_method = dict(zip(methods, zip(*outcomes, strict=True), strict=True))
    scores = {
        label: [outcome.score for outcome in tried if outcome.score]
        for label, tried in by_method.items()
        if all(outcome.score for outcome in tried)
    }
    errors = {label: summarised(each, SQUARED_ERROR, None) for label, each in scores.items()}
    best = min(errors, key=lambda label: errors[label].mean[0])
    entries, losses = [], np.full((len(outcomes), len(methods)), np.nan)
    for column, (label, tried) in enumerate(by_method.items()):
        method = methods[label]
        if label not in errors:
            reason = next(outcome.reason for outcome in tried if not outcome.score)
            entries.append(Entry(label, method.unit, reason))
            continue
        error, excess = errors[label], _difference(scores[label], scores[best])
        losses[:, [column]] = error.losses
        numbers = error.mean[0], error.se[0], excess.se[0], np.mean([each.size for each in tried])
        entries.append(Entry(label, method.unit, method.note, *map(float, numbers)))
    return Comparison(training, tuple(entries), choice, len(outcomes), inner, losses)


def _difference(ours: list[Score], theirs: list[Score]) -> Validation:
    pairs = zip(ours, theirs, strict=True)
    return summarised(
        [replace(a, losses=a.losses - b.losses) for a, b in pairs], SQUARED_ERROR, None
    )
