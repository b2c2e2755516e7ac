# Writes comparisons.csv (simulated) and comparisons.txt: R's text after each line of Python.
library(MASS)
options(useFancyQuotes = FALSE, warn = -1)
set.seed(5)
n <- 48
d <- data.frame(x = round(rnorm(n), 2), z = round(rnorm(n), 2), u = round(rnorm(n), 2),
                f = sample(c("a", "b", "c"), n, TRUE), w = sample(3, n, TRUE))
mu <- exp(1 + 0.4 * d$x + 0.5 * (d$f == "b"))
d <- transform(d, twice = 2 * x, y = round(rgamma(n, 6, 6 / mu), 2), count = rnegbin(n, 2 * mu, 3),
               hit = rbinom(n, 1, mu / (3 + mu)))
d$y[3] <- NA
write.csv(d, "comparisons.csv", row.names = FALSE)

linear <- lm(y ~ x * f + twice + z, d, weights = w)
counts <- glm(count ~ x + f + z + offset(log(w)), poisson, d)
probit <- glm(hit ~ x + z + f, binomial("probit"), d, weights = w)
amounts <- glm(y ~ x + f + z, Gamma("log"), d, subset = u > -1.5, na.action = na.exclude)
quasi_counts <- glm(count ~ f + x - 1, quasipoisson, d)
negbin <- glm.nb(formula = count ~ x + f + z, data = d)

sink("comparisons.txt")
for (call in expression(
  anova(linear), anova(update(linear, . ~ x), linear), anova(counts), anova(amounts),
  anova(linear, update(linear, . ~ x), test = "Cp"), anova(probit, test = "Rao"),
  anova(counts, test = "F"), anova(quasi_counts), anova(amounts, dispersion = 0.2),
  anova(update(probit, . ~ x), update(probit, . ~ x * f), test = "Rao"),
  anova(negbin), anova(negbin, update(negbin, . ~ x)),
  drop1(linear, test = "F"), drop1(linear, scale = 4, test = "Chisq"), drop1(probit, test = "Rao"),
  drop1(amounts, test = "LRT", k = 3), drop1(quasi_counts, test = "F"), drop1(negbin, test = "Chisq"),
  add1(linear, ~ . + u + f:z, test = "F"), add1(counts, ~ .^2, test = "Chisq"),
  add1(probit, ~ . + u + twice, test = "Rao"), add1(amounts, ~ . + u, test = "F"),
  step(linear), step(update(amounts, . ~ 1), ~ x * f + u), step(negbin),
  stepAIC(counts, ~ . + u, test = "Chisq")$anova, stepAIC(negbin, ~ . + u)$anova,
  summary(negbin), logLik(negbin), extractAIC(linear, k = 3), extractAIC(negbin),
  confint(linear), confint(counts), confint(probit, level = 0.9), confint(amounts),
  confint(quasi_counts), confint(negbin), confint(probit, test = "Rao")
)) {
  python <- gsub("((\\. )?~.*?)(, test|\\)(,|\\)|\\$|$))", '"\\1"\\3', deparse1(call), perl = TRUE)
  cat(">>>", sub("$", ".", python, fixed = TRUE), "\n")
  print(suppressMessages(eval(call)))
}
sink()
