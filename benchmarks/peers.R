# Times R on some workloads. Each peer does its setting up, and returns a function that does some replicates and says
# how many. Only that function is timed. Except for rms, the peers only select: they compute no performance.

library(splines)
read_data <- function(job) {
  data <- as.data.frame(matrix(readBin(job$file, "double", job$rows * length(job$names)), job$rows))
  names(data) <- job$names
  for (name in names(job$levels)) data[[name]] <- factor(job$levels[[name]][data[[name]]], job$levels[[name]])
  for (name in job$flags) data[[name]] <- data[[name]] == 1
  data
}
draw <- function() sample(nrow(full), replace = TRUE)

# `step` looks for the data again by name, so the resample is global. A replicate that fails has still taken its time.
on_resample <- function(work) function() {
  resample <<- full[draw(), ]
  tried <<- tried + 1
  failed <<- failed + inherits(try(work(), silent = TRUE), "try-error")
  1
}

step_glm <- function(family, direction = "backward", ...) {
  largest <- formula(terms(model, data = full, simplify = TRUE))
  start <- if (direction == "forward") update(largest, . ~ 1) else largest
  on_resample(function() {
    step(eval(bquote(glm(.(start), .(family), resample)), globalenv()), largest, direction = direction, trace = 0, ...)
  })
}

one_fit <- function(family, method = "glm.fit") {
  force(method)  # its package loads here, outside the timing
  on_resample(function() glm(model, family, resample, method = method))
}

one_negbin <- function() {
  library(MASS)
  on_resample(function() glm.nb(model, resample))
}

# A replicate that is stopped has not failed, and its time is a lower bound.
stopped <- function(work, seconds) function() {
  setTimeLimit(cpu = seconds)
  on.exit(setTimeLimit())
  began <- cpu()
  before <- failed
  done <- tryCatch(work(), error = function(error) 1)
  if (cpu() - began >= seconds) failed <<- before
  done
}

step_lm <- function() on_resample(function() step(lm(model, resample), direction = "backward", trace = 0))

step_negbin <- function() {
  library(MASS)
  on_resample(function() stepAIC(glm.nb(model, resample), direction = "backward", trace = 0))
}

step_cox <- function() {
  library(survival)
  on_resample(function() step(coxph(model, resample), direction = "backward", trace = 0))
}

step_weibull <- function() {
  library(survival)
  on_resample(function() MASS::stepAIC(survreg(model, resample), direction = "backward", trace = 0))
}

step_ordinal <- function() {
  library(MASS)
  full$y <<- ordered(full$y)
  on_resample(function() stepAIC(polr(model, resample), direction = "backward", trace = 0))
}

imputing <- function(...) {
  suppressMessages(library(mice))
  full$y <<- factor(full$y)
  on_resample(function() mice(resample, printFlag = FALSE, ...))
}

fractional <- function(family) {
  suppressMessages(library(mfp))
  on_resample(function() mfp(model, resample, family = family, select = 0.05))
}

rms_validate <- function(..., fitter = lrm, B = 100) {
  suppressMessages({library(survival); library(rms)})
  fit <- fitter(formula(terms(model, data = full)), full, x = TRUE, y = TRUE)
  function() {
    capture.output(validate(fit, B = B, ...))
    B
  }
}

# The matrix is built once, outside the timing.
on_matrix <- function(work) {
  frame <- model.frame(model, full)
  x <- model.matrix(attr(frame, "terms"), frame)[, -1]
  y <- model.response(frame)
  function() {
    rows <- draw()
    work(x[rows, ], y[rows], rows)
  }
}

best_subsets <- function() on_matrix(function(x, y, rows) {
  leaps::regsubsets(x, y, nvmax = ncol(x), really.big = TRUE)
  1
})

every_subset <- function(family, sampled = 200) on_matrix(function(x, y, rows) {
  for (subset in seq_len(sampled)) glm.fit(cbind(1, x[, runif(ncol(x)) < 0.5, drop = FALSE]), y, family = family)
  sampled / 2^ncol(x)
})

# As in glmstab, all copies of a row share a fold.
tuned_lasso <- function(family, alpha = 1) {
  suppressMessages(library(glmnet))
  on_matrix(function(x, y, rows) {
    drawn <- unique(rows)
    folds <- sample(rep_len(1:10, length(drawn)))[match(rows, drawn)]
    cv.glmnet(x, y, family = family, alpha = alpha, foldid = folds)
    1
  })
}

cpu <- function() sum(proc.time()[c("user.self", "sys.self")])
timed <- function(work, seconds) {
  began <- cpu()
  done <- 0
  while (done == 0 || cpu() - began < seconds) done <- done + work()
  list(seconds = cpu() - began, replicates = done)
}

options(warn = -1)
times <- c()
for (job in jsonlite::fromJSON("jobs.json", simplifyDataFrame = FALSE)) {
  set.seed(1)
  full <- read_data(job)
  model <- as.formula(job$formula)
  tried <- failed <- 0
  work <- eval(str2lang(job$peer))
  # The first calls load and compile code, and do not count unless that is lost in a long replicate.
  first <- timed(work, job$seconds / 10)
  result <- if (first$seconds > job$seconds) first else timed(work, job$seconds)
  times <- c(times, if (failed > tried / 2) NaN else result$seconds / result$replicates)
}
cat("\n", times)
