import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from penreg import PenregError, datasets

R = json.loads((Path(__file__).parent / "reference/datasets.json").read_text())


@pytest.mark.parametrize("name", datasets.NAMES)
def test_a_data_set_has_rs_columns_values_and_levels(name):
    data, expected = datasets.load(name), R[name]
    assert list(data) == list(expected["checksums"])
    assert (len(data), data.isna().sum().sum()) == (expected["rows"], expected["missing"])
    for column, values in data.items():
        if column in expected["levels"]:
            assert list(values.cat.categories) == expected["levels"][column]
            values = values.cat.codes.astype(int) + 1
        checksum = np.nansum(values * np.arange(1, len(data) + 1))
        assert checksum == pytest.approx(expected["checksums"][column], rel=1e-14)


def test_named_rows_keep_their_names_and_numbered_rows_count_from_zero():
    hitters = datasets.load("Hitters")
    assert list(hitters.index[[0, -1]]) == R["Hitters"]["ends"]
    assert hitters.index.name is None
    assert datasets.load("CPS85").index.equals(pd.RangeIndex(534))


def test_editing_one_copy_leaves_the_next_alone():
    first = datasets.load("SAT")
    first.loc[0, "sat"] = 0
    assert datasets.load("SAT").sat[0] == 1029


def test_a_misspelt_name_gets_a_suggestion():
    with pytest.raises(PenregError, match="Did you mean 'Hitters'"):
        datasets.load("hitters")
