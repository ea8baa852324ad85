# Answers the questions of record_formulas.py.
library(splines)
rcs <- rms::rcs
pol <- rms::pol
lsp <- rms::lsp
icuSetCollate(locale = "en_US")
paths <- commandArgs(trailingOnly = TRUE)
question <- jsonlite::read_json(paths[1])

as_frame <- function(columns) {
  as_column <- function(column) {
    values <- unlist(lapply(column$values, function(cell) if (is.null(cell)) NA else cell))
    if (is.null(column$levels)) values else factor(values, unlist(column$levels), ordered = column$ordered)
  }
  data.frame(lapply(columns, as_column), check.names = FALSE)
}
whole <- lapply(question$whole, as_frame)
train <- lapply(question$train, as_frame)
new <- lapply(question$new, as_frame)

# R's `predict` would compute these again from the new rows, so it is no oracle for them.
unsafe <- "mean\\(|median\\(|sd\\(|[^p]min\\(|quantile\\(|cut\\(x, 3|rcs\\(|I\\(scale|labels|relevel\\(factor|scale\\(x, 1"
unsafe <- paste0(unsafe, "|as.integer\\(interaction|C\\(.*factor")

fit <- function(case) {
  to_within <- function(epsilon) {
    suppressWarnings(glm(as.formula(case[[3]]), case[[2]], train[[case[[1]]]], control = list(epsilon = epsilon)))
  }
  model <- to_within(1e-12)
  # `glm` judges aliasing at a thousandth of epsilon, which some processors' rounding exceeds.
  if (model$rank > qr(model.matrix(model))$rank) model <- to_within(1e-9)
  predictions <- if (!grepl(unsafe, case[[3]])) suppressWarnings(predict(model, new[[case[[1]]]], type = "response"))
  list(
    terms = I(attr(terms(model), "term.labels")), columns = I(names(coef(model))), coefficients = I(unname(coef(model))),
    n = nobs(model), deviance = deviance(model), rank = model$rank, aic = AIC(model), predictions = unname(predictions)
  )
}

# The columns of each sub-model that respects hierarchy, with the terms that it has as a string of 0 and 1.
submodels <- function(text) {
  full <- terms(as.formula(text))
  labels <- attr(full, "term.labels")
  holds <- attr(full, "factors") > 0
  part_of <- crossprod(holds) == colSums(holds)
  answer <- list()
  for (number in seq_len(2^length(labels) - 1)) {
    chosen <- bitwAnd(number, 2^(seq_along(labels) - 1)) > 0
    if (any(part_of[!chosen, chosen])) next
    formula <- reformulate(labels[chosen], intercept = attr(full, "intercept") == 1)
    answer[[paste(+chosen, collapse = "")]] <- I(colnames(model.matrix(formula, droplevels(whole$simulated))))
  }
  answer
}

# A transform's columns for all rows, as learned from the repeated `rows`, each reduced to one number.
learned <- function(text, data, rows) {
  on_rows <- function(f) function(x, ...) f(x[rows], ...)
  predicted <- function(f) function(x, ...) predict(f(c(x)[rows], ...), c(x))
  functions <- list(
    mean = on_rows(mean), median = on_rows(median), sd = on_rows(sd), min = on_rows(min), max = on_rows(max),
    quantile = on_rows(quantile), poly = predicted(poly), ns = predicted(ns), bs = predicted(bs),
    scale = function(x) (x - mean(x[rows])) / sd(x[rows]),
    rcs = function(x, nk = 5) Hmisc::rcspline.eval(x, attr(rms::rcs(x[rows], nk), "parms"), inclx = TRUE),
    cut = function(x, ...) cut(c(x[rows], pmin(pmax(x, min(x[rows])), max(x[rows]))), ...)[-seq_along(rows)]
  )
  formula <- as.formula(paste("~", text), list2env(functions))
  columns <- model.matrix(formula, model.frame(formula, data, na.action = na.pass))[, -1, drop = FALSE]
  I(unname(colSums(columns * sqrt(seq_len(nrow(data))))))
}
transform <- function(case) {
  lapply(question$resamples[[case[[1]]]], function(rows) {
    capture.output(answer <- tryCatch(suppressWarnings(learned(case[[2]], whole[[case[[1]]]], unlist(rows))), error = function(e) NULL))
    answer
  })
}

answers <- list(
  formulas = lapply(question$formulas, fit),
  submodels = sapply(unlist(question$recoded), submodels, simplify = FALSE),
  transforms = lapply(question$transforms, transform),
  collation = list(levels = levels(factor(unlist(question$labels))))
)
jsonlite::write_json(answers, paths[2], auto_unbox = TRUE, digits = I(10), na = "null", null = "null")
