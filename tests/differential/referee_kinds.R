# The two services of referee.R, for the models that `glm` does not fit. A deviance here is the AIC less twice the rank.

suppressMessages(library(survival))
paths <- commandArgs(trailingOnly = TRUE)
source(file.path(dirname(sub("--file=", "", grep("--file=", commandArgs(), value = TRUE))), "../oracle/frames.R"))

keys <- function(labels) vapply(strsplit(labels, ":"), function(parts) paste(sort(parts), collapse = ":"), "")
method_of <- function(case) sub("logit", "logistic", case$link)
absorbs <- function(case) case$family %in% c("cox", "ordinal")

rows_of <- function(case) {
  data <- as_frame(case$data)[unlist(case$rows) + 1, , drop = FALSE]
  if (is.null(data$w)) data$w <- 1
  if (case$family == "ordinal") data$y <- factor(data$y, ordered = TRUE)
  data
}

penalty <- function(case, data) {
  if (!is.null(case$k)) case$k else log(if (case$family == "cox") sum(data$status) else nrow(data))
}

fitter <- function(case, formula) {
  fit <- switch(case$family,
    cox = bquote(coxph(.(formula), d, robust = FALSE)),
    ordinal = bquote(MASS::polr(.(formula), d, method = .(method_of(case)))),
    negbin = bquote(MASS::glm.nb(.(formula), d)),
    bquote(survreg(.(formula), d, dist = .(case$family)))
  )
  fit$weights <- quote(w)
  fit
}

aic_of <- function(case, fit) {
  rank <- sum(!is.na(coef(fit)))
  others <- switch(case$family, cox = , exponential = 0, ordinal = length(fit$zeta), 1)
  likelihood <- switch(case$family, ordinal = -fit$deviance / 2, negbin = fit$twologlik / 2, rev(fit$loglik)[1])
  list(rank = rank, deviance = 2 * (others - likelihood), aic = 2 * (others + rank - likelihood))
}

run_step <- function(case) {
  d <<- rows_of(case)
  scope <- list(lower = reformulate(c("1", unlist(case$keep))), upper = as.formula(case$largest))
  visited <- list()
  note <- function(fit, aic) length(visited[[length(visited) + 1]] <<- I(keys(labels(terms(fit)))))
  start <- eval(fitter(case, as.formula(case$start, globalenv())), globalenv())
  fit <- MASS::stepAIC(start, scope, direction = case$direction, k = penalty(case, d), trace = 0, keep = note)
  final <- I(keys(labels(terms(fit))))
  gave_up <- !identical(visited[[length(visited)]], final)
  path <- if (gave_up) c(visited, list(final)) else visited
  c(list(path = path, gave_up = gave_up, constant = length(unique(d$y)) == 1), aic_of(case, fit))
}

# The least that R's fitters reach with orthonormal columns `Z` and the `offset`, when they are run to the end.
least <- function(case, data, Z, offset) {
  data$Z <- Z
  data$known <- offset
  right <- if (ncol(Z)) "Z + offset(known)" else "offset(known)"
  if (case$family == "negbin") {
    at <- function(family) {
      control <- list(epsilon = 1e-13, maxit = 200)
      glm.fit(cbind(1, Z), data$y, data$w, offset = offset, family = family, control = control)$fitted.values
    }
    profile <- function(log_theta) {
      mean <- at(MASS::negative.binomial(exp(log_theta)))
      -2 * sum(data$w * dnbinom(data$y, exp(log_theta), mu = mean, log = TRUE))
    }
    as_poisson <- -2 * sum(data$w * dpois(data$y, at(poisson()), log = TRUE))
    best <- (-4:14)[which.min(sapply(-4:14, function(at) tryCatch(profile(at), error = function(e) Inf)))]
    return(2 + min(as_poisson, optimize(profile, best + c(-1, 1), tol = 1e-6)$objective))
  }
  fit <- fitter(case, as.formula(paste(sub("~.*", "~", case$largest), right)))
  fit$control <- switch(case$family,
    cox = quote(coxph.control(eps = 1e-13, toler.chol = 1e-15, iter.max = 200)),
    ordinal = list(reltol = 1e-15, maxit = 5000),
    quote(survreg.control(rel.tolerance = 1e-13, toler.chol = 1e-15, maxiter = 300))
  )
  if (case$family == "ordinal") {
    shares <- cumsum(tapply(data$w, data$y, sum)) / sum(data$w)
    fit$start <- c(rep(0, ncol(Z)), qlogis(shares[-length(shares)]) / 2 + mean(offset))
  }
  d <- data
  found <- aic_of(case, eval(fit))
  # After an overflow the fitters report a likelihood that cannot be, and `survreg` no coefficients.
  if (is.finite(found$deviance) && (found$rank > 0 || absorbs(case))) found$deviance else NA
}

