# Two services. For a case alone: what `step(glm())` answers. For a case with glmstab's path: an audit of that path,
# which gives each model on it, and each neighbour, the least deviance that R can reach beside glm.fit's own.

paths <- commandArgs(trailingOnly = TRUE)
source(file.path(dirname(sub("--file=", "", grep("--file=", commandArgs(), value = TRUE))), "../oracle/frames.R"))

keys <- function(labels) vapply(strsplit(labels, ":"), function(parts) paste(sort(parts), collapse = ":"), "")
family_of <- function(case) get(sub("gamma", "Gamma", case$family))(link = case$link)
penalty <- function(case, n) if (is.null(case$k)) log(n) else case$k

run_step <- function(case) {
  d <<- as_frame(case$data)[unlist(case$rows) + 1, , drop = FALSE]
  if (is.null(d$w)) d$w <<- 1
  chosen_family <<- family_of(case)
  start <- call("glm", as.formula(case$start, globalenv()), quote(chosen_family), quote(d), weights = quote(w))
  scope <- list(lower = reformulate(c("1", unlist(case$keep))), upper = as.formula(case$largest))
  visited <- list()
  note <- function(fit, aic) length(visited[[length(visited) + 1]] <<- I(keys(labels(terms(fit)))))
  k <- penalty(case, sum(d$w > 0))
  fit <- step(eval(start, globalenv()), scope, direction = case$direction, k = k, trace = 0, keep = note)
  final <- I(keys(labels(terms(fit))))
  gave_up <- !identical(visited[[length(visited)]], final)  # `step` keeps a move that raised the AIC, and stops
  list(
    path = if (gave_up) c(visited, list(final)) else visited, gave_up = gave_up, deviance = fit$deviance,
    rank = fit$rank, aic = fit$aic, constant = length(unique(fit$y[d$w > 0])) == 1
  )
}

# R's binomial links keep a mean 2e-16 from 0 and 1, and so understate the deviance of a row that is far off.
exact_deviance <- function(eta, y, w, family) {
  if (!all(is.finite(eta)) || !family$valideta(eta)) return(Inf)
  mu <- family$linkinv(eta)
  if (!family$validmu(mu) || (family$family == "inverse.gaussian" && any(mu <= 0))) return(Inf)
  if (family$family != "binomial") return(sum(family$dev.resids(y, if (family$link == "log") exp(eta) else mu, w)))
  tail <- switch(family$link, logit = plogis, probit = pnorm, cauchit = pcauchy)
  logs <- switch(family$link,
    cloglog = cbind(ifelse(eta < -30, eta, log(-expm1(-exp(eta)))), -exp(eta)),
    log = cbind(eta, log(-expm1(eta))),
    cbind(tail(eta, log.p = TRUE), tail(-eta, log.p = TRUE))
  )
  shares <- cbind(y, 1 - y)
  2 * sum((w * shares * (log(shares) - logs))[shares > 0])
}

# Fisher scoring on an orthonormal basis, with steps that are shortened or lengthened to go downhill.
descend <- function(basis, eta, y, w, offset, family) {
  eta <- offset + drop(basis %*% crossprod(basis, eta - offset))
  # A binomial fit can diverge so far that rounding takes it out of the model.
  farthest <- if (family$family == "binomial") 1e9 else Inf
  at <- function(eta) {
    value <- exact_deviance(eta, y, w, family)
    if (is.na(value) || max(abs(eta)) > farthest) Inf else value
  }
  deviance <- at(eta)
  floor <- if (family$family %in% c("binomial", "poisson")) 1e-10 else 0
  if (is.finite(deviance)) for (iteration in 1:150) {
    mu <- family$linkinv(eta)
    slope <- family$mu.eta(eta)
    root <- sqrt(w / family$variance(mu))
    solved <- tryCatch(.lm.fit(basis * (root * slope), root * (y - mu), tol = 1e-13), error = function(e) NULL)
    if (is.null(solved)) break
    used <- seq_len(solved$rank)
    move <- drop(basis[, solved$pivot[used], drop = FALSE] %*% solved$coefficients[used])
    for (halving in 1:40) if ((lower <- at(eta + move)) < deviance) break else move <- move / 2
    if (lower >= deviance) break
    while (halving == 1 && (further <- at(eta + 2 * move)) < lower - floor - 1e-13 * lower) {
      move <- 2 * move
      lower <- further
    }
    gain <- deviance - lower
    eta <- eta + move
    deviance <- lower
    if (gain < floor + 1e-12 * deviance) break
  }
  list(deviance = deviance, eta = eta)
}

