"""A document as one ZIP file of JSON and ``.npy`` arrays."""

import errno
import io
import json
import math
import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any, BinaryIO
from zipfile import ZIP_STORED, BadZipFile, ZipFile, ZipInfo

import numpy as np
from numpy.lib import format as npy

from penreg.core.errors import PenregError
from penreg.storage.rules import Record
from penreg.storage.schema import MODEL, VERSION

_HEAD, _BODY = "format.json", "model.json"
#: Where a ZIP file has the name of its first member.
_FIRST_NAME = slice(30, 30 + len(_HEAD))
_AS_IS = {str, int, bool, type(None)}
_OTHER_ARCHIVE = "is not a saved penreg model, but some other ZIP archive."
#: What the standard readers raise for bytes that are not what they should be.
_DAMAGE = (
    BadZipFile,
    EOFError,
    KeyError,
    OSError,
    OverflowError,
    RuntimeError,
    TypeError,
    ValueError,
)


def write(document: Record, path: str | os.PathLike[str]) -> None:
    """Check a document against the schema, and put it in place of any file at `path`."""
    arrays: dict[int, tuple[str, Any]] = {}
    body = json.dumps(_encoded(MODEL(document, {}), "", arrays), allow_nan=False)
    with _replacing(_named(path)) as file, ZipFile(file, "w") as archive:
        # ZipInfo's fixed date makes one fit always give the same bytes.
        archive.writestr(ZipInfo(_HEAD), json.dumps({"format": "penreg", "version": VERSION}))
        archive.writestr(ZipInfo(_BODY), body)
        for name, values in arrays.values():
            with archive.open(ZipInfo(name), "w", force_zip64=values.nbytes > 2**30) as member:
                npy.write_array(member, values, (1, 0), allow_pickle=False)


def read(path: str | os.PathLike[str]) -> Record:
    """The checked document in a file. It takes memory in proportion to the file's true size."""
    with _named(path).open("rb") as file:
        start = file.read(_FIRST_NAME.stop)
        try:
            with ZipFile(file) as archive:
                return _document(archive, os.fstat(file.fileno()).st_size)
        except PenregError as error:
            raise PenregError(f"{path} {error}") from None
        except _DAMAGE as error:
            raise PenregError(f"{path} {_diagnosis(start, error)}") from None


def _named(path: str | os.PathLike[str]) -> Path:
    if not isinstance(path, str | os.PathLike):
        raise PenregError(f"path must be a file's name, not {type(path).__name__}.")
    return Path(path).expanduser()


@contextmanager
def _replacing(path: Path) -> Iterator[BinaryIO]:
    """A new file that takes the place of `path` only once it is whole and on the disk."""
    target = path.resolve()
    if not target.parent.is_dir():
        raise FileNotFoundError(errno.ENOENT, "No such folder", str(path.parent))
    if (existing := target.exists()) and not target.is_file():
        raise PenregError(f"{path} is a folder or a device. Give the name of a file.")
    if existing and not os.access(target, os.W_OK):
        raise PermissionError(errno.EACCES, "The file is read-only", str(path))
    draft = target.with_name(f".penreg-{secrets.token_hex(8)}.tmp")
    try:
        with draft.open("xb") as file:
            if existing:
                shutil.copymode(target, draft)
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def _encoded(value: Any, place: str, arrays: dict[int, tuple[str, Any]]) -> Any:
    """`value` as strict JSON. Each array goes to `arrays` once, named after its first place."""
    if isinstance(value, dict):
        return {
            key: item if type(item) in _AS_IS else _encoded(item, f"{place}/{key}", arrays)
            for key, item in value.items()
        }
    if isinstance(value, tuple) and value:
        return [
            item if type(item) in _AS_IS else _encoded(item, f"{place}/{k}", arrays)
            for k, item in enumerate(value)
        ]
    if isinstance(value, np.ndarray):
        return {"array": arrays.setdefault(id(value), (f"{place[1:]}.npy", value))[0]}
    if isinstance(value, float) and not math.isfinite(value):
        return {"number": str(value)}
    return value


def _document(archive: ZipFile, size: int) -> Record:
    members = archive.infolist()
    if _HEAD not in archive.namelist():
        raise PenregError(_OTHER_ARCHIVE)
    stored = [member for member in members if member.compress_type == ZIP_STORED]
    if sum(max(member.file_size, member.compress_size) for member in stored) > size:
        raise ValueError(f"it claims to hold more than its {size:,} bytes")
    # A later version may compress its other members, and must still be told from damage.
    if archive.getinfo(_HEAD) in stored:
        _check_version(json.loads(archive.read(_HEAD)))
    if len(stored) < len(members):
        raise ValueError("its members have been compressed, and penreg never unpacks any")
    array = cache(lambda name: _array(archive, name))

    def decoded(entry: Record) -> Any:
        if len(entry) == 1 and "array" in entry:
            return array(entry["array"])
        return float(entry["number"]) if len(entry) == 1 and "number" in entry else entry

    return MODEL(json.loads(archive.read(_BODY), object_hook=decoded), {})


def _check_version(head: Any) -> None:
    if not isinstance(head, dict) or head.get("format") != "penreg":
        raise PenregError(_OTHER_ARCHIVE)
    if type(version := head.get("version")) is not int or version < 1:
        raise ValueError("it has no format version")
    if version > VERSION:
        raise PenregError(
            f"has format version {version}, and this release of penreg reads up to {VERSION}. "
            "A newer release wrote it, so upgrade penreg to open it."
        )


def _array(archive: ZipFile, name: str) -> Any:
    """Unlike ``numpy.load``, this holds the shape against the bytes before it allocates."""
    # Read whole first, so that the checksum catches damage before the header is parsed.
    content = archive.read(name)
    if npy.read_magic(member := io.BytesIO(content)) != (1, 0):
        raise ValueError(f"{name} is not an array of .npy version 1.0")
    shape, by_columns, dtype = npy.read_array_header_1_0(member)
    data = memoryview(content)[member.tell() :]
    if dtype.kind not in "fib":
        raise ValueError(f"{name} does not hold plain numbers")
    if math.prod(shape) * dtype.itemsize != len(data):
        raise ValueError(f"{name} claims the shape {shape}, but has {len(data):,} bytes")
    values = np.frombuffer(data, dtype).reshape(shape, order="F" if by_columns else "C")
    return values.astype(dtype.newbyteorder("="))


def _diagnosis(start: bytes, error: Exception) -> str:
    if not start:
        return "is empty."
    if start.startswith(b"\x80"):
        return "is not a saved penreg model. It looks like a pickle, which penreg never opens."
    if not start.startswith(b"PK"):
        return "is not a saved penreg model."
    if isinstance(error, BadZipFile) and "not a zip" in str(error):
        ours = _HEAD.encode().startswith(start[_FIRST_NAME])
        return "is truncated: its end is missing." if ours else "is not a saved penreg model."
    return f"is damaged: {str(error).rstrip('.'):.200}."
