"""The only global state in penreg: R's random stream and R's printing options."""

from dataclasses import dataclass, replace
from random import SystemRandom

from penreg.core.checks import count
from penreg.core.random import RandomStream
from penreg.r.arguments import r_function


@dataclass(frozen=True)
class Options:
    """The settings that R's printouts depend on."""

    digits: int = 7
    width: int = 80

    @property
    def brief(self) -> int:
        """The digits in R's printouts of models, which show three fewer than asked."""
        return max(3, self.digits - 3)


_options = Options()
_stream = RandomStream(SystemRandom().getrandbits(31))


def stream() -> RandomStream:
    """The stream that every function here draws from. Ask again after each `set_seed`."""
    return _stream


@r_function
def set_seed(seed: int | None, *, sample_kind: str | None = None) -> None:
    """Restart the random stream: R's ``set.seed``.

    Parameters
    ----------
    seed : int or None
        None starts from an unpredictable state, as a new process does.
    sample_kind : {"Rejection", "Rounding"}, optional
        "Rounding" gives the samples and folds of R before 3.6. As in R, the choice stays in force
        through later calls that do not name one.

    Examples
    --------
    >>> from penreg.r import sample, set_seed
    >>> set_seed(1)
    >>> sample(10).tolist()
    [9, 4, 7, 1, 2, 5, 3, 10, 6, 8]
    """
    global _stream
    kind = _stream.sample_kind if sample_kind is None else sample_kind
    _stream = RandomStream(
        SystemRandom().getrandbits(31) if seed is None else seed,
        "Rejection" if kind == "default" else kind,
    )


def settings() -> Options:
    """The options now in force."""
    return _options


@r_function
def options(*, digits: int | None = None, width: int | None = None) -> None:
    """Set how results print: R's ``options``.

    Parameters
    ----------
    digits : int, optional
        Significant digits, from 1 to 22. It starts at 7.
    width : int, optional
        Characters on a line, from 10 to 10,000. It starts at 80.

    Examples
    --------
    >>> import pandas as pd
    >>> from penreg.r import options, scale
    >>> options(digits=3)
    >>> scale(pd.Series([1, 2, 4]))
    [1] -0.873 -0.218  1.091
    >>> options(digits=7)
    """
    global _options
    _options = replace(
        _options,
        digits=_options.digits if digits is None else count("digits", digits, 1, 22),
        width=_options.width if width is None else count("width", width, 10, 10_000),
    )
