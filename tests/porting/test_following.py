"""What a script's lines tell of its analysis."""

import warnings

import pytest

import glmstab as gs
from glmstab.language import MAX_DEPTH, MAX_LENGTH
from glmstab.porting import translations

FIT = "fit <- glm(y ~ a + b, binomial, d)\n"
OFFSET = "full <- glm(y ~ a, poisson, d, offset = log(t))\n"
NET = "cv <- cv.glmnet(model.matrix(y ~ a + offset(t), d)[, -1], d$y)\n"
BACKWARD = "y ~ a + b | binomial, backward"


def port(script, analysis=None):
    with warnings.catch_warnings(action="ignore", category=gs.GlmstabWarning):
        return gs.from_r(script, analysis)


SAME = [
    (FIT + "step(fit)", BACKWARD),
    ("stats::step(stats::glm(y ~ a + b, family = stats::binomial(), data = d))", BACKWARD),
    ("d |> glm(y ~ a + b, 'binomial', data = _) |> step()", BACKWARD),
    ("d %>%\n  glm(y ~ a + b, binomial, data = .) %>% # step(x)\n  step", BACKWARD),
    ("d %$% glm(y ~ a + b, binomial) -> fit; s = step(object = fit)", BACKWARD),
    ("fam <- binomial\nf = y ~ a +\n  b\n(step(glm(f, fam, d), trace = FALSE, test = 'Chisq'))", BACKWARD),
    ("step(glm(d$y ~ d[['a']] + d[, 'b'], family = binomial))", BACKWARD),
    ("v <- c('a', 'b')\nstep(glm(reformulate(v, 'y'), binomial, d))", BACKWARD),
    ("step(glm(sprintf('y ~ %s', paste0(c('a', 'x', 'b')[-2], collapse = '+')), binomial, d))", BACKWARD),
    ("f <- y ~ a\nfor (v in c('b')) f <- update(f, paste('~ . +', v))\nstep(glm(f, binomial, d))", BACKWARD),
    ("run <- function(f, k = 2) {\n  step(glm(f, binomial, d), k = k)\n}\nrun(y ~ a + b)", BACKWARD),
    ("lapply(sets, \\(d) step(glm(y ~ a + b, binomial, d)))", BACKWARD),
    (FIT + "if (FALSE) step(fit, k = 3) else\n  step(fit)", BACKWARD),
    (FIT + "for (i in 1:10) { s <- step(fit); print(i) }", BACKWARD),
    (FIT + "step <- step(fit)\nstep(fit)", BACKWARD),
    ("This is prose.\nsetwd('C:\\Users')\n" + FIT + "plot(x y)\nstep(fit)", BACKWARD),
    ("# It's a report\nWe don't `step(x)`.\n```{r}\n" + FIT + "```\n```{python}\nlm(z)\n```\n"
     "```{r a}\nstep(fit)\n```", BACKWARD),
    ("```\n" + FIT + "step(fit)\n```", BACKWARD),
    ("> fit <- glm(y ~ a + b,\n+ binomial, d)\n> step(fit)\nStart:  AIC=217.5\ny ~ a + b", BACKWARD),
    ("\ufeff" + (FIT + "step(fit)\n").replace("\n", "\r\n"), BACKWARD),
    (FIT + "n <- nrow(d)\nstep(fit, k = log(n))", BACKWARD + ", bic"),
    (FIT + "step(fit, k = log(dim(d)[1]))", BACKWARD + ", bic"),
    (FIT + "step(fit, k = log(length(resid(fit))))", BACKWARD + ", bic"),
    ("step(lm(y ~ a, d[use, ]), k = log(nrow(d[use, ])))", "y ~ a | gaussian, bic"),
    ("f <- coxph(Surv(t, s) ~ a + cluster(id), d)\nstep(f, k = log(nobs(f)))", "Surv(t, s) ~ a | cox, bic, cluster=id"),
    (FIT + "n <- 150\nstep(fit, k = log(n))", BACKWARD + ", k=log(150)"),
    (FIT + "set.seed(7)\nstep(fit)", BACKWARD + ", rng=R, seed=7"),
    (FIT + "set.seed(7, sample.kind = 'Rounding')\nstep(fit)", BACKWARD + ", rng=R(sample=rounding), seed=7"),
    (FIT + "step(fit)\nset.seed(7)", BACKWARD),
    (FIT, "y ~ a + b | binomial, fixed"),
    ("k <- 4; p <- 2\nstep(lm(y ~ ns(x, df = k) + I(z^p) + k, d))", "y ~ ns(x, df = 4) + I(z^2) + k | gaussian"),
    ("step(lm(y ~ a, d, subset = a > 1 | b > 2, weights = d$w))",
     "y ~ a | gaussian, subset=(a > 1 | b > 2), weights=w"),
    ("step(glm(y ~ ., poisson, d, offset = log(t)))", "y ~ . + t + offset(log(t)) | poisson"),
    ("step(lm(y ~ a - 1, d), ~ a + b + c)", "y ~ a + b + c - 1 | gaussian, both, start=a"),
    ("step(lm(y ~ ., d), ~ .^2)", "y ~ .^2 | gaussian, both, start=columns()"),
    ("step(lm(y ~ a, d), list(lower = ~a, upper = ~ . + b), direction = 'f')", "y ~ a + b | gaussian, forward, keep=a"),
    ("step(lm(y ~ ., d[, !names(d) %in% c('u', 'v')]))", "y ~ . - u - v | gaussian"),
    ("step(lm(y ~ ., d[names(d) != 'u' & names(d) != 'v']))", "y ~ . - u - v | gaussian"),
    ("lrm(y ~ a, d, weight = w)", "ordered(y) ~ a | fixed, weights=w"),
    ("step(lm(y ~ ., subset(d, select = -c(u, v))))", "y ~ . - u - v | gaussian"),
    ("step(lm(d[, 1] ~ ., d[, 2:ncol(d)]))", "columns(1) ~ columns(2:last) | gaussian"),
    ("d <- d[, -1]\nstep(lm(y ~ ., d))", "y ~ . | gaussian"),
    ("d <- d[, -1]\nstep(lm(y ~ ., select(d, -u)))", "y ~ . - u | gaussian"),
    ("e <- d[, c('y', 'a')]\nstep(lm(y ~ ., e))", "y ~ y + a | gaussian"),
    ("e <- d[, -1]\nstep(lm(reformulate(names(e)[-2], 'y'), e))", "y ~ columns(-2) | gaussian"),
    ("e <- d[, -1]\nstep(lm(reformulate(names(e), 'y'), d))", "y ~ columns(-1) | gaussian"),
    ("bestglm(d, nvmax = NULL)", "columns(last) ~ . | gaussian, exhaustive, bic"),
    ("bestglm(data.frame(X, out = v), IC = 'BICg')", "out ~ . | gaussian, exhaustive, ebic"),
    (
        "f <- cph(Surv(t, s) ~ rcs(a, 3) + strat(g), d, surv = TRUE, time.inc = 730)\n"
        "calibrate(f, cmethod = 'KM', u = 2 * 365, m = nrow(d) / 3, B = 200, group = d$s)",
        "Surv(t, s) ~ rcs(a, 3) + strat(g) | cox, fixed, B=200, horizon=730, strata=s",
    ),
    (
        "validate(lrm(y ~ a, d), 'cross', B = 10, bw = TRUE, rule = 'p')",
        "ordered(y) ~ a | fastbw, alpha=0.05, hierarchy=none, resample=cv(folds=10), B=10, metrics=rms",
    ),
    (
        "set.seed(1)\ncv.glmnet(model.matrix(y ~ a * b, d)[, -1], d$y, family = 'binomial', alpha = 0)$lambda.min",
        "y ~ a * b | binomial, ridge, seed=1",
    ),
    ("ols_step_both_p(lm(y ~ a, d), pent = 0.05, prem = 0.1)",
     "y ~ a | gaussian, both, start=1, alternate, enter=0.05, stay=0.1, test=f, hierarchy=none"),
    ("mfp(Surv(t, s) ~ fp(a) + b, d, cox, select = 0.1, keep = 'a')",
     "Surv(t, s) ~ fp(a) + b | cox, mfp(select=0.1), keep=fp(a)"),
    ("glmulti(y ~ a * b + c, data = d, fitfunction = lm, marginality = TRUE)",
     "y ~ a + b + c + a:b | gaussian, exhaustive"),
    (OFFSET + "step(update(full, . ~ 1), formula(full))", "y ~ a + offset(log(t)) | poisson, both, start=1"),
    (OFFSET + "step(update(full, offset = NULL))", "y ~ a | poisson"),
    (OFFSET + "step(glm(formula(full), poisson, d))", "y ~ a | poisson"),
    ("step(update(cph(Surv(t) ~ a + cluster(id), d), ~ . + b))", "Surv(t) ~ a + b | cox, cluster=id"),
    ("step(update(lm(y ~ ., d), z ~ .))", "z ~ . - y | gaussian"),
    ("step(lm(paste('y ~', paste0('`', names(d)[-1], '`', collapse = ' + ')), d))", "y ~ columns(-1) | gaussian"),
    ("v <- c('a', 'u', 'b')\nstep(glm(reformulate(v[v != 'u'], 'y'), binomial, d))", BACKWARD),
    ("f <- function(b) { if (b) return(glm(y ~ a + b, binomial, d)); lm(y ~ a, d) }\nstep(f(!FALSE))", BACKWARD),
    (FIT + "k <- 2\nf <- function() k <<- 4\nf()\nstep(fit, k = k)", BACKWARD + ", k=4"),
    (FIT + "k <- 2\nlocal(k <- 4)\nwithin(d, k <- 5)\nstep(fit, k = k)", BACKWARD),
    (FIT + "k <- 2\nf <- function() step(fit, k = k)\ng <- function(k) f()\ng(9)", BACKWARD),
    (FIT + "step(fit, k = switch('a', a = , b = 4, 5))", BACKWARD + ", k=4"),
    (FIT + "f <- function(m, ...) step(m, trace = 0, ...)\nf(fit, k = 4)", BACKWARD + ", k=4"),
    ("m <- list()\nm$" + FIT + "step(m[['fit']])", BACKWARD),
    ("```{r}\n" + FIT + "```\n```{r, eval=FALSE}\nfit <- lm(y ~ a)\n```\n```{r}\nstep(fit)\n```", BACKWARD),
    ("way <- 'log'\nglm(y ~ a, gaussian(link = way), d)", "y ~ a | gaussian(link=log), fixed"),
    ("d$S <- with(d, Surv(t, s))\ncoxph(S ~ a, d)", "Surv(t, s) ~ a | cox, fixed"),
    ("glmulti(glm(y ~ a + offset(t), poisson, d), level = 1)", "y ~ a | gaussian, exhaustive, hierarchy=none"),
    (NET + "coef(cv, s = cv$lambda[which.min(cv$cvm)])", "y ~ a | gaussian, lasso, hierarchy=none"),
    (NET + "glmnet(x, y, lambda = with(cv, lambda.min))", "y ~ a | gaussian, lasso, hierarchy=none"),
    (NET + "predict(cv, new, 0.1)", "y ~ a | gaussian, lasso(lambda=0.1), hierarchy=none"),
    ("k <- ols_step_all_possible(lm(y ~ a, d))\nwhich.min(k$result$sbc)",
     "y ~ a | gaussian, exhaustive, bic, hierarchy=none"),
    (FIT + "RNGkind(\"L'Ecuyer-CMRG\")\nset.seed(1)\nstep(fit)", BACKWARD + ", seed=1"),
    ("step(lm(`my y` ~ `{reading}` + `a|b`, d))", "`my y` ~ `{reading}` + `a|b` | gaussian"),
]  # fmt: skip


