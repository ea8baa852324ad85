"""Random procedures, well formed and damaged. Only a GlmstabError may escape, and none may hang.

python -m tests.fuzz.fuzzer --seconds 600    # a long run; it prints each kind of fault with the shortest case
python -m tests.fuzz.fuzzer --first 17 --cases 1    # one case again
"""

import argparse
import itertools
import random
import signal
import time
import traceback
import warnings
from collections import Counter

import numpy as np
import pandas as pd

import glmstab as gs
from glmstab.design.expr.evaluate import FUNCTIONS as KNOWN_FUNCTIONS
from glmstab.procedure import OPTIONS

ROWS = 40
SECONDS_A_CASE = 20

NUMERIC = ["x", "z", "pos", "count", "yield", "Sepal.Length", "`a b`", "log"]
FACTORS = ["g", "text", "rank", "flag"]
AWKWARD = ["gaps", "same", "huge", "nothing", "day", "mixed", "infinite", "id", "absent", "y", "NA", "T", "pi", "."]
NUMBERS = ["0", "1", "2", "3", "4", "0.5", "-1", "10", "1e-300", "1e308", "1e9", "Inf", "2L", "(0/0)"]
CONSTANTS = [
    *NUMBERS,
    "TRUE",
    "FALSE",
    '"a"',
    '"b"',
    '""',
    "NULL",
    "c()",
    "c(0, 1)",
    'c("a", "b")',
    "c(0.2, 0.8)",
    "1:3",
]
FUNCTIONS = [*KNOWN_FUNCTIONS, "unknown"]
ARGUMENTS = """x df degree knots Boundary.knots intercept raw center scale ref levels labels breaks right include.lowest
probs na.rm base parms""".split()  # noqa: SIM905
OPERATORS = ["+", "-", "*", "/", "^", ":", "%%", "%/%", "%in%", "&", "|", "<", ">=", "==", "!="]
RESPONSES = ["y", "y", "y", "x", "x", "count", "pos", "cbind(count, 9 - count)", "flag", "log(pos)", "I(x > 0)"]
DEBRIS = [*"()[]`'\"\\|,~=#.+-*/^:%!&<>$;{}@ \n\t\0", "\ud800", "é", "²", "٣", "1se", "0x1", "\\u", "9" * 400]
WORDS = [option.example for option in OPTIONS.values()] + [
    f"{option.name}={word}" for option in OPTIONS.values() for word in option.kind.words
]
VALUES = [
    None,
    True,
    0,
    -1,
    2.5,
    10**40,
    np.nan,
    np.int8(3),
    "",
    "g",
    "a b",
    [],
    ["x", 1],
    [[None]],
    {"top": 2},
    b"x",
    1j,
]