audit <- function(case) {
  d <<- data <- rows_of(case)
  largest <- as.formula(case$largest)
  labels <- keys(labels(terms(largest)))
  numbers <- grep("^x", names(data))
  data[numbers] <- lapply(data[numbers], function(x) x - median(x))
  design <- model.matrix(largest, data)
  offset <- if (is.null(data$o)) rep(0, nrow(data)) else data$o
  # Rows that are censored before the first event are in no risk set, and so say nothing of a rank.
  at_risk <- if (case$family == "cox") data$y >= min(data$y[data$status == 1]) else rep(TRUE, nrow(data))
  quietly <- function(value, otherwise) tryCatch(suppressWarnings(value), error = function(e) otherwise)

  study <- function(model, starts) {
    X <- design[, attr(design, "assign") %in% c(0, match(model, labels)), drop = FALSE]
    parts <- qr(X[at_risk, , drop = FALSE], tol = 1e-7)
    used <- seq_len(parts$rank)
    basis <- X[, parts$pivot[used], drop = FALSE] %*% solve(qr.R(parts)[used, used, drop = FALSE], tol = 0)
    Z <- basis[, -1, drop = FALSE] * sqrt(nrow(data))
    deviance <- quietly(least(case, data, Z, offset), NA)
    for (eta in starts) {  # our linear predictor, as far as it lies in this model
      within <- offset + drop(basis %*% crossprod(basis[at_risk, , drop = FALSE], (eta - offset)[at_risk]))
      again <- c(quietly(least(case, data, Z[, 0, drop = FALSE], within), NA), quietly(least(case, data, Z, within), NA))
      deviance <- suppressWarnings(min(deviance, again, na.rm = TRUE))
    }
    formula <- update(largest, reformulate(c("1", model, if (!is.null(data$o)) "offset(o)"), "."))
    plain <- quietly(aic_of(case, eval(fitter(case, formula), globalenv())), list(rank = NA, deviance = NA))
    rank <- parts$rank - absorbs(case)
    list(
      model = I(model), rank = rank, deviance = deviance, aic = deviance + 2 * rank,
      criterion = deviance + penalty(case, data) * rank, glm_rank = plain$rank, glm_deviance = plain$deviance,
      unit = 1, saturated = FALSE, reach = 0, from_ours = NA, edge = Inf, columns = ncol(X),
      events = length(unique(unlist(case$rows)[data$status == 1]))
    )
  }
  lapply(case$models, function(one) {
    study(as.character(unlist(one$model)), lapply(one$starts, function(eta) unlist(eta)[unlist(case$rows) + 1]))
  })
}

serve <- function(case) {
  if (!is.null(case$models)) return(tryCatch(audit(case), error = function(e) list()))
  tryCatch(suppressWarnings(run_step(case)), error = function(e) list(error = conditionMessage(e)))
}
answers <- lapply(jsonlite::read_json(paths[1]), serve)
jsonlite::write_json(answers, paths[2], auto_unbox = TRUE, digits = NA, na = "string")
