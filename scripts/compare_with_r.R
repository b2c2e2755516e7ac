# R's half of compare_with_r.py: Rscript compare_with_r.R CASES.json ANSWERS.jsonl
suppressMessages({library(jsonlite); library(MASS); library(splines)})
options(useFancyQuotes = FALSE)
paths <- commandArgs(trailingOnly = TRUE)

# Numbers travel as hexadecimal text, so that both sides hold the same bits.
exact <- function(x) I(sprintf("%a", as.numeric(x)))
column <- function(values, name) {
  if (name %in% c("f", "g")) factor(values) else suppressWarnings(as.numeric(values))
}

# The matrix, response, weights and offset, which R can give even where its fit fails.
problem <- function(call, d) {
  call$method <- "model.frame"
  frame <- eval(call)
  x <- model.matrix(attr(frame, "terms"), frame, eval(call$contrasts))
  list(names = I(as.character(colnames(x))), x = exact(x), y = exact(model.response(frame)),
       n = nrow(x), weights = exact(model.weights(frame)), offset = exact(model.offset(frame)))
}

answer <- function(call, d) {
  # R can crash on a model of no rows.
  if (isTRUE(tryCatch(problem(call, d)$n, error = identity)[[1]] == 0)) stop("no rows")
  warned <- character()
  if (call[[1]] == "glm") call$trace <- TRUE
  trace <- capture.output(fit <- withCallingHandlers(eval(call), warning = function(w) {
    # The null deviance's refit warns too, about a model that the user never sees.
    is_refit <- any(grepl('X[, "(Intercept)"', as.character(sys.calls()), fixed = TRUE))
    if (!is_refit) warned <<- c(warned, conditionMessage(w))
    invokeRestart("muffleWarning")
  }))
  deviances <- as.numeric(sub("Deviance = (.*) Iter.*", "\\1", grep("^Dev", trace, value = TRUE)))
  s <- summary(fit)
  shown <- if (inherits(fit, "glm")) quote(print(s, show.residuals = TRUE)) else quote(print(s))
  list(text = paste(c(capture.output(print(fit)), capture.output(eval(shown))), collapse = "\n"),
       coefficients = exact(coef(fit)), covariance = exact(vcov(fit, complete = FALSE)),
       deviance = exact(deviance(fit)), null_deviance = exact(fit$null.deviance),
       iterations = max(fit$iter, 0), converged = !isFALSE(fit$converged),
       wandered = !isTRUE(all(diff(head(deviances, max(fit$iter, 0))) <= 0)),
       warnings = I(unique(warned)))
}

out <- file(paths[2], "w")
for (case in fromJSON(paths[1], simplifyDataFrame = FALSE)) {
  d <- as.data.frame(Map(column, case$data, names(case$data)))
  call <- str2lang(case$call)
  attempt <- function(f) {
    tryCatch(suppressWarnings(f(call, d)), error = function(e) list(error = conditionMessage(e)))
  }
  writeLines(toJSON(list(problem = attempt(problem), fit = attempt(answer)), auto_unbox = TRUE), out)
}
close(out)
