"""An equation as R that needs no package."""

import math
from collections.abc import Mapping
from typing import ClassVar

from glmstab.report import r_code
from glmstab.report.equation.source import Source

_HELPERS = """
column_of <- function(frame, name) {
  if (is.null(frame[[name]])) stop("there is no column ", name)
  frame[[name]]
}

read_number <- function(frame, name) {
  x <- column_of(frame, name)
  as.numeric(if (is.factor(x)) as.character(x) else x)
}

read_parsed <- function(frame, name) suppressWarnings(as.numeric(as.character(column_of(frame, name))))

read_date <- function(frame, name) as.numeric(as.POSIXct(column_of(frame, name), tz = "UTC")) / 86400

read_duration <- function(frame, name) as.numeric(column_of(frame, name), units = "days")

read_level <- function(frame, name, levels) {
  x <- column_of(frame, name)
  known <- if (is.numeric(x)) suppressWarnings(as.numeric(levels)) else levels
  place <- match(x, known, incomparables = NA)
  if (any(unknown <- is.na(place) & !is.na(x))) stop(name, " has the unknown level ", x[unknown][1])
  levels[place]
}

fill <- function(x, value) ifelse(is.na(x), value, x)

having <- function(frame, name) {
  if (is.null(frame[[name]])) frame[[name]] <- rep(NA, nrow(frame))
  frame
}

expected <- function(mean, precision, ...) {
  centred <- sweep(cbind(...), 2, mean)
  precision <- matrix(precision, length(mean))
  for (row in which(!complete.cases(centred))) {
    gaps <- is.na(centred[row, ])
    pulls <- precision[gaps, !gaps, drop = FALSE] %*% centred[row, !gaps]
    centred[row, gaps] <- -solve(precision[gaps, gaps, drop = FALSE], pulls)
  }
  unname(sweep(centred, 2, mean, "+"))
}

nearest <- function(x, values) values[max.col(-abs(outer(x, values, "-")), "first")]

likeliest <- function(shares, levels) levels[max.col(cbind(1 - rowSums(shares), shares), "first")]

per_row <- function(frame, value) value + numeric(nrow(frame))

only_where <- function(condition, x) ifelse(condition > 0, x, NA)

pieces <- function(x, knots, origins, coefficients) {
  piece <- findInterval(x, knots) + 1
  own <- matrix(coefficients, length(origins), byrow = TRUE)[piece, , drop = FALSE]
  rowSums(own * outer(x - origins[piece], seq_len(ncol(own)) - 1, "^"))
}

steps <- function(times, values) function(time) c(0, values)[findInterval(time, times) + 1]
"""


class R(Source):
    assign, vector, signs = "<-", "c({})", {"^": "^"}
    helpers: ClassVar[Mapping[str, str]] = {part.partition(" ")[0]: part for part in _HELPERS.strip().split("\n\n")}
    forms: ClassVar[Mapping[str, str]] = {
        "is": "({0} == {1})", "!": "(!{0})", "%in%": "({0} %in% c({rest}))", "%%": "({0} %% {1})",
        "%/%": "({0} %/% {1})", "pmin of any": "pmin({all}, na.rm = TRUE)", "pmax of any": "pmax({all}, na.rm = TRUE)",
        "pi": "pi", "at": "{0}({1})", "column": "{0}[, {1} + 1]",
        "columns": "{0}[, {1} + seq_len({2} - {1}), drop = FALSE]", "nearest": "nearest({0}, c({rest}))",
        "likeliest": "likeliest({0}, c({rest}))",
        "as.integer": "as.numeric(as.integer({0}))",  # a product of integers could overflow
    }  # fmt: skip

    def number(self, value: float) -> str:
        return (
            repr(value).removesuffix(".0")
            if math.isfinite(value)
            else repr(value).replace("inf", "Inf").replace("nan", "NA")
        )

    def text(self, text: str) -> str:
        return r_code.string(text)

    def __str__(self) -> str:
        (always, survival), answers = self.parts, self.equation.answers
        time = ", time" + ("" if self.equation.horizon is None else f" = {self.number(float(self.equation.horizon))}")
        lines = ["frame <- as.data.frame(frame, check.names = FALSE)", *self.body(always)]
        for type, (_, value) in answers.items():
            if isinstance(value, Mapping):
                found = "`colnames<-`(cbind({1}), c({0}))".format(*self.columns(value))
            else:
                found = self.spelled(value)
            own = [*self.body(survival if type == "survival" else ()), f"return({found})"]
            lines += [f'if (type == "{type}") {{', *(f"    {line}".replace("\n", "\n    ") for line in own), "}"]
        lines.append(f'stop("type must be one of {", ".join(answers)}")')
        head = f'predict <- function(frame, type = "response"{time * ("survival" in answers)}) {{'
        main = "\n    ".join([head, *lines]) + "\n}"
        return "\n\n".join([*self.defined(main + "\n".join(self.defined(main))), main]) + "\n"
