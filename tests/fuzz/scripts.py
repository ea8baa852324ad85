"""Random R scripts, well formed and damaged. `from_r` may raise only a GlmstabError, and its answer must read back.

python -m tests.fuzz.scripts --seconds 600
"""

import argparse
import itertools
import random
import re
import time
import traceback
import warnings
from collections import Counter

import glmstab as gs
from glmstab.porting import following, frames, models, translations, vectors
from glmstab.r_words import FUNCTIONS
from tests.fuzz.fuzzer import DEBRIS
from tests.oracle.record_scripts import CASES

SECONDS_PER_CASE = 10
SEEDS = [case.script for case in CASES.values()]
NAMES = [
    "d",
    "e",
    "fit",
    "full",
    "null",
    "r",
    "s",
    "f",
    "x",
    "y",
    "k",
    ".",
    "_",
    "T",
    "NULL",
    "NA",
    "last",
    "delta",
    "...",
    "`a b`",
]
CONSTANTS = [
    "0",
    "1",
    "2",
    "-1",
    "0.5",
    "1e308",
    "1e-320",
    "Inf",
    "1e9",
    "3L",
    "0x1",
    "TRUE",
    "1:3",
    "c()",
    "''",
    "'y'",
]
CONSTANTS += [
    "'y ~ a'",
    "'~'",
    "'%s'",
    "'+'",
    "'both'",
    "'{reading}'",
    "c('a', 'b')",
    "'bic'",
    "binomial",
    "'a:b'",
    "'f('",
]
CALLED = [
    *models.FUNCTIONS,
    *vectors.FUNCTIONS,
    *frames.FUNCTIONS,
    *(f"`{name}`" for name in following._SYNTAX),
    "`[`",
    "f",
]
CALLED += ["log", "Surv", "offset", "strata", "cluster", "fp", "poly", "summary", "columns", "binomial", "with", "I"]
CALLED += ["coef", "predict", "which.min", "glmnet", "get.models", "ifelse", "is.null", "lapply"]
OPERATORS = [
    "+",
    "-",
    "*",
    "/",
    "^",
    ":",
    "%in%",
    "%>%",
    "|>",
    "%$%",
    "%<>%",
    "|",
    "&&",
    "==",
    "!=",
    "<",
    "~",
    "<-",
    "->",
]
MEMBERS = ["y", "x", "bic", "call", "formula", "lambda.min", "upper", "residuals"]
WORD = re.compile(r"[\w.]+|'[^']*'|\S")


def expression(draw, depth):
    def inner():
        return expression(draw, depth - 1)

    def arguments(names):
        return ", ".join(f"{draw.choice(names)} = " * (draw.random() < 0.4) + inner() for _ in range(draw.randrange(4)))

    function = draw.choice(list(FUNCTIONS.values()))
    ways = [
        lambda: draw.choice(NAMES),
        lambda: draw.choice(CONSTANTS),
        lambda: (
            f"{draw.choice(CALLED)}({arguments(['sep', 'collapse', 'select', 'lower', 'upper', 'data', 'subset'])})"
        ),
        lambda: f"{draw.choice(CALLED)}({draw.choice(NAMES)})",
        lambda: f"{function.name}({draw.choice(['fit', 'y ~ .', inner()])}, {arguments(list(function.defaults))})",
        lambda: f"{inner()} {draw.choice(OPERATORS)} {inner()}",
        lambda: f"({inner()} ~ {inner()})",
        lambda: f"{draw.choice('-!~')}({inner()})",
        lambda: f"{inner()}${draw.choice(MEMBERS)}",
        lambda: draw.choice(["{}[{}]", "{}[, {}]", "{}[{}, ]", "{}[[{}]]"]).format(draw.choice(NAMES), inner()),
        lambda: draw.choice(
            ["if ({}) {}", "if (u) {} else {}", "for (k in {}) {}", "function(x, k = {}) {}", "{{{}; {}}}"]
        ).format(inner(), inner()),
    ]
    return draw.choice(ways if depth > 0 else ways[:2])()


def script(number):
    draw = random.Random(number)
    lines = draw.choice(SEEDS).split("\n")
    for _ in range(draw.randrange(4)):
        lines.insert(draw.randrange(len(lines) + 1), f"{draw.choice(NAMES[:11])} <- {expression(draw, 3)}")
    text = "\n".join(lines)
    for _ in range(draw.randrange(4)):
        word = draw.choice(list(WORD.finditer(text)) or [re.match("", "")])
        other = draw.choice(DEBRIS) if draw.random() < 0.15 else expression(draw, 2)
        if word[0][:1].isalnum() or len(other) == 1:
            text = text[: word.start()] + other + text[word.end() :]
    return text


def translated(text):
    """How many of its analyses translate."""
    try:
        found = translations(text)
    except gs.GlmstabError as error:
        assert str(error)
        return 0
    procedures = [each.outcome for each in found if str(each) and not isinstance(each.outcome, gs.GlmstabError)]
    assert all(gs.parse(str(procedure)) == procedure for procedure in procedures)
    assert all(str(each.outcome) for each in found)
    return len(procedures)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--seconds", type=float, default=60)
    parser.add_argument("--first", type=int, default=0)
    arguments, counts, faults = parser.parse_args(), Counter(), {}
    warnings.simplefilter("error")
    end = time.monotonic() + arguments.seconds
    for number in itertools.takewhile(lambda _: time.monotonic() < end, itertools.count(arguments.first)):
        text, began = script(number), time.monotonic()
        try:
            counts["translated" if translated(text) else "refused"] += 1
            assert time.monotonic() - began < SECONDS_PER_CASE
        except Exception as error:
            counts["faults"] += 1
            place = traceback.extract_tb(error.__traceback__)[-1]
            kind = f"{type(error).__name__} at {place.filename}:{place.lineno}"
            faults[kind] = min(faults.get(kind, text), text, key=len)
    print(dict(counts), *(f"{kind}\n{text!r}" for kind, text in faults.items()), sep="\n")
    raise SystemExit(bool(faults))


if __name__ == "__main__":
    main()