@pytest.mark.parametrize(("script", "procedure"), SAME)
def test_a_script_gives_its_procedure(script, procedure):
    assert port(script) == gs.parse(procedure) == gs.parse(str(port(script)))


# A script, the text under the caret, and some words of the error.
REFUSED = [
    (FIT + "step(fit, steps = 3)", "3", "`max_terms=`"),
    (FIT + "step(fit, scale = 2.5)", "2.5", "`scale`"),
    (FIT + "step(fit, k = penalty())", "penalty()", "not one number"),
    (FIT + "step(fit, k = log(nrow(other)))", "log(nrow(other))", "number of rows"),
    ("step(coxph(Surv(t, s) ~ a, d), k = log(nrow(d)))", "log(nrow(d))", "number of events"),
    (FIT + "fastbw(fit, force = 1)", "1", "`keep=`"),
    (FIT + "validate(fit, bw = TRUE, aics = 5)", "5", "`aics`"),
    (FIT + "validate(fit, method = 'randomization')", "'randomization'", "no counterpart"),
    (FIT + "dredge(fit, subset = !(a & b))", "!(a & b)", "`subset`"),
    (FIT + "abe(fit, d, active = 'a')", "'a'", "`keep=`"),
    ("dredge(glm(y ~ a + offset(log(t)), poisson, d))", "offset(log(t))", "fixed ="),
    ("step(lrm(y ~ a, d, penalty = 2))", "2", "ridge"),
    ("step(glm(y ~ a, binomial, d, wieghts = w))", "w", "Did you mean `weights`?"),
    ("step(glm(y ~ a, negative.binomial(2), d))", "negative.binomial(2)", "`negbin`"),
    ("step(coxph(Surv(t, s) ~ a, d, ties = 'exact'))", "'exact'", "not supported"),
    ("step(survreg(Surv(t, s) ~ a, d, dist = 'gaussian'))", "'gaussian'", "`lognormal`"),
    ("train <- sample(9)\nstep(lm(y ~ a, d, subset = train))", "train", "Pass those rows"),
    ("step(lm(y ~ a, d, weights = 1 / v))", "1 / v", "takes a column"),
    ("dredge(lmer(y ~ a + (1 | g), d))", "lmer(y ~ a + (1 | g), d)", "Mixed models"),
    ("step(lm(y ~ s(a), d))", "s(a)", "`rcs(x, 4)`"),
    ("step(lm(y ~ X[, use], d))", "X[, use]", "Only the data"),
    ("step(lm(a$y ~ b$y))", "b$y", "Two data frames"),
    ("step(fit)", "fit", "Paste the call"),
    ("fit <- lm(y ~ a b, d)\nstep(fit)", "b", "not R's syntax"),
    ("f <- y ~ a\nwhile (more) f <- update(f, ~ . + b)\nstep(lm(f, d))",
     "while (more) f <- update(f, ~ . + b)", "depends on how"),
    ("step(lm(paste('y ~', paste(names(e), collapse = '+')), d))", "e", "not the fit's own"),
    ("regsubsets(y ~ ., d, method = 'seqrep')", "'seqrep'", "`exhaustive`"),
    ("cv.glmnet(model.matrix(f, d)[, -1], d$y)", "model.matrix(f, d)[, -1]", "which columns"),
    ("cv.glmnet(scale(d), d$y)", "scale(d)", "which columns"),
    ("cv.glmnet(model.matrix(y ~ . - 1, d), d$y)", "model.matrix(y ~ . - 1, d)", "every level"),
    ("cv.glmnet(model.matrix(y ~ ., d), d$y, type.measure = 'auc')", "'auc'", "no counterpart"),
    ("step(glm(y ~ a, quasipoisson, d))", "step(glm(y ~ a, quasipoisson, d))", "no likelihood"),
    ("step(lm(paste('y ~', paste0('log(', names(d), ')', collapse = '+')), d))",
     "paste('y ~', paste0('log(', names(d), ')', collapse = '+'))", "not a formula"),
    ("ols_step_both_aic(lm(y ~ a, d, weights = w))", "lm(y ~ a, d, weights = w)", "loses this model's weights"),
    ("ols_step_both_p(lm(y ~ a * b, d))", "lm(y ~ a * b, d)", "interactions"),
    ("regsubsets(y ~ . - 1, d)", "y ~ . - 1", "intercept"),
    ("v <- 'a'\nlapply(1:2, \\(i) v <<- c(v, i))\nstep(lm(reformulate(v, 'y'), d))",
     "lapply(1:2, \\(i) v <<- c(v, i))", "depends on how"),
    (FIT + "lapply(fits, stepAIC)", "stepAIC", "not called"),
    (FIT + "train(y ~ ., d, method = 'glmStepAIC')", "train(y ~ ., d, method = 'glmStepAIC')", "caret"),
]  # fmt: skip


