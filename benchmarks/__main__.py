"""``python -m benchmarks [pattern]``: run the workloads and print a Markdown table as they end."""

import argparse
import os
import pkgutil
import platform
import re
import subprocess
import sys
import time
import traceback
from collections import Counter
from importlib import import_module, metadata
from pathlib import Path

from benchmarks import suites
from benchmarks.harness import WORKLOADS, Case, Row, measure, milliseconds
from benchmarks.peers import ADELIE_PYTHON, RSCRIPT

HEADS = ("Workload", "penreg, ms", "Peers, ms", "Ratio (target)", "Peak MB of limit", "Answer")
VERDICTS = {True: "met", False: "**MISSED**", None: "not measured"}
PACKAGES = (
    "penreg",
    "numpy",
    "scipy",
    "pandas",
    "numba",
    "scikit-learn",
    "celer",
    "skglm",
    "ikpls",
)


def main():
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument("pattern", nargs="?", default="", help="a regex for 'suite: workload'")
    parser.add_argument("--list", action="store_true", help="print the names and run nothing")
    parser.add_argument("--peers", default="", help="a regex for the peers to run, or 'none'")
    parser.add_argument("--patience", type=float, default=1, help="multiplies the peers' caps")
    options = parser.parse_args()
    chosen = {name: work for name, work in discover() if re.search(options.pattern, name)}
    if not chosen:
        parser.error(f"no workload matches {options.pattern!r}; --list prints them all")
    if options.list:
        print("\n".join(chosen))
        return 0
    print(f"{machine()}\n\n{', '.join(versions())}.\n\n{line(HEADS)}\n{line(['---'] * len(HEADS))}")
    start, verdicts, failures = time.perf_counter(), Counter(), 0
    for name, work in chosen.items():
        for row in rows(work, options):
            print(line(cells(name.partition(": ")[2], row)), flush=True)
            verdicts.update(met for _, met in filter(None, [*row.goals, row.memory]))
            failures += row.failed
    print(
        f"\nTargets: {verdicts[True]} met, {verdicts[False]} missed, {verdicts[None]} not measured."
        f" Rows that failed: {failures}. The run took {time.perf_counter() - start:,.0f} s."
    )
    return int(failures > 0)


def discover():
    for suite in pkgutil.iter_modules(suites.__path__):
        WORKLOADS.clear()
        import_module(f"{suites.__name__}.{suite.name}")
        yield from ((f"{suite.name}: {name}", work) for name, work in WORKLOADS.items())


def rows(work, options):
    """A workload's rows. One that breaks becomes a failed row, so that the run goes on."""
    try:
        for item in work():
            yield measure(item, options.peers, options.patience) if isinstance(item, Case) else item
    except Exception as error:
        traceback.print_exc()
        yield Row(answer=f"FAILED: {error!r}", failed=True)


def cells(name, row):
    def judged(goals):
        return "; ".join(f"{text} {VERDICTS[met]}" for text, met in filter(None, goals))

    seconds = "" if row.seconds is None else milliseconds(row.seconds)
    title = f"{name}, {row.label}" if row.label else name
    return title, seconds, row.peers, judged(row.goals), judged([row.memory]), row.answer


def line(texts):
    return "| " + " | ".join(" ".join(text.replace("|", "/").split()) for text in texts) + " |"


def machine():
    info = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.*)", info.read_text() if info.exists() else "")
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    return (
        f"{model[1] if model else platform.machine()}, {os.cpu_count()} cores, {memory:.0f} GiB, "
        f"{platform.system()}; load average {os.getloadavg()[0]:.1f} at the start."
    )


def versions():
    yield f"Python {platform.python_version()}"
    for package in PACKAGES:
        yield from [f"{package} {d.version}" for d in metadata.distributions(name=package)][:1]
    if ADELIE_PYTHON:
        code = "from importlib.metadata import version; print('adelie', version('adelie'))"
        yield subprocess.check_output([ADELIE_PYTHON, "-c", code], text=True).strip()
    if RSCRIPT:
        code = """cat("R", format(getRversion()))
        for (p in c("glmnet", "leaps", "pls")) cat(",", p, format(packageVersion(p)))"""
        yield subprocess.check_output([RSCRIPT, "-e", code], text=True)


if __name__ == "__main__":
    sys.exit(main())
