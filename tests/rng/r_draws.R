# Writes r_draws.tsv: run `Rscript r_draws.R` in this folder. Each call is also valid Python.
each <- function(name, ...) sprintf("%s(n, %s)", name, c(...))
edges <- "c(NaN, -Inf, -1, 0, 0.5, 1, 3, Inf)"
pairs <- paste0(edges, ", c(NaN, -Inf, -1, 0, 0.5, 1, 3, Inf, 0.25)")
calls <- c(
  each("runif", "0, 1", "-3, runif(n)", pairs),
  each("rnorm", "0, 1", "runif(n), c(1, 0, 3)", pairs),
  each("rlnorm", "1, 2", pairs), each("rlogis", "1, 2", pairs), each("rcauchy", "1, 2", pairs),
  each("rweibull", "0.7, 3", "3 * runif(n, 0.1, 1), 2", pairs),
  each("rexp", 1, "runif(n)", edges),
  each("rgamma", 0.05, 0.5, 1, 2, 8, 14, 1e6, "2, runif(n)", "rlnorm(n, 0, 2), scale=3", pairs),
  each("rchisq", 1, 4, "3, ncp=2", "0, ncp=1", "5 * runif(n), ncp=c(0, 3, 40)", edges, pairs),
  each("rt", 1, 5.5, "Inf", "4, ncp=1", "4, ncp=0", edges),
  each("rf", "3, 7", "Inf, 3", "Inf, Inf", "3, 8, ncp=2", pairs),
  each("rbeta", "2, 5", "9, 1.2", "0.5, 0.7", "1, 1", "3, 0.4", "0.001, 0.002", "0, 0",
       "rlnorm(n, 0, 2), rlnorm(n, 0, 2)", "2, 3, ncp=4", pairs),
  each("rpois", 0.01, 5.5, 9.999, 10, 37.2, 1e6, 1e10, "rlnorm(n, 1)", "rlnorm(n, 4, 2)", edges),
  each("rbinom", "1, 0.3", "20, 0.9", "59, 0.5", "60, 0.5", "1000, 0.6", "1e6, 0.02", "1e7, 2e-6",
       "3e9, 0.3", "1e12, 1e-11", "3e9, 0.99999", "1, runif(n)", "rpois(n, 100), runif(n)", pairs),
  each("rgeom", 0.9, 0.02, "runif(n)", edges),
  each("rnbinom", "3, 0.2", "0.3, 0.5", "0.7, mu=40", "Inf, mu=4", "2, mu=rlnorm(n, 1)", pairs),
  "sample(n)", "sample(1, n, TRUE)", "sample(6, n, TRUE)", "sample(65536, n, TRUE)",
  "sample(32769, n, TRUE)", "sample(4e15, n, TRUE)", "sample(1e7, n)", "sample(1e7 + 1, n)",
  "sample(1e11, n)", "sample(5.5, n, TRUE)", "sample(runif(n))", "sample(2e7, 1)",
  "sample(5, n, TRUE, c(1, 2, 1, 2, 0))", "sample(150, n, TRUE, rpois(150, 2))",
  "sample(200, n, TRUE, runif(200, 1, 2))", "sample(201, n, TRUE, runif(201, 1, 2))",
  "sample(777, n, TRUE, runif(777, 0.1, 0.1))", "sample(1000, n, TRUE, rpois(1000, 2))",
  "sample(300, 200, FALSE, rpois(300, 2))", "sample(500, 500, FALSE, runif(500))"
)
record <- function(call, seed, kind) {
  n <- 5000
  suppressWarnings(set.seed(seed, sample.kind = kind))
  warned <- FALSE
  x <- withCallingHandlers(eval(str2lang(call)), warning = function(w) {
    warned <<- TRUE
    invokeRestart("muffleWarning")
  })
  # Weighted by position, so that a wrong draw or a wrong order changes the sum.
  terms <- (asinh(x) * seq_along(x))[is.finite(x)]
  data.frame(call, seed, kind, warned, missing = sum(is.na(x)), infinite = sum(is.infinite(x)),
             checksum = sprintf("%.17g", sum(terms)), after = sprintf("%.17g", runif(1)))
}
samples <- grep("^sample", calls, value = TRUE)
rows <- c(Map(record, calls, seq_along(calls), "Rejection"),
          Map(record, samples, -seq_along(samples), "Rounding"))
write.table(do.call(rbind, rows), "r_draws.tsv", sep = "\t", quote = FALSE, row.names = FALSE)

set.seed(3, sample.kind = "Rejection")
z <- rnorm(20000)
at <- c(1:20, order(-abs(z))[1:20])
write.table(data.frame(at = at - 1, z = sprintf("%a", z[at])), "r_normals.tsv",
            sep = "\t", quote = FALSE, row.names = FALSE)