@pytest.mark.parametrize(("script", "marked", "said"), REFUSED)
def test_what_has_no_counterpart_is_refused_at_its_place(script, marked, said):
    with pytest.raises(gs.GlmstabError) as caught:
        port(script)
    span = caught.value.span
    assert span.text == script and script[span.start : span.end] == marked and said in str(caught.value)


def test_the_selected_model_is_not_validated_as_if_it_had_been_fixed():
    script = FIT + "small <- step(fit)\nvalidate(lrm(formula(small), d))"
    assert port(script, 1) == gs.parse(BACKWARD)
    with pytest.raises(gs.GlmstabError, match="the model that `step` selects"):
        port(script, 2)


def test_an_average_is_over_the_models_that_were_taken_from_the_table():
    table = FIT + "all <- dredge(fit)\n"
    for taken in ("all[all$delta < 2, ]", "get.models(subset(all, delta <= 2), TRUE)", "all, delta < 2"):
        assert port(f"{table}model.avg({taken})", 2).average.delta == 2
    with pytest.raises(gs.GlmstabError, match="not by another rule"):
        port(table + "model.avg(all[1:3])", 2)


def test_several_analyses_are_listed_and_one_can_be_chosen():
    script = FIT + "one <- step(fit)\ntwo <- step(fit, k = 4)\nagain <- step(fit)\nstep(fit, steps = 1)"
    with pytest.raises(
        gs.GlmstabError, match=r"(?s)3 analyses.*1\. line 2, one <- step.*2\. line 3.*3\. line 5.*cannot"
    ):
        port(script)
    assert port(script, 2) == port(script, "two") == gs.parse(BACKWARD + ", k=4")
    assert port(script, "again") == port(script, 1)
    for wrong in (0, -1, 4, "three", 1.0, True):
        with pytest.raises(gs.GlmstabError):
            port(script, wrong)


