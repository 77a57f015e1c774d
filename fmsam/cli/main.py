"""The table of commands, and the one place where errors become messages."""

import sys

import typer

from fmsam.cli.clips import convert, info
from fmsam.cli.download import download
from fmsam.cli.evaluate import evaluate
from fmsam.cli.export import export
from fmsam.cli.map import map_joints
from fmsam.cli.predict import models, predict
from fmsam.cli.train import train
from fmsam.errors import FmsamError

app = typer.Typer(
    help="Forecast human motion.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)

# Commands, one line each.
app.command()(info)
app.command()(convert)
app.command("map")(map_joints)
app.command()(evaluate)
app.command()(download)
app.command()(predict)
app.command()(train)
app.command()(models)
app.add_typer(export, name="export")


def main() -> None:
    try:
        app()
    except (FmsamError, OSError) as error:
        sys.exit(f"fmsam: {error}")
