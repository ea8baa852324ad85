"""Record what R selects under each search and criterion: python -m tests.oracle.record_searches [CASE...]

A case is data, a formula, glmstab's options, and the R expression that should select the same (see searches.R).
For each given resample the record holds the selected terms, as bits in the order of `labels`.
"""

import sys
from collections.abc import Callable
from typing import NamedTuple

from tests import datasets
from tests.oracle.rscript import HERE, ask_r, record, recorded

RESAMPLES = 30


class Case(NamedTuple):
    load: Callable
    formula: str
    options: str
    judge: str

    def question(self):
        data = self.load()
        resamples = datasets.given_resamples(len(data), RESAMPLES).tolist()
        return {"data": datasets.for_r(data), "formula": self.formula, "judge": self.judge, "resamples": resamples}


def warpbreaks():
    return datasets.load("datasets", "warpbreaks").assign(x=lambda frame: frame.index % 7)


def epil():
    return datasets.load("MASS", "epil").query("period == 4").reset_index(drop=True)


BIRTHWT = (datasets.birthwt, "low ~ age + lwt + race + smoke + ptd + ui + ftv")
BOSTON = (datasets.boston, "log(medv) ~ crim + zn + indus + chas + nox + rm + age + dis + rad + tax + ptratio + lstat")
EPIL = (epil, "y ~ lbase * trt + lage + I(lage^2)")
ESOPH = (datasets.esoph, "cbind(ncases, ncontrols) ~ alcgp + tobgp + as.numeric(agegp) + I(as.numeric(agegp)^2)")
INSURANCE = (datasets.insurance, "Claims ~ District + Group * Age + offset(log(Holders))")
MTCARS = (datasets.mtcars, "mpg ~ disp + hp + drat + wt + qsec + am + carb")
NODAL = (datasets.nodal, "r ~ aged + stage + grade + xray + acid")
ORNSTEIN = (datasets.ornstein, "interlocks ~ log(assets) * nation + I(log(assets)^2) + sqrt(assets)")
PIMA = (datasets.pima, "type ~ npreg + glu + bp + skin + bmi + ped + age")
PIMA_PAIRS = (datasets.pima, "type ~ (glu + bmi + ped)^2 + age")
PRESTIGE = (datasets.prestige, "prestige ~ (education + log(income) + women) * type")
QUINE = (datasets.quine, "Days ~ Eth * (Sex + Age) + Sex * Lrn")
SWISS = (datasets.swiss, "Fertility ~ Agriculture + Examination + Education + Catholic + Infant.Mortality")
SWISS_CUBE = (datasets.swiss, "Fertility ~ Agriculture * Education * Catholic")
URINE = (datasets.urine, "r ~ gravity + ph + osmo + cond + urea + calc")
USCRIME = (datasets.uscrime, "log(y) ~ M + So + Ed + Po1 + Po2 + LF + M.F + Pop + NW + U1 + U2 + GDP + Ineq + Prob")
WARPBREAKS = (warpbreaks, "breaks ~ wool * tension + x")

LRT, F = "from_table('LRT')", "from_table('F')"
NEGBIN = "MASS::glm.nb(f, d, control = glm.control(1e-10, 100))"
SCREENED = f"screened(glms(binomial), {LRT}, %s)"

