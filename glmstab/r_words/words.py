"""R's arguments, families and terms that go by another name here, or that have no counterpart."""


def _each(table: dict[str, str]) -> dict[str, str]:
    return {name: said for names, said in table.items() for name in names.split()}


_MIXED = "Mixed models are not supported. To resample whole groups, write the option `cluster=`."
_SMOOTH = "Penalised smooths are not supported. Use `rcs(x, 4)`, `ns(x, 3)` or `fp(x)`."
_MULTINOMIAL = "Multinomial models are not supported. Use `ordinal`, or single out one level with `event=`."
_TIME_VARYING = "Split the rows at the times at which the effect changes, and write `Surv(start, stop, status)`."

# By R's name in lower case: the values of `family=`, of `dist=`, and of `polr`'s `method=`.
FAMILIES = {
    **{name: name for name in ("gaussian", "binomial", "poisson", "gamma", "inverse.gaussian", "cox")},
    **{name: name for name in ("quasipoisson", "quasibinomial", "weibull", "exponential", "lognormal", "loglogistic")},
    "loggaussian": "lognormal",
}

ARGUMENTS = _each(
    {
        "direction stepwise method": "Write the search itself: `backward`, `forward`, `both` or `exhaustive`.",
        "scope upper lower": "The formula is the largest model, and `keep=` gives the smallest.",
        "force force.in include": "Write `keep=`, with the terms' names.",
        "force.out exclude": "Leave those terms out of the formula, as in `y ~ . - id`.",
        "bw": "Write `fastbw, hierarchy=none` for `bw=TRUE`, and `fixed` for `bw=FALSE`.",
        "rule": 'Write `aic` for `rule="aic"`, and `alpha=0.05` for `rule="p"`.',
        "type": "Write `fastbw(type=individual)`.",
        "sls p_val": "Write `alpha=`.",
        "sle p_enter pent penter": "Write `enter=`.",
        "p_remove prem": "Write `stay=`.",
        "aics": "A threshold other than 0 is not supported. For a stricter search, raise `k=`.",
        "k.aic": "Write `k=`.",
        "IC crit rank metric": "Write the criterion itself: `aic`, `aicc`, `bic` or `adjr2`.",
        "cp": "Write `qaic`, which for `gaussian` is Mallows's Cp plus the number of rows.",
        "sbc": "Write `bic`.",
        "adjr adj_r2": "Write `adjr2`.",
        "type.test chisq lrt": "Write `test=lr`, `test=f` or `test=wald`.",
        "rao": "Score tests are not supported. Write `test=lr` or `test=wald`.",
        "nvmax m.max m.lim maxsize max_order": "Write `max_terms=`, for the largest size alone.",
        "m.min minsize": "A least size is not supported. Terms that must stay go in `keep=`.",
        "nbest TopModels confsetsize": "Ask the result for `selection.ranking(top=...)`.",
        "marginality hierarchical": "Write `hierarchy` or `hierarchy=none`.",
        "level": "For all pairs, write `y ~ (a + b + c)^2`.",
        "scale": "A fixed scale is not supported. For Mallows's Cp with that of the largest model, write `qaic`.",
        "steps": "A limit on the steps is not supported. `max_terms=` limits a model's size.",
        "seqrep": "Sequential replacement is not supported. Use `exhaustive`, which it approximates.",
        "active": "Every term here is both a candidate and watched, unless it is in `keep=`.",
        "tau": "Write `abe(tau=0.05)`.",
        "exact": "Write `abe(exact=false)`. Exact partial likelihoods are not supported.",
        "type.factor": "A factor is one term, unless you write `split`.",
        "select": "Write `mfp(select=0.05)`.",
        "R num.boot num.resamples nboot": "Write `B=` for the number of replicates.",
        "type.boot type.resampling sampling.type prop.sampling": (
            "Write `resample=bootstrap`, `resample=subsample(size=0.5)` or `resample=pairs`."
        ),
        "crossvalidation": "Write `resample=cv(folds=10)`.",
        "group": "Write `strata=`.",
        "u time.inc": "Write `horizon=`.",
        "set.seed random_state": "Write `seed=`, and `rng=R` to draw what R draws.",
        "lambda s lambda.min lambda.1se": "Write `lasso(lambda=min)`, `lasso(lambda=1se)` or one number.",
        "nfolds": "Write `lasso(folds=10)`.",
        "foldid folds": "Folds are drawn again in each resample. Give their number, as in `lasso(folds=10)`.",
        "type.measure": "A penalty is tuned by the deviance alone.",
        "penalty.factor": "Terms in `keep=` are not penalised. Other factors are not supported.",
        "q cutoff PFER": "Write `lasso(q=10)` or `lasso(pfer=1, cutoff=0.75)`, with `resample=pairs`.",
        "penalty": "Write `ridge(lambda=)`, which is on glmnet's scale.",
        "intercept": "For no intercept, add `- 1` to the formula.",
        "offset": "Put it in the formula, as in `y ~ x + offset(log(years))`.",
        "contrasts": "Put them in the formula, as in `C(x, sum)`.",
        "data": "The data are the second argument of the call.",
        "na.action": "Incomplete rows are dropped, unless you write `impute=`.",
        "dist": "Write the distribution itself: `weibull`, `exponential`, `lognormal` or `loglogistic`.",
        "robust id": "Write `cluster=` for robust standard errors, and `test=robust` to select by them.",
        "logistic": "Write `binomial`.",
        "logit probit cloglog cauchit": "Write it as a link, as in `binomial(link=probit)`.",
        "boot": "Write `resample=bootstrap`, which is the default.",
        "mean pmm": "To fill gaps, write `impute=median` or `impute=mice`.",
        "roc": "Write `metrics=auc`.",
        "breslow": "Write `cox(ties=breslow)`.",
        "efron": "Write `cox`, whose default it is.",
        "tt": _TIME_VARYING,
        "n_jobs parallel": "`n_jobs` is a keyword of the call, and no part of the procedure.",
    }
)

