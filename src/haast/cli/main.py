"""The commands and their options."""

import os
import sys
from typing import Annotated

import typer

app = typer.Typer(
    help="Machine learning on endless, changing data streams.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
BAD_INPUT, INTERRUPTED = 2, 130


@app.command()
def evaluate(
    source: Annotated[
        str, typer.Argument(help="A CSV, TSV or ARFF file, - for standard input, or a generator's spec.")
    ],
    model: Annotated[
        list[str] | None,
        typer.Option("--model", "-m", metavar="SPEC", help="A model; repeat to compare.  [default: HoeffdingTree]"),
    ] = None,
    target: Annotated[str | None, typer.Option(metavar="COLUMN", help="The label.  [default: the last column]")] = None,
    drop: Annotated[list[str] | None, typer.Option(metavar="COLUMN", help="Leave a column out; repeatable.")] = None,
    categorical: Annotated[
        list[str] | None, typer.Option(metavar="COLUMN", help="Read a column as categories; repeatable.")
    ] = None,
    header: Annotated[bool | None, typer.Option(help="Whether the first line names the columns.")] = None,
    delimiter: Annotated[str | None, typer.Option(metavar="CHARACTER", help="What separates the cells.")] = None,
    decimal: Annotated[str | None, typer.Option(metavar="CHARACTER", help="The decimal mark.  [default: .]")] = None,
    missing: Annotated[
        list[str] | None, typer.Option(metavar="TEXT", help="What a missing cell says, if not the usual; repeatable.")
    ] = None,
    quoting: Annotated[bool | None, typer.Option(help="Whether double quotes wrap cells.  [default: quoting]")] = None,
    limit: Annotated[int | None, typer.Option(metavar="N", min=0, help="Stop after this many rows.")] = None,
    threads: Annotated[int | None, typer.Option(metavar="N", min=1, help="[default: one per core]")] = None,
    baselines: Annotated[bool, typer.Option(help="Show the majority-class and no-change baselines.")] = True,
    as_json: Annotated[bool, typer.Option("--json", help="Print the report as JSON.")] = False,
) -> None:
    """Test models on each row of a stream and then train them on it. Ctrl-C prints the report so far."""
    from haast.cli.evaluate import run

    options = {"target": target, "drop": drop, "categorical": categorical, "header": header, "delimiter": delimiter}
    options |= {"decimal": decimal, "missing": missing, "quoting": quoting}
    given = {name: value for name, value in options.items() if value is not None}
    if run(source, given, model or ["HoeffdingTree"], limit, threads, baselines, as_json).interrupted:
        raise typer.Exit(INTERRUPTED)


@app.command("list")
def list_all() -> None:
    """List the models and the generators."""
    from haast.cli.catalogue import listing

    print(listing())


@app.command()
def describe(name: Annotated[str, typer.Argument(help="A name from `haast list`.")]) -> None:
    """Show what a model or generator does, and its parameters."""
    from haast.cli.catalogue import description

    print(description(name))


def main() -> None:
    from haast.core.errors import HaastError

    # Haast does no linear algebra, and starting OpenBLAS's threads would take a tenth of a short run.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    try:
        app(prog_name="haast")
    except HaastError as error:
        print(f"haast: {error}", file=sys.stderr)
        sys.exit(BAD_INPUT)