# fmt: off
CASES = {name: Case(*source, options, judge) for name, source, options, judge in [
    ("negbin-stepAIC", QUINE, "negbin", f"MASS::stepAIC({NEGBIN}, trace = 0)"),
    ("negbin-both-bic", ORNSTEIN, "negbin, both, bic",
     f"MASS::stepAIC({NEGBIN}, f, direction = 'both', k = log(nrow(d)), trace = 0)"),
    ("negbin-forward", EPIL, "negbin, forward",
     "MASS::stepAIC(MASS::glm.nb(y ~ 1, d), f, direction = 'forward', trace = 0)"),
    ("negbin-sqrt", WARPBREAKS, "negbin(link=sqrt)", "walk(negbins(link = sqrt), aic)"),
    ("gamma-inverse", MTCARS, "gamma", "walk(glms(Gamma), aic)"),
    ("gamma-log-both", PRESTIGE, "gamma(link=log), both", "walk(glms(Gamma('log')), aic, 'both')"),
    ("gamma-identity", SWISS, "gamma(link=identity), forward, bic", "walk(glms(Gamma('identity')), bic, 'forward')"),
    ("gamma-weights", MTCARS, "gamma(link=log), weights=gear",
     "walk(glms(Gamma('log'), weights = gear / mean(gear)), aic)"),
    ("inverse-gaussian", SWISS, "inverse.gaussian", "walk(glms(inverse.gaussian), aic)"),
    ("inverse-gaussian-log", MTCARS, "inverse.gaussian(link=log), both",
     "walk(glms(inverse.gaussian('log')), aic, 'both')"),
    ("gaussian-log", SWISS, "gaussian(link=log)", "step(glm(f, gaussian('log'), d, control = tight), trace = 0)"),
    ("probit", BIRTHWT, "link=probit", "step(glm(f, binomial('probit'), d, control = tight), trace = 0)"),
    ("cloglog", PIMA, "link=cloglog", "step(glm(f, binomial('cloglog'), d, control = tight), trace = 0)"),
    ("cauchit", PIMA, "link=cauchit", "step(glm(f, binomial('cauchit'), d, control = tight), trace = 0)"),
    ("poisson-sqrt", WARPBREAKS, "poisson(link=sqrt), bic", "walk(glms(poisson('sqrt')), bic)"),
    ("poisson-identity", WARPBREAKS, "poisson(link=identity), bic", "walk(glms(poisson('identity')), bic)"),
    ("firth", NODAL, "firth", "walk(firths(), aic)"),
    ("firth-forward", BIRTHWT, "firth, forward, bic", "walk(firths(), bic, 'forward')"),

    ("k", PIMA, "k=3.84, both", "step(glm(f, binomial, d), f, k = 3.84, trace = 0)"),
    ("aicc-gaussian", MTCARS, "aicc", "walk(glms(gaussian), aicc)"),
    ("aicc-binomial", URINE, "aicc, forward", "walk(glms(binomial), aicc, 'forward')"),
    ("aicc-negbin", WARPBREAKS, "negbin, aicc", "walk(negbins(), aicc)"),
    ("aicc-gamma", MTCARS, "gamma(link=log), aicc, forward", "walk(glms(Gamma('log')), aicc, 'forward')"),
    ("qaic-poisson", QUINE, "poisson, qaic", "walk(glms(poisson), qaic(poisson))"),
    ("qaic-quasipoisson", INSURANCE, "quasipoisson, forward", "walk(glms(quasipoisson), qaic(poisson), 'forward')"),
    ("qaic-quasibinomial", ESOPH, "quasibinomial, k=6", "walk(glms(quasibinomial), qaic(binomial, 6))"),
    ("ebic", USCRIME, "ebic, forward", "walk(column_fits(gaussian()), ebic(1), 'forward')"),
    ("ebic-keep", PIMA, "ebic(gamma=0.5), keep=bp, both", "walk(column_fits(binomial()), ebic(0.5, 1), 'both', 'bp')"),
    ("max-terms-backward", PIMA, "max_terms=3", "walk(column_fits(binomial()), aic, most = 3)"),
    ("max-terms-both", PRESTIGE, "max_terms=4, both, start=women",
     "walk(glms(gaussian), aic, 'both', most = 4, start = 'women')"),

    ("lr-binomial", BIRTHWT, "alpha=0.157", f"by_tests(glms(binomial), {LRT}, 0.157)"),
    ("lr-forward", PIMA_PAIRS, "alpha=0.1, forward", f"by_tests(glms(binomial), {LRT}, 0.1, 'forward')"),
    ("lr-gaussian", PRESTIGE, "alpha=0.05, both", f"by_tests(glms(gaussian), {LRT}, 0.05, 'both')"),
    ("lr-gamma", MTCARS, "gamma(link=log), alpha=0.1", f"by_tests(glms(Gamma('log')), {LRT}, 0.1)"),
    ("lr-gamma-forward", SWISS, "gamma, alpha=0.1, forward", f"by_tests(glms(Gamma), {LRT}, 0.1, 'forward')"),
    ("lr-negbin", QUINE, "negbin, alpha=0.05", "by_tests(negbins(), likelihood_ratio, 0.05)"),
    ("lr-quasi", QUINE, "quasipoisson, alpha=0.05",
     "by_tests(glms(quasipoisson), from_table('LRT', scale = pearson(glm(f, poisson, d, control = tight))), 0.05)"),
    ("f-gaussian", PRESTIGE, "alpha=0.05, test=f", f"by_tests(glms(gaussian), {F}, 0.05)"),
    ("f-both", USCRIME, "alpha=0.1, test=f, both, start=Po2 + So",
     f"by_tests(glms(gaussian), {F}, 0.1, 'both', start = c('So', 'Po2'))"),
    ("f-weights", MTCARS, "alpha=0.1, test=f, forward, weights=gear",
     f"by_tests(glms(gaussian, weights = gear), {F}, 0.1, 'forward')"),
    ("f-gamma", MTCARS, "gamma, alpha=0.1, test=f", f"by_tests(glms(Gamma), {F}, 0.1)"),
    ("f-quasi", WARPBREAKS, "quasipoisson, alpha=0.05, test=f",
     "by_tests(glms(quasipoisson), f_against(glm(f, quasipoisson, d, control = tight)), 0.05)"),
    ("wald-binomial", BIRTHWT, "alpha=0.1, test=wald, keep=age", "by_tests(glms(binomial), wald, 0.1, keep = 'age')"),
    ("wald-forward", PIMA, "alpha=0.1, test=wald, forward", "by_tests(glms(binomial), wald, 0.1, 'forward')"),
    ("wald-probit", PIMA, "link=probit, alpha=0.1, test=wald", "by_tests(glms(binomial('probit')), wald, 0.1)"),
    ("wald-gaussian", PRESTIGE, "alpha=0.05, test=wald, both", "by_tests(glms(gaussian), wald, 0.05, 'both')"),
    ("wald-gamma", MTCARS, "gamma(link=log), alpha=0.1, test=wald", "by_tests(glms(Gamma('log')), wald, 0.1)"),
    ("wald-negbin", WARPBREAKS, "negbin, alpha=0.05, test=wald", "by_tests(negbins(), wald, 0.05)"),
    ("wald-firth", NODAL, "firth, alpha=0.1, test=wald", "by_tests(firths(), wald, 0.1)"),

    ("subsets-binomial", PIMA, "exhaustive", "all_subsets(column_fits(binomial()), aic)"),
    ("subsets-factors", BIRTHWT, "exhaustive, bic, keep=race",
     "all_subsets(column_fits(binomial()), bic, keep = 'race')"),
    ("subsets-separated", NODAL, "exhaustive", "all_subsets(column_fits(binomial()), aic)"),
    ("subsets-strong", PRESTIGE, "exhaustive", "all_subsets(glms(gaussian), aic)"),
    ("subsets-weak", PIMA_PAIRS, "exhaustive, hierarchy=weak", "all_subsets(column_fits(binomial()), aic, 'weak')"),
    ("subsets-weak-cube", SWISS_CUBE, "exhaustive, hierarchy=weak",
     "all_subsets(column_fits(gaussian()), aic, 'weak')"),
    ("subsets-none", PRESTIGE, "exhaustive, bic, hierarchy=none", "all_subsets(column_fits(gaussian()), bic, 'none')"),
    ("subsets-max-terms", QUINE, "poisson, exhaustive, max_terms=4",
     "all_subsets(column_fits(poisson()), aic, most = 4)"),
    ("subsets-offset", INSURANCE, "poisson, exhaustive", "all_subsets(column_fits(poisson()), aic)"),
    ("subsets-negbin", WARPBREAKS, "negbin, exhaustive", "all_subsets(negbins(), aic)"),
    ("subsets-gamma", SWISS, "gamma(link=log), exhaustive, aicc", "all_subsets(glms(Gamma('log')), aicc)"),
    ("subsets-qaic", QUINE, "quasipoisson, exhaustive", "all_subsets(column_fits(poisson()), qaic(poisson))"),
    ("subsets-ebic", MTCARS, "exhaustive, ebic", "all_subsets(column_fits(gaussian()), ebic(1))"),
    ("subsets-firth", NODAL, "firth, exhaustive", "all_subsets(firths(), aic)"),
    ("leaps-aic", USCRIME, "exhaustive", "by_leaps(2)"),
    ("leaps-bic", BOSTON, "exhaustive, bic", "by_leaps(log(nrow(d)))"),
    ("leaps-keep-max-terms", USCRIME, "exhaustive, keep=So + LF, max_terms=6", "by_leaps(2, 6, c('So', 'LF'))"),
    ("candidates", PIMA, "candidates=[glu + bmi, glu + ped, glu + age, npreg + glu + bmi + ped, 1], bic",
     "among(glms(binomial), bic, list(c('glu', 'bmi'), c('glu', 'ped'), c('glu', 'age'),"
     " c('npreg', 'glu', 'bmi', 'ped'), NULL))"),
    ("candidates-negbin", WARPBREAKS, "negbin, candidates=[wool * tension, tension, wool + tension], keep=x",
     "among(negbins(), aic, list(everything(), c('x', 'tension'), c('x', 'wool', 'tension')))"),

    ("fastbw-lrm", BIRTHWT, "fastbw", "by_fastbw(TRUE)"),
    ("fastbw-lrm-individual", PIMA, "fastbw(type=individual)", "by_fastbw(TRUE, type = 'individual')"),
    ("fastbw-lrm-p", PIMA, "fastbw, alpha=0.2", "by_fastbw(TRUE, rule = 'p', sls = 0.2)"),
    ("fastbw-lrm-p-individual", BIRTHWT, "fastbw(type=individual), alpha=0.1",
     "by_fastbw(TRUE, rule = 'p', type = 'individual', sls = 0.1)"),
    # `force` counts places among the coefficients that are left, so only the first is safe from deletions before it.
    ("fastbw-lrm-keep", PIMA, "fastbw(type=individual), keep=npreg", "by_fastbw(TRUE, type = 'individual', force = 1)"),
    ("fastbw-ols", USCRIME, "fastbw", "by_fastbw(FALSE)"),
    ("fastbw-ols-individual", MTCARS, "fastbw(type=individual), k=3",
     "by_fastbw(FALSE, type = 'individual', k.aic = 3)"),
    ("fastbw-ols-p", SWISS, "fastbw, alpha=0.05", "by_fastbw(FALSE, rule = 'p')"),
    ("fastbw-ols-p-individual", BOSTON, "fastbw(type=individual), alpha=0.01",
     "by_fastbw(FALSE, rule = 'p', type = 'individual', sls = 0.01)"),
    ("abe-gaussian", MTCARS, "abe(tau=0.1)", "walk(glms(gaussian), aic, refuses = moves_others(0.1))"),
    ("abe-binomial", BIRTHWT, "abe", "walk(glms(binomial), aic, refuses = moves_others(0.05))"),
    ("abe-keep-bic", PIMA, "abe(tau=0.15), bic, keep=skin",
     "walk(glms(binomial), bic, keep = 'skin', refuses = moves_others(0.15))"),
    ("abe-alpha", SWISS, "abe(tau=0.1), alpha=0.05, test=f", f"abe_by_tests(glms(gaussian), {F}, 0.05, 0.1)"),

    ("screen-alpha", BIRTHWT, "screen(alpha=0.1), fixed", SCREENED % "0.1"),
    ("screen-top", PIMA, "screen(top=4), keep=bp",
     f"walk(glms(binomial), aic, keep = 'bp', scope = screened(glms(binomial), {LRT}, top = 4, keep = 'bp'))"),
    ("screen-interactions", PRESTIGE, "screen(top=4), fixed", f"screened(glms(gaussian), {LRT}, top = 4)"),
    ("screen-gamma", SWISS, "gamma, screen(alpha=0.01), fixed", f"screened(glms(Gamma), {LRT}, 0.01)"),
    ("screen-negbin", QUINE, "negbin, screen(alpha=0.05), fixed", "screened(negbins(), likelihood_ratio, 0.05)"),
    ("screen-quasi", QUINE, "quasipoisson, screen(alpha=0.05), fixed", f"screened(glms(quasipoisson), {LRT}, 0.05)"),
    ("screen-exhaustive", USCRIME, "screen(top=5), exhaustive",
     f"all_subsets(column_fits(gaussian()), aic, scope = screened(glms(gaussian), {LRT}, top = 5))"),
    ("decorrelate", USCRIME, "decorrelate(0.7), fixed", "decorrelated(0.7)"),
    ("decorrelate-keep", BOSTON, "decorrelate(0.65), keep=dis",
     "walk(column_fits(gaussian()), aic, keep = 'dis', scope = decorrelated(0.65, 'dis'))"),
    ("decorrelate-factors", BIRTHWT, "decorrelate(0.25), fixed", "decorrelated(0.25)"),
    ("decorrelate-interactions", PIMA_PAIRS, "decorrelate(0.22), fixed", "decorrelated(0.22)"),
    ("screen-then-decorrelate", PIMA, "screen(alpha=0.001), decorrelate(0.6), fixed",
     f"decorrelated(0.6, scope = {SCREENED % '0.001'})"),

    ("recoded-no-intercept", (datasets.birthwt, "low ~ 0 + race + ftv + lwt + age"), "binomial",
     "step(glm(f, binomial, d), trace = 0)"),
    ("recoded-no-intercept-both", (datasets.birthwt, "lwt ~ 0 + ftv + race + ptd + age"), "both",
     "step(glm(f, gaussian, d), f, trace = 0)"),
    ("recoded-slopes", (datasets.birthwt, "low ~ lwt:race + lwt:ftv + age"), "binomial",
     "step(glm(f, binomial, d), trace = 0)"),
    ("recoded-slopes-both", (datasets.birthwt, "lwt ~ age:ftv + age:race + age:ptd"), "both",
     "step(glm(f, gaussian, d), f, trace = 0)"),
    # `add1` codes all candidates in one matrix, where age:race loses a column to age:ftv. We judge the model itself.
    ("recoded-slopes-forward", (datasets.birthwt, "lwt ~ age:ftv + age:race + ui"), "forward",
     "walk(glms(gaussian), aic, 'forward')"),
    ("recoded-nested", (datasets.quine, "log(Days + 1) ~ Eth / Sex + Eth:Lrn + Age"), "both",
     "step(glm(f, gaussian, d), f, trace = 0)"),
    ("recoded-cells", (datasets.quine, "log(Days + 1) ~ Eth:Sex + Sex:Lrn + Sex:Age"), "bic",
     "step(glm(f, gaussian, d), k = log(nrow(d)), trace = 0)"),
]}
# fmt: on

if __name__ == "__main__":
    for name in sys.argv[1:] or CASES:
        answer = ask_r("searches.R", {name: CASES[name].question()})[name]
        if isinstance(answer, str):
            print(name, "failed in R:", answer, flush=True)
            continue
        answers = (recorded("searches") if (HERE / "answers" / "searches.json").exists() else {}) | {name: answer}
        record("searches", {name: answers[name] for name in CASES if name in answers})
        print(name, len(set(answer["terms"])), "distinct models", flush=True)
