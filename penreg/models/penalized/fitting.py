"""From data and a penalty to a result: solve, validate, choose, and say what went amiss."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from penreg.core.design import Design
from penreg.core.errors import PenregError, warn
from penreg.core.families import BINOMIAL, GAUSSIAN, Family, Multinomial
from penreg.core.moments import Moments
from penreg.core.path import Path
from penreg.core.responses import check_folds, class_labels, coded
from penreg.core.validation import Validation
from penreg.core.work import working
from penreg.models.penalized.notes import troubles
from penreg.models.penalized.problem import Problem
from penreg.models.penalized.results import Choice, MixScore, PenalizedResults, Relaxation
from penreg.models.training import Training
from penreg.solvers.elastic_net import prefers_moments
from penreg.solvers.grid import Grid
from penreg.solvers.penalty import Penalty
from penreg.tuning.folds import Folds
from penreg.tuning.measures import Measure, measure_for
from penreg.tuning.relax import by_gamma, choose
from penreg.tuning.roc import held_out_curve
from penreg.tuning.split import Fold, Split
from penreg.tuning.validate import cross_validate


def fit_design(
    design: Design,
    family: Family,
    penalty: Penalty,
    grid: Grid,
    folds: Folds | None = None,
    measure: str | None = None,
    gammas: Sequence[float] | None = None,
) -> PenalizedResults:
    """The exact fit to a design that is already built, relaxed if there are `gammas`."""
    problem = Problem(family, penalty, tuple(sorted(set(gammas or ()))))
    with working():
        return fit(Training.of(design, folds), Split(design.rows, folds), [problem], grid, measure)


def fit(
    training: Training, split: Split, problems: Sequence[Problem], grid: Grid, measure: str | None
) -> PenalizedResults:
    """Fit `problems`, which differ only in their mix, and keep the one that validates best."""
    family, saturated = problems[0].family, 0.0
    if family != GAUSSIAN:
        design = training.needed(f"The {family.name} family")
        training, split = _coded(training, design, family)
        saturated = family.saturated(design.rows)
    if split.rows and prefers_moments(split.rows, family):
        split = split.by_moments()
    data, scored = split.whole, measure_for(family, measure)
    if len(problems) > 1 and not split.n_folds:
        raise PenregError(
            "Choosing among several values of l1_ratio needs validation, which cv=None and a "
            "single lam turn off. Give one value of l1_ratio, or validate a grid."
        )
    if scored.score and split.n_folds == training.tally.used:
        raise PenregError(
            f"measure={scored.name!r} needs both classes in a fold, but each fold has one row. "
            "Use fewer folds, or measure='deviance'."
        )
    tried = [_tried(problem, split, grid, scored) for problem in problems]
    best = min(tried, key=lambda each: each.loss) if len(tried) > 1 else tried[0]
    result = PenalizedResults(
        training=training,
        solution=best.paths[0],
        point=None,
        family=family,
        moments=data if isinstance(data, Moments) else None,
        penalty=best.problem.penalty,
        default_grid=grid.values is None,
        choices=best.choices(split),
        mix_scores=tuple(each.score() for each in tried) if len(tried) > 1 else (),
        relaxation=best.relaxation(),
        saturated=saturated,
        separating=best.separating,
        validation=best.validations[0] if best.validations else None,
        folds_unsolved=any(v.unsolved for each in tried for v in each.validations),
    )
    for sentence in troubles(result, result.solution):
        warn(sentence)
    if result.choices:
        return result.at("1se")
    return result.at(result.solution.tuning[0]) if len(result.solution) == 1 else result


def _coded(training: Training, design: Design, family: Family) -> tuple[Training, Split]:
    """Check the response and the folds against the family, and name the classes."""
    rows, folds = coded(design, family), training.folds
    if folds:
        check_folds(design, family, folds.named_trains(len(rows.y)))
    if isinstance(family, Multinomial):
        training = replace(
            training, spec=replace(design.spec, classes=class_labels(design, family))
        )
    return training, Split(rows, folds)


@dataclass(frozen=True, eq=False)
class _Tried:
    """One mix, with a path and any validation for each gamma, or one of each if not relaxed."""

    problem: Problem
    paths: list[Path]
    unrelaxed: tuple[float, ...]
    separating: tuple[float, ...]
    validations: list[Validation]
    places: dict[str, tuple[int, int]]
    fold_paths: dict[int, Path]

    @property
    def loss(self) -> float:
        g, k = self.places["min"]
        return self.validations[g].loss[k]

    def score(self) -> MixScore:
        g, k = self.places["min"]
        path, validation = self.paths[g], self.validations[g]
        lam, mean, se = (float(v[k]) for v in (path.tuning, validation.mean, validation.se))
        return MixScore(self.problem.penalty.mix, lam, mean, se, int(path.nonzero[k]))

    def choices(self, split: Split) -> tuple[Choice, ...]:
        found = []
        for name, (g, k) in self.places.items():
            curve = None
            if self.fold_paths:
                assert split.rows
                assert split.folds
                paths = [self.fold_paths[number] for number in range(split.n_folds)]
                curve = held_out_curve(split.rows, split.folds, paths, g * len(self.paths[g]) + k)
            found.append(Choice(name, k, g, curve))
        return tuple(found)

    def relaxation(self) -> Relaxation | None:
        gammas = self.problem.gammas
        if not gammas:
            return None
        return Relaxation(gammas, tuple(self.paths), tuple(self.validations), self.unrelaxed)


def _tried(problem: Problem, split: Split, grid: Grid, measure: Measure) -> _Tried:
    data = split.whole
    path, refits = problem.solved(data, grid, split.rows)
    paths, unrelaxed = [path], ()
    if refits is not None:
        paths = problem.blends(data, path, refits)
        unrelaxed = tuple(np.setdiff1d(path.tuning, refits.tuning).tolist())
    separating = () if grid.values is None else problem.separating(data, path)
    if not split.n_folds:
        return _Tried(problem, paths, unrelaxed, separating, [], {}, {})
    reported, fold_paths = Grid(path.tuning), {}

    # Each fold's path is far smaller than its held-out predictions at every lambda.
    def keep(fold: Fold, fitted: Path) -> None:
        fold_paths[fold.number] = fitted

    validation = cross_validate(
        split,
        lambda train: problem.for_fold(train, reported),
        measure,
        seconds=problem.seconds(data),
        seen=keep if problem.family == BINOMIAL else None,
    )
    validations = by_gamma(validation, len(paths))
    places = choose(validations)
    return _Tried(problem, paths, unrelaxed, separating, validations, places, fold_paths)
