# Runs a selection procedure on given resamples. Each case is an R expression, which sees the largest model's
# formula as `f`, the resample as `d`, and the plain loops below; it gives a fit or the labels of the selected terms.

paths <- commandArgs(trailingOnly = TRUE)
source(file.path(dirname(sub("--file=", "", grep("--file=", commandArgs(), value = TRUE))), "frames.R"))
library(splines)
TIE <- 1e-7
tight <- glm.control(1e-12, 200)

parts <- function(label) strsplit(label, ":", fixed = TRUE)[[1]]
keys <- function(labels) vapply(labels, function(label) paste(sort(parts(label)), collapse = ":"), "")
everything <- function() labels(terms(f))
margins <- function(label) Filter(function(other) other != label && all(parts(other) %in% parts(label)), everything())
closed <- function(model) intersect(everything(), c(model, unlist(lapply(model, margins))))
supported <- function(model) Filter(function(label) all(margins(label) %in% model), model)
droppable <- function(model, keep) setdiff(model, c(closed(keep), unlist(lapply(model, margins))))
addable <- function(model, scope) Filter(function(label) all(margins(label) %in% model), setdiff(scope, model))

# A function from term labels to their fit by `fitter`, which gets the other arguments too.
fits <- function(fitter, ...) {
  arguments <- as.list(substitute(list(...)))[-1]
  fitter <- substitute(fitter)
  offsets <- rownames(attr(terms(f), "factors"))[attr(terms(f), "offset")]
  function(model) {
    formula <- reformulate(c("1", intersect(everything(), model), offsets), f[[2]], env = globalenv())
    eval(as.call(c(fitter, formula, data = quote(d), arguments)), globalenv())
  }
}
glms <- function(...) fits(glm, ..., control = tight)
negbins <- function(...) fits(MASS::glm.nb, ..., control = glm.control(1e-10, 100))
firths <- function() {
  fits(glm, binomial, method = brglm2::brglmFit, control = list(type = "AS_mean", epsilon = 1e-9, maxit = 1000))
}

# As `fits`, where a term keeps the columns that it has in the largest model, whatever its company.
column_fits <- function(family) {
  frame <- model.frame(f, d)
  X <- model.matrix(f, frame)
  function(model) {
    own <- attr(X, "assign") %in% c(0, match(model, everything()))
    offset <- model.offset(frame)
    glm.fit(X[, own, drop = FALSE], model.response(frame), offset = offset, family = family, control = tight)
  }
}

# Criteria, as functions of a fit and its terms.
penalised <- function(k) function(fit, model) fit$aic + (k - 2) * fit$rank
aic <- penalised(2)
bic <- function(fit, model) penalised(log(nrow(d)))(fit)
aicc <- function(fit, model) {
  count <- attr(logLik(fit), "df")
  if (nrow(d) - count - 1 <= 0) Inf else AIC(fit) + 2 * count * (count + 1) / (nrow(d) - count - 1)
}
ebic <- function(gamma, kept = 0) {
  function(fit, model) bic(fit) + 2 * gamma * lchoose(length(everything()) - kept, length(model) - kept)
}
pearson <- function(fit) sum(residuals(fit, "pearson")^2) / fit$df.residual
qaic <- function(family, k = 2) {
  dispersion <- pearson(glm(f, family, d, control = tight))
  function(fit, model) fit$deviance / dispersion + k * fit$rank
}

first_best <- function(values) which(values <= min(values) + TIE)[1]

# Stepwise search that refits every neighbour. `refuses(fit, smaller)` may forbid a drop.
walk <- function(fit, criterion, direction = "backward", keep = NULL, scope = everything(), most = Inf,
                 start = if (direction == "forward") closed(keep) else scope, refuses = function(...) FALSE) {
  model <- start
  repeat {
    current <- fit(model)
    drops <- if (direction != "forward") lapply(droppable(model, keep), function(label) setdiff(model, label))
    adds <- if (direction != "backward" && length(model) < most) lapply(addable(model, scope), c, model)
    moves <- c(list(model), drops, adds)
    fitted <- c(list(current), lapply(moves[-1], fit))
    idle <- sapply(fitted, `[[`, "rank") == current$rank & seq_along(moves) > 1
    dropping <- lengths(moves) < length(model)
    values <- ifelse(idle, Inf, mapply(criterion, fitted, moves))
    if (length(model) > most) values[1] <- Inf
    for (move in which(dropping & !idle)) if (refuses(current, fitted[[move]])) values[move] <- Inf
    best <- if (any(idle & dropping)) max(which(idle & dropping)) else first_best(values)
    if (best == 1) return(model)
    model <- intersect(everything(), moves[[best]])
  }
}

# Tests, as functions that give the p-value of each term in `labels` on leaving or entering the model.
from_table <- function(test, ...) function(fit, model, labels, leaving) {
  current <- fit(model)
  own <- if (leaving) labels(terms(current))[match(keys(labels), keys(labels(terms(current))))] else labels
  table <- (if (leaving) drop1 else add1)(current, own, test = test, ...)
  table[-1, ncol(table)]
}
from_pairs <- function(p_value) function(fit, model, labels, leaving) {
  sapply(labels, function(label) p_value(fit(setdiff(model, label)), fit(union(model, label)), label))
}
wald <- from_pairs(function(smaller, larger, label) {
  own <- attr(model.matrix(larger), "assign") == match(keys(label), keys(labels(terms(larger))))
  beta <- coef(larger)[own]
  statistic <- drop(beta %*% solve(vcov(larger)[own, own], beta))
  left <- if (summary(larger)$dispersion == 1) Inf else larger$df.residual
  pf(statistic / sum(own), sum(own), left, lower.tail = FALSE)
})
likelihood_ratio <- from_pairs(function(smaller, larger, label) {
  pchisq(2 * c(logLik(larger) - logLik(smaller)), larger$rank - smaller$rank, lower.tail = FALSE)
})
# `anova` takes the dispersion, and its degrees of freedom, from the largest model that it is given.
f_against <- function(largest) from_pairs(function(smaller, larger, label) {
  anova(smaller, larger, largest, test = "F")[2, "Pr(>F)"]
})

