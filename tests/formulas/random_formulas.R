# Draws random formulas over rmle's table of functions, and records R's model matrix for each.
# Run it in this folder: Rscript random_formulas.R
# For a larger trial, give a seed, a count and a file, and name that file in RMLE_FORMULA_CASES
# when running test_random_formulas.py.
library(splines)
library(jsonlite)
arguments <- if (length(commandArgs(TRUE))) commandArgs(TRUE) else c(1, 130, "random_formulas.json")
set.seed(as.integer(arguments[1]))
count <- as.integer(arguments[2])
icuSetCollate(locale = "en_US")

n <- 40
gaps <- function(v) replace(v, sample(n, 3), NA)
draw <- function(values) sample(rep_len(values, n))
d <- data.frame(
  y = round(rnorm(n), 2), x = round(rnorm(n), 3), z = round(runif(n, 0.5, 9), 3),
  p = round(runif(n, 0.05, 0.95), 3), k = draw(1:4), xm = gaps(round(rnorm(n), 3)),
  km = gaps(draw(c(2, 10, 30))), flag = draw(c(TRUE, FALSE)), lm = gaps(draw(c(TRUE, FALSE))),
  s = draw(c("apple", "Banana", "cherry pie")), sm = gaps(draw(c("u", "V", "w"))),
  f = factor(draw(c("p", "q", "r")), c("r", "p", "q")), fm = factor(gaps(draw(c("b", "a")))),
  fu = factor(draw(c("i", "j", "l")), c("h", "i", "j", "l")),
  o = ordered(draw(c("lo", "mid", "hi")), c("lo", "mid", "hi")),
  day = as.Date("2021-01-25") + draw(c(0, 3, 11, 40, 75))
)
M <- cbind(round(rnorm(n), 2), round(runif(n), 2))

