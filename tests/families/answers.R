# Writes answers.json beside itself: the values of R's links and families at a few points.
library(jsonlite); library(MASS)
mu <- c(0.001, 0.2, 0.5, 0.93); eta <- c(0.05, 0.7, 2.5, 3); y <- c(0.1, 0.4, 0.5, 1); w <- c(10, 5, 2, 3)
names <- c("identity", "log", "logit", "probit", "cauchit", "cloglog", "sqrt", "inverse", "1/mu^2")
links <- lapply(c(sapply(names, make.link, simplify = FALSE), power = list(power(0.25))), function(l) {
  list(linkfun = l$linkfun(mu), linkinv = l$linkinv(eta), mu_eta = l$mu.eta(eta))
})
families <- list(gaussian = gaussian(), poisson = poisson(), binomial = binomial(), Gamma = Gamma(),
                 inverse_gaussian = inverse.gaussian(), quasipoisson = quasipoisson(),
                 quasibinomial = quasibinomial(), negative_binomial = negative.binomial(2))
families <- Map(function(f, name) {
  response <- if (name %in% c("poisson", "negative_binomial")) c(0, 1, 4, 2) else y
  list(y = response, variance = f$variance(mu), dev_resids = f$dev.resids(response, mu, w))
}, families, names(families))
here <- dirname(sub("--file=", "", grep("--file=", commandArgs(), value = TRUE)))
write_json(list(mu = mu, eta = eta, w = w, links = links, families = families),
           file.path(here, "answers.json"), digits = I(15), pretty = TRUE)
