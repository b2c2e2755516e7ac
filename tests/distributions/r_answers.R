# Writes r_answers.csv: Rscript r_answers.R
options(warn = -1)
laws <- list(
  norm = list(mean = c(1, -40, 2, 0), sd = c(2.5, 0.01, 0, -1)),
  lnorm = list(meanlog = c(0.5, -3, 0), sdlog = c(1.2, 4, -1)),
  pois = list(lambda = c(3.7, 2500, 0, -1)),
  binom = list(size = c(12, 90000, 5, 5, 5), prob = c(0.3, 0.97, 0, 1, 2)),
  nbinom = list(size = c(1.7, 600, 0, 2, 2), prob = c(0.2, 0.6, 0.5, 1, -1)),
  nbinom = list(size = c(0.4, 4000, Inf, 2, -1), mu = c(6, 300, 2, 0, 1)),
  geom = list(prob = c(0.15, 1e-5, 1, 0)),
  gamma = list(shape = c(0.4, 5000, 0, -1), rate = c(2, 7, 1, 1)),
  gamma = list(shape = c(1, 2.5, 2), scale = c(3, 0.1, 0)),
  exp = list(rate = c(0.2, 0, -1)),
  chisq = list(df = c(1, 75.5, 0, -1)),
  t = list(df = c(1, 7.5, 3000, Inf, 0)),
  f = list(df1 = c(2, 40, 3, Inf, 0), df2 = c(17, 900, Inf, 6, 1)),
  beta = list(shape1 = c(0.4, 300, 1, -1), shape2 = c(2.7, 800, 3, 1)),
  unif = list(min = c(-1, 2, 3), max = c(3, 2, 1)),
  weibull = list(shape = c(0.6, 4, 0), scale = c(2, 5, 1)),
  logis = list(location = c(1, 0), scale = c(2, -1)),
  cauchy = list(location = c(2, 0), scale = c(0.5, -1)),
  chisq = list(df = c(3, 0.5), ncp = c(2, 30)),
  t = list(df = c(8, 40), ncp = c(1.5, -3)),
  f = list(df1 = c(3, 1), df2 = c(20, 8), ncp = c(5, 12)),
  beta = list(shape1 = c(2, 1.5), shape2 = c(3, 9), ncp = c(4, 20))
)
rows <- NULL
for (i in seq_along(laws)) for (j in seq_along(laws[[i]][[1]])) {
  given <- lapply(laws[[i]], `[`, j)
  ask <- function(kind, at, ...) do.call(paste0(kind, names(laws)[i]), c(list(at), given, ...))
  p <- c(0.02, 0.45, 0.93)
  x <- signif(ask("q", p), 6)
  if (anyNA(x)) x <- 1
  if (is.null(given$ncp) && length(x) > 1) {
    x <- unique(c(x, -1, 0))
    p <- c(p, 0, 1)
  }
  text <- function(v) paste(sprintf("%.14g", v), collapse = " ")
  rows <- rbind(rows, data.frame(
    law = names(laws)[i], parameters = paste(names(given), given, sep = "=", collapse = " "),
    x = text(x), d = text(ask("d", x)), log_d = text(ask("d", x, log = TRUE)),
    lower = text(ask("p", x)), log_upper = text(ask("p", x, lower.tail = FALSE, log.p = TRUE)),
    p = text(p), q = text(ask("q", p)), upper_q = text(ask("q", log(p), lower.tail = FALSE, log.p = TRUE))
  ))
}
write.csv(rows, "r_answers.csv", row.names = FALSE, quote = FALSE)
