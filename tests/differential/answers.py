"""What glmstab and R answer for a case, in one form. A model is a frozenset of term labels with sorted parts."""

from dataclasses import dataclass, replace
from pathlib import Path

import glmstab as gs
from tests.differential.cases import OTHER_KINDS
from tests.oracle.rscript import ask_r


def _referee(cases):
    return Path(__file__).with_name("referee_kinds.R" if cases[0].family in OTHER_KINDS else "referee.R")


@dataclass(frozen=True)
class Answer:
    path: tuple[frozenset, ...] = ()
    deviance: float = float("nan")
    rank: int = 0
    aic: float = float("nan")
    error: str = ""
    more: dict | None = None  # R's other remarks, or our linear predictor

    def __str__(self):
        models = " > ".join(" + ".join(sorted(model)) or "1" for model in self.path)
        return self.error or f"{models}; deviance {self.deviance:.9g}, rank {self.rank}, AIC {self.aic:.9g}"


def key(label):
    return ":".join(sorted(label.split(":")))


def _select(case, procedure):
    if case.resamples is None:
        return gs.select(procedure, case.data)
    result = gs.bootstrap(procedure, case.data, resamples=case.resamples, metrics="none", n_jobs=1)
    alone, batched = result.replicate(0), result.selected()
    if alone.failure:
        raise gs.GlmstabError(alone.failure)
    assert 0 not in result.failures().index, "it fails in a batch, but not alone"
    assert alone.terms == tuple(batched.columns[batched.loc[0]]), "it selects otherwise in a batch than alone"
    return alone


def ours(case):
    """The case and our answer. A resampled case whose original data are refused becomes a case about these."""
    try:
        selection = _select(case, case.procedure)
        path = [frozenset(map(key, case.start))]
        for step in selection.path().Step[1:]:
            path.append(path[-1] ^ {key(step[2:])})
        assert path[-1] == set(map(key, selection.terms)), "the path does not lead to the selection"
        deviance = selection.aic - 2 * selection.rank if case.family in OTHER_KINDS else selection.deviance
        return case, Answer(tuple(path), deviance, selection.rank, selection.aic, "", _linear(selection))
    except gs.GlmstabError as error:
        if case.resamples is not None and (plain := ours(replace(case, resamples=None)))[1].error:
            return plain
        return case, Answer(error=str(error).splitlines()[0])
    except Exception as error:
        return case, Answer(error=f"crash: {error!r}")


def _linear(selection):
    """A start for R. The means will not do: under separation they round to 0 and 1."""
    return {"linear": selection._fitted.fits.predictions.linear[0].clip(-1e300, 1e300).tolist()}


def _our_starts(case, our, model):
    if our.error or not (model in our.path or case.has_local_minima):
        return []
    if model == our.path[-1]:
        return [our.more["linear"]]
    try:
        return [_linear(_select(case, case.stating(f"candidates=[{' + '.join(model) or 1}]")))["linear"]]
    except (gs.GlmstabError, AssertionError):
        return []


def theirs(cases):
    return [
        Answer(error=one["error"])
        if "error" in one
        else Answer(
            tuple(map(frozenset, one["path"])), _number(one["deviance"]), one["rank"], _number(one["aic"]), "", one
        )
        for one in ask_r(_referee(cases), [case.question() for case in cases])
    ]


def audits(cases, our_answers, models):
    """For each case, what R finds of each of its models. Where it can matter, R also starts from our fit."""
    questions = [
        case.question() | {"models": [{"model": list(m), "starts": _our_starts(case, our, m)} for m in some]}
        for case, our, some in zip(cases, our_answers, models, strict=True)
    ]
    return [
        {frozenset(one.pop("model")): {name: _number(value) for name, value in one.items()} for one in answer}
        for answer in (ask_r(_referee(cases), questions) if questions else [])
    ]


def _number(value):
    return float("nan" if value == "NA" else value)
