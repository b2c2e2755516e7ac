# Records what R prints for random inputs, one case a line:
#   Rscript r_answers.R r_answers.jsonl [CASES_OF_EACH_KIND] [SEED]
# To compare on more cases than are stored, record them elsewhere and set $RMLE_FORMAT_CASES.
args <- commandArgs(TRUE)
count <- if (length(args) > 1) as.integer(args[2]) else 10
set.seed(if (length(args) > 2) as.integer(args[3]) else 1)
options(width = 80, useFancyQuotes = FALSE, warn = -1)
icuSetCollate(locale = "en_US")

one <- function(...) { choices <- c(...); choices[sample(length(choices), 1)] }
coin <- function(p = 0.5) runif(1) < p
holes <- function(x, with = NA, p = 0.25) {
  if (coin(p)) x[runif(length(x)) < 0.3] <- one(with)
  x
}
numbers <- function(n, special = TRUE) {
  x <- switch(one(1:8),
    rnorm(n) * 10^one(-6:8),
    rnorm(n) * 10^runif(n, -5, 6),
    signif(rnorm(n), one(1:4)) * 10^one(-300:300),
    round(rnorm(n) * 10^one(0:6)),
    (sample(-2000:2000, n, TRUE) + 0.5) / 10^one(0:5),
    (1 - one(1, 4, 5, 6) * 10^-sample(1:9, n, TRUE)) * 10^one(-6:17, -101:-98, 98:101),
    sample(-3:9, n, TRUE) * 10^one(-6:16),
    abs(rnorm(n)) * 10^one(-20:22))
  if (special) holes(holes(x, c(NA, Inf, -Inf)), c(0, -0)) else x
}
words <- function(n, longest = one(3, 8, 8, 25)) {
  odd <- c("é", "e\u0301", "日", "本", "한", "β", "\"", "\\", "\n", " ", "\001", "😀")
  pool <- c(letters, if (coin(0.3)) odd)
  vapply(sample(longest, n, TRUE), function(k) paste(sample(pool, k, TRUE), collapse = ""), "")
}
labels <- function(n) make.unique(words(n))
any_vector <- function(n) switch(one(1, 1, 1, 2:4), numbers(n),
  c(1L, holes(as.integer(rnorm(n) * 10^one(0:6))))[1:n], c(TRUE, holes(runif(n) < 0.5))[1:n],
  c("a", holes(words(n)))[1:n])
p_values <- function(n) holes(holes(runif(n)^one(1, 1, 3, 10, 40), c(0, 1, 1e-4, 0.05, 0.1)))
prose <- function() {
  gaps <- c(rep(" ", 12), ", ", ". ", ".  ", "?)  ", "  ", "\n", "\t", if (coin(0.2)) "\n\n")
  n <- one(1:25)
  paste0(gsub("\001", "", words(n)), c(sample(gaps, n - 1, TRUE), ""), collapse = "")
}

encode <- function(x) {
  if (is.null(x)) return(NULL)
  if (is.data.frame(x)) return(list(type = "frame", data = lapply(x, encode), rows = I(rownames(x))))
  if (is.list(x)) return(list(type = "list", data = lapply(x, encode)))
  data <- if (is.double(x)) ifelse(is.na(x), "nan", sprintf("%.17g", x)) else x
  Filter(Negate(is.null), list(type = typeof(x), data = I(as.vector(data)), dim = dim(x),
    names = if (!is.null(names(x))) I(names(x)),
    rows = if (!is.null(rownames(x))) I(rownames(x)),
    columns = if (!is.null(colnames(x))) I(colnames(x))))
}
printed <- function(code) paste(capture.output(code), collapse = "\n")
case <- function(x, options, answer) list(x = encode(x), options = options, answer = answer)
exact <- function(x) I(sprintf("%.17g", x[!is.na(x)] + 0))

