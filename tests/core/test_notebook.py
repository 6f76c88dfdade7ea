import io
import sys
from types import SimpleNamespace

from penreg.core import work


def test_a_notebook_gets_one_line_of_progress_that_ends_empty(monkeypatch):
    outputs = []

    def display(bundle, raw, display_id):
        outputs.append(texts := [bundle["text/plain"]])
        return SimpleNamespace(update=lambda bundle, raw: texts.append(bundle["text/plain"]))

    stream = type("OutStream", (io.StringIO,), {"__module__": "ipykernel.iostream"})()
    monkeypatch.setattr(sys, "stderr", stream)
    monkeypatch.setitem(sys.modules, "IPython.display", SimpleNamespace(display=display))
    monkeypatch.setattr("penreg.core.progress.QUIET_SECONDS", 0)
    with work.working():
        work.checkpoint(0.5)
    (texts,) = outputs
    assert any("50%" in text for text in texts)
    assert texts[-1] == stream.getvalue() == ""
