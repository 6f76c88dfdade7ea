"""Compare cv_glmnet with live R on seeded random problems.

    python -m tests.r.differential.run answers.jsonl --count 500 --rscript Rscript

R's answers are added to the file, so that R solves each problem once. The run prints every
problem that is off by more than the tolerance, and the worst gap among the rest.
"""

import argparse
import json
import subprocess
import tempfile
from collections import Counter
from pathlib import Path

from penreg import PenregError
from tests.r.differential import problems

TOLERANCE = 1e-7
SCRIPT = Path(__file__).parent / "reference/answer.R"


def r_answers(file, seeds, rscript):
    def read():
        lines = file.read_text().splitlines() if file.exists() else []
        return {record["seed"]: record["answer"] for record in map(json.loads, lines)}

    if missing := sorted(set(seeds) - set(read())):
        with tempfile.TemporaryDirectory() as folder:
            asked = Path(folder, "problems.jsonl")
            asked.write_text("".join(json.dumps(problems.for_r(seed)) + "\n" for seed in missing))
            subprocess.run([rscript, SCRIPT, asked, file], check=True)
    return read()


def describe(seed):
    arguments = problems.problem(seed)
    x = arguments.pop("x")
    words = [k if getattr(v, "ndim", 0) else f"{k}={v}" for k, v in arguments.items()]
    return f"{seed}: {type(x).__name__} {x.shape} y{arguments['y'].shape[1:]} {' '.join(words[1:])}"


def without_r(seed):
    """What becomes of a problem on which R stops with an error."""
    try:
        problems.answer(seed)
    except PenregError as error:
        return "refused by both", str(error)
    return "fitted, where R fails", "a full result"


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("answers", type=Path)
    parser.add_argument("--count", type=int, default=500)
    parser.add_argument("--seeds", type=int, nargs="+", help="these, in place of the first COUNT")
    parser.add_argument("--rscript", default="Rscript")
    options = parser.parse_args()
    seeds = options.seeds or range(options.count)
    expected, outcomes, worst = r_answers(options.answers, seeds, options.rscript), Counter(), 0
    for seed in seeds:
        if "error" in expected[seed]:
            outcome, detail = without_r(seed)
        else:
            gaps = problems.gaps(problems.answer(seed), expected[seed])
            detail = " ".join(f"{k}={gap:.0e}" for k, gap in gaps.items() if gap > TOLERANCE)
            outcome = "missed" if detail else "agreed"
            worst = worst if detail else max(worst, *gaps.values())
        outcomes[problems.problem(seed)["family"], outcome] += 1
        if detail:
            print(f"{describe(seed)}\n    {outcome}: {detail}", flush=True)
    for (family, outcome), count in sorted(outcomes.items()):
        print(f"{family} {outcome}: {count}")
    print(f"The worst gap among those that agreed is {worst:.0e}.")


if __name__ == "__main__":
    main()
