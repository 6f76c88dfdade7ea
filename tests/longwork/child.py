"""Runs a script in a process of its own, as a user would."""

import os
import subprocess
import sys
from pathlib import Path
from textwrap import dedent

import penreg

#: Only so that a fault fails the test instead of hanging the run.
PATIENCE = 300

_PRELUDE = """
import os, signal, sys, threading
import numpy as np
import penreg
from penreg.core import work

signal.signal(signal.SIGINT, signal.default_int_handler)

def ctrl_c():
    os.kill(os.getpid(), signal.SIGINT)
"""


def run(folder, script, **environment):
    path = folder / "script.py"
    path.write_text(_PRELUDE + dedent(script))
    return subprocess.run(
        [sys.executable, path],
        env=os.environ | {"PYTHONPATH": str(Path(penreg.__file__).parents[1])} | environment,
        capture_output=True,
        text=True,
        timeout=PATIENCE,
        check=False,
    )
