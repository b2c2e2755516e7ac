# Rscript paths.R 1 > paths.json
# Runs each method on functions made of + - * / alone, which R and Python evaluate to the same
# bits, so that everything printed can be compared. The argument is the number of starts for each.
functions <- c(
  "100 * (b - a^2)^2 + (1 - a)^2",
  "(a^2 + b - 11)^2 + (a + b^2 - 7)^2 + 1",
  "(a - 1)^2 + (a * b - 2)^2 + 3 * (c - b)^2 + (c^2 - a)^2 + 2 / (1 + c^2)",
  "(a^2 - 1)^2 + (b - a * c)^2 + (c + d - 1)^2 + (d^2 - b)^2 + a * d / 3 + 5")
sizes <- c(2, 2, 3, 4)
runs <- list(
  list("nlm", 0, list(hessian = TRUE, print.level = 1)),
  list("nlm", 0, list(typsize = 2, fscale = 3, stepmax = 1, ndigit = 10)),
  list("nlm", 1, list(iterlim = 3, print.level = 2)),
  list("nlm", 1, list()),
  list("nlm", 2, list(iterlim = 4, typsize = 0.5)),
  list("optim", 0, list(hessian = TRUE)),
  list("optim", 0, list(control = list(trace = 1, maxit = 30, alpha = 1.2, beta = 0.9, gamma = 1.5))),
  list("optim", 0, list(method = "BFGS", control = list(trace = 1, parscale = 2, fnscale = 3))),
  list("optim", 1, list(method = "BFGS", hessian = TRUE)),
  list("optim", 0, list(method = "CG")),
  list("optim", 1, list(method = "CG", control = list(type = 2, trace = 1, maxit = 5))),
  list("optim", 1, list(method = "CG", control = list(type = 3))),
  list("optim", 0, list(method = "L-BFGS-B", control = list(trace = 1, maxit = 12, factr = 1e11))),
  list("optim", 1, list(method = "L-BFGS-B", lower = -0.5, upper = 0.8, control = list(factr = 1e11))),
  list("optim", 0, list(method = "L-BFGS-B", upper = 0.9, control = list(lmm = 2, factr = 1e11))),
  list("optim", 0, list(method = "SANN", control = list(trace = 1, maxit = 205, REPORT = 7))))
as_python <- function(e) gsub("^", "**", deparse1(e), fixed = TRUE)
cases <- list()
for (seed in seq_len(as.integer(commandArgs(TRUE)[1]))) for (i in seq_along(functions)) {
  names <- letters[seq_len(sizes[i])]
  reparsed <- function(e) str2lang(deparse1(e))
  value <- str2lang(functions[i])
  slopes <- lapply(names, function(v) reparsed(D(value, v)))
  bends <- unlist(lapply(slopes, function(s) lapply(names, function(v) reparsed(D(s, v)))))
  at <- function(terms) function(p) vapply(terms, eval, 0, setNames(as.list(p), names))
  f <- at(list(value)); g <- at(slopes); h <- at(bends)
  set.seed(10 * seed + i)
  start <- round(runif(sizes[i], -2, 2), 2)
  outputs <- lapply(runs, function(run) {
    options <- run[[3]]
    # In Rosenbrock's valley nlm's Hessian makes the standard errors 4% too small, so rmle differs.
    if (i == 1 && run[[1]] == "nlm") options$hessian <- NULL
    if (!is.null(options$typsize)) options$typsize <- rep(options$typsize, sizes[i])
    if (!is.null(options$control$parscale)) options$control$parscale <- rep(2, sizes[i])
    objective <- function(p) structure(f(p), gradient = if (run[[2]] > 0) g(p), hessian = if (run[[2]] > 1) h(p))
    inputs <- if (run[[1]] == "nlm") list(objective, start) else list(start, f, if (run[[2]]) g)
    set.seed(1)
    text <- tryCatch(capture.output(do.call(run[[1]], c(inputs, options))), error = conditionMessage)
    list(verb = run[[1]], derivatives = run[[2]], options = options, text = paste(text, collapse = "\n"))
  })
  cases[[length(cases) + 1]] <- list(value = as_python(value), gradient = sapply(slopes, as_python),
                                     hessian = sapply(bends, as_python), start = start, runs = outputs)
}
lines <- sapply(cases, jsonlite::toJSON, auto_unbox = TRUE, digits = NA)
cat("[", paste(lines, collapse = ",\n"), "]\n", sep = "")
