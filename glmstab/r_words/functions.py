"""The R functions that `from_r` reads, each declared once."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property


@dataclass(frozen=True)
class RFunction:
    """An argument that its reader does not take, and that is not `idle`, is refused unless it is at its default."""

    name: str
    package: str
    reader: str  # in `porting/readers.py`
    signature: str  # R's order; `name=default`, or `name=default|other|other`; those after `...` need their names
    idle: str  # the arguments that change no answer; `...` stands for any other, which R ignores
    means: str  # in the procedure string, for hints and the manual
    implies: tuple[str, ...] = ()  # options
    # Words in later lines, such as `$bic`, that pick a model from its result. The first is the default.
    readings: Mapping[str, str] = field(default_factory=dict)
    draws: bool = False  # whether it uses random numbers

    @cached_property
    def defaults(self) -> dict[str, tuple[str, ...]]:
        """By argument: its default, and then any other choices."""
        parts = (word.partition("=") for word in self.signature.split())
        return {name: tuple(filter(None, values.split("|"))) for name, _, values in parts}


_STORED = "na.action model x y"
_ITERATED = "start etastart mustart control maxit epsilon trace"
_RMS_FIT = f"{_STORED} se.fit linear.predictors tol var.penalty"
_DIST = "dist=weibull|exponential|lognormal|loglogistic|loggaussian init scale=0"
_LINKS = "logistic|probit|cloglog|cauchit"

_FITTERS = (
    RFunction(
        "lm", "stats", "fit",
        "formula data subset weights na.action method=qr model x y qr singular.ok contrasts offset ...",
        f"{_STORED} qr singular.ok ...", "`gaussian`, also for a response of 0 and 1", ("gaussian",),
    ),
    RFunction(
        "aov", "stats", "fit", "formula data projections qr contrasts ... subset weights offset",
        f"{_STORED} projections qr", "`gaussian`", ("gaussian",),
    ),
    RFunction(
        "glm", "stats", "fit",
        "formula family=gaussian data weights subset na.action start etastart mustart offset control model "
        "method=glm.fit x y singular.ok contrasts ...",
        f"{_STORED} {_ITERATED} singular.ok", "its family and link, and `gaussian` if it names none",
    ),
    RFunction(
        "glm.nb", "MASS", "fit",
        "formula data weights subset na.action start etastart mustart control method=glm.fit model x y contrasts ... "
        "link=log offset",
        f"{_STORED} {_ITERATED} init.theta", "`negbin`", ("negbin",),
    ),
    RFunction(
        "polr", "MASS", "fit", f"formula data weights start ... subset method={_LINKS} contrasts",
        f"{_STORED} start control Hess", "`ordinal`, with its `method` as the link", ("ordinal",),
    ),
    RFunction(
        "coxph", "survival", "fit",
        "formula data weights subset na.action init control ties=efron|breslow singular.ok robust=FALSE model x y tt "
        "method=efron|breslow id cluster ...",
        f"{_STORED} init control singular.ok iter.max eps nocenter", "`cox`", ("cox",),
    ),
    RFunction(
        "survreg", "survival", "fit",
        f"formula data weights subset na.action {_DIST} control parms model x y robust=FALSE cluster score ...",
        f"{_STORED} init control score maxiter", "its `dist`, and `weibull` if it names none",
    ),
    RFunction(
        "ols", "rms", "fit",
        "formula data weights subset na.action method=qr model x y se.fit linear.predictors penalty=0 ...",
        f"{_RMS_FIT} sigma", "`gaussian`", ("gaussian",),
    ),
    RFunction(
        "lrm", "rms", "logistic fit",
        "formula data subset na.action method=lrm.fit model x y linear.predictors se.fit penalty=0 "
        "penalty.matrix tol strata.penalty=0 var.penalty weights normwt=FALSE ...",
        f"{_RMS_FIT} scale maxit eps", "`ordered(y) ~`, which is `binomial` for two values and `ordinal` for more",
    ),
    RFunction(
        "Glm", "rms", "fit", "formula family=gaussian data weights subset na.action start offset control ...",
        f"{_STORED} {_ITERATED}", "its family and link",
    ),
    RFunction(
        "cph", "rms", "fit",
        "formula data weights subset na.action method=efron|breslow singular.ok robust=FALSE model x y ... "
        "ties=efron|breslow cluster",
        f"{_RMS_FIT} singular.ok residuals nonames eps init iter.max surv time.inc type vartype", "`cox`", ("cox",),
    ),
    RFunction(
        "psm", "rms", "fit", f"formula data weights subset na.action {_DIST} control parms model x y time.inc ...",
        f"{_STORED} init control time.inc maxiter", "its `dist`, and `weibull` if it names none",
    ),
)  # fmt: skip

_DIRECTIONS = "direction=both|backward|forward"
_STEP = "`backward` without a `scope`, and else `both` from the model given, with `keep=` for `lower`"
_RESAMPLED = "method=boot|crossvalidation|.632 B=40 bw=FALSE rule=aic|p type=residual|individual|total sls=0.05 aics=0"
_RMS_RUN = "estimates pr prmodsel kint tol maxit maxiter rel.tolerance debug"
_ABE = (
    "fit data include active tau=0.05 exact=FALSE criterion=alpha|AIC|BIC alpha=0.2 type.test=Chisq|F|LRT "
    "type.factor=factor|individual"
)
_ABE_IDLE = "data verbose save.out parallel"
_SAMPLING = "bootstrap|mn.bootstrap|subsampling"
_BY_SIZE = {"bic": "bic", "adjr2": "adjr2", "cp": "qaic", "Cp": "qaic"}

_SEARCHES = (
    RFunction(
        "step", "stats", "step", f"object scope scale=0 {_DIRECTIONS} trace keep steps=1000 k=2 ...",
        "trace keep test data ...", _STEP,
    ),
    RFunction(
        "stepAIC", "MASS", "step", f"object scope scale=0 {_DIRECTIONS} trace keep steps=1000 use.start k=2 ...",
        "trace keep use.start test data ...", _STEP,
    ),
    RFunction(
        "boot.stepAIC", "bootStepAIC", "bootstrapped step",
        "object data B=100 alpha direction=backward|both|forward k=2 verbose seed=1 ... scope scale=0 steps=1000",
        "alpha verbose keep test", "`backward, B=100, failures=drop, rng=R, seed=1`; its `alpha` selects nothing",
    ),
    RFunction(
        "fastbw", "rms", "fastbw", "fit rule=aic|p type=residual|individual|total sls=0.05 aics=0 eps k.aic=2 force",
        "eps", "`fastbw, hierarchy=none`",
    ),
    RFunction(
        "validate", "rms", "validate", f"fit {_RESAMPLED} force ... group cluster",
        f"{_RMS_RUN} dxy Dxy.method u rel tolerance emax.lim",
        "`fixed, metrics=rms, B=40`, or with `bw=TRUE`, `fastbw, hierarchy=none`", ("metrics=rms",), draws=True,
    ),
    RFunction(
        "calibrate", "rms", "validate", f"fit ... {_RESAMPLED} force group cluster u",
        f"{_RMS_RUN} predy smoother digits cmethod m pred cuts what maxdim",
        "`fixed, B=40`, with `horizon=` for `u`; the result has `calibration()`", draws=True,
    ),
    RFunction(
        "abe", "abe", "abe", f"{_ABE} verbose ... exp.beta", _ABE_IDLE, "`abe(exact=false), alpha=0.2, hierarchy=none`"
    ),
    RFunction(
        "abe.resampling", "abe", "resampled abe",
        f"{_ABE} num.resamples=100 type.resampling=Wallisch2021|{_SAMPLING} prop.sampling=0.5 save.out parallel seed "
        "... exp.beta",
        _ABE_IDLE, "the same as `abe`, with `resample=subsample(size=0.5), B=100`", draws=True,
    ),
    RFunction(
        "abe.boot", "abe", "resampled abe",
        f"{_ABE.replace('exact', 'exp.beta exact')} num.boot=100 type.boot={_SAMPLING} prop.sampling=0.5", _ABE_IDLE,
        "the same as `abe`, with `B=100`", draws=True,
    ),
    RFunction(
        "regsubsets", "leaps", "regsubsets",
        "x data weights nbest nvmax=8 force.in force.out intercept=TRUE method=exhaustive|backward|forward really.big "
        "nested ... y subset",
        "nbest really.big nested na.action",
        "`exhaustive, split, max_terms=8`, by the criterion that later lines read; `whole_path` for its other methods",
        ("gaussian", "split"), _BY_SIZE,
    ),
    RFunction(
        "bestglm", "bestglm", "bestglm",
        "Xy family=gaussian IC=BIC|AIC|BICg t=1 CVArgs qLevel TopModels method=exhaustive|backward|forward "
        "intercept=TRUE weights nvmax=default RequireFullEnumerationQ ...",
        "CVArgs qLevel TopModels RequireFullEnumerationQ", "`exhaustive, bic`, with the last column as the response",
    ),
    RFunction(
        "dredge", "MuMIn", "dredge",
        "global.model beta evaluate=TRUE rank=AICc|AIC|BIC fixed m.lim m.min=0 m.max subset trace varying extra ...",
        "beta trace extra ct.args cluster", "`exhaustive, aicc`",
    ),
    RFunction(
        "model.avg", "MuMIn", "model.avg", "object subset fit ... revised.var=TRUE", "fit beta",
        "`average(delta=4)`, for `subset=delta < 4`",
    ),
    RFunction(
        "glmulti", "glmulti", "glmulti",
        "y xr data exclude name intercept=TRUE marginality=FALSE bunch chunk=1 chunks=1 level=2 minsize=0 maxsize=-1 "
        "minK=0 maxK=-1 method=h|l crit=aic|aicc|bic confsetsize ... fitfunction family=gaussian",
        "name bunch confsetsize popsize mutrate sexrate imm plotty report deltaM deltaB conseq includeobjects "
        "na.action",
        "`exhaustive, aic, hierarchy=none`, with all pairs unless `level=1`",
    ),
    RFunction(
        "mfp", "mfp", "mfp",
        "formula data family=gaussian method=efron|breslow subset na.action init alpha=0.05 select=1 maxits=20 "
        "keep ...",
        f"{_STORED} init rescale verbose", "`mfp(select=1)`",
    ),
    RFunction(
        "cv.glmnet", "glmnet", "cv.glmnet",
        "x y weights offset lambda type.measure=default|deviance|mse nfolds=10 foldid ... family=gaussian alpha=1 "
        "standardize=TRUE intercept=TRUE nlambda=100 grouped=TRUE relax=FALSE",
        "keep parallel trace.it thresh maxit type.gaussian type.logistic",
        "`lasso(lambda=1se), hierarchy=none`, or `lambda=min` where later lines read that; `ridge` for `alpha=0`",
        ("hierarchy=none",), {"lambda.1se": "1se", "lambda.min": "min", "1se": "1se", "min": "min"}, draws=True,
    ),
    RFunction(
        "stabsel", "stabs", "stabsel",
        "x y fitfun=lars.lasso|glmnet.lasso args.fitfun cutoff q PFER folds B assumption=unimodal|none "
        "sampling.type=SS|MB ...",
        "papply mc.preschedule mc.cores verbose",
        "`lasso(q=)` or `lasso(pfer=, cutoff=)`, with `split, resample=pairs` and twice its `B`",
        ("split",), draws=True,
    ),
)  # fmt: skip

_OLSRR = "include exclude progress details steps ..."
_OLSRR_IDLE = "progress details print_plot ..."
_OLSRR_WAYS = {"backward": ("backward",), "forward": ("forward",), "both": ("both", "start=1", "alternate")}
_OLSRR_LEVELS = {
    "backward": "p_val=0.3 include exclude hierarchical=FALSE progress details steps ... prem",
    "forward": "p_val=0.3 include exclude hierarchical=FALSE progress details steps ... penter",
    "both": f"p_enter=0.1 p_remove=0.3 {_OLSRR} pent prem",
}


def _olsrr(name: str, signature: str, options: tuple[str, ...], more: str = "") -> RFunction:
    options = (*options, "hierarchy=none")
    means = f"`{', '.join(options)}{more}`"
    readings = {"aic": "aic", "sbc": "bic", "adjr": "adjr2", "cp": "qaic"} if "exhaustive" in options else {}
    return RFunction(f"ols_step_{name}", "olsrr", "olsrr", f"model {signature}", _OLSRR_IDLE, means, options, readings)


_OLSRR_SEARCHES = (
    *(
        _olsrr(
            f"{way}_p", _OLSRR_LEVELS[way], (*search, "test=f"),
            ", enter=0.1, stay=0.3" if way == "both" else ", alpha=0.3",
        )
        for way, search in _OLSRR_WAYS.items()
    ),
    *(
        _olsrr(f"{way}_{suffix}", _OLSRR, (*search, criterion))
        for suffix, criterion in (("aic", "aic"), ("sbc", "bic"), ("adj_r2", "adjr2"))
        for way, search in _OLSRR_WAYS.items()
    ),
    _olsrr("best_subset", "max_order include exclude metric=rsquare|aic|sbc|adjr|cp ...", ("exhaustive",), ", aic"),
    _olsrr("all_possible", "max_order ...", ("exhaustive",), ", aic"),
)  # fmt: skip

FUNCTIONS = {function.name: function for function in (*_FITTERS, *_SEARCHES, *_OLSRR_SEARCHES)}
