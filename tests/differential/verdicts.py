"""Why glmstab and R disagree on a case, by evidence.

No disagreement is excused until our own answer has passed an audit: on the least deviances that R can reach, every move
of ours must be the one that `step`'s rules demand, and our last model's deviance, rank and AIC must be R's. Only then
is R's answer explained, by what is wrong with its fits where the two paths part.
"""

import math

from tests.differential.answers import key
from tests.differential.cases import OTHER_KINDS

CLOSE = 1e-4  # in points of AIC
TIE = 1e-5
AGREE = "agree"
UNEXPLAINED = "UNEXPLAINED"
_PARAMETRIC = ("weibull", "lognormal", "loglogistic")


def agree(case, ours, theirs):
    if ours.error or theirs.error or (ours.path[-1], ours.rank) != (theirs.path[-1], theirs.rank):
        return False
    unit = 1 if case.family in ("binomial", "poisson", *OTHER_KINDS) else theirs.deviance / len(case.data)
    return abs(ours.deviance - theirs.deviance) <= CLOSE * unit and abs(ours.aic - theirs.aic) <= CLOSE


def neighbours(case, model):
    """The models that one drop, and one addition, lead to; each in the order of the formula."""
    terms, keep = [key(term) for term in case.terms], {key(term) for term in case.question()["keep"]}

    def inside(term, other):
        return set(term.split(":")) < set(other.split(":"))

    drops = [t for t in terms if t in model - keep and not any(inside(t, other) for other in model)]
    adds = [t for t in terms if t not in model and all(other in model for other in terms if inside(other, t))]
    return (
        [model - {term} for term in drops if case.direction != "forward"],
        [model | {term} for term in adds if case.direction != "backward"],
    )


def _around(case, path):
    return list(dict.fromkeys(m for model in path for some in ([model], *neighbours(case, model)) for m in some))


def _stalls(answer):
    return "converge" in answer.error or "edge" in answer.error


def models_to_audit(case, ours):
    """Our path and its neighbours. Where a fit of ours failed somewhere, every model that the search can reach."""
    models = _around(case, ours.path or [frozenset(map(key, case.start))])
    while _stalls(ours) and len(wider := _around(case, models)) > len(models):
        models = wider
    return models


def _rightful_moves(case, model, found):
    """The models that `step`'s rules allow next, on the audit's deviances; the model itself stands for stopping."""
    drops, adds = neighbours(case, model)
    if idle := [other for other in drops if found[other]["rank"] == found[model]["rank"]]:
        return idle
    adds = [other for other in adds if found[other]["rank"] > found[model]["rank"] and not found[other]["saturated"]]
    values = {other: found[other]["criterion"] for other in (model, *drops, *adds)}
    return [other for other, value in values.items() if value <= min(values.values()) + TIE]


def _met_on_the_way(case, found):
    path = [frozenset(map(key, case.start))]
    while (moves := _rightful_moves(case, path[-1], found)) and not set(moves) & set(path):
        path.append(moves[-1])
    return [found[model] for model in _around(case, path)]


def verdict(case, ours, theirs, found):
    """The kind of a disagreement, given R's audit of the models."""
    if not found and theirs.error:
        return "R has no fit to compare with"
    if ours.error:
        return _of_refusal(case, ours, theirs, found)
    if fault := _fault(case, ours, found):
        if case.has_local_minima and not _fault(case, ours, _as_reached_from_ours(case, found)):
            return "documented: we stop at a local minimum of the deviance, and R finds a lower one"
        return f"{UNEXPLAINED}: {fault}"
    if theirs.error:
        return f"R stops with an error: {theirs.error.split(':')[0][:60]}"
    if not math.isfinite(theirs.aic) and "w" in case.data and (case.data.w == 0).any():
        return "documented: a weight of 0 makes R's AIC infinite"

    shared = next((at for at, pair in enumerate(zip(ours.path, theirs.path, strict=False)) if pair[0] != pair[1]), None)
    shared = shared or min(len(ours.path), len(theirs.path))
    parting, moves = ours.path[shared - 1], [path[min(shared, len(path) - 1)] for path in (ours.path, theirs.path)]
    involved = [found[model] for model in (parting, *moves)]
    if found[moves[1]]["saturated"]:
        return "documented: a saturated model cannot win"
    if any(one["glm_rank"] != one["rank"] for one in involved):
        return "R's rank: its fitter's differs from that of `qr` on the centred columns"
    if case.family in _PARAMETRIC and any(one["columns"] > one["rank"] for one in involved):
        return "documented: `extractAIC` counts a `survreg` fit's aliased coefficients"
    gap = abs(found[moves[0]]["criterion"] - found[moves[1]]["criterion"])
    if moves[0] != moves[1] and gap < TIE:
        return "numerical tie"
    errors = [(one["glm_deviance"] - one["deviance"]) / one["unit"] for one in involved]
    if max(errors) > max(gap / 2, CLOSE / 1000):
        return "R stops short of the least deviance, or diverges"
    if min(errors) < -max(gap / 2, CLOSE / 1000):
        return "R understates the deviance: it bounds the means, or allows impossible ones"
    if theirs.more["gave_up"] and shared == len(theirs.path):
        return _of_giving_up(case, found[theirs.path[-1]], found[theirs.path[-2]])
    if moves[0] != moves[1] and case.family in ("gamma", "inverse.gaussian"):
        return "documented: `drop1` and `add1` approximate the AIC of gamma and inverse Gaussian models"
    if moves[0] != moves[1] and all(found[move]["rank"] == found[parting]["rank"] for move in moves):
        return "terms that add no rank leave in another order: R's is that of their entry"
    return f"{UNEXPLAINED}: our answer passes the audit, and R's fits look right too"