def test_each_branch_round_and_reading_is_an_analysis():
    def found(script):
        return [str(each.outcome).split(" | ")[1].split(", hierarchy")[0] for each in translations(script)]

    assert found(FIT + "k <- 2\nif (strict) k <- 4\nstep(fit, k = k)") == [
        "binomial, backward, k=4",
        "binomial, backward, aic",
    ]
    assert found(FIT + "for (way in c('both', 'backward')) step(fit, direction = way)") == [
        "binomial, both, aic",
        "binomial, backward, aic",
    ]
    assert found("bestglm(d, IC = ifelse(strict, 'BIC', 'AIC'))") == [
        "gaussian, exhaustive, bic",
        "gaussian, exhaustive, aic",
    ]
    script = "r <- regsubsets(y ~ ., d)\nwhich.max(summary(r)$adjr2)\nplot(r, scale = 'Cp')"
    assert found(script) == ["gaussian, exhaustive, adjr2", "gaussian, exhaustive, qaic"]


@pytest.mark.parametrize(
    ("script", "said"),
    [
        ("d <- read.csv('a')\nd$g <- factor(d$g)\nplot(d)\nd <- na.omit(d)\nstep(lm(y ~ g, d))", "lines 2 and 4"),
        ("x <- rnorm(9)\ny <- x\nstep(lm(y ~ x))", "lines 1 and 2"),
        ("e <- d[, -2]\nstep(lm(y ~ ., e))", "prepares its data on line 1"),
        ("step(lm(y ~ ., d[, -2]))", "as line 1 does"),
        (FIT + "step(fit, direction = 'forward')", "no move"),
        (FIT + "set.seed(1)\nu <- runif(3)\nvalidate(fit)", "other random numbers"),
        (FIT + "set.seed(1)\nvalidate(fit, B = 9)\ncalibrate(fit)", "other random numbers"),
        (FIT + "step(fit, method = 'forward')", "ignores `method`"),
        ("lm(y ~ a, d, family = binomial)", "ignores `family`"),
        ("d <- subset(raw, a > 0)\n" + "d$b <- 1\n" * 9 + "\nd$c <- 2\nstep(lm(y ~ ., d))", "lines 1 to 10 and 12,"),
        (FIT + "calibrate(fit, cmethod = 'KM')", "smooth curve"),
        (FIT + "d <- d[-3, ]\nstep(fit)", "on line 2"),
        (FIT + "d <- d[-3, ]\nupdate(fit, ~ . + c)", "on line 2"),
        ("d %>% filter(a > 1) %>% { step(lm(y ~ a, .)) }", "on line 1"),
        ("d[, a := log(a)]\nstep(lm(y ~ a, d))", "on line 1"),
        ("d <- read.csv('a', na.strings = '9')\nstep(lm(y ~ a, d))", "on line 1"),
        ("y <- log(d$y)\nstep(lm(y ~ a, d))", "makes `y` itself"),
        ("step(lm(y ~ 1, d), formula(lm(y ~ ., e)))", "an earlier fit's data"),
        ("options(contrasts = c('contr.sum', 'contr.poly'))\nregsubsets(y ~ ., d)", "other contrasts"),
        ("r <- regsubsets(y ~ ., d)\nplot(summary(r)$bic)\ncoef(r, 3)", "stated size"),
        (NET + "glmnet(x, y, alpha = 0, lambda = cv$lambda.min)", "fits at another"),
        (FIT + "get.models(dredge(fit), 2)", "other models than the best"),
        (FIT + "set.seed(1)\nfor (i in 1:2) validate(fit)", "other random numbers"),
        ("regsubsets(y ~ ., d)", "so the procedure takes `bic`"),
        ("old <- 50\nstep(lm(y ~ a + I(age > old), d))", "`old` is written into a comparison"),
        ("old <- 50\nstep(lm(y ~ a, d, subset = age > old))", "`old` is written into a comparison"),
        ("old <- 50\nstep(lm(y ~ 1, d), ~ a + I(age > old))", "`old` is written into a comparison"),
        ("s <- Surv(d$time, d$status)\nstep(coxph(s ~ ., d))", "also holds the time and the status"),
    ],
)
def test_a_warning_says_what_the_procedure_leaves_to_the_user(script, said):
    with pytest.warns(gs.GlmstabWarning) as caught:
        gs.from_r(script, len(translations(script)))
    assert sum(said in str(each.message) for each in caught) == 1


