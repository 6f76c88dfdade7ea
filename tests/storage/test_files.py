"""Saving never harms the old file, and loading refuses whatever is not a whole, known file."""

import io
import json
import os
import pickle
import struct
import zipfile

import numpy as np
import pytest
from numpy.lib import format as npy

import penreg
from penreg import PenregError
from tests.storage.examples import example

COEFFICIENTS = "fit/blends/0/path/coefficients.npy"


@pytest.fixture
def path(tmp_path):
    example("lasso").save(tmp_path / "fit.penreg")
    return tmp_path / "fit.penreg"


def rewrite(path, name, change, **options):
    with zipfile.ZipFile(path) as archive:
        members = {each: archive.read(each) for each in archive.namelist()}
    members[name] = change(members[name])
    with zipfile.ZipFile(path, "w", **options) as archive:
        for each, data in members.items():
            archive.writestr(each, data)


def edit_model(path, edit):
    def change(data):
        edit(model := json.loads(data))
        return json.dumps(model)

    rewrite(path, "model.json", change)


@pytest.mark.parametrize("error", [OSError("No space left on device"), KeyboardInterrupt()])
@pytest.mark.parametrize("step", [(npy, "write_array"), (os, "fsync"), (os, "replace")])
def test_a_failed_or_interrupted_save_leaves_only_the_old_file(path, monkeypatch, step, error):
    before, other = path.read_bytes(), example("step")

    def fail(*_, **__):
        raise error

    monkeypatch.setattr(*step, fail)
    with pytest.raises(type(error)):
        other.save(path)
    assert path.read_bytes() == before
    assert list(path.parent.iterdir()) == [path]


@pytest.mark.skipif(os.name != "posix", reason="needs links and modes")
def test_saving_again_keeps_a_link_and_the_files_permissions(path):
    path.chmod(0o600)
    (link := path.with_name("latest")).symlink_to(path)
    example("step").save(str(link))
    assert link.is_symlink()
    assert path.stat().st_mode & 0o777 == 0o600
    assert repr(penreg.load(path)) == repr(example("step"))


def test_a_place_that_cannot_take_a_file_is_named(tmp_path):
    with pytest.raises(FileNotFoundError, match="absent"):
        example("lasso").save(tmp_path / "absent" / "fit.penreg")
    with pytest.raises(PenregError, match="is a folder"):
        example("lasso").save(tmp_path)
    with pytest.raises(PenregError, match="file's name"):
        example("lasso").save(io.BytesIO())
    with pytest.raises(FileNotFoundError, match="absent"):
        penreg.load(tmp_path / "absent")
    assert not list(tmp_path.iterdir())


def test_a_file_cut_anywhere_is_called_truncated(path):
    whole = path.read_bytes()
    for length in [2, 35, *range(50, len(whole), 199), len(whole) - 1]:
        path.write_bytes(whole[:length])
        with pytest.raises(PenregError, match="truncated"):
            penreg.load(path)


def test_a_changed_byte_is_refused_or_harmless(path):
    whole, refused = path.read_bytes(), 0
    places = range(0, len(whole), 53)
    for place in places:
        path.write_bytes(whole[:place] + bytes([whole[place] ^ 0x55]) + whole[place + 1 :])
        try:
            penreg.load(path).save(path)
        except PenregError:
            refused += 1
        else:
            assert path.read_bytes() == whole
    assert refused > len(places) / 2


def other_arrays():
    np.savez(buffer := io.BytesIO(), x=np.arange(3))
    return buffer.getvalue()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "is empty"),
        (b"wage,age\n1,2\n", "is not a saved penreg model"),
        (pickle.dumps({"a": 1}), "looks like a pickle"),
        (other_arrays(), "some other ZIP"),
    ],
    ids=["empty", "csv", "pickle", "npz"],
)
def test_a_foreign_file_is_named_as_such(path, content, message):
    path.write_bytes(content)
    with pytest.raises(PenregError, match=f"fit.penreg .*{message}"):
        penreg.load(path)


def test_a_newer_format_asks_for_a_newer_release(path):
    rewrite(path, "model.json", lambda _: "anything at all")
    rewrite(path, "format.json", lambda _: '{"format": "penreg", "version": 2}')
    with pytest.raises(PenregError, match=r"format version 2.*upgrade penreg"):
        penreg.load(path)


def test_an_array_that_claims_a_huge_shape_is_refused(path):
    header = {"descr": "<f8", "fortran_order": False, "shape": (10**9, 10**6)}
    npy.write_array_header_1_0(buffer := io.BytesIO(), header)
    rewrite(path, COEFFICIENTS, lambda _: buffer.getvalue())
    with pytest.raises(PenregError, match="claims the shape"):
        penreg.load(path)


def test_a_member_that_claims_a_huge_size_is_refused(path):
    data = bytearray(path.read_bytes())
    struct.pack_into("<II", data, data.rindex(b"PK\x01\x02") + 20, 2**31, 2**31)
    path.write_bytes(data)
    with pytest.raises(PenregError, match="claims to hold more"):
        penreg.load(path)


def test_compressed_members_are_never_unpacked(path):
    rewrite(path, "model.json", lambda data: data, compression=zipfile.ZIP_DEFLATED)
    with pytest.raises(PenregError, match="compressed"):
        penreg.load(path)


def test_an_array_of_pickled_objects_is_never_opened(path):
    np.save(buffer := io.BytesIO(), np.array([{}], dtype=object))
    rewrite(path, COEFFICIENTS, lambda _: buffer.getvalue())
    with pytest.raises(PenregError, match="plain numbers"):
        penreg.load(path)


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda model: model.update(kind="os.getcwd"), "kind is not one of"),
        (lambda model: model["fit"].pop("blends"), "fit.blends is missing"),
        (lambda model: model["fit"].update(blend=1), "fit.blend is not a whole number from 0 to 0"),
        (lambda model: model["rows"].update(used="many"), "rows.used is not a whole number"),
        (lambda model: model["design"]["names"].append("z"), "fit.deviations has 8 entries"),
        (lambda model: model["fit"].update(lower={"array": "absent.npy"}), "absent.npy"),
    ],
)
def test_a_document_that_breaks_the_schema_is_refused_by_field(path, edit, message):
    edit_model(path, edit)
    with pytest.raises(PenregError, match=f"is damaged: .*{message}"):
        penreg.load(path)


def test_an_expression_in_a_file_reaches_only_the_functions_of_formulas(path):
    edit_model(path, lambda model: model["design"]["variables"][0].update(source="os.getcwd()"))
    with pytest.raises(PenregError, match=r"no function os\.getcwd"):
        penreg.load(path).predict({"age": [30], "educ": [12], "sex": ["F"], "one": [1]})


def test_a_field_that_a_later_release_adds_is_ignored(path):
    edit_model(path, lambda model: model["fit"].update(comment="new"))
    assert penreg.load(path).params.equals(example("lasso").params)
