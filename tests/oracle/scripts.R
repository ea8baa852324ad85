# Runs R scripts on a frame `d`, and reads off what the last line of each has selected.
suppressMessages(for (package in c("MASS", "survival", "rms", "leaps", "MuMIn", "abe", "bootStepAIC", "bestglm", "stabs",
                                   "olsrr", "mfp", "glmnet", "glmulti", "dplyr")) library(package, character.only = TRUE))
source(file.path(dirname(sub("--file=", "", grep("--file=", commandArgs(), value = TRUE))), "frames.R"))
files <- commandArgs(trailingOnly = TRUE)
pdf(NULL)

terms_of <- function(fit) I(grep("^strata\\(", labels(terms(formula(fit))), value = TRUE, invert = TRUE))
present <- function(coefficients) I(setdiff(names(coefficients)[coefficients != 0], "(Intercept)"))

read_off <- function(result) {
  switch(class(result)[1],
    numeric = list(columns = present(result)),
    dgCMatrix = list(columns = present(result[, 1])),
    BootStep = list(frequencies = as.list(setNames(result$Covariates[, 1] / 100, rownames(result$Covariates)))),
    validate = list(corrected = as.list(result[, "index.corrected"])),
    fastbw = list(terms = I(as.character(result$names.kept))),
    abe = list(frequencies = as.list(colMeans(result$coefficients != 0)[-1])),
    bestglm = list(terms = terms_of(result$BestModel)),
    model.selection = list(terms = terms_of(get.models(result, 1)[[1]])),
    averaging = list(coefficients = as.list(coef(result, full = TRUE))),
    glmulti = list(terms = terms_of(result@formulas[[1]])),
    mfp = list(powers = lapply(split(as.data.frame(result$powers), rownames(result$powers)), \(p) I(p[!is.na(p)]))),
    stabsel = list(q = result$q, subsamples = result$B * (1 + (result$sampling.type == "SS"))),
    ols_step_best_subset = list(terms = I(strsplit(with(result$metrics, predictors[which.min(aic)]), " ")[[1]])),
    list(terms = terms_of(if (startsWith(class(result)[1], "ols_step")) result$model else result))
  )
}

answers <- lapply(jsonlite::read_json(files[1]), function(case) {
  whole <- as_frame(case$data)
  lapply(case$rows, function(rows) {
    d <<- whole[unlist(rows) + 1, ]
    rownames(d) <<- NULL
    capture.output(result <- suppressWarnings(suppressMessages(eval(parse(text = case$script), globalenv()))))
    read_off(result)
  })
})
jsonlite::write_json(answers, files[2], auto_unbox = TRUE, digits = 10)
