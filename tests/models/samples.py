"""Every kind of model, in every variant, with random data that suit it."""

import numpy as np
import pandas as pd

import glmstab as gs
from glmstab.binding.schemes import units_of
from glmstab.binding.wiring import Extras, design_for
from glmstab.learners import Batch
from glmstab.models import KINDS
from glmstab.resample import Bootstrap

TERMS = ["x", "z", "u", "f", "g", "x:g"]
_RESPONSES = {"events": "binary", "levels": "grade", "times": "Surv(time, status)"}


def _variants(kind):
    """Each is a response, what is in every model, and a family."""
    response = _RESPONSES.get(kind.response, "count" if getattr(kind, "has_edge", False) else "amount")
    families = [f"{kind.name}(link={link})" for link in kind.links] or [kind.name]
    families += [f"{kind.name}({name}={value})" for name, values in kind.arguments.items() for value in values[1:]]
    yield from ((response, "", family) for family in families)
    yield (
        response,
        " + offset(o)",
        f"{kind.name}, weights=w" if kind.links[:1] not in (("inverse",), ("1/mu^2",)) else None,
    )
    if "strata" in kind.supports:
        yield response, " + strata(site)", kind.name
    if "entry" in kind.supports:
        yield "Surv(entry, time, status)", " + strata(site)" * ("strata" in kind.supports), f"{kind.name}, weights=w"


VARIANTS = [variant for kind in KINDS.values() for variant in _variants(kind) if variant[2]]


def name_of(variant):
    return "".join(variant).replace(" ", "")


def procedure(variant, terms=TERMS, options=""):
    response, always, family = variant
    return f"{response} ~ {' + '.join(terms) or '1'}{always} | {family}" + f", {options}" * bool(options)


def sample(seed, n, strength=0.25):
    """Times are whole numbers, so that many are tied. Effects are weak enough for every link's range."""
    random = np.random.default_rng(seed)
    x = random.normal(size=n)
    data = pd.DataFrame({"x": x, "z": 0.6 * x + random.normal(size=n), "u": random.exponential(size=n)})
    data["f"], data["g"] = random.permutation(np.resize(list("aaabbc"), n)), random.choice(list("pq"), n)
    data["w"], data["o"], data["site"] = random.integers(1, 4, n), random.normal(0, 0.1, n), random.integers(0, 3, n)
    eta = strength * np.tanh(x + (data.f == "b") - 0.5 * (data.g == "q")).to_numpy()
    time = np.ceil(20 * random.weibull(1.3, n) * np.exp(-2 * eta))
    return data.assign(
        amount=random.gamma(12, np.exp(eta) / 4),
        count=random.poisson(random.gamma(6, np.exp(eta))),
        binary=(random.random(n) < 0.35 * np.exp(eta)).astype(int),
        grade=pd.cut(3 * eta + random.logistic(size=n), [-np.inf, -1.5, 0, 0.4, 2, np.inf], labels=list("ABCDE")),
        time=time,
        status=(random.random(n) < 0.7).astype(int),
        entry=np.floor(time * random.random(n)) * (random.random(n) < 0.6),
    )


def batch_of(variant, data, count, terms=TERMS):
    design = design_for(gs.parse(procedure(variant, terms)), data, Extras())
    return Batch(design, Bootstrap(units_of(design), 1).draw(range(count)))
