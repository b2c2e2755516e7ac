# Rscript normal.R > normal.txt
library(stats4)
set.seed(1); y <- rnorm(20, 3, 2)
nll <- function(mu = 1, s = 1) -sum(dnorm(y, mu, s, log = TRUE))
m <- mle(nll, start = list(s = 2, mu = 2), nobs = 20L)
m
summary(m)
summary(mle(nll, start = list(mu = 2), method = "BFGS", fixed = list(s = 2)))
invisible(capture.output(limits <- confint(m), boxed <- confint(
  mle(nll, start = list(mu = 3.2, s = 2), lower = c(3, 0.1), upper = c(5, 2.2)))))
limits
boxed