by_tests <- function(fit, test, alpha, direction = "backward", keep = NULL,
                     start = if (direction == "forward") closed(keep) else everything()) {
  model <- start
  repeat {
    out <- if (direction != "forward") droppable(model, keep)
    if (length(out) && max(p <- test(fit, model, out, TRUE)) > alpha) {
      model <- setdiff(model, out[which.max(p)])
      next
    }
    into <- if (direction != "backward") addable(model, everything())
    if (!length(into) || min(p <- test(fit, model, into, FALSE)) >= alpha) return(model)
    model <- intersect(everything(), c(model, into[which.min(p)]))
  }
}

among <- function(fit, criterion, models) models[[first_best(sapply(models, function(m) criterion(fit(m), m)))]]

all_subsets <- function(fit, criterion, hierarchy = "strong", keep = NULL, most = Inf, scope = everything()) {
  allowed <- function(label, model) {
    nearest <- Filter(function(other) length(parts(other)) == length(parts(label)) - 1, margins(label))
    switch(hierarchy, strong = all(margins(label) %in% model), weak = !length(nearest) || any(nearest %in% model), TRUE)
  }
  models <- unlist(lapply(0:min(most, length(scope)), function(size) combn(scope, size, simplify = FALSE)), FALSE)
  among(fit, criterion, Filter(function(m) all(keep %in% m) && all(vapply(m, allowed, NA, m)), models))
}

by_leaps <- function(k, most = length(everything()), keep = NULL) {
  X <- model.matrix(f, d)[, -1]
  y <- model.response(model.frame(f, d))
  best <- summary(leaps::regsubsets(X, y, nvmax = most, force.in = if (length(keep)) match(keep, colnames(X))))
  chosen <- best$which[which.min(nrow(d) * log(best$rss) + k * rowSums(best$which)), -1]
  names(which(chosen))
}

by_fastbw <- function(logistic, ...) {
  suppressMessages(library(rms))
  fit <- if (logistic) lrm(f, d, eps = 1e-10, maxit = 50) else ols(f, d)
  everything()[fastbw(fit, ...)$factors.kept]
}

# Augmented backward elimination: a term stays if its leaving moves another standardised coefficient by tau.
moves_others <- function(tau) function(fit, smaller) {
  others <- names(coef(smaller))[-1]
  change <- abs(coef(smaller)[others] - coef(fit)[others]) * apply(model.matrix(fit)[, others, drop = FALSE], 2, sd)
  any(if (fit$family$link == "identity") change / sd(fit$y) >= tau else exp(change) >= 1 + tau)
}
abe_by_tests <- function(fit, test, alpha, tau) {
  model <- everything()
  while (length(out <- droppable(model, NULL))) {
    p <- test(fit, model, out, TRUE)
    weak <- out[order(-p)][sort(-p) < -alpha]
    free <- Filter(function(label) !moves_others(tau)(fit(model), fit(setdiff(model, label))), weak)
    if (!length(free)) break
    model <- setdiff(model, free[1])
  }
  model
}

# Each term is tested beside the kept terms and its own margins; those that pass bring their margins.
screened <- function(fit, test, alpha = Inf, top = Inf, keep = NULL) {
  free <- setdiff(everything(), closed(keep))
  p <- sapply(free, function(label) test(fit, setdiff(closed(c(keep, label)), label), label, FALSE))
  closed(c(keep, free[p < alpha & rank(p, ties.method = "first") <= top]))
}

decorrelated <- function(limit, keep = NULL, scope = everything()) {
  X <- model.matrix(f, d)
  own <- function(label) X[, attr(X, "assign") == match(label, everything()), drop = FALSE]
  is_main <- function(label) length(parts(label)) == 1
  model <- closed(keep)
  for (label in setdiff(scope, model)) {
    rivals <- if (is_main(label)) Filter(is_main, model)
    correlations <- vapply(rivals, function(rival) cancor(own(label), own(rival))$cor[1], 0)
    if (all(correlations <= limit)) model <- c(model, label)
  }
  intersect(everything(), supported(model))
}

answer <- function(case) {
  full <- as_frame(case$data)
  f <<- as.formula(case$formula, globalenv())
  terms <- sapply(case$resamples, function(rows) {
    d <<- full[unlist(rows) + 1, ]
    selected <- suppressWarnings(eval(str2lang(case$judge), globalenv()))
    if (is.list(selected)) selected <- labels(terms(selected))
    stopifnot(keys(selected) %in% keys(everything()))
    sum(2^(which(keys(everything()) %in% keys(selected)) - 1))
  })
  list(labels = I(everything()), terms = terms)
}
answers <- lapply(jsonlite::read_json(paths[1]), function(case) tryCatch(answer(case), error = conditionMessage))
jsonlite::write_json(answers, paths[2], auto_unbox = TRUE, digits = NA)