audit <- function(case) {
  data <- as_frame(case$data)
  family <- family_of(case)
  largest <- as.formula(case$largest)
  frame <- model.frame(largest, data)
  design <- model.matrix(largest, frame)
  labels <- keys(labels(terms(largest)))
  rows <- unlist(case$rows) + 1
  prior <- if (is.null(data$w)) rep(1, nrow(data)) else data$w
  rows <- rows[prior[rows] > 0]
  trials <- if (is.null(data$m)) rep(1, length(rows)) else (data$y + data$m)[rows]
  y <- data$y[rows] / trials
  w <- prior[rows] * trials
  offset <- if (is.null(data$o)) 0 * y else data$o[rows]
  discrete <- family$family %in% c("binomial", "poisson")
  level <- family$linkfun(if (discrete) (sum(w * y) + 0.5) / (sum(w) + 1) else sum(w * y) / sum(w))
  level <- level + offset - if (family$link == "log") max(offset) else min(offset)
  # The same span as R's columns, with the numbers centred, so that their origin cannot hide a column.
  numbers <- grep("^x", names(data))
  data[numbers] <- lapply(data[numbers], function(x) x - median(x[rows]))
  centred <- model.matrix(largest, data)

  study <- function(model, starts) {
    own <- attr(design, "assign") %in% c(0, match(model, labels))
    X <- design[rows, own, drop = FALSE]
    plain <- tryCatch(suppressWarnings(glm.fit(X, y, w, offset = offset, family = family)), error = function(e) NULL)
    parts <- qr(centred[rows, own, drop = FALSE], tol = 1e-7)
    basis <- qr.Q(parts)[, seq_len(parts$rank), drop = FALSE]
    best <- list(deviance = Inf)
    from_ours <- NA
    for (start in c(starts, list(plain$linear.predictors, level))) if (length(start)) {
      reached <- suppressWarnings(descend(basis, start, y, w, offset, family))
      if (length(starts) && identical(start, starts[[1]]) && is.finite(reached$deviance)) from_ours <- reached$deviance
      if (reached$deviance < best$deviance) best <- reached
    }
    if (!is.finite(best$deviance)) best <- list(deviance = NA, eta = NA * y)
    mu <- if (is.na(best$deviance)) NA * y else family$linkinv(best$eta)
    aic <- suppressWarnings(family$aic(y, trials, mu, w, best$deviance))
    # A criterion takes prior weights as averaging 1.
    rescaled <- if (discrete) NA else suppressWarnings(family$aic(y, trials, mu, w / mean(w), best$deviance / mean(w)))
    list(
      model = I(model), rank = parts$rank, deviance = best$deviance, aic = aic + 2 * parts$rank,
      criterion = (if (discrete) best$deviance else rescaled) + penalty(case, length(y)) * parts$rank,
      glm_rank = if (is.null(plain)) NA else plain$rank, glm_deviance = if (is.null(plain)) NA else plain$deviance,
      unit = if (discrete) 1 else best$deviance / length(y),
      saturated = !discrete && parts$rank >= length(unique(rows)),
      reach = max(abs(best$eta)), from_ours = from_ours,
      edge = min(switch(family$link, log = if (family$family == "binomial") -best$eta else Inf, identity = , sqrt = ,
        inverse = , "1/mu^2" = if (family$family == "gaussian") Inf else best$eta / max(best$eta), Inf))
    )
  }
  lapply(case$models, function(one) {
    study(as.character(unlist(one$model)), lapply(one$starts, function(eta) unlist(eta)[rows]))
  })
}

serve <- function(case) {
  if (!is.null(case$models)) return(audit(case))
  tryCatch(suppressWarnings(run_step(case)), error = function(e) list(error = conditionMessage(e)))
}
answers <- lapply(jsonlite::read_json(paths[1]), serve)
jsonlite::write_json(answers, paths[2], auto_unbox = TRUE, digits = NA, na = "string")