@pytest.mark.parametrize(
    "script",
    [
        "d <- read.csv('a.csv')\nsummary(d)\n" + FIT + "validate(fit)",
        "old <- 50\nlm(y ~ I(age > old), d)\nstep(lm(y ~ a + I(age > 50), d))",
        "s <- Surv(d$time, d$status)\ncoxph(s ~ a, d)\nstep(coxph(Surv(time, status) ~ ., d))",
    ],
)
def test_a_plain_script_gives_no_warning(script):
    with warnings.catch_warnings(action="error"):
        assert gs.from_r("set.seed(1)\n" + script).seed == 1


@pytest.mark.parametrize(
    ("script", "said"),
    [
        ("#" * (MAX_LENGTH + 1), "limit"),
        ("(" * 100_000, "nested"),
        ("f(" * MAX_DEPTH + ")" * MAX_DEPTH, "nested"),
        ("x" + " %>% f" * 1000, "nested"),
        ("x" + "$a" * 5000, "nested"),
        ("f <- y ~ a\n" + "f <- update(f, ~ log(.))\n" * 200, "nested"),
        ("f <- y ~ a\n" + "f <- update(f, ~ . * .)\n" * 60, "too much"),
        ("s <- 'aa'\n" + "s <- paste(s, s)\n" * 60, "characters"),
        (
            "f0 <- function() 1:9999\n"
            + "".join(f"f{i + 1} <- function() f{i}() + f{i}()\n" for i in range(30))
            + "f30()",
            "too much",
        ),
        ("", "no model"),
        ("my analysis.R", "name of a file"),
        (b"step(fit)", "must be a string"),
    ],
    ids=range(12),
)
def test_a_script_past_a_limit_is_refused(script, said):
    with pytest.raises(gs.GlmstabError, match=said):
        gs.from_r(script)
