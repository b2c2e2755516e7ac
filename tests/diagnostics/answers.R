# Writes answers.json: Rscript answers.R, in this folder.
options(warn = -1)
set.seed(5)
n <- 12
d <- data.frame(x = round(rnorm(n), 2), z = round(runif(n, 1, 4), 2), f = rep_len(c("a", "b", "c"), n),
                w = rep_len(c(2, 1, 0, 3, 1), n), y = rpois(n, 6) + 1, alone = c(1, rep(0, n - 1)))
d$twice <- 2 * d$x
d$gappy <- replace(d$z, 5, NA)
new <- transform(d[c(2, 5, 7), ], z = z + 1)
models <- c(
  'lm("y ~ x + f", data = d)',
  'lm("y ~ x + twice + alone + offset(z)", data = d, weights = w)',
  'lm("y ~ gappy + f", data = d, na.action = "na.exclude")',
  'glm("y ~ x + f + offset(log(z))", poisson, d, weights = w)',
  'glm("y ~ poly(x, 2)", Gamma, d)',
  'glm("cbind(y, 20 - y) ~ log(gappy)", binomial("probit"), d, na.action = "na.exclude")'
)
values <- c(
  paste0(c("hatvalues", "rstandard", "rstudent", "cooks.distance", "dffits", "covratio", "dfbetas"), "(m)"),
  'residuals(m, "partial")', 'predict(m, new, type = "response", se.fit = 1)$se.fit',
  'predict(m, new, type = "terms")', 'predict(m, new, type = "terms", se.fit = 1)$se.fit',
  "simulate(m, 2, seed = 1)"
)
run <- function(text) eval(parse(text = text), globalenv())
answers <- list()
for (model in models) {
  m <- run(sub('"([^"]*)"', "\\1", model))
  asked <- c(values, if (!inherits(m, "glm")) 'predict(m, new, interval = "prediction", level = 0.9)')
  answers[[model]] <- sapply(asked, function(e) signif(as.numeric(as.matrix(run(e))), 8), simplify = FALSE)
}
m <- lm(y ~ x + f, data = d)
texts <- list(
  'predict(m, new, se.fit = 1)' = capture.output(predict(m, new, se.fit = TRUE)),
  'predict(m, new, se.fit = 1, type = "terms")' = capture.output(predict(m, new, se.fit = TRUE, type = "terms")),
  "influence.measures(m)" = capture.output(influence.measures(m)),
  "summary(influence.measures(m))" = capture.output(summary(influence.measures(m))),
  "lowess(d$x, d$y)" = capture.output(lowess(d$x, d$y)),
  "lowess(d$w, d$y, f = 0.5, iter = 1)" = capture.output(lowess(d$w, d$y, f = 0.5, iter = 1))
)
jsonlite::write_json(list(d = d, values = answers, texts = texts), "answers.json",
                     digits = NA, na = "null", dataframe = "columns")
