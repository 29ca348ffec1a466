"""The `ketsmith` command. A subcommand imports what it needs only when it runs."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from ketsmith.errors import KetsmithError

app = typer.Typer(
    help="From quantum state vectors to circuits.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
PASSING_ON = {"allow_extra_args": True, "ignore_unknown_options": True}


@app.command()
def init(directory: Path) -> None:
    """Make a folder in which `snakemake` runs the installed workflow."""
    from ketsmith.commands.init import init_project

    init_project(directory)
    typer.echo(f"Ready. Run the laptop study with: cd {directory} && snakemake -c all")


@app.command(context_settings=PASSING_ON)
def plan(context: typer.Context) -> None:
    """Price what Snakemake would run. Takes Snakemake's arguments, such as --profile."""
    from ketsmith.commands.cost import describe_cost
    from ketsmith.commands.dry_run import dry_run

    typer.echo(describe_cost(*dry_run(context.args)))


@app.command(context_settings=PASSING_ON)
def report(context: typer.Context) -> None:
    """Write a report of what is finished so far. Takes Snakemake's arguments."""
    from ketsmith.commands.dry_run import dry_run
    from ketsmith.commands.partial_report import write_partial_report

    typer.echo(write_partial_report(dry_run(context.args)[0]))


@app.command(context_settings=PASSING_ON)
def accept(
    context: typer.Context,
    stages: Annotated[str, typer.Argument(help="Such as train, or train,sample, or all.")],
) -> None:
    """Declare that a change to the code of STAGES leaves their results as they are."""
    from ketsmith.commands.accept import accept_refactor
    from ketsmith.commands.dry_run import dry_run

    typer.echo(accept_refactor(dry_run(context.args)[0], stages.split(",")))


def main() -> None:
    try:
        app()
    except KetsmithError as error:
        sys.exit(f"Error: {error}")
