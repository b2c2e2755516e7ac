# The R contenders. Run as `Rscript contenders.R NAME FOLDER`, this answers each line of input
# with one round.
arguments <- commandArgs(trailingOnly = TRUE)
name <- arguments[1]
options(warn = -1)
suppressMessages(library(splines))
if (name != "R") suppressMessages(library(name, character.only = TRUE))

job <- jsonlite::fromJSON(file.path(arguments[2], "job.json"))
columns <- file(file.path(arguments[2], "columns.bin"), "rb")
frame <- list2DF(sapply(job$columns, simplify = FALSE, function(column) {
  values <- readBin(columns, "double", job$rows)
  levels <- job$levels[[column]]
  if (is.null(levels)) values
  else if (column %in% job$text) levels[values + 1]
  else structure(as.integer(values) + 1L, levels = levels, class = "factor")
}))
close(columns)
formula <- as.formula(job$formula)
family <- if (!is.null(job$family)) do.call(job$family, list(link = job$link))
offset <- if (!is.null(job$offset)) frame[[job$offset]]
code <- lapply(Filter(Negate(is.null), job[c("weights", "subset", "offset")]), str2lang)
by_formula <- as.call(c(
  if (is.null(family)) quote(lm) else c(quote(glm), family = quote(family), start = quote(job$start)),
  formula = formula, data = quote(frame), code
))

fit <- switch(name,
  R = function() eval(by_formula),
  fastglm = function() {
    fastglm(model.matrix(formula, frame), frame[[job$response]], offset = offset, method = 2,
            family = if (is.null(family)) gaussian() else family)
  },
  speedglm = function() {
    if (is.null(family)) speedlm(formula, frame, method = "Cholesky")
    else do.call(speedglm, list(formula, quote(frame), family = family, offset = offset, method = "Cholesky"))
  },
  fixest = function() {
    if (is.null(family)) feols(formula, frame, vcov = "iid", nthreads = 2, notes = FALSE)
    else feglm(formula, frame, family, offset = offset, vcov = "iid", nthreads = 2, notes = FALSE)
  }
)
errors <- if (name == "fastglm") function(m) m$se else vcov
model <- if (startsWith(job$task, "predict")) fit()
one_row <- frame[1, ]
task <- switch(job$task,
  fit = function() {model <<- fit(); coef(model); errors(model)},
  summary = function() {model <<- fit(); capture.output(print(summary(model)))},
  "predict one" = function() predict(model, one_row),
  "predict all" = function() predict(model, frame)
)

peak_bytes <- function() {
  1024 * as.numeric(gsub("\\D", "", grep("VmHWM", readLines("/proc/self/status"), value = TRUE)))
}
say <- function(x) {cat(jsonlite::toJSON(x, auto_unbox = TRUE, digits = NA, na = "null"), "\n"); flush(stdout())}
now <- function() as.numeric(Sys.time())

cat("ready\n"); flush(stdout())
input <- file("stdin", "r")
while (length(line <- readLines(input, 1))) {
  if (line == "memory") {
    gc(); cat("5", file = "/proc/self/clear_refs")
    before <- peak_bytes()
    capture.output(print(summary(fit())))
    say(list(bytes = peak_bytes() - before))
    next
  }
  times <- numeric()
  end <- now() + 0.2
  while (!length(times) || now() < end) {
    start <- now()
    task()
    times <- c(times, now() - start)
  }
  say(list(seconds = median(times), estimates = as.list(coef(model))))
}