def frame():
    rng = np.random.default_rng(1)
    columns = {name: rng.normal(size=ROWS) for name in ("x", "z", "yield", "Sepal.Length", "a b", "log")}
    return pd.DataFrame(
        columns
        | {
            "y": rng.integers(0, 2, ROWS),
            "pos": rng.uniform(0.5, 3, ROWS),
            "count": rng.integers(0, 6, ROWS),
            "g": pd.Categorical(rng.choice(list("abc"), ROWS), list("abcd")),
            "text": rng.choice(["a", "b", "B c"], ROWS),
            "rank": pd.Categorical(rng.choice(list("abc"), ROWS), ordered=True),
            "flag": rng.random(ROWS) < 0.5,
            "gaps": pd.array([None if row % 5 == 0 else row % 7 for row in range(ROWS)], "Int64"),
            "same": 1.0,
            "huge": rng.normal(size=ROWS) * 1e150,
            "nothing": np.nan,
            "day": pd.date_range("2020-01-01", periods=ROWS),
            "mixed": [1, "a", None, 2.5] * (ROWS // 4),
            "infinite": [np.inf, *range(1, ROWS)],
            "id": [f"p{row}" for row in range(ROWS)],
        }
    )


def column(rng):
    return rng.choice(rng.choices([NUMERIC, FACTORS, AWKWARD], [6, 3, 1])[0])


def expression(rng, depth):
    kind = rng.random() if depth else rng.random() * 0.5
    if kind < 0.5:
        return column(rng) if kind < 0.33 else rng.choice(CONSTANTS)
    if kind < 0.7:
        return call(rng, depth - 1)
    if kind < 0.77:
        return rng.choice("-+!") + expression(rng, depth - 1)
    return f"({expression(rng, depth - 1)} {rng.choice(OPERATORS)} {expression(rng, depth - 1)})"


def call(rng, depth):
    arguments = [column(rng) if rng.random() < 0.6 else expression(rng, depth)]
    for _ in range(rng.choice([0, 0, 1, 1, 2])):
        name = f"{rng.choice(ARGUMENTS)} = " if rng.random() < 0.4 else ""
        arguments.append(name + (rng.choice(CONSTANTS) if rng.random() < 0.7 else expression(rng, depth)))
    return f"{rng.choice(FUNCTIONS)}({', '.join(arguments)})"


def terms(rng, depth):
    kind = rng.random() if depth else rng.random() * 0.5
    if kind < 0.3:
        return column(rng)
    if kind < 0.47:
        return call(rng, 2) if kind < 0.42 else f"I({expression(rng, 3)})"
    if kind < 0.5:
        return rng.choice(["0", "1", "-1", *CONSTANTS[:3], rng.choice(CONSTANTS)])
    if kind < 0.58:
        return f"({terms(rng, depth - 1)})" + rng.choice(["", "^2", f"^{rng.choice(NUMBERS)}"])
    return f"{terms(rng, depth - 1)} {rng.choice([*'++++*:-/', '%in%'])} {terms(rng, depth - 1)}"


def option(rng):
    kind = rng.random()
    if kind < 0.7:
        return rng.choice(WORDS)
    if kind < 0.8:
        return f"{rng.choice(['weights', 'freq', 'cluster', 'strata', 'event'])}={column(rng)}"
    if kind < 0.9:
        return rng.choice(["keep={}", "start={}", "candidates=[{}, 1]", "wild(from={})"]).format(terms(rng, 1))
    return f"{rng.choice(list(OPTIONS))}={expression(rng, 1)}"


def damaged(rng, text):
    for _ in range(rng.randint(1, 3)):
        at, to = rng.randrange(len(text) + 1), rng.randrange(len(text) + 1)
        text = text[:at] + rng.choice(["", rng.choice(DEBRIS), text[to : to + 8]]) + text[at + rng.randrange(3) :]
    return text


def case(number):
    """A string and keywords, which depend on the number alone."""
    rng = random.Random(number)
    response = rng.choice(RESPONSES) if rng.random() < 0.9 else expression(rng, 2)
    options = ", ".join(option(rng) for _ in range(rng.choice([0, 0, 1, 2])))
    text = f"{response} ~ {terms(rng, rng.randrange(3))} | {options}"
    keywords = {rng.choice(list(OPTIONS)): rng.choice(VALUES)} if rng.random() < 0.05 else {}
    return damaged(rng, text) if rng.random() < 0.2 else text, keywords


def outcome(text, keywords, data):
    """How far the case got. Anything but a GlmstabError escapes."""
    stage = "refused as text"
    try:
        procedure = gs.parse(text, **keywords)
        stage = None
        assert gs.parse(str(procedure)) == procedure
        assert procedure.explain()
        stage = "refused with data"
        with warnings.catch_warnings():
            warnings.simplefilter("error", RuntimeWarning)
            warnings.simplefilter("ignore", gs.GlmstabWarning)
            selection = gs.select(procedure, data)
            assert str(selection)
            stage = "refused in predict"
            assert len(selection.predict(data.iloc[1:4])) == 3
            stage = "refused in resamples"
            assert str(gs.bootstrap(procedure, data, B=4, seed=1))
    except gs.GlmstabError as error:
        if stage is None or not str(error):
            raise AssertionError("the canonical string does not parse") from error
        return stage
    return "ran"


def _hang(*_):
    raise TimeoutError(f"no answer in {SECONDS_A_CASE} s of CPU time")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--seconds", type=float, default=600)
    parser.add_argument("--first", type=int, default=0)
    parser.add_argument("--cases", type=int)
    arguments = parser.parse_args()
    data, counts, faults, deadline = frame(), Counter(), {}, time.monotonic() + arguments.seconds
    gs.select("y ~ age + bmi | lasso", gs.example("clinics"))  # compiling it is no hang
    signal.signal(signal.SIGPROF, _hang)
    for number in itertools.islice(itertools.count(arguments.first), arguments.cases):
        if time.monotonic() > deadline:
            break
        text, keywords = case(number)
        signal.setitimer(signal.ITIMER_PROF, SECONDS_A_CASE)
        try:
            counts[outcome(text, keywords, data)] += 1
        except Exception as error:
            counts["FAULT"] += 1
            ours = [each for each in traceback.extract_tb(error.__traceback__) if "site-packages" not in each.filename]
            place = f"{ours[-1].filename}:{ours[-1].lineno} {type(error).__name__}"
            faults.setdefault(place, []).append((len(text), number, ascii(text), keywords, ascii(error)[:200]))
    signal.setitimer(signal.ITIMER_PROF, 0)
    for place, found in faults.items():
        print(f"{place}, {len(found)} times\n   ", *min(found)[1:])
    print(f"{counts.total():,} cases:", dict(counts))
    return bool(faults)


if __name__ == "__main__":
    raise SystemExit(main())
