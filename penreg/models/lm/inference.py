"""The t and F distributions, and tests of the residuals."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from penreg.core import checks
from penreg.core.arrays import Floats
from penreg.core.errors import PenregError

#: With fewer residuals than this, the omnibus test is not defined.
_LEAST_RESIDUALS = 8


def t_tails(t: Floats, df: int) -> Floats:
    """The two-sided p-values of t statistics."""
    from scipy.special import stdtr

    return 2 * stdtr(df or np.nan, -np.abs(t))


def t_multiplier(level: float, df: int) -> float:
    """How many standard errors an interval of this coverage reaches on each side."""
    from scipy.special import stdtrit

    return float(stdtrit(df or np.nan, (1 + level) / 2))


def f_test(gain: Any, df: Any, variance: float, df_resid: int) -> tuple[Any, Any]:
    """The F statistics and p-values for sums of squares with `df` degrees of freedom."""
    from scipy.special import fdtrc

    counted = np.where(df, df, np.nan)
    with np.errstate(divide="ignore", invalid="ignore"):
        f = gain / counted / variance
    f = np.where(f >= 0, f, np.nan)
    return f, fdtrc(np.abs(counted), df_resid or np.nan, f)


def share(name: str, value: object, example: float) -> float:
    """`value`, if it lies strictly between 0 and 1."""
    result = checks.number(name, value)
    if not 0 < result < 1:
        raise PenregError(f"{name} must lie between 0 and 1, such as {example}, not {value!r}.")
    return result


@dataclass(frozen=True)
class ResidualTests:
    """What a summary says of the weighted residuals. None of it reveals a row."""

    omnibus: float
    omnibus_p: float
    skew: float
    kurtosis: float
    durbin_watson: float
    jarque_bera: float
    jarque_bera_p: float

    @staticmethod
    def of(residuals: Floats) -> "ResidualTests | None":
        """statsmodels' tests; None if the residuals are too few or do not vary."""
        if len(residuals) < _LEAST_RESIDUALS or np.ptp(residuals) <= 1e-9 * abs(residuals[0]):
            return None
        from statsmodels.stats import stattools

        scaled = residuals / np.abs(residuals).max()
        jarque_bera, jarque_bera_p, skew, kurtosis = stattools.jarque_bera(scaled)
        omnibus, omnibus_p = stattools.omni_normtest(scaled)
        serial = stattools.durbin_watson(scaled)
        values = omnibus, omnibus_p, skew, kurtosis, serial, jarque_bera, jarque_bera_p
        return ResidualTests(*map(float, values))
