"""Where glmnet stops iterating."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Rule:
    """glmnet's stopping rule.

    Attributes
    ----------
    threshold : ``thresh``. A pass converges when no update gains this share of the null deviance.
    most_passes : ``maxit``, over the whole path.
    most_entered : ``pmax``. The path ends before more columns than this have ever been nonzero.
    screened : ``type.gaussian="naive"``: whether the strong rule picks the columns of a full pass.
        The other families always use it.
    """

    threshold: float = 1e-7
    most_passes: int = 100_000
    most_entered: int | None = None
    screened: bool = True
