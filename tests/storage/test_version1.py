"""Files of version 1 open whole. If this fails, fix the reader and leave the files alone."""

import json
import re
import zipfile
from pathlib import Path

import pandas as pd
import pytest

import penreg
from tests.storage.examples import ENV, as_table, views

FILES = sorted(Path(__file__).with_name("version1").glob("*.penreg"))
MANUAL = Path(__file__).parents[2] / "docs" / "saving.md"


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.stem)
def test_a_committed_file_gives_the_numbers_that_its_fit_gave(path):
    fit, view = penreg.load(path, env=ENV), views(path.stem)
    for key, expected in json.loads(path.with_suffix(".json").read_text()).items():
        found = json.loads(json.dumps(as_table(view[key](fit)).to_dict("split")))
        assert found["columns"] == expected["columns"], key
        assert found["index"] == expected["index"], key
        tables = (pd.DataFrame(each["data"]) for each in (found, expected))
        pd.testing.assert_frame_equal(*tables, rtol=1e-9, atol=1e-11, obj=key)
    assert fit.summary().as_text()


def test_the_files_cover_every_kind_and_the_manual_names_every_field():
    fields, kinds = set(), set()

    def note(entry):
        fields.update(entry)
        kinds.add(entry.get("kind"))
        return entry

    for path in FILES:
        with zipfile.ZipFile(path) as archive:
            json.loads(archive.read("model.json"), object_hook=note)
    assert kinds >= {"penalized", "linear", "subset", "component_regression", "pca", "comparison"}
    assert kinds >= {
        "summary",
        "outside",
        "scale",
        "poly",
        "bs",
        "ns",
        "factor",
        "interaction",
        "cut",
    }
    assert fields - set(re.findall(r"`(\w+)`", MANUAL.read_text("utf-8"))) == {"array"}
