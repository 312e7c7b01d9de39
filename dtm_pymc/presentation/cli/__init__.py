"""The ``dtm`` command."""

import atexit
import gc
import io
import sys

from dtm_pymc.errors import InputError
from dtm_pymc.presentation.cli.commands import app


def main() -> None:
    """Run the command. Bad input ends it with one line and status 2."""
    # The libraries make many objects that last, and searching them for cycles, during the imports
    # and again at exit, would take a quarter of a short command's time.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):  # a Windows pipe cannot spell every team's name
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app(prog_name="dtm")
    except InputError as error:
        print("Error:", " ".join(str(error).splitlines()), file=sys.stderr)
        sys.exit(2)
