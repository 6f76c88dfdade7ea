"""What `best_subset` returns."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd

from penreg.core import checks
from penreg.core.arrays import Bools, Floats, Ints
from penreg.core.errors import PenregError, listing
from penreg.models.keywords import named_keywords
from penreg.models.results import Results
from penreg.models.subset.summary import LABELS, summarise
from penreg.report.summary import Summary

_NO_CV = "needs cross-validation. Fit again with cv=10."


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class SubsetResults(Results):
    """A subset of each size with its least-squares fit, standing at one of them."""

    axis: ClassVar[str] = "size"

    method: str
    #: (sizes, p) Which columns each subset holds.
    members: Bools
    forced: Bools
    #: The rank of all the columns, and those that are constant or depend on earlier ones.
    rank: int
    constant: Ints
    dependent: Ints
    #: The criterion that made the present choice; empty if a size was asked for.
    choice: str = ""

    @property
    def size(self) -> int:
        """The number of independent columns in the chosen subset, without the intercept."""
        return int(self.chosen.tuning[0])

    @property
    def selected(self) -> list[str]:
        """The names of the columns in the chosen subset."""
        names = self.training.spec.names
        return [names[j] for j in np.flatnonzero(self.members[self.position(self.size)])]

    @property
    def which(self) -> pd.DataFrame:
        """Whether each column is in the subset of each size."""
        return pd.DataFrame(self.members, self._index, list(self.training.spec.names), copy=True)

    @named_keywords
    def at(self, choice: str | int = "bic") -> Self:
        """The same result at another subset.

        Parameters
        ----------
        choice : {"bic", "cp", "aic", "adjr2", "min", "1se"}, or a size
            "min" and "1se" need a fit with `cv`.

        Examples
        --------
        >>> from penreg import best_subset, datasets
        >>> best_subset("Salary ~ .", datasets.load("Hitters")).at(2).selected
        ['Hits', 'CRBI']
        """
        if not isinstance(choice, str):
            position = self.position(checks.count("The size", choice))
            return replace(self, point=self.solution.select([position]), choice="")
        if checks.one_of("The choice", choice, LABELS) not in self.choices:
            reason = _NO_CV if choice in ("min", "1se") else f"is not defined. {self._no_noise}"
            raise PenregError(f"at({choice!r}) {reason}")
        return replace(self, point=self.solution.select([self.choices[choice]]), choice=choice)

    def summary(self) -> Summary:
        """The criteria and the columns at each size, and the chosen subset's coefficients."""
        return summarise(self)

    @named_keywords
    def plot(self, kind: str = "criteria", ax: Any = None) -> Any:
        """Draw the criteria, the subsets or the validation curve.

        Parameters
        ----------
        kind : str
            "criteria" draws Cp, AIC, BIC and adjusted R² against size, and the name of one of
            them draws it alone. "which" maps the columns of each subset, "path" traces their
            coefficients, and "cv" draws the held-out error.
        ax : Axes, optional

        Returns
        -------
        Axes
        """
        from penreg.report import plots, subsets

        checks.one_of("kind", kind, ("criteria", "which", "cv", "path", *self.by_criterion))
        sizes, names = self.solution.tuning.astype(int), self.training.spec.names
        marks = {name: int(sizes[at]) for name, at in self.choices.items()}
        if kind == "which":
            return subsets.inclusion_map(ax, self.members, sizes, names, self.size)
        if kind == "path":
            coefs = self.solution.dense()
            return plots.traces(
                plots.axes(ax), sizes, coefs, names, xlabel="Size", ylabel="Coefficient"
            )
        if kind == "criteria":
            scores = {LABELS[n]: (v, marks[n]) for n, v in self.by_criterion.items() if n in marks}
            return subsets.criteria_curves(plots.axes(ax), sizes, scores)
        if kind != "cv":
            y, se, label, shown = self.by_criterion[kind], None, LABELS[kind], [kind]
        elif cv := self.validation:
            y, se, label, shown = cv.mean, cv.se, cv.label, ["min", "1se"]
        else:
            raise PenregError(f"plot('cv') {_NO_CV}")
        marks = {f"{name}: size {marks[name]}": marks[name] for name in shown if name in marks}
        return plots.curve(plots.axes(ax), sizes, y, se, xlabel="Size", ylabel=label, marks=marks)

    def __repr__(self) -> str:
        return f"<best_subset at size {self.size}: {listing(self.selected)}. See .summary()>"

    def position(self, size: int) -> int:
        """Where the subset of a size lies in `solution`."""
        sizes = self.solution.tuning.tolist()
        if size in sizes:
            return sizes.index(size)
        gapless = len(sizes) == sizes[-1] - sizes[0] + 1
        known = f"{sizes[0]} to {sizes[-1]}" if gapless else listing(sizes, 30)
        raise PenregError(f"There is no subset of size {size:,}. The sizes are {known}.")

    @cached_property
    def by_criterion(self) -> dict[str, Floats]:
        """Each criterion's value at each size."""
        of = self.path_criteria
        return {"cp": of.cp(self.noise_variance), "aic": of.aic, "bic": of.bic, "adjr2": of.adjr2}

    @cached_property
    def choices(self) -> dict[str, int]:
        """The position that each criterion picks, of those that can pick one."""
        # A subset that passes through every row would win every time, and mean nothing.
        allowed = self.path_criteria.parameters < self.nobs
        allowed[0] = True
        losses = {name: -v if name == "adjr2" else v for name, v in self.by_criterion.items()}
        choices = {
            name: int(loss[allowed].argmin())
            for name, loss in losses.items()
            if not np.isnan(loss[0])
        }
        if self.validation:
            choices |= {"min": self.validation.best, "1se": self.validation.one_se}
        return choices

    @property
    def _no_noise(self) -> str:
        lack = "fits exactly" if self.noise_variance == 0 else "leaves no degrees of freedom"
        return f"Cp needs the error variance of the model with every column, which {lack} here."

    def remarks(self) -> list[str]:
        names, notes = self.training.spec.names, []
        last, wide = len(self.solution) - 1, np.isnan(self.noise_variance)
        if len(self.constant):
            notes.append(f"Constant, so never used: {listing(names[j] for j in self.constant)}.")
        if len(self.dependent) and not wide:
            notes.append(
                f"Dependent on earlier columns: {listing(names[j] for j in self.dependent)}. Sizes "
                f"stop at the rank, {self.rank:,}, and different subsets may fit equally well."
            )
        if "cp" not in self.choices:
            notes.append(self._no_noise)
        if wide and self.choice not in ("min", "1se"):
            notes.append(
                "With so many columns for the rows, AIC, BIC and adjusted R² favour subsets that "
                "are far too large. Choose by cross-validation: cv=10, then at('1se')."
            )
        more = self.solution.tuning[last] < self.rank
        for name in dict.fromkeys([self.choice, "min"]):
            if more and self.choices.get(name) == last:
                notes.append(
                    f"{LABELS[name]} is at the largest size tried, and more were possible. "
                    "A larger max_size may do better."
                )
        if not self.size:
            notes.append("The chosen subset is empty, so the model has no predictors.")
        return notes