kinds <- list(
  format_numbers = function() {
    x <- numbers(one(1, 1:6))
    o <- list(digits = one(1:15), nsmall = one(0, 0, 0:4))
    if (coin(0.2)) o$scientific <- if (coin()) coin() else one(-3:6)
    case(x, o, I(do.call(format, c(list(x), o))))
  },
  format_number = function() {
    x <- numbers(1)
    digits <- one(1:15)
    old <- options(digits = digits)
    on.exit(options(old))
    case(x, list(digits = digits), printed(cat(x)))
  },
  as_character = function() { x <- numbers(1); case(x, list(), paste(x)) },
  format_c = function() {
    x <- numbers(1)
    o <- list(digits = one(0:8), format = one("g", "f", "e", "G", "E"), flag = one("", "", "#", "+"))
    if (coin()) o$width <- one(1, 12, -12)
    case(x, o, do.call(formatC, c(list(x), o)))
  },
  format_pval = function() {
    x <- p_values(one(1:5))
    o <- list(digits = one(1:7), eps = one(.Machine$double.eps, 2^-10, 2^-30))
    case(x, o, I(do.call(format.pval, c(list(x), o))))
  },
  round = function() { x <- numbers(6); d <- one(-3:16, 0:4); case(x, list(digits = d), exact(round(x, d))) },
  signif = function() { x <- numbers(6); d <- one(0:16); case(x, list(digits = d), exact(signif(x, d))) },
  zapsmall = function() {
    x <- numbers(5, FALSE)
    d <- one(1:10)
    case(x, list(digits = d), exact(zapsmall(x, d)))
  },
  quote_string = function() { x <- words(1); case(x, list(), encodeString(x, quote = '"')) },
  wrap = function() {
    x <- prose()
    o <- list(width = one(10:80), indent = one(0:4), exdent = one(0:4), prefix = one("", "\t"))
    case(x, o, paste(do.call(strwrap, c(list(x), o)), collapse = "\n"))
  },
  fill = function() {
    x <- gsub("[\n\001]", "", words(one(1:20)))
    o <- list(width = one(10:80), sep = one(" ", " ", "", ", "))
    case(x, o, printed(cat(x, fill = o$width, sep = o$sep)))
  },
  vector_text = function() {
    x <- any_vector(one(1:14))
    if (coin()) names(x) <- labels(length(x))
    o <- list(digits = one(3:9), quote = coin(), print_gap = one(1, 1:3))
    case(x, o, printed(print(x, digits = o$digits, quote = o$quote, print.gap = o$print_gap)))
  },
  matrix_text = function() {
    rows <- one(1:3, 1:3, 9, 10)
    x <- matrix(any_vector(rows * one(1:if (rows > 3) 2 else 9)), rows)
    if (coin()) rownames(x) <- labels(rows)
    if (coin()) colnames(x) <- labels(ncol(x))
    o <- list(digits = one(3:9), quote = coin(), right = coin(), print_gap = one(1, 1:3))
    if (coin(0.3)) o$na_print <- one("", "-", "missing")
    case(x, o, printed(print(x, digits = o$digits, quote = o$quote, right = o$right,
      print.gap = o$print_gap, na.print = o$na_print)))
  },
  frame_text = function() {
    rows <- one(1:4)
    x <- list2DF(replicate(one(1:7), any_vector(rows), FALSE))
    names(x) <- labels(ncol(x))
    if (coin()) rownames(x) <- labels(rows)
    o <- list(digits = one(3:9), row_names = coin(0.7), right = coin(0.7))
    case(x, o, printed(print(x, digits = o$digits, row.names = o$row_names, right = o$right)))
  },
  list_text = function() {
    nest <- function(depth) {
      n <- one(1:3)
      x <- replicate(n, switch(one(1:if (depth) 4 else 3), NULL, any_vector(one(1:4)),
        matrix(numbers(4), 2), nest(depth - 1)), FALSE)
      if (coin(0.8)) names(x) <- if (coin(0.8)) labels(n) else sample(c("if", "a.b", "_a", ".1", "NA", "..."), n)
      x
    }
    x <- nest(2)
    case(x, list(), printed(print(x)))
  },
  coefficient_table_text = function() {
    n <- one(1:5)
    estimate <- numbers(n)
    error <- holes(abs(if (coin()) numbers(n) else estimate * rexp(n)))
    x <- cbind(Estimate = estimate, "Std. Error" = error, "t value" = estimate / error,
      "Pr(>|t|)" = p_values(n))
    x[is.na(x)] <- one(NA, NA, NaN)
    rownames(x) <- labels(n)
    o <- list(digits = one(2:7), signif_stars = coin(0.8), na_print = one("NA", ""))
    if (coin(0.2)) x <- x[, 1:one(2:3), drop = FALSE]
    else if (coin(0.2)) o <- c(o, list(cs_ind = I(1), tst_ind = I(3), zap_ind = I(2)))
    if (coin(0.2)) o$dig_tst <- one(1:5)
    if (coin(0.2)) o$signif_legend <- FALSE
    text <- printed(do.call(printCoefmat, c(list(x), setNames(o, chartr("_", ".", names(o))))))
    for (name in grep("_ind", names(o))) o[[name]] <- o[[name]] - 1
    case(x, c(o, nan_cells = any(is.nan(x))), text)
  },
  anova = function() {
    n <- one(1:4)
    columns <- sample(c("Df", "Resid. Df", "#Df", "Sum Sq", "Deviance", "AIC", "LRT", "F", "Cp",
      "F value", "Chisq", "LR Chisq", "LogLik", "Rao", "z test"), one(1:6))
    x <- list2DF(lapply(setNames(nm = columns), function(name)
      holes(if (grepl("Df", name)) round(rexp(n) * 10^one(0:6)) else numbers(n))))
    if (coin(0.7)) x[[one("Pr(>F)", "P(>|Chi|)")]] <- p_values(n)
    rownames(x) <- labels(n)
    heading <- c("Title\n", "Model: y ~ x")[1:one(1:2)]
    case(x, list(heading = I(heading)),
      printed(print(structure(x, heading = heading, class = c("anova", "data.frame")))))
  },
  htest = function() {
    named <- function(n) setNames(numbers(n), make.unique(sample(c("df", "BP", "X-squared", "mean of x"), n, TRUE)))
    x <- list(statistic = named(1), parameter = named(one(1:4)), p.value = p_values(1),
      estimate = named(one(1:3)), null.value = named(one(1, 1, 2)),
      alternative = one("two.sided", "less", "greater"),
      conf.int = structure(numbers(2), conf.level = 0.95))
    for (name in c("statistic", "parameter")) x[[name]][is.na(x[[name]])] <- NaN
    x <- c(x[runif(7) < 0.7], method = prose(), data.name = "y ~ x")
    case(x, list(), printed(print(structure(x, class = "htest"))))
  },
  sort_text = function() {
    scripts <- list(c(32:126), c(32:126, 0xa1:0x17f), c(97:101, 0x300:0x308, 0xe0:0xeb), 0x386:0x3ce,
      0x400:0x45f, c(0x3041:0x3093, 0x30a1:0x30f6, 0x30fc), c(0x4e00:0x4eff, 0xac00:0xac40), 0x2010:0x2027,
      0x5d0:0x5ea, 0x621:0x652, 0x905:0x94d, c(0xe01:0xe30, 0xe40:0xe4b), 0x1ea0:0x1ef9, 0xff01:0xff9f,
      0x2150:0x2230, 0x1f600:0x1f640)
    codes <- setdiff(unlist(sample(scripts, one(1:3))), c(0x38b, 0x38d, 0x3a2))
    pool <- c(intToUtf8(sample(codes, one(3:12)), TRUE), if (coin()) c("a", "A", "s", "e", " "))
    pool <- c(pool, toupper(pool))
    x <- unique(replicate(20, paste(sample(pool, one(0:4), TRUE), collapse = "")))
    sorted <- sort(x, method = "radix")
    case(x, list(), I(sorted[order(rank(sorted, ties.method = "first"))]))
  })

lines <- unlist(lapply(names(kinds), function(kind) replicate(count, tryCatch(
  as.character(jsonlite::toJSON(c(kind = kind, kinds[[kind]]()), auto_unbox = TRUE, digits = I(17),
    null = "null", na = "null")),
  error = function(e) { message(kind, ": ", conditionMessage(e)); NULL }))))
writeLines(lines, args[1])
