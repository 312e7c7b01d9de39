import io
import time

import nbclient
import nbformat
import pytest

from dtm_pymc import progress
from dtm_pymc.progress import track, working


class Screen(io.StringIO):
    def isatty(self):
        return True

    def wait_for(self, text):
        deadline = time.monotonic() + 10
        while text not in self.getvalue():
            assert time.monotonic() < deadline
            time.sleep(0.005)


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(progress, "PATIENCE", 0.01)
    monkeypatch.setattr(progress, "REFRESH", 0.01)


def test_quick_work_shows_nothing(monkeypatch):
    monkeypatch.setattr("sys.stderr", screen := Screen())
    assert list(track(range(3), "Counting")) == [0, 1, 2]
    assert not screen.getvalue()


def test_a_pipe_shows_nothing(impatient, capsys):
    with working("Fitting"):
        time.sleep(0.05)
    assert not capsys.readouterr().err


def test_only_the_outermost_shows_and_the_line_is_cleared(impatient, monkeypatch):
    monkeypatch.setattr("sys.stderr", screen := Screen())
    for done in track(range(2), "Outer"):
        with working("Inner"):
            screen.wait_for(f"{done} of 2")
    assert "Inner" not in screen.getvalue()
    assert screen.getvalue().split("\r")[-2].isspace()


def test_work_of_unknown_length_after_work_that_failed(impatient, monkeypatch):
    monkeypatch.setattr("sys.stderr", screen := Screen())
    with pytest.raises(ZeroDivisionError):
        [1 / n for n in track([0, 1], "Failing")]
    with working("Fitting") as step:
        screen.wait_for("Fitting: 0:0")
        step()
        screen.wait_for("Fitting: step 1, 0:0")


@pytest.mark.slow
def test_a_notebook_shows_a_line():
    code = (
        "import time; from dtm_pymc import progress; progress.PATIENCE = 0.01\n"
        "with progress.working('Fitting'): time.sleep(0.5)"
    )
    seen = []

    class Client(nbclient.NotebookClient):
        def process_message(self, message, *rest):
            seen.append(message["content"].get("data", {}).get("text/plain"))
            return super().process_message(message, *rest)

    Client(nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(code)])).execute()
    lines = [text for text in seen if text is not None]
    assert lines[1].startswith("Fitting: 0:0")
    assert lines[-1] == ""
