# Writes answers.json: what spatialreg prints for each line. Run it in this folder.
suppressMessages({
  library(spatialreg)
  library(spdep)
})
set.seed(4)
d <- data.frame(east = runif(60), north = runif(60), x = rnorm(60), f = rep(c("a", "b", "c"), 20))
distance <- unname(as.matrix(dist(d[1:2])))
binary <- (distance > 0 & distance < 0.25) * 1
nearest <- t(apply(distance, 1, function(row) (row > 0 & row <= sort(row)[5]) / 4))
lonely <- binary
lonely[7, ] <- lonely[, 7] <- 0
W <- mat2listw(binary, style = "W")
B <- mat2listw(binary, style = "B")
K <- suppressWarnings(mat2listw(nearest, style = "W"))
L <- suppressWarnings(mat2listw(lonely, style = "W", zero.policy = TRUE))
d$y <- solve(diag(60) - 0.5 * listw2mat(W), 1 + d$x + (d$f == "b") + rnorm(60))
d$twice <- 2 * d$x
lines <- alist(
  lag = lagsarlm(y ~ x + f, d, W),
  lag_summary = summary(lagsarlm(y ~ x + f, d, W), Nagelkerke = TRUE),
  lag_impacts = impacts(lagsarlm(y ~ x + f, d, W), listw = W),
  nearest = summary(lagsarlm(y ~ x + I(east^2), d, K)),
  binary = summary(lagsarlm(y ~ x, d, B)),
  no_predictors = summary(lagsarlm(y ~ 1, d, W)),
  island = summary(lagsarlm(y ~ x, d, L, zero.policy = TRUE)),
  aliased = summary(suppressWarnings(lagsarlm(y ~ x + twice + east, d, W))),
  durbin = summary(lagsarlm(y ~ x + east, d, W, Durbin = TRUE)),
  durbin_binary = lagsarlm(y ~ x, d, B, type = "mixed"),
  durbin_impacts = impacts(lagsarlm(y ~ x + east, d, W, Durbin = TRUE), listw = W),
  error = errorsarlm(y ~ x + f, d, W),
  error_summary = summary(errorsarlm(y ~ x + f, d, K)),
  error_test = summary(errorsarlm(y ~ x, d, W))$LR1,
  error_impacts = impacts(errorsarlm(y ~ x + east, d, W, Durbin = TRUE))
)
printed <- function(line) paste(capture.output(print(eval(line))), collapse = "\n")
jsonlite::write_json(lapply(lines, printed), "answers.json", auto_unbox = TRUE, pretty = TRUE)