# Fitters and families.
OTHER_MODELS = _each(
    {
        "multinom multinomial mlogit mgaussian": _MULTINOMIAL,
        "mixed lmer glmer glmer.nb lme glmmTMB glmmPQL glmmadmb coxme clmm": _MIXED,
        "gam bam gamm gamlss": _SMOOTH,
        "gls gee geeglm": "Correlated errors are not supported. To resample whole groups, write `cluster=`.",
        "svyglm svycoxph": "Survey designs are not supported, beyond `weights=`, `cluster=` and `strata=`.",
        "negative.binomial nb": "A fixed theta is not supported. `negbin` estimates it, as `glm.nb` does.",
        "quasi": "Write `quasipoisson` or `quasibinomial`. Other variance functions are not supported.",
        "zeroinfl hurdle": "Zero-inflated and hurdle models are not supported.",
        "crr FGR": "Competing risks are not supported. For a cause-specific hazard, write `Surv(time, status == 1)`.",
        "clm": "Write `ordinal`.",
        "logistf brglm": "Write `binomial, firth`.",
        "nls rq rlm betareg vglm tweedie clogit": "That kind of model is not supported.",
    }
)

OTHER_SEARCHES = _each(
    {
        "leaps": "Write `exhaustive, split`.",
        "glmnet lars ncvreg cv.ncvreg": "Write `lasso`.",
        "train rfe": "caret's searches are not supported. Write `backward`, `forward`, `both` or `lasso`.",
        "drop1 add1 dropterm addterm": "Write `backward` or `forward`, with `alpha=` to select by tests.",
        "stepwise stepwiseLogit stepwiseCox stepGAIC stepCriterion My.stepwise.lm My.stepwise.glm My.stepwise.coxph": (
            "Write `backward`, `forward` or `both`."
        ),
        "selectCox": "Write `fastbw`.",
        "mice pool psfmi_lr psfmi_coxr fit.mult.impute aregImpute": "Write `impute=mice`.",
    }
)

TERMS = _each(
    {
        "cluster": "Write the option `cluster=`.",
        "frailty Error": _MIXED,
        "tt": _TIME_VARYING,
        "s te ti lo pspline": _SMOOTH,
        "ridge": "Write the option `ridge`.",
        "catg": "Write `factor(x)`.",
        "scored": "It is not supported. Write `factor(x)`, or `x` for a line.",
        "asis": "Write the variable alone.",
        "polym": "Write `poly(a, 2) * poly(b, 2)`.",
        "rank cumsum lag diff ntile cut2": "It is not supported, since a row's value depends on the other rows.",
        "tan asin acos atan sinh cosh tanh trunc expm1 gamma lgamma qnorm pnorm logit as.logical as.matrix matrx": (
            "It is not supported. Make it a column of the data, or add it with `functions=`."
        ),
    }
)
