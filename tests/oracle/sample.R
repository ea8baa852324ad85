# The resamples that a loop of calls to `sample` draws after `set.seed`, as a checksum of each one's rows.
arguments <- commandArgs(TRUE)
cases <- jsonlite::read_json(arguments[1], simplifyVector = TRUE, simplifyDataFrame = FALSE)

answers <- lapply(cases, function(case) {
  suppressWarnings(RNGkind(sample.kind = case$sampler))
  set.seed(case$seed)
  rows <- seq_len(case$n)
  units <- if (is.null(case$cluster)) as.list(rows) else split(rows, case$cluster)
  stratum <- if (is.null(case$strata)) rep(1, length(units)) else case$strata[sapply(units, `[`, 1)]
  pools <- split(seq_along(units), stratum)
  replicate(case$B, {
    drawn <- unlist(lapply(pools, function(pool) {
      pool[sample(length(pool), max(1, floor(case$size * length(pool))), replace = case$replace)]
    }))
    picked <- as.numeric(unlist(units[drawn]))
    sum(picked^2 %% 1000003)
  })
})
jsonlite::write_json(answers, arguments[2], digits = NA)
