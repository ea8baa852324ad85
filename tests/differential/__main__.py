"""Compare with live R, and count the cases by verdict. Exits with 1 if any disagreement is unexplained."""

import argparse
import sys
import warnings
from collections import defaultdict

import glmstab as gs
from tests.differential import answers, verdicts
from tests.differential.cases import draw

CASES_A_PROCESS = 200


def compare(seed, numbers, verbose, large, others):
    """Each case's number and verdict."""
    cases, ours = zip(*(answers.ours(draw(seed, number, large, others)) for number in numbers), strict=True)
    disputes = []
    for number, *dispute in zip(numbers, cases, ours, answers.theirs(cases), strict=True):
        if verdicts.agree(*dispute) and not verbose:
            yield number, verdicts.AGREE
        else:
            disputes.append((number, *dispute))
    audits = answers.audits(
        [case for _, case, _, _ in disputes],
        [our for _, _, our, _ in disputes],
        [verdicts.models_to_audit(case, our) for _, case, our, _ in disputes],
    )
    for (number, case, our, their), found in zip(disputes, audits, strict=True):
        verdict = verdicts.AGREE if verdicts.agree(case, our, their) else verdicts.verdict(case, our, their, found)
        if verbose or verdict.startswith(verdicts.UNEXPLAINED):
            print(f"{number}: {verdict}\n  {case.procedure}\n  {len(case.data)} rows; {', '.join(case.traits)}")
            print(f"  ours: {our}\n  R:    {their}", flush=True)
        if verbose:
            for model, one in found.items():
                print("   ", "+".join(sorted(model)) or 1, *(f"{name}={value:.9g}" for name, value in one.items()))
        yield number, verdict


def main():
    parser = argparse.ArgumentParser("python -m tests.differential", description=__doc__)
    parser.add_argument("--cases", type=int, default=200)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--show", type=int, nargs="+", help="run only these cases, and print R's audit of each")
    parser.add_argument("--large", action="store_true", help="up to 3,000 rows, and a factor of many levels")
    parser.add_argument("--others", action="store_true", help="survival, ordinal and negative binomial models")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", gs.GlmstabWarning)
    numbers, by_verdict = arguments.show or range(arguments.cases), defaultdict(list)
    for first in range(0, len(numbers), CASES_A_PROCESS):
        part = numbers[first : first + CASES_A_PROCESS]
        for number, verdict in compare(arguments.seed, part, bool(arguments.show), arguments.large, arguments.others):
            by_verdict[verdict].append(number)
        print(f"{sum(map(len, by_verdict.values()))} of {len(numbers)} cases", file=sys.stderr, flush=True)
    for verdict, some in sorted(by_verdict.items(), key=lambda pair: -len(pair[1])):
        print(f"{len(some):6}  {verdict} (such as {', '.join(map(str, sorted(some)[:4]))})")
    return any(verdict.startswith(verdicts.UNEXPLAINED) for verdict in by_verdict)


if __name__ == "__main__":
    sys.exit(main())
