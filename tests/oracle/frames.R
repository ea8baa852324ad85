# The frame that `for_r` in tests/datasets.py describes.
as_frame <- function(columns) {
  as_column <- function(column) {
    values <- unlist(column$values)
    levels <- unlist(column$levels)
    if (is.null(levels)) values else factor(levels[values], levels)
  }
  data.frame(lapply(columns, as_column), check.names = FALSE)
}
