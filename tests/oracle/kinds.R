# For one survival or ordinal model: its fit, predictions and scores, and what a stepwise search selects on each resample.
suppressMessages({ library(survival); library(MASS); library(splines); library(riskRegression) })
paths <- commandArgs(trailingOnly = TRUE)
source(file.path(dirname(sub("--file=", "", grep("--file=", commandArgs(), value = TRUE))), "frames.R"))
case <- jsonlite::read_json(paths[1])
full <- as_frame(case$data)
largest <- as.formula(case$formula)
holds <- function(model) {
  factors <- attr(terms(model), "factors")
  if (length(factors)) apply(factors > 0, 2, function(held) paste(sort(rownames(factors)[held]), collapse = ":"))
}
always <- grep("^(strata|offset)\\(", as.character(attr(terms(largest), "variables")), value = TRUE)
smallest <- reformulate(c("1", always), largest[[2]])
candidates <- setdiff(holds(largest), always)

fit <- function(formula, ...) {
  own <- switch(case$family,
    cox = list(coxph, ties = case$variant, robust = FALSE, x = TRUE, control = coxph.control(iter.max = 100)),
    ordinal = list(polr, method = sub("logit", "logistic", case$variant), Hess = TRUE, control = list(reltol = 1e-14, maxit = 2000)),
    list(survreg, dist = case$family, control = survreg.control(maxiter = 100, rel.tolerance = 1e-11))
  )
  given <- c(formula, data = quote(rows), weights = if (!is.null(case$weights)) as.name(case$weights))
  do.call(own[[1]], c(given, modifyList(own[-1], list(...))))
}
search <- function() {
  first <- fit(if (case$direction == "forward") smallest else largest)
  k <- if (case$criterion == "aic") 2 else log(if (case$family == "cox") first$nevent else nrow(rows))
  stepper <- if (case$family == "cox") step else stepAIC
  stepper(first, list(lower = smallest, upper = largest), direction = case$direction, k = k, trace = 0)
}

rows <- full
whole <- fit(largest)
some <- full[seq_len(case$predicted), ]
answer <- list(
  coefficients = as.list(coef(whole)), se = I(unname(sqrt(diag(vcov(whole)))[seq_along(coef(whole))])),
  aic = extractAIC(whole)[2], path = I(search()$anova$AIC)
)
if (case$family == "ordinal") {
  answer$auxiliary <- as.list(whole$zeta)
  answer$response <- unname(predict(whole, some, type = "probs"))
} else {
  answer$c <- unname(concordance(whole)$concordance)
  ends <- whole$y[, ncol(whole$y) - 1]
  answer$times <- times <- unique(quantile(ends, c(0.2, 0.5, 0.7), type = 1))
  if (case$family == "cox") {
    answer$link <- unname(whole$linear.predictors[seq_len(nrow(some))])
    survival_at <- function(new, times) {
      t(matrix(sapply(seq_len(nrow(new)), function(i) summary(survfit(whole, new[i, ], se.fit = FALSE), times, extend = TRUE)$surv), length(times)))
    }
  } else {
    answer$auxiliary <- if (case$family != "exponential") list(scale = whole$scale)
    answer$link <- unname(whole$linear.predictors[seq_len(nrow(some))])
    survival_at <- function(new, times) {
      linear <- whole$linear.predictors[seq_len(nrow(new))]
      sapply(times, function(time) 1 - psurvreg(time, linear, whole$scale, case$family))
    }
  }
  answer$survival <- survival_at(some, times)
  if (!is.null(case$horizon)) {
    risk <- 1 - survival_at(full, case$horizon)[, 1]
    observed <- data.frame(time = ends, status = whole$y[, ncol(whole$y)])
    if (case$family != "cox") observed$time <- model.response(model.frame(whole))[, 1]
    scores <- Score(list(risk), Hist(time, status) ~ 1, observed, times = case$horizon, null.model = FALSE, se.fit = FALSE)
    share <- 1 - summary(survfit(Surv(time, status) ~ 1, observed), case$horizon)$surv
    answer$horizon <- list(auc = scores$AUC$score$AUC, brier = scores$Brier$score$Brier, oe = share / mean(risk))
  }
  if (!is.null(case$cluster)) {
    robust <- fit(largest, cluster = as.name(case$cluster), robust = TRUE)
    answer$sandwich <- I(unname(sqrt(diag(vcov(robust)))[seq_along(coef(whole))]))
  }
}
# A digit per candidate term; or nothing, where R fails.
answer$selected <- sapply(case$resamples, function(drawn) {
  rows <<- droplevels(full[unlist(drawn) + 1, ])
  tryCatch(paste(as.integer(candidates %in% holds(formula(suppressWarnings(search())))), collapse = ""), error = function(e) "")
})
jsonlite::write_json(answer, paths[2], auto_unbox = TRUE, digits = I(9), null = "null")
