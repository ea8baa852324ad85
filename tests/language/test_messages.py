"""Every refusal, word for word. `python -m tests.language.test_messages` writes the snapshot again."""

from pathlib import Path

import numpy as np

from glmstab.errors import GlmstabError
from glmstab.procedure import parse

SNAPSHOT = Path(__file__).with_name("messages.txt")

STRINGS = r"""

y + x
y = x
~ x
y ~
y ~ a ~ b
y ~ a +
y ~ a + * b
y ~ a + | bic
y ~ body mass
y ~ 2x
y ~ log(x
y ~ log(x))
y ~ log(x]
y ~ `a b
y ~ ``
y ~ I(g == “a”)
y ~ I(g == "a\d")
y ~ d$x
y ~ x + (1 | g)
y ~ (1 + x | g)
y ~ cut(x, [1, 2])
y ~ x[1]
y ~ I(x %in% [1, 2])
y ~ splines::ns(x, 3)
y ~ I(a && b)
y ~ I(1 < x < 5)
y ~ a %*% b
y ~ a @ b
y ~ a, bic
y ~ x | bic | B=5
y ~ x | bic B=5
y ~ x | bic; B=5
y ~ x | bic,, B=5
"""
OPTIONS = """
B= ; hierachy ; clustr=g ; weak ; direction=both ; xyzzy ; 500 ; keep=a, z ; cluster ; bic=true ; bic(2) ; ebic=1
bic, BIC ; aic, bic ; B=5, B=6 ; k=2, alpha=0.1 ; forward, candidates=[a] ; binomial(link=log), link=logit
B=0 ; B=2.5 ; B=1e7 ; B=exakt ; seed=-1 ; alpha=5 ; k=Inf ; ties=frist ; family=poison ; cluster=a + b ; event=a + b
metrics=[auc, breir] ; metrics=[auc, auc] ; keep=2 ; keep=a > 1 ; keep=offset(t) ; keep=~a
candidates=a + b ; candidates=[] ; candidates=[a, a] ; screen ; screen(0.2) ; screen(top=3, top=4) ; lasso(lamda=1)
lasso(alpha=0) ; lasso(q=3, lambda=1) ; lasso(lambda=0.1, folds=5) ; resample=block ; subsample(size=100)
fixed, aic ; lasso, alpha=0.5 ; exhaustive, start=a ; test=wald ; exhaustive, alpha=0.1 ; abe, aicc ; abe, quasipoisson
fastbw, alpha=0.1, test=lr ; fixed, max_terms=2 ; fixed, keep=a ; lasso, ties=last ; candidates=[a], probes=1
firth, lasso ; firth, link=probit ; firth, qaic ; poisson, firth ; poisson(link=logit) ; gaussian, event=1
quasipoisson, aic ; gamma, qaic ; poisson, alpha=0.1, test=f ; binomial, resample=wild ; quasipoisson, parametric
cluster=g, strata=g ; weights=n, freq=n ; pairs, B=exact ; B=exact, rng=R ; rng=R, seed=1e10 ; wild, strata=g
parametric, cluster=g ; residual, cluster=g ; wild, freq=n ; pairs, rng=R ; B=auto(se=0.0001)
"""
KEYWORDS = [
    {"clutser": "g"},
    {"bic": True},
    {"B": -1},
    {"B": True},
    {"k": float("nan")},
    {"cluster": np.arange(5)},
    {"search": "both, B=5"},
    {"keep": "body mass"},
    {"keep": object()},
    {"k": 2, "criterion": "bic"},
]


def refusal(text, **keywords):
    try:
        return f"ACCEPTED {parse(text, **keywords)}"
    except GlmstabError as error:
        return str(error)


def messages():
    texts = [*STRINGS.splitlines()[1:], "y ~ x |\n  bic, # two lines\n  cluster==g", None]
    texts += [f"y ~ x | {options}" for line in OPTIONS.strip().splitlines() for options in line.split(" ; ")]
    return "\n\n".join([*map(refusal, texts), *(refusal("y ~ x", **keywords) for keywords in KEYWORDS)]) + "\n"


def test_the_messages_are_as_recorded():
    assert "ACCEPTED" not in messages()
    assert messages() == SNAPSHOT.read_text(encoding="utf-8")


if __name__ == "__main__":
    SNAPSHOT.write_text(messages(), encoding="utf-8")
