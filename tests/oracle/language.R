# Answers the questions of record_language.py.
paths <- commandArgs(trailingOnly = TRUE)
source(file.path(dirname(sub("--file=", "", grep("--file=", commandArgs(), value = TRUE))), "frames.R"))
question <- jsonlite::read_json(paths[1])

value_of <- function(text) eval(parse(text = text))

with_subset <- function(case) {
  model <- eval(bquote(lm(.(as.formula(case$formula)), as_frame(case$data), subset = .(str2lang(case$subset)))))
  list(n = nobs(model), coefficients = as.list(coef(model)))
}

best_subsets <- function(case) {
  found <- summary(leaps::regsubsets(as.formula(case$formula), as_frame(case$data), nvmax = 8))
  list(best = which.min(found$bic), models = apply(found$which[, -1], 1, function(has) I(names(which(has))), simplify = FALSE))
}

answers <- list(
  constants = sapply(unlist(question$constants), value_of, simplify = FALSE),
  rounded = lapply(question$digits, function(digits) sprintf("%.17g", round(unlist(question$numbers), digits))),
  subsets = lapply(question$subsets, with_subset),
  regsubsets = lapply(question$regsubsets, best_subsets)
)
jsonlite::write_json(answers, paths[2], auto_unbox = TRUE, digits = I(17))
