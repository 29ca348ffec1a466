"""The `ketsmith` command. A subcommand imports what it needs only when it runs."""

import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from ketsmith.errors import KetsmithError
from ketsmith.jobs.garbage import collect_garbage_sparingly

app = typer.Typer(
    help="From quantum state vectors to circuits.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
PASSING_ON = {"allow_extra_args": True, "ignore_unknown_options": True}


class Format(StrEnum):
    qasm2 = "qasm2"
    qasm3 = "qasm3"
    python = "python"
    text = "text"


class Aim(StrEnum):
    cnots = "cnots"
    depth = "depth"


# A state such as "-1, 0" looks like an option.
@app.command(context_settings={"ignore_unknown_options": True})
def prepare(
    state: Annotated[
        str,
        typer.Argument(
            help="Amplitudes, kets, stabilisers, a name (ghz:4, dicke:4,2), a file, or - for stdin."
        ),
    ],
    form: Annotated[Format, typer.Option("--format", case_sensitive=False)] = Format.qasm2,
    draw: Annotated[
        Path | None, typer.Option(help="Also draw it to a .png, .pdf or .svg file.")
    ] = None,
    fidelity: Annotated[float, typer.Option(help="The least fidelity to accept.")] = 1.0,
    coupling: Annotated[str | None, typer.Option(help="line, ring, or pairs like 0-1,1-2.")] = None,
    aim: Annotated[
        Aim, typer.Option(case_sensitive=False, help="The fewest CNOTs, or layers of them.")
    ] = Aim.cnots,
    basis: Annotated[str | None, typer.Option(help="The gates to use, like rz,sx,cz.")] = None,
    pad: Annotated[bool, typer.Option("--pad", help="Fill with zeros to a power of two.")] = False,
    seed: Annotated[int, typer.Option(min=0)] = 0,
    timeout: Annotated[
        float | None, typer.Option(help="Seconds until it answers. Above 30, it tries harder.")
    ] = None,
    as_json: Annotated[
        bool, typer.Option("--json", help="Print the circuit and its facts as JSON.")
    ] = False,
    model: Annotated[
        Path | None,
        typer.Option(help="Ask a model: results/<study>/runs/<run>, or an exported one."),
    ] = None,
    samples: Annotated[
        int | None, typer.Option(min=1, max=10_000, help="Circuits to ask it for; 50 by default.")
    ] = None,
    refine: Annotated[
        bool, typer.Option("--refine", help="Fit the angles of its best circuit.")
    ] = False,
) -> None:
    """Print a short, verified circuit that prepares STATE. Qubit 0 is the rightmost bit."""
    from ketsmith.commands import prepare as command
    from ketsmith.states.checked import checked_state
    from ketsmith.synthesis.preparation import synthesise
    from ketsmith.synthesis.readable.basis import read_basis

    if model and (fidelity != 1 or coupling or timeout):
        raise KetsmithError("a model knows no --fidelity, --coupling or --timeout; leave them out.")
    if model and (aim != Aim.cnots or basis):
        raise KetsmithError("a model knows no --aim or --basis; leave them out.")
    if not model and (samples or refine):
        raise KetsmithError("--samples and --refine go with --model.")
    if draw:
        command.check_picture(draw)
    gates = None if basis is None else read_basis(basis)
    target, norm = checked_state(command.read_argument(state, pad), pad)
    if model:
        from ketsmith.commands.ask_model import ask_model

        result = ask_model(model, target, samples or 50, seed, refine)
    else:
        report = command.ProgressLines()
        result = synthesise(target, fidelity, coupling, seed, timeout, report, aim.value, gates)
    command.show(result, norm, form.value, as_json, gates)
    if draw:
        command.draw(result, draw)


@app.command()
def init(directory: Path) -> None:
    """Make a folder in which `snakemake` runs the installed workflow."""
    from ketsmith.commands.init import init_project

    init_project(directory)
    typer.echo(f"Ready. Run the laptop study with: cd {directory} && snakemake -c all")


@app.command()
def export(
    run: Annotated[Path, typer.Argument(help="results/<study>/runs/<run>")], directory: Path
) -> None:
    """Write a fine-tuned model as a Hugging Face folder, with a model card."""
    from ketsmith.commands import export as command

    typer.echo(command.export(run, directory))


@app.command(context_settings=PASSING_ON)
def check(context: typer.Context) -> None:
    """Try the cluster and each base model with short jobs. Takes Snakemake's arguments."""
    from ketsmith.commands import check as command

    report, passed = command.check(context.args)
    typer.echo(report)
    raise typer.Exit(0 if passed else 1)


@app.command(context_settings=PASSING_ON)
def plan(context: typer.Context) -> None:
    """Price what Snakemake would run. Takes Snakemake's arguments, such as --profile."""
    from ketsmith.commands.dry_run import dry_run
    from ketsmith.study.cost import describe_cost

    typer.echo(describe_cost(dry_run(context.args)))


@app.command(context_settings=PASSING_ON)
def report(context: typer.Context) -> None:
    """Write a report of what is finished so far. Takes Snakemake's arguments."""
    from ketsmith.commands.dry_run import dry_run
    from ketsmith.commands.partial_report import write_partial_report

    typer.echo(write_partial_report(dry_run(context.args)))


@app.command(context_settings=PASSING_ON)
def accept(
    context: typer.Context,
    stages: Annotated[str, typer.Argument(help="Such as train, or train,sample, or all.")],
    replaces: Annotated[
        list[str] | None,
        typer.Option(metavar="VERSION", help="The code that was refactored, if that is in doubt."),
    ] = None,
) -> None:
    """Declare that a change to the code of STAGES leaves their results as they are."""
    from ketsmith.commands.accept import accept_refactor
    from ketsmith.commands.dry_run import dry_run

    typer.echo(accept_refactor(dry_run(context.args), stages.split(","), replaces or []))


def main() -> None:
    collect_garbage_sparingly()
    try:
        sys.exit(app(standalone_mode=False))
    except typer.TyperException as error:
        sys.exit(
            error.format_message() if len(sys.argv) == 1 else f"Error: {error.format_message()}"
        )
    except typer.Abort:
        sys.exit(130)
    except KetsmithError as error:
        sys.exit(f"Error: {error}")