def _as_reached_from_ours(case, found):
    """The audit with the deviances at which R's descent stays when it starts from our fits."""
    shifted = dict(found)
    for model, one in found.items():
        if one["from_ours"] > one["deviance"]:
            if case.family == "binomial":
                rise = one["from_ours"] - one["deviance"]
            else:
                rise = one["deviance"] / one["unit"] * math.log(one["from_ours"] / one["deviance"])
            shifted[model] = one | {
                "deviance": one["from_ours"],
                "aic": one["aic"] + rise,
                "criterion": one["criterion"] + rise,
            }
    return shifted


def _of_giving_up(case, last, before):
    if case.family in ("gamma", "inverse.gaussian") and last["criterion"] > before["criterion"]:
        return "documented: `drop1` and `add1` approximate the AIC of gamma and inverse Gaussian models"
    if case.family in ("gamma", "inverse.gaussian") and "w" in case.data:
        return "documented: R's AIC takes the sum of the prior weights for the sample size"
    if case.family == "binomial" and "w" in case.data and (case.data.w % 1 != 0).any():
        return "R stops early: its binomial AIC rounds the weights, and rose"
    if any(abs(one["glm_deviance"] - one["deviance"]) > 1e-7 * one["unit"] for one in (last, before)):
        return "R stops short of the least deviance, or diverges"
    return f"{UNEXPLAINED}: R gave up"


def _of_refusal(case, ours, theirs, found):
    if ours.error.startswith("crash"):
        return f"{UNEXPLAINED}: {ours.error[:80]}"
    if _stalls(ours):
        if case.family in _PARAMETRIC and any(one["events"] <= one["rank"] for one in found.values()):
            return "documented: with no more events than coefficients, the scale can fall to 0"
        met = _met_on_the_way(case, found)
        if any(one["edge"] < 1e-3 for one in met):
            return "we refuse: a model's optimum is on the edge of the means that its link allows"
        if case.link == "cauchit" and any(one["reach"] > 1e4 for one in met):
            return "documented: we refuse a separated fit with the cauchit link"
        return f"{UNEXPLAINED}: we do not converge" + (", and R stops with an error" if theirs.error else "")
    if theirs.error:
        return "both refuse"
    if "perfect" in ours.error and any(one["saturated"] for one in found.values()):
        return "documented: we refuse to start from a saturated model"
    if theirs.more["constant"]:
        return "documented: we refuse a constant response"
    return f"{UNEXPLAINED}: we refuse ({ours.error[:80]})"


def _fault(case, ours, found):
    """What is wrong with our answer, or ""."""
    last = found[ours.path[-1]]
    if ours.rank != last["rank"]:
        return "our rank is wrong"
    if not abs(ours.deviance - last["deviance"]) <= CLOSE * last["unit"]:
        return f"our deviance is {'above' if ours.deviance > last['deviance'] else 'below'} the least that R reaches"
    if not abs(ours.aic - last["aic"]) <= 10 * CLOSE:
        return "our AIC is wrong"
    for model, chosen in zip(ours.path, [*ours.path[1:], ours.path[-1]], strict=True):
        if chosen not in _rightful_moves(case, model, found):
            return "our move is not the best"
    return ""
