# Writes the files in this folder. Run it here, in a UTF-8 locale, with bit64, dplyr, haven, hms and survival installed.
arm <- factor(c("b", NA, "a", "c"), c("c", "b", "a"))
d <- data.frame(y = c(1.5, 2, NA, 4), row.names = c("p", "q", "r", "s"))
d$count <- c(1L, NA, 3L, 4L)
d$truth <- c(TRUE, NA, FALSE, TRUE)
d$word <- c("Köln", NA, iconv("Zürich", "UTF-8", "latin1"), "NA")
d$digits <- as.character(c(10L, NA, 30L, 40L))
d$arm <- arm
d$grade <- ordered(arm, c("a", "b", "c"))
d$gap <- addNA(arm)
d$series <- ts(c(5, 6, 7, 8), start = 2)
d$scaled <- I(scale(c(1, 3, 3, 1), scale = FALSE))
d$day <- as.Date("1970-01-02") + 0:3
d$moment <- as.POSIXct("1970-01-02 12:00", tz = "UTC") + 86400 * 0:3
d$stay <- as.difftime(c(12, 24, 36, NA), units = "hours")
d$clock <- hms::hms(hours = c(6, 12, 18, 0))
d$big <- bit64::as.integer64(c("900000000000000001", "900000000000000002", NA, "-3"))
d$age <- haven::labelled_spss(c(30, 999, 41, -2), c(refused = 999), na_values = 999, na_range = c(-9, -1))
d$dose <- haven::labelled(c(0, 20, 5, 0), c(none = 0, low = 5, high = 20))
saveRDS(d, "classes.rds")

odd <- dplyr::tibble(y = c(1, 2, 4, 3), g = c("a", "a", "b", "b"), parts = list(1, "a", 1:3, NULL))
odd$outcome <- survival::Surv(1:4, c(1, 0, 1, 1))
odd$pair <- cbind(1:4, 4:1)
odd$byte <- as.raw(1:4)
odd$numeral <- as.roman(1:4)
saveRDS(dplyr::group_by(odd, g), "grouped.rds")

study <- data.frame(y = c(1, 2, 4, 3))
helper <- compiler::cmpfun(function(x) x + 1)
fit <- lm(y ~ 1, study)
bytes <- c(first = as.raw(1))
homes <- list(.BaseNamespaceEnv, (function(x) { x; environment() })(1 + 1))
save(helper, bytes, homes, study, fit, file = "workspace.RData")

coded <- data.frame(y = c(1, 2, 4, 3, 7, 9), g = factor(rep(c("a", "b", "c"), 2)))
contrasts(coded$g) <- contr.sum(3)
coded$h <- C(coded$g, helmert)
coded$s <- C(coded$g, SAS)
coded$t <- C(coded$g, contr.treatment, base = 2)
coded$one <- C(coded$g, contr.poly, 1)
saveRDS(coded, "contrasts.rds")

# As R on Windows saved text before 4.2: unmarked bytes, whose code page only version 3 of the format states.
native <- data.frame(y = 1:2, site = c(rawToChar(as.raw(c(0x4b, 0xf6, 0x6c, 0x6e))), rawToChar(as.raw(c(0x35, 0x80)))))
saveRDS(native, "cp1252-unstated.rds", version = 2)
bytes <- serialize(native, NULL, version = 3)
writeBin(c(bytes[1:17], as.raw(6), charToRaw("CP1252"), bytes[-(1:23)]), "cp1252.rds")
