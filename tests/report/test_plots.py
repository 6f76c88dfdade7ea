import numpy as np
import pytest

from penreg import PenregError
from penreg.report import plots


def test_the_names_of_traces_that_end_together_do_not_overlap():
    coefs = np.outer(1 + np.arange(20) * 1e-3, [0, 1])
    names = [f"name{j}" for j in range(20)]
    ax = plots.traces(plots.axes(), [0, 1], coefs, names, xlabel="x", ylabel="y")
    heights = np.sort([text.get_position()[1] for text in ax.texts])
    low, high = ax.get_ylim()
    assert len(heights) == 20
    assert np.diff(heights).min() > 0.04 * (high - low)
    assert low < heights[0] < heights[-1] < high


def test_only_the_largest_coefficients_get_bars():
    ax = plots.coefficients(None, [str(j) for j in range(100)], -np.arange(100.0))
    assert [bar.get_width() for bar in ax.patches] == list(range(-99, -69))
    assert "30 of 99" in ax.get_xlabel()


def test_a_group_named_with_an_underscore_is_in_the_legend():
    ax = plots.coefficients(None, ["x"], np.ones((1, 2)), groups=["_a", "b"])
    assert [text.get_text().strip() for text in ax.get_legend().texts] == ["_a", "b"]


def test_the_callers_axes_are_used_and_anything_else_is_refused():
    ax = plots.axes()
    assert plots.axes(ax) is ax
    with pytest.raises(PenregError, match="one matplotlib Axes"):
        plots.axes([ax])