# In a template, each capital in angle brackets is filled with an expression of that kind:
# N number, P positive number, L logical, F unordered factor, S text, M matrix.
kinds <- list(
  N = list(c("x", "z", "k", "xm", "km", "p"), c(
    paste0(c(
      "abs", "asinh", "atan", "ceiling", "cos", "floor", "sign", "sin", "tanh", "trunc", "log1p",
      "sqrt", "plogis", "pnorm", "dnorm", "dlogis", "as.numeric", "as.double", "as.integer",
      "cumsum", "cummax", "cummin", "rank", "rev", "seq_along", "as.vector", "c", "order"
    ), "(<N>)"),
    paste0(c("acos", "asin", "atanh", "qlogis", "qnorm", "cosh", "sinh", "tan", "expm1", "exp",
      "cumprod"), "(p)"),
    paste0(c("log", "log2", "log10", "logb", "lgamma", "digamma", "acosh", "lfactorial"), "(<P>)"),
    paste0("(<N> - ", c("mean", "median", "min", "max", "sd", "var", "IQR", "mad", "sum"),
      "(<N>, na.rm = TRUE))"),
    "gamma(k - 2)", "factorial(k - 2)", "log(<P>, 3)", "log(<P>, base = 10)", "(<N> + <N>)",
    "(<N> - <L>)", "(<N> * <N>)", "(<N> / <P>)", "(-<N>)", "<N>^2", "<P>^<N>", "(km %% 4)",
    "(<N> %/% 2)", "(<N> %% -3)", "atan2(<N>, <P>)", "round(<N>, 1)", "round(<N>)",
    "signif(<N>, 2)", "pmin(<N>, <N>)", "pmax(<N>, 1, na.rm = TRUE)", "ifelse(<L>, <N>, <N>)",
    "ifelse(<L>, <F>, 0)", "ifelse(<L>, NA, <N>)", "as.numeric(<F>)", "as.integer(o)",
    "as.numeric(<L>)", "as.numeric(as.character(factor(km)))", "as.numeric(<S> == \"u\")",
    "rowSums(<M>)", "rowMeans(<M>, na.rm = TRUE)", "<M>[, 2]", "drop(M %*% c(1, -2))",
    "c(scale(<N>))", "nchar(s)", "match(<S>, c(\"u\", \"apple\", NA))", "match(km, c(30, NA, 2))",
    "findInterval(<N>, c(0, 1, 2))", "c(5, 7, 11, 13)[k]", "c(1.5, 2, 9)[f]", "(<N> - z[3])",
    "(<N> > sort(x)[9]) * 2", "ave(<N>, f)", "ave(<N>, f, flag, FUN = max)",
    "cut(<N>, 3, labels = FALSE)", "pnorm(<N>, 1, <P>)", "qlogis(p, scale = 2)",
    "(z * c(1, -1))", "(z + seq(0, 1, length.out = length(z)))", "(x * rep(1:4, each = 10))",
    "(x + rep(c(2, 5), c(15, 25)))", "(z * seq_len(nrow(M)))", "c(NA, diff(<N>))",
    "c(0, 0, diff(z, 2))", "c(NA, head(<N>, -1))", "c(tail(<N>, -2), 1, 1)", "sort(z)",
    "(z / nlevels(<F>))", "(x * length(unique(<S>)))", "(z - weighted.mean(x, z))",
    "(z - quantile(<N>, 0.3, na.rm = TRUE))", "(z / diff(range(x)))", "as.numeric(day)",
    "as.numeric(day - as.Date(\"2021-01-01\"))", "as.numeric(day - min(day))",
    "as.numeric(format(day, \"%j\"))", "(z + max(which(flag)))", "(x * ncol(M))",
    "as.numeric(time(z))", "(x + seq(80, 2, by = -2))", "dplyr::lag(<N>)", "dplyr::lead(z, 2)"
  )),
  P = list(c("z", "k", "km"), c("(abs(<N>) + 1)", "sqrt(<P>)", "(z + <L>)")),
  L = list(c("flag", "lm"), c(
    "(<N> > 0.55)", "(<N> <= median(z))", "(k == 2)", "(km != 10)", "(<F> == \"p\")",
    "(<S> != \"u\")", "(s < \"b\")", "(o >= \"mid\")", "(o < \"hi\")", "(!<L>)", "(<L> & <L>)",
    "(<L> | <L>)", "xor(<L>, <L>)", "is.na(<N>)", "is.na(<F>)", "is.finite(<N>)",
    "(<S> %in% c(\"u\", \"apple\", NA))", "(<N> %in% c(2, 3, NA))", "is.element(f, c(\"p\", \"r\"))",
    "as.logical(k - 1)", "ifelse(<L>, <L>, <L>)", "grepl(\"^a|V\", <S>)",
    "grepl(\"b\", <S>, ignore.case = TRUE)", "(day > \"2021-02-01\")",
    "(day + 3 == as.Date(\"2021/1/28\"))", "(day %in% as.Date(c(\"2021-01-25\", \"2021-02-05\")))",
    "(scale(x) > 0.1)", "(factor(k) == 3)", "(day >= median(day))"
  )),
  F = list(c("f", "fm", "fu"), c(
    "factor(k)", "factor(km)", "factor(<L>, 0:1, c(\"no\", \"yes\"))",
    "as.factor(<S>)", "factor(<L>)", "factor(<F>)", "droplevels(<F>)",
    "factor(k, levels = 4:1)", "factor(k, levels = c(1, 3, 4))", "factor(km, labels = letters[1:3])",
    "factor(k, labels = \"g\")", "factor(k, labels = c(\"a\", \"b\", \"a\", \"c\"))",
    "factor(sm, exclude = NULL)", "factor(km, exclude = 10)", "factor(k, exclude = 2)",
    "factor(o, ordered = FALSE)", "factor(f, levels = rev(levels(f)))", "factor(day)",
    "factor(s, levels = unique(s))", "factor(k, sort(unique(k), decreasing = TRUE))",
    "relevel(f, \"q\")", "relevel(<F>, 2)", "relevel(factor(k), ref = \"3\")", "cut(<N>, 3)",
    "cut(<N>, c(-Inf, 0.25, 2.5, Inf))", "cut(z, c(0, 3, Inf), right = FALSE)",
    "cut(z, quantile(z), include.lowest = TRUE)", "cut(z, seq(0, 10, 2.5), dig.lab = 1)",
    "cut(k, 1:4, include.lowest = TRUE, right = FALSE)", "cut(z * 1000, 2)",
    "cut(x, 2, labels = c(\"low\", \"high\"))", "interaction(<F>, <L>)", "factor(f:fm)",
    "interaction(f, sm, sep = \"_\", drop = TRUE)", "interaction(k, fm, lex.order = TRUE)",
    "reorder(f, <N>)", "reorder(s, z, median)", "reorder(f, xm, FUN = max, na.rm = TRUE)",
    "gl(4, 10)", "gl(2, 3, 40, labels = c(\"on\", \"off\"))", "factor(round(z / 4) / 2)"
  )),
  S = list(c("s", "sm"), c(
    "toupper(<S>)", "tolower(<S>)", "substr(<S>, 1, 2)", "substring(s, 3)", "paste(<S>, flag)",
    "paste0(fm, k)", "paste(f, fm, sep = \"-\")", "as.character(f)", "as.character(<L>)",
    "ifelse(<L>, \"yes\", \"no\")", "ifelse(<L>, <S>, NA)", "trimws(paste(\" \", f))",
    "gsub(\"[aeiou]\", \"\", s)", "sub(\"a\", \"_\", s, fixed = TRUE)", "months(day)",
    "weekdays(day, TRUE)", "format(day, \"%Y-%m\")", "as.vector(f)", "c(\"A\", \"b\", \"C\")[f]"
  )),
  M = list("M", c(
    "cbind(x, <N>)", "cbind(a = <N>, b = <L>)", "cbind(M, z)", "scale(<M>)", "(<M> * <N>)",
    "poly(z, 2)", "poly(<N>, 3, raw = TRUE)", "poly(x, z, degree = 2)", "poly(x, deg = 3)",
    "poly(M, degree = 2, raw = TRUE)", "polym(x, p, degree = 1)", "ns(<N>, 2)", "ns(z, df = 4)",
    "ns(z, knots = c(3, 6))", "ns(xm, 3, intercept = TRUE)", "bs(xm, df = 5)", "bs(z)", "bs(z, knots = quantile(z))",
    "ns(z, df = 3, Boundary.knots = c(2, 7))", "bs(z, knots = 4, degree = 1)",
    "bs(x, 4, degree = 2, intercept = TRUE)", "scale(M, center = FALSE)", "abs(<M>)",
    "scale(M, c(1, 2), c(2, 4))", "as.matrix(<M>)", "cbind(x, z, p)[, -2]", "cbind(f, z)"
  ))
)
whole_terms <- c(
  "o", "ordered(k)", "as.ordered(<S>)", "cut(z, 4, ordered_result = TRUE)", "addNA(<F>)",
  "scale(<N>)", "scale(z, scale = FALSE)", "poly(z, 1)", "day", "C(f, sum)", "C(o, treatment)",
  "C(f, contr.helmert)", "C(f, contr.SAS)", "C(f, poly)", "C(f, base = 2)", "C(f, contr.sum(3))",
  "C(factor(k), contr.treatment(4, base = 3))", "C(f, contr.poly(3))", "C(f, c(1, 0, -1))",
  "C(f, cbind(a = c(1, -1, 0), b = c(1, 1, -2)))", "C(o, contr.treatment(levels(o), 2))",
  "C(factor(k), contr.helmert(4)[, 1:2])", "C(f, contr.SAS(3))", "offset(<N>)"
)
pick <- function(values) values[sample.int(length(values), 1)]
fill <- function(text, depth) {
  while ((at <- regexpr("<[NPLFSM]>", text)) > 0) {
    kind <- kinds[[substr(text, at + 1, at + 1)]]
    inner <- fill(pick(kind[[1 + (runif(1) < 0.85 / depth^1.5)]]), depth + 1)
    text <- paste0(substr(text, 1, at - 1), inner, substring(text, at + 3))
  }
  text
}
variable <- function() {
  text <- fill(pick(c("<N>", "<N>", "<N>", "<L>", "<F>", "<F>", "<S>", "<M>", pick(whole_terms))), 1)
  if (grepl("^\\(|\\^|\\* 2$", text)) paste0("I(", text, ")") else text
}
term <- function() paste(replicate(pick(c(1, 1, 2)), variable()), collapse = pick(c(":", " * ", "/")))

