"""The commands, one to a module, each a function of the module's name.

A command loads what it needs when it runs, so that ``--help`` is immediate. It hands all its
arguments to a `Job`, which picks out the shared ones.
"""

from importlib import import_module

from typer import Typer

COMMANDS = (
    "read",
    "fit",
    "forecast",
    "season",
    "tournament",
    "compare",
    "report",
    "reproduce",
    "fetch",
)

app = Typer(
    help="Rate teams and forecast matches from results.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
for name in COMMANDS:
    app.command()(getattr(import_module(f"{__name__}.{name}"), name))
