# Writes answers.json: what R prints for each line. Run it in this folder.
options(useFancyQuotes = FALSE)
set.seed(1)
y <- c(arima.sim(list(ar = c(0.5, -0.3), ma = 0.4), 96)) + 3
walk <- c(arima.sim(list(order = c(1, 1, 0), ar = 0.6), 95, sd = 2))
z <- rnorm(96)
X <- cbind(z = z, trend = (1:96) / 96)
gappy <- replace(y, c(1, 20, 21, 60, 96), NA)
monthly <- ts(walk + 5 * sin(1:96 * pi / 6) + y, start = c(2001, 3), frequency = 12)
holed <- replace(monthly, c(3, 15, 50), NA)
quarterly <- ts(y, start = 1990, frequency = 4)
lines <- alist(
  arma = arima(y, order = c(2, 0, 1)),
  noise = arima(y),
  walk = arima(walk, order = c(0, 1, 0)),
  twice = arima(walk, order = c(1, 2, 1), method = "ML"),
  css = arima(y, order = c(1, 0, 1), method = "CSS", n.cond = 5),
  css_gaps = arima(gappy, order = c(2, 0, 0), method = "CSS"),
  gaps = arima(gappy, order = c(1, 0, 2), xreg = X),
  one_regressor = arima(walk, order = c(1, 1, 0), xreg = z),
  seasonal = arima(monthly, order = c(1, 1, 0), seasonal = c(1, 1, 0)),
  seasonal_gaps = arima(holed, order = c(0, 1, 1), seasonal = list(order = c(0, 1, 1), period = 12)),
  subset = arima(y, order = c(2, 0, 0), transform.pars = FALSE, fixed = c(NA, 0, NA)),
  fixed_ma = arima(y, order = c(1, 0, 2), fixed = c(NA, NA, 0, 3)),
  all_fixed = arima(y, order = c(0, 0, 1), fixed = c(0.5, 3)),
  started = arima(y, order = c(1, 0, 0), include.mean = FALSE, init = 0.9),
  forecast = predict(arima(gappy, order = c(1, 0, 1)), n.ahead = 12),
  forecast_xreg = predict(arima(walk, order = c(1, 1, 0), xreg = X), 2, X[1:2, ]),
  forecast_months = predict(arima(holed, order = c(0, 1, 0)), 13),
  forecast_quarters = predict(arima(quarterly, order = c(1, 0, 0)), 3),
  acf = acf(y, plot = FALSE),
  acf_covariance = acf(walk, 5, "covariance", plot = FALSE, demean = FALSE),
  acf_gaps = acf(gappy, plot = FALSE, na.action = na.pass),
  pacf = pacf(monthly, plot = FALSE),
  pacf_gaps = pacf(gappy, 6, plot = FALSE, na.action = na.pass),
  ccf = ccf(y, z, plot = FALSE),
  box = Box.test(z),
  ljung = Box.test(gappy, 10, "Ljung", fitdf = 2)
)
printed <- function(line) gsub("[\u2018\u2019]", "'", paste(capture.output(eval(line)), collapse = "\n"))
jsonlite::write_json(lapply(lines, printed), "answers.json", auto_unbox = TRUE, pretty = TRUE)
