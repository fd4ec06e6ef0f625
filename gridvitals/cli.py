"""The command line. Each module of `commands/` is the command of its name."""

import gc
import sys
from importlib import import_module
from pkgutil import iter_modules

import typer

from gridvitals import commands
from warehouse.errors import UserError

app = typer.Typer(
    help="A predictive-maintenance warehouse for power equipment.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for module in iter_modules(commands.__path__):
    app.command()(getattr(import_module(f"{commands.__name__}.{module.name}"), module.name))


def main() -> None:
    # Importing Dagster, Ibis and Polars makes a million objects that live to the end.
    gc.set_threshold(100_000)
    try:
        app(prog_name="gridvitals")
    except (UserError, OSError) as error:
        sys.exit(f"Error: {error}")
    finally:
        gc.freeze()  # spares the collection at exit
