# Rscript likelihoods.R 2 > likelihoods.json
# Fits each likelihood in likelihoods.tsv, whose expressions are both R and Python, to as many
# simulated samples as the argument says, each from its own start.
table <- read.delim("likelihoods.tsv", quote = "")
cases <- list()
for (seed in seq_len(as.integer(commandArgs(TRUE)[1]))) for (i in seq_len(nrow(table))) {
  set.seed(100 * seed + i)
  n <- 80; x <- rnorm(n); z <- rnorm(n); y <- eval(str2lang(table$sample[i]))
  near <- scan(text = table$near[i], quiet = TRUE)
  start <- round(near + runif(length(near), -0.8, 0.8), 2)
  term <- str2lang(table$loglik[i])
  f <- function(p) -sum(eval(term, setNames(as.list(p), letters[seq_along(p)])))
  by_optim <- function(...) with(optim(start, f, ...), list(par, convergence, counts[[1]]))
  runs <- alist(
    nlm = with(nlm(f, start), list(estimate, code, iterations)),
    `Nelder-Mead` = by_optim(), BFGS = by_optim(method = "BFGS"), CG = by_optim(method = "CG"),
    `L-BFGS-B` = by_optim(method = "L-BFGS-B"),
    bounded = by_optim(method = "L-BFGS-B", lower = start - 0.5, upper = start + 0.4))
  fits <- lapply(runs, function(run) tryCatch(suppressWarnings(eval(run)), error = function(e) NULL))
  cases[[length(cases) + 1]] <- list(name = table$name[i], seed = 100 * seed + i, start = start, fits = fits)
}
lines <- sapply(cases, jsonlite::toJSON, auto_unbox = TRUE, digits = I(9), null = "null")
cat("[", paste(lines, collapse = ",\n"), "]\n", sep = "")
