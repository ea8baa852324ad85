# For each expression: its text as in a term label, and its tree in prefix form, which shows R's precedence.
files <- commandArgs(TRUE)
prefix <- function(node) {
  if (!is.call(node)) return(deparse(node, backtick = TRUE, control = NULL))
  paste0("{", paste(c(as.character(node[[1]]), vapply(as.list(node)[-1], prefix, "")), collapse = " "), "}")
}
answers <- lapply(jsonlite::fromJSON(files[1]), function(text) {
  label <- attr(terms(as.formula(paste0("y ~ f(", text, ")"))), "term.labels")
  list(label = label, tree = prefix(str2lang(text)))
})
jsonlite::write_json(unname(answers), files[2], auto_unbox = TRUE)
