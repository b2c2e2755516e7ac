# Simulates data, fits trees to them and writes both as JSON.
#   Rscript random_cases.R FILE FIRST_SEED CASES MOST_ROWS
# The stored answers are from "answers.json 1 18 60". To compare more cases with R, write them
# to another file and name it in RPART_ANSWERS when you run test_trees_match_r.py.
library(rpart)
arguments <- commandArgs(TRUE)
first <- as.integer(arguments[2])
most_rows <- as.integer(arguments[4])

pick <- function(...) { options <- list(...); options[[sample(length(options), 1)]] }
sometimes <- function(chance) runif(1) < chance

predictor <- function(common) {
  n <- length(common)
  z <- runif(1) * common + rnorm(n)
  groups <- function(k) cut(rank(z, ties.method = "first"), k, labels = FALSE)
  k <- sample(2:7, 1)
  switch(pick("real", "real", "tied", "factor", "ordered", "logical"),
    real = signif(z * pick(1, 1, 1e-3, 1e5), 6),
    tied = round(z * pick(1, 3)),
    factor = factor(sample(letters[1:(k + 1)])[groups(k)], letters[1:(k + 1)]),
    ordered = ordered(LETTERS[groups(k)], LETTERS[1:k]),
    logical = z > 0)
}

columns <- function(frame) lapply(frame, function(v)
  list(values = I(if (is.factor(v)) as.integer(v) - 1 else v), levels = levels(v),
       ordered = is.ordered(v), logical = is.logical(v)))

# R's own xerror transposes the loss matrix, and misprices a row that stops at an inner node.
# Its held-out predictions are right, so these cases take the error from them.
held_out_error <- function(tree) {
  cp <- tree$cptable[, "CP"]
  predicted <- xpred.rpart(tree, tree$control$xval, c(10 * cp[1], sqrt(cp[-1] * cp[-length(cp)])))
  y <- tree$y
  w <- model.weights(tree$model)
  if (is.null(w)) w <- rep(1, length(y))
  losses <- if (tree$method == "anova") (predicted - y)^2 else {
    scale <- tree$parms$prior / (tapply(w, factor(y, seq_along(tree$parms$prior)), sum) / sum(w))
    apply(predicted, 2, function(p) tree$parms$loss[cbind(y, p)] * scale[y])
  }
  risk <- colSums(w * losses)
  cbind(risk, sqrt(pmax(colSums(w * losses^2) - risk^2 / sum(w), 0))) / tree$frame$dev[1]
}

one_case <- function(seed) {
  set.seed(seed)
  n <- sample(30:most_rows, 1)
  common <- rnorm(n + 12)
  d <- as.data.frame(lapply(setNames(nm = paste0("x", 1:sample(5, 1))), function(.) predictor(common)))
  signal <- drop(scale(data.matrix(d)) %*% rnorm(ncol(d))) + rnorm(n + 12)
  classes <- pick(0, 0, 0, 2, 2, 3, 5)
  y <- if (classes) cut(rank(signal)^pick(1, 0.7), classes, paste0("c", 1:classes)) else signif(signal * pick(1, 100), 9)
  if (sometimes(0.6)) for (j in seq_along(d)) d[runif(n + 12) < pick(0, 0.1, 0.3), j] <- NA
  new <- d[n + 1:12, , drop = FALSE]
  for (j in seq_along(new)) new[runif(12) < 0.2, j] <- NA
  d <- cbind(y = y, d)[1:n, ]
  if (sometimes(0.2)) d$y[sample(n, 2)] <- NA

  settings <- list()
  maybe <- function(name, chance, value) if (sometimes(chance)) settings[[name]] <<- value
  maybe("weights", 0.3, pick(signif(runif(n, 0.2, 3), 4), sample(4, n, TRUE), sample(0:3, n, TRUE)))
  maybe("minsplit", 0.5, pick(6, 10, 15))
  maybe("minbucket", 0.2, pick(2, 4, 9))
  maybe("cp", 0.4, pick(0, 0.001, 0.03))
  maybe("maxdepth", 0.2, pick(1, 2, 4))
  maybe("maxcompete", 0.1, pick(0, 2))
  maybe("maxsurrogate", 0.2, pick(0, 1, 3))
  maybe("usesurrogate", 0.25, pick(0, 1))
  maybe("surrogatestyle", 0.2, 1)
  maybe("xval", 0.3, pick(0, 3, 5))
  if (classes) {
    parms <- list()
    # With fractional weights R's information index overlooks the splits that leave a side pure.
    if (sometimes(0.3) && all(settings$weights %% 1 == 0)) parms$split <- "information"
    if (sometimes(0.2)) parms$prior <- drop(rmultinom(1, 64 - classes, rep(1, classes)) + 1) / 64
    if (sometimes(0.2)) {
      loss <- matrix(sample(4, classes^2, TRUE), classes) * (1 - diag(classes))
      parms$loss <- if (sometimes(0.5) && is.null(settings$maxsurrogate)) loss else loss + t(loss)
    }
    if (length(parms)) settings$parms <- parms
  }
  xerror_is_right <- is.null(settings$usesurrogate) &&
    (is.null(settings$parms$loss) || isSymmetric(settings$parms$loss))
  # xpred.rpart takes no notice of costs.
  if (xerror_is_right) maybe("cost", 0.15, I(round(runif(ncol(new), 1, 2), 2)))

  set.seed(seed)
  tree <- do.call("rpart", c(list(y ~ ., quote(d), model = TRUE, y = TRUE), settings))
  if (ncol(tree$cptable) == 5 && !xerror_is_right) {
    set.seed(seed)
    tree$cptable[, 4:5] <- held_out_error(tree)
  }
  listing <- capture.output(summary(tree))
  cp <- tree$cptable[ceiling(nrow(tree$cptable) / 2), "CP"] * 1.001
  list(seed = seed, data = columns(d), new = columns(new), settings = settings,
       printed = capture.output(tree), cptable = unname(tree$cptable),
       nodes = listing[grep("^(Variable importance|Node number)", listing)[1]:length(listing)],
       splits = unname(tree$splits), csplit = tree$csplit, complexity = I(tree$frame$complexity),
       where = unname(tree$where), predicted = unname(predict(tree, new)),
       cp = cp, pruned = capture.output(prune(tree, cp)))
}

cases <- lapply(first - 1 + seq_len(as.integer(arguments[3])), one_case)
lines <- vapply(cases, jsonlite::toJSON, "", auto_unbox = TRUE, digits = I(10),
                na = "null", null = "null")
writeLines(c("[", paste(lines, collapse = ",\n"), "]"), arguments[1])
