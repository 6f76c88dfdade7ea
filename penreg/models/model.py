"""What the model classes share: statsmodels' two constructors, and ``fit``."""

from collections.abc import Mapping
from typing import Any, Generic, Self, TypeVar

from penreg.core.errors import PenregError
from penreg.core.work import working
from penreg.formula import ArrayInput, FormulaInput, Input
from penreg.models.attributes import Signposted
from penreg.models.keywords import named_keywords

R = TypeVar("R")


class Model(Signposted, Generic[R]):
    """Data and options. Nothing is read or computed until `fit`.

    A subclass's constructor checks its options and passes on an `ArrayInput`; its ``_fit`` does
    the work.
    """

    def __init__(self, source: ArrayInput) -> None:
        self.source: Input = source

    @classmethod
    def from_formula(
        cls, formula: str, data: Any, *, env: Mapping[str, Any] | None = None, **options: Any
    ) -> Self:
        """The model for an R formula.

        Parameters
        ----------
        formula : str
        data : DataFrame
        env : mapping, optional
            Outside values and functions that the formula may name.
        **options
            The constructor's keywords, but for ``intercept``, which the formula decides.
        """
        if "intercept" in options:
            raise TypeError("To leave out the intercept, add '- 1' to the formula.")
        model = cls(None, None, **options)  # type: ignore[call-arg, arg-type]
        given = model.source
        model.source = FormulaInput(formula, data, given.weights, given.offset, given.subset, env)
        return model

    @named_keywords
    def fit(
        self, cv: Any = 10, seed: int = 1, n_jobs: int | None = None, progress: bool = True
    ) -> R:
        """Fit, and cross-validate unless `cv` is None.

        Parameters
        ----------
        cv : int, "loo", labels, column name, splitter, list of (train, test), or None
        seed : int
            The folds are those that R draws after ``set.seed(seed)``.
        n_jobs : int, optional
            The most threads to use; by default one a core. The answer does not depend on it.
        progress : bool
            Whether a fit that passes two seconds shows a bar in a terminal or notebook.
        """
        if getattr(cv, "ndim", 1) == 2 and cv.shape[1] > 1:
            name = type(self).__name__
            raise PenregError(
                f"fit() takes folds, not data: write {name}(y, x).fit(). For fit(X, y), use the "
                "estimators in penreg.sklearn."
            )
        with working(n_jobs, progress):
            return self._fit(cv, seed)

    def __repr__(self) -> str:
        return f"<{type(self).__name__} model; .fit() gives its results>"

    def _fit(self, cv: Any, seed: int) -> R:
        raise NotImplementedError
