# Writes regressions.json beside itself: simulated data, and what R prints for models of them.
library(jsonlite); library(MASS)
options(useFancyQuotes = FALSE)
set.seed(11)
n <- 36
d <- data.frame(x = round(rnorm(n), 2), z = round(runif(n, 1, 4), 2), f = rep(c("a", "b", "c"), 12),
                w = rep(1:4, 9), trials = rpois(n, 8) + 1)
d$amount <- round(exp(1 + 0.4 * d$x) * rgamma(n, 6, 6), 2)
d$count <- rpois(n, d$z * exp(0.5 + 0.4 * d$x))
d$wins <- rbinom(n, d$trials, plogis(d$x))
d$gappy <- replace(d$z, c(3, 17), NA)

# Each model is written in R. The test respells it, so the Call line is compared too.
calls <- expression(
  lm(amount ~ x * f, data = d),
  lm(amount ~ 0 + x + z, data = d, weights = w),
  lm(amount ~ 1, data = d),
  lm(amount ~ 0, data = d),
  lm(amount ~ x + z + I(x - z) + gappy, data = d),
  lm(amount ~ x, data = d, subset = z > 3.2),
  lm(I(amount * 1e+09) ~ I(x/1e+06) + log(z) + poly(trials, 2) + f + offset(z), data = d),
  glm(amount ~ x + f, data = d),
  glm(amount ~ x, family = gaussian("log"), data = d),
  glm(amount ~ x + gappy, family = Gamma(), data = d, weights = w),
  glm(amount ~ 0 + f, family = Gamma(), data = d),
  glm(amount ~ x, family = inverse.gaussian("log"), data = d),
  glm(amount ~ x, family = quasi("log", "mu^2"), data = d),
  glm(count ~ x + f, family = poisson(), data = d, offset = log(z)),
  glm(count ~ 0, family = poisson(), data = d, offset = log(z)),
  glm(count ~ 0 + z, family = poisson("identity"), data = d),
  glm(count ~ x + I(2 * x) + z, family = quasipoisson("sqrt"), data = d),
  glm(count ~ x, family = negative.binomial(3), data = d),
  glm(count ~ x, family = poisson(), data = d, subset = z > 3.2),
  glm(cbind(wins, trials - wins) ~ x + f, family = binomial(), data = d, weights = w),
  glm(wins/trials ~ x, family = quasibinomial("cloglog"), data = d, weights = trials),
  glm(wins > 4 ~ x, family = binomial("probit"), data = d),
  glm(factor(f) ~ z, family = binomial("cauchit"), data = d)
)
shown <- function(...) paste(capture.output(print(...)), collapse = "\n")
cases <- lapply(calls, function(call) {
  m <- eval(call)
  s <- summary(m, correlation = TRUE)
  list(call = deparse1(call), fit = shown(m),
       summary = if (inherits(m, "glm")) shown(s, show.residuals = TRUE) else shown(s))
})
here <- dirname(sub("--file=", "", grep("--file=", commandArgs(), value = TRUE)))
write_json(list(data = as.list(d), cases = cases), file.path(here, "regressions.json"),
           auto_unbox = TRUE, na = "null", pretty = TRUE)
