"""What each of `run`, `check`, `from-r` and `options` does."""

import argparse
import io
import os
import sys
import warnings
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from glmstab import api
from glmstab.api.data import with_names
from glmstab.binding.schemes import build_scheme
from glmstab.binding.wiring import Extras, bind, design_for
from glmstab.cli.arguments import command_line
from glmstab.cli.output import RATIOS, choose_format, render
from glmstab.document import Code, Document, Facts, Notes
from glmstab.errors import GlmstabError
from glmstab.language import MAX_LENGTH
from glmstab.procedure import Procedure, Simulated, in_words, options_help, options_page, parse
from glmstab.readers.files import read_data
from glmstab.readers.request import Request
from glmstab.report import facts
from glmstab.report.saving import save_text
from glmstab.results import Result

_INTERRUPTED, _PIPE_CLOSED = 130, 141  # what a shell reports for those signals
_LONGEST_SCRIPT = 4 * MAX_LENGTH + 4  # in bytes, which is enough to be refused as too long in any encoding


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command, and give its exit status."""
    arguments = _arguments(argv)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_: print(f"Warning: {message}", file=sys.stderr)
            {"run": _run, "check": _check, "from-r": _from_r, "options": _options}[arguments.command](arguments)
        sys.stdout.flush()
    except GlmstabError as error:
        print(f"Error: {error}", file=sys.stderr)
        return 1
    except MemoryError:
        print("Error: There is not enough memory for this run.", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("Interrupted.", file=sys.stderr)
        return _INTERRUPTED
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or Python's last flush fails too
        return _PIPE_CLOSED
    except OSError as error:
        print(f"Error: {error.strerror or error}.", file=sys.stderr)
        return 1
    return 0


def _arguments(argv: Sequence[str] | None) -> argparse.Namespace:
    parser = command_line()
    arguments, rest = parser.parse_known_args(argv)
    # argparse settles the optional FILE as absent when a flag comes before it.
    if len(rest) == 1 and getattr(arguments, "file", "") is None and not rest[0].startswith("--"):
        arguments.file = rest.pop()
    if rest:
        hint = " (the procedure goes in single quotes)" * (not rest[0].startswith("--"))
        parser.error(f"unrecognized arguments: {' '.join(rest)}{hint}")
    return arguments


def _run(arguments: argparse.Namespace) -> None:
    procedure = parse(arguments.procedure)
    form = choose_format(arguments.format, arguments.output, arguments.table)
    if arguments.exp and arguments.table not in RATIOS:
        raise GlmstabError(
            "--exp gives the ratios of the selected model.", fix="Add `--table table` or `--table effects`."
        )
    paths = {
        flag: Path(name).expanduser() for flag in ("output", "save") if (name := getattr(arguments, flag)) is not None
    }
    for flag, path in paths.items():
        _check_output(path, arguments.file, f"--{flag}")
    if len(set(map(os.path.realpath, paths.values()))) < len(paths):
        raise GlmstabError("--output and --save name the same file.", fix="Give one of them another name.")
    if arguments.file is None and arguments.example is None and (sys.stdin is None or sys.stdin.isatty()):
        raise GlmstabError("There are no data.", fix="Name a file, or try `--example clinics`.")
    result = api.bootstrap(procedure, _data(arguments, procedure), n_jobs=arguments.jobs)
    if "save" in paths:
        result.save(arguments.save)
    if result.partial:
        if "save" in paths:
            print(f"The {result.procedure.B:,} finished replicates are in {arguments.save}.", file=sys.stderr)
        raise KeyboardInterrupt
    text = render(result, arguments.table, form, arguments.exp).rstrip("\n") + "\n"
    if arguments.output is None:
        sys.stdout.write(text)
    else:
        save_text(arguments.output, text)
    if arguments.table:
        for remark in _beside_a_table(procedure, result):
            print(remark, file=sys.stderr)


def _beside_a_table(procedure: Procedure, result: Result) -> Iterator[str]:
    """What the summary would have said of the data and the run, and a table alone would lose."""
    run = result._run
    if run.design.dropped:
        yield f"Data: {facts.data(run.design)}."
    if (run.replicates.failure != "").any():
        yield f"Resampling: {facts.resampling(run)}."
    yield from run.design.notes
    if procedure.seed is None:
        yield f"To repeat this run, add seed={result.procedure.seed}."


def _check_output(output: Path, source: str | None, flag: str) -> None:
    """Refuse before the run what would fail after it."""
    if os.path.isdir(output) or not os.path.isdir(output.parent):
        raise GlmstabError(f"Cannot write {output}.", fix="Name a file in a folder that exists.")
    if not os.access(output if os.path.exists(output) else output.parent, os.W_OK):
        raise GlmstabError(f"Cannot write {output}: permission denied.")
    if source and os.path.isfile(output) and os.path.exists(source) and output.samefile(source):
        raise GlmstabError(f"The output would replace the data in {source}.", fix=f"Give {flag} another name.")


def _check(arguments: argparse.Namespace) -> None:
    procedure = parse(arguments.procedure)
    if arguments.file is None and arguments.example is None:
        _request(arguments, procedure).refuse_flags("a procedure without data")
        print(Document((Code("Call", str(procedure)), in_words(procedure))))
    else:
        print(_checked(procedure, _data(arguments, procedure)))


def _checked(procedure: Procedure, data: pd.DataFrame) -> Document:
    """All that a run does before its first fit."""
    procedure = with_names(procedure, data)
    model = bind(procedure, design_for(procedure, data, Extras()), Extras(), show_seed=False)
    procedure, design = model.procedure, model.design
    if not isinstance(procedure.resample, Simulated):  # that kind is made from a fit
        build_scheme(procedure, design, model.seed)
    everything = np.ones(len(design.terms.labels), bool)
    found = Facts((("Rows", facts.data(design)), ("Terms", facts.formula(design, everything))))
    notes = [Notes("Notes", design.notes)] if design.notes else []
    return Document((Code("Call", str(procedure)), in_words(procedure), found, *notes))


def _from_r(arguments: argparse.Namespace) -> None:
    """Whatever the encoding of its comments, a script's code is read the same."""
    try:
        with sys.stdin.buffer if arguments.script == "-" else open(arguments.script, "rb") as stream:
            code = stream.read(_LONGEST_SCRIPT).decode(arguments.encoding, "replace")
    except OSError as error:
        raise GlmstabError(f"Cannot read {arguments.script}: {error.strerror}.") from None
    except LookupError:
        raise GlmstabError(f"There is no encoding `{arguments.encoding}`.", fix="Try `utf-8` or `cp1252`.") from None
    wanted = arguments.analysis
    print(api.from_r(code, int(wanted) if wanted and wanted.isdecimal() and len(wanted) < 10 else wanted))


def _options(arguments: argparse.Namespace) -> None:
    print(options_page() if arguments.format == "markdown" else options_help())


def _data(arguments: argparse.Namespace, procedure: Procedure) -> pd.DataFrame:
    request = _request(arguments, procedure)
    if arguments.example is None:
        return read_data(None if arguments.file in (None, "-") else Path(arguments.file), request)
    if arguments.file is not None:
        raise GlmstabError("A file and --example are both given.", fix="Leave out one.")
    request.refuse_flags("--example")
    return api.example(arguments.example)


def _request(arguments: argparse.Namespace, procedure: Procedure) -> Request:
    flags = arguments.sheet, tuple(arguments.missing), arguments.decimal, arguments.encoding
    return Request((procedure,), *flags, has_flags=True)
