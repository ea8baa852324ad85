"""The command's arguments and its help."""

import argparse
from importlib.metadata import PackageNotFoundError, version

from glmstab.cli.output import FORMATS, TABLES

_EXAMPLE = """example:
  glmstab run 'y ~ age * trt | aic, B=500, cluster=clinic' --example clinics"""


def command_line() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="glmstab",
        description="Stability of GLM term selection, and performance corrected for optimism.",
        epilog=_EXAMPLE,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=f"glmstab {_version()}")
    commands = parser.add_subparsers(dest="command", required=True)

    run = commands.add_parser("run", help="repeat a procedure on resamples, and print the summary or a table")
    _add_input(run)
    output = run.add_argument_group("output")
    output.add_argument("--table", choices=TABLES, metavar="NAME", help=f"one whole table: {', '.join(TABLES)}")
    output.add_argument("--exp", action="store_true", help="odds, rate or hazard ratios, in table or effects")
    output.add_argument("--format", choices=FORMATS, help="default: by the extension of --output, else text")
    output.add_argument("--output", metavar="FILE", help="write here; a failed run leaves the file as it was")
    output.add_argument("--save", metavar="FILE", help="store the result for `glmstab.load`, also after an interrupt")
    run.add_argument("--jobs", type=int, metavar="N", help="workers; -1 is one per core (default: as the job needs)")

    _add_input(commands.add_parser("check", help="explain a procedure, check it against the data, and run nothing"))

    port = commands.add_parser("from-r", help="print the procedure that an R script states")
    port.add_argument("script", metavar="FILE", help="an R script or an R Markdown document; - is standard input")
    port.add_argument("--analysis", metavar="WHICH", help="of several, its number or the name that it is assigned to")
    port.add_argument("--encoding", metavar="NAME", default="utf-8", help="if its names are in another than UTF-8")

    options = commands.add_parser("options", help="list the options of a procedure")
    options.add_argument("--format", choices=("text", "markdown"), default="text")
    return parser


def _add_input(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("procedure", metavar="PROCEDURE", help="'formula | option, option, ...', in single quotes")
    parser.add_argument(
        "file",
        metavar="FILE",
        nargs="?",
        help="CSV, TSV, Excel, Parquet, Stata, SPSS, SAS or R data; - is standard input",
    )
    data = parser.add_argument_group("data")
    data.add_argument("--example", metavar="NAME", help="a built-in data set, such as clinics, in place of FILE")
    data.add_argument("--sheet", metavar="NAME", help="the sheet of a workbook, or the data frame of an .RData file")
    data.add_argument(
        "--missing", metavar="TEXT", action="append", default=[], help="a cell that means missing; may be repeated"
    )
    data.add_argument("--decimal", choices=(".", ","), metavar="MARK", help="the decimal mark, . or ,")
    data.add_argument("--encoding", metavar="NAME", help="for text in neither Unicode nor Windows-1252")


def _version() -> str:
    try:
        return version("glmstab")
    except PackageNotFoundError:
        return "(not installed)"
