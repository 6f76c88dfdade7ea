"""The three places where a peer can run: this Python, R, and adelie's own Python."""

import json
import os
import pickle
import select
import shutil
import subprocess
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse

from benchmarks.timing import REPEAT_FOR, SLOW, PeerError, Timing, capped

ROOT = Path(__file__).parent.parent
RSCRIPT = os.environ.get("PENREG_RSCRIPT") or shutil.which("Rscript")
ADELIE_PYTHON = os.environ.get("PENREG_ADELIE_PYTHON")


@dataclass(eq=False)
class Peer:
    """Another tool doing the same work. Cases that share a Peer share its one timing.

    `run` takes the seconds allowed. `cap` fixes those; otherwise the harness chooses them.
    """

    name: str
    installed: bool
    run: Callable[[float], Timing]
    cap: float | None = None
    timing: Timing | None = None


def in_python(name, call, *, needs="numpy", warm=None):
    """`call()`, which needs the module `needs` and returns an answer that can be pickled.

    `warm()` is not timed: it should import and compile what `call` uses.
    """
    return Peer(name, bool(find_spec(needs)), lambda cap: capped(call, warm, cap))


def in_adelie(call, warm):
    """Like `in_python`, but both functions are pickled and sent to adelie's environment."""

    def run(cap):
        server = _server(ADELIE_PYTHON, "-c", "from benchmarks.timing import serve; serve()")
        pickle.dump((call, warm, cap), server.stdin, protocol=4)
        server.stdin.flush()
        if isinstance(result := pickle.load(server.stdout), PeerError):
            raise result
        return result

    return Peer("adelie", bool(ADELIE_PYTHON), run)


def in_r(name, code, *, setup="", answer="NULL", **data):
    """R `code`, timed after `setup`, with `data` as variables.

    The data are arrays, sparse matrices, frames, Series or scalars. `answer` is an R expression in
    `result`, the value of the code. It comes back through JSON, as lists and dicts.
    """

    def run(cap):
        with tempfile.TemporaryDirectory() as temporary:
            folder = Path(temporary)
            items = {key: _for_r(value, folder) for key, value in data.items()}
            job = {"code": code, "setup": setup, "answer": answer, "data": items}
            job |= {"slow": SLOW, "repeat_for": REPEAT_FOR}
            (folder / "job.json").write_text(json.dumps(job))
            if not _r_finishes(folder, cap):
                return Timing(cap, stopped=True)
            reply = json.loads((folder / "reply.json").read_text())
        if "error" in reply:
            raise PeerError(reply["error"])
        return Timing(reply["seconds"], reply["answer"])

    return Peer(name, bool(RSCRIPT), run)


@cache
def _server(*command):
    """A process that stays up between rows. It ends when this one does, as its input closes."""
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, cwd=ROOT)


def _r_finishes(folder, cap):
    server = _server(RSCRIPT, "benchmarks/serve.R")
    os.write(server.stdin.fileno(), f"{folder}\n".encode())
    said = b""
    while not said.endswith(b"done\n"):
        wait = cap if said.endswith(b"ready\n") else None
        late = not select.select([server.stdout], [], [], wait)[0]
        if late or not (more := os.read(server.stdout.fileno(), 4096)):
            server.kill()
            server.wait()
            _server.cache_clear()
            if late:
                return False
            raise PeerError(f"R ended with code {server.returncode}")
        said += more
    return True


def _for_r(value, folder):
    """Write the arrays in `value` to files, and describe how serve.R puts them together."""
    if isinstance(value, pd.DataFrame):
        return {"kind": "frame", "columns": {str(k): _for_r(v, folder) for k, v in value.items()}}
    if isinstance(value, pd.Series) and value.dtype == "category":
        levels = list(map(str, value.cat.categories))
        return {"kind": "factor", "codes": _for_r(value.cat.codes, folder), "levels": levels}
    if isinstance(value, pd.Series) and value.dtype.kind not in "biuf":
        return {"kind": "text", "factor": _for_r(value.astype("category"), folder)}
    if sparse.issparse(value):
        x = value.tocsc()
        parts = {"rows": x.indices, "starts": x.indptr, "values": x.data}
        return {"kind": "sparse", "shape": x.shape} | {k: _for_r(parts[k], folder) for k in parts}
    if isinstance(value, np.ndarray | pd.Series):
        with tempfile.NamedTemporaryFile(dir=folder, delete=False) as file:
            np.asfortranarray(value, dtype=float).T.tofile(file)
        return {"kind": "array", "file": file.name, "shape": value.shape}
    return {"kind": "plain", "value": value}