# A weighted sum of each column stands for its values.
sums <- function(X) {
  rows <- seq_len(nrow(X))
  I(signif(c(crossprod(X, cos(rows)) + crossprod(abs(X), 1 / rows)), 10))
}
# New rows reach beyond the old. R's matrix for them counts only where R learns nothing from them.
moved <- transform(d[1:12, ], x = 1.7 * x + 0.1, z = 1.3 * z, xm = xm - 1, day = day + 1)
on_rows <- function(fit, rows, data = d) {
  model <- delete.response(terms(fit))
  environment(model) <- list2env(list(M = M[rows, , drop = FALSE]))
  frame <- model.frame(model, data[rows, ], xlev = fit$xlevels)
  model.matrix(model, frame, fit$contrasts)
}
new_sums <- function(fit, X) tryCatch(suppressWarnings({
  learners <- "quantile|max|min|median|IQR|mad|nlevels|length|cum...|ave|reorder|cut|time|\\(scale|\\* c"
  if (grepl(paste0("(", learners, ")\\(|\\[3"), deparse1(formula(fit)))) return(NULL)
  old <- on_rows(fit, as.integer(rownames(X))[9:1])
  stopifnot(isTRUE(all.equal(c(old), c(X[9:1, ]))))
  sums(on_rows(fit, 1:12, moved))
}), error = function(e) NULL)
record <- function(i) {
  text <- paste("y ~", paste(replicate(pick(1:2), term()), collapse = " + "), pick(c("", "", "- 1")))
  subset <- pick(c(NA, NA, NA, NA, "z > 2", "xm < 1", "-(1:3)", "k != 2"))
  contrast <- if (grepl("[~+] f [+*-]", text)) pick(c("contr.sum", "contr.helmert", "contr.SAS"))
  call <- bquote(lm(.(as.formula(text)), d, contrasts = .(if (length(contrast)) list(f = contrast))))
  if (!is.na(subset)) call$subset <- str2lang(subset)
  case <- list(formula = trimws(text), subset = subset, contrast = contrast)
  warnings <- character()
  note <- function(w) {
    warnings <<- c(warnings, conditionMessage(w))
    invokeRestart("muffleWarning")
  }
  tryCatch({
    fit <- withCallingHandlers(eval(call), warning = note)
    X <- model.matrix(fit)
    if (ncol(X) > 14 && count < 500) return(record(i))
    c(case, list(names = I(colnames(X)), rows = nrow(X), sums = sums(X),
      new = new_sums(fit, X), warnings = I(unique(warnings))))
  }, error = function(e) c(case, error = conditionMessage(e)))
}
line <- function(x) toJSON(x, auto_unbox = TRUE, digits = NA, null = "null", na = "null")
cases <- vapply(seq_len(count), function(i) line(record(i)), "")
writeLines(c(
  "{", paste0('"data": ', line(as.list(d)), ","), paste0('"M": ', line(M), ","),
  paste0('"moved": ', line(as.list(moved)), ","),
  paste0('"levels": ', line(Filter(length, lapply(d, levels))), ","),
  '"cases": [', paste(cases, collapse = ",\n"), "]}"
), arguments[3])
