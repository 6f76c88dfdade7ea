"""Write the fixtures of the present format: ``python -m tests.storage.make_fixtures``.

The expected numbers come from the fits themselves, not from their files. A released version's
folder is a promise, so this refuses to touch one that exists.
"""

import json
from pathlib import Path

from penreg.storage.schema import VERSION
from tests.storage.examples import MAKERS, example, save_example, seen


def main():
    folder = Path(__file__).with_name(f"version{VERSION}")
    folder.mkdir()
    for name in MAKERS:
        save_example(name, folder / f"{name}.penreg")
        tables = seen(name, example(name))
        lines = [f"{json.dumps(k)}: {json.dumps(t.to_dict('split'))}" for k, t in tables.items()]
        (folder / f"{name}.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    main()
