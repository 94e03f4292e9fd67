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


Source = Annotated[str, typer.Argument(help="A CSV, TSV or ARFF file, - for standard input, or a generator's spec.")]
Drop = Annotated[list[str] | None, typer.Option(metavar="COLUMN", help="Leave a column out; repeatable.")]
Categorical = Annotated[list[str] | None, typer.Option(metavar="COLUMN", help="Read as categories; repeatable.")]
Header = Annotated[bool | None, typer.Option(help="Whether the first line names the columns.")]
Delimiter = Annotated[str | None, typer.Option(metavar="CHARACTER", help="What separates the cells.")]
Decimal = Annotated[str | None, typer.Option(metavar="CHARACTER", help="The decimal mark.  [default: .]")]
Missing = Annotated[list[str] | None, typer.Option(metavar="TEXT", help="What a missing cell says; repeatable.")]
Quoting = Annotated[bool | None, typer.Option(help="Whether double quotes wrap cells.  [default: quoting]")]
Limit = Annotated[int | None, typer.Option(metavar="N", min=0, help="Stop after this many rows.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
_READ_OPTIONS = "drop", "categorical", "header", "delimiter", "decimal", "missing", "quoting"


@app.command()
def evaluate(
    source: Source,
    model: Annotated[
        list[str] | None,
        typer.Option("--model", "-m", metavar="SPEC", help="A model; repeat to compare.  [default: HoeffdingTree]"),
    ] = None,
    target: Annotated[str | None, typer.Option(metavar="COLUMN", help="The label.  [default: the last column]")] = None,
    drop: Drop = None,
    categorical: Categorical = None,
    header: Header = None,
    delimiter: Delimiter = None,
    decimal: Decimal = None,
    missing: Missing = None,
    quoting: Quoting = None,
    limit: Limit = None,
    threads: Annotated[int | None, typer.Option(metavar="N", min=1, help="[default: one per core]")] = None,
    baselines: Annotated[bool, typer.Option(help="Show the majority-class and no-change baselines.")] = True,
    as_json: AsJson = False,
) -> None:
    """Test models on each row of a stream and then train them on it. Ctrl-C prints the report so far."""
    from haast.cli.evaluate import run
    from haast.cli.sources import open_source
    from haast.core.spec import build

    models = [build(spec) for spec in model or ["HoeffdingTree"]]
    options = dict(zip(_READ_OPTIONS, (drop, categorical, header, delimiter, decimal, missing, quoting), strict=True))
    if run(open_source(source, options | {"target": target}, limit), models, threads, baselines, as_json).interrupted:
        raise typer.Exit(INTERRUPTED)


@app.command()
def detect(
    source: Source,
    delta: Annotated[float | None, typer.Option(help="As in `haast describe FeatureDrift`.")] = None,
    drop: Drop = None,
    categorical: Categorical = None,
    header: Header = None,
    delimiter: Delimiter = None,
    decimal: Decimal = None,
    missing: Missing = None,
    quoting: Quoting = None,
    limit: Limit = None,
    as_json: AsJson = False,
) -> None:
    """Report where the columns of a stream change. It needs no labels."""
    from haast.cli.detect import run
    from haast.cli.sources import open_source

    options = dict(zip(_READ_OPTIONS, (drop, categorical, header, delimiter, decimal, missing, quoting), strict=True))
    if not run(open_source(source, options | {"target": False}, limit), delta, as_json):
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
