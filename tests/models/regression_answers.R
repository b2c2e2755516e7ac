# Writes regression_answers.json beside itself: simulated data, and R's fits of every family.
library(jsonlite); library(MASS)
set.seed(5)
n <- 30
d <- data.frame(x = round(runif(n, -1, 1), 2), f = rep(c("a", "b", "c"), 10), w = rep(c(1:4, 2), 6),
                o = round(runif(n, 0, 0.1), 3))
d$amount <- round(exp(1 + 0.3 * d$x) * rgamma(n, 12, 12), 2)
d$count <- rpois(n, exp(2 + 0.4 * d$x))
d$wins <- rbinom(n, 12, plogis(d$x / 2 - 0.5))
d$x[4] <- NA
models <- list(
  list("gaussian", "amount", c("identity", "log", "inverse")),
  list("Gamma", "amount", c("inverse", "log", "identity")),
  list("inverse.gaussian", "amount", c("1/mu^2", "inverse", "log", "identity")),
  list("poisson", "count", c("log", "identity", "sqrt")),
  list("quasipoisson", "count", "log"),
  list("binomial", "cbind(wins, 12 - wins)", c("logit", "probit", "cloglog", "cauchit", "log")),
  list("quasibinomial", "wins / 12", "logit")
)
cases <- list()
for (model in models) for (link in model[[3]]) {
  formula <- paste(model[[2]], "~ x + f + offset(o / 10)")
  m <- glm(as.formula(formula), do.call(model[[1]], list(link)), d, weights = w)
  cases[[length(cases) + 1]] <- list(
    formula = formula, family = model[[1]], link = link,
    values = lapply(list(
      coef = coef(m), vcov = c(vcov(m)), iter = m$iter, deviance = deviance(m),
      null_deviance = m$null.deviance, AIC = AIC(m), BIC = BIC(m), sigma = sigma(m),
      fitted = head(fitted(m), 5), weights = head(m$weights, 5), residuals = head(m$residuals, 5)
    ), unname))
}
here <- dirname(sub("--file=", "", grep("--file=", commandArgs(), value = TRUE)))
write_json(list(data = as.list(d), cases = cases), file.path(here, "regression_answers.json"),
           auto_unbox = TRUE, digits = I(10), na = "null", pretty = TRUE)
