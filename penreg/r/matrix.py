"""R's ``model.matrix``."""

from collections.abc import Mapping
from typing import Any

from penreg import formula
from penreg.r.arguments import r_function
from penreg.r.objects import RFrame


@r_function
def model_matrix(object: str, data: Any, *, env: Mapping[str, Any] | None = None) -> RFrame:
    """R's ``model.matrix``: the columns of a formula, for the rows with no missing value.

    As in R, the intercept comes first, and a factor level that no row has keeps its column. So the
    matrices of a training set and a test set have the same columns.

    Parameters
    ----------
    object : str
        An R formula.
    data : DataFrame
    env : dict, optional
        Outside values and functions that the formula names.

    Examples
    --------
    >>> from penreg import datasets
    >>> from penreg.r import model_matrix
    >>> model_matrix("width ~ length + sex", datasets.load("KidsFeet").head(2))
      (Intercept) length sexG
    0           1   24.4    0
    1           1   25.4    0
    """
    return RFrame(formula.model_matrix(object, data, env=env, keep_unused=True))
