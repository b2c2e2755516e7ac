# Writes rows.csv and answers.txt. Run it in this folder: Rscript answers.R
suppressMessages({library(MASS); library(sandwich); library(lmtest); library(car); library(AER)})
library(broom)
options(useFancyQuotes = FALSE)
set.seed(5)
n <- 60
d <- data.frame(x = rnorm(n), z = runif(n, 1, 3), w = runif(n, 0.5, 2))
d$y <- d$x + d$z * rnorm(n)
d <- round(d, 3)
d$count <- rnbinom(n, 3, mu = exp(1 + d$x / 2))
d$f <- sample(c("a", "b", "c"), n, TRUE)
d$firm <- sample(9, n, TRUE)
d$year <- sample(LETTERS[1:6], n, TRUE)
d$gappy <- replace(round(rnorm(n), 3), c(4, 30), NA)
write.csv(d, "rows.csv", row.names = FALSE)

plain <- lm(y ~ x + z, d)
crossed <- lm(y ~ x * f + gappy, d, weights = w, subset = z > 1.1, na.action = na.exclude)
aliased <- lm(y ~ x + I(2 * x) + f, d)
counts <- glm(count ~ x + z + offset(log(w)), poisson, d)
amounts <- glm(z ~ x * f, Gamma("log"), d, weights = w)
negbin <- glm.nb(count ~ x + f, d)

# The calls are in Python's spelling, from which R's follows.
calls <- c(
  sprintf('vcovHC(plain, type="%s")', c("const", paste0("HC", c(0:5, "4m")))),
  'vcovHC(aliased)', 'vcovHC(counts, sandwich=False)', 'vcovHC(plain, omega=2)',
  'sandwich(counts, adjust=True)', 'bread(amounts)', 'meat(counts)', 'sandwich(negbin)',
  sprintf('vcovCL(counts, cluster="~ firm + year", type="HC%d")', 0:3),
  sprintf('vcovCL(plain, cluster="~ firm + year", type="HC%d", multi0=True)', 0:3),
  'vcovCL(plain)', 'vcovCL(plain, cluster="~ firm", cadjust=False)',
  'vcovCL(plain, cluster="~ firm + year + f", fix=True)',
  'coeftest(crossed, vcov=vcovCL, cluster="~ year")', 'coeftest(aliased)', 'coeftest(amounts)',
  'coeftest(counts, vcov=sandwich, df=20)', 'coefci(aliased, vcov=vcovHC, level=0.9)',
  'lrtest(plain)', 'lrtest(negbin, "f", 1)', 'lrtest(counts, ". ~ . + f")',
  'waldtest(counts)', 'waldtest(amounts, "x:f", "f", vcov=vcovHC, test="Chisq")',
  'bptest(plain)', 'bptest(aliased, studentize=False)', 'bptest(plain, "~ f * w", data=d)',
  'dispersiontest(counts)', 'dispersiontest(counts, trafo=2, alternative="two.sided")',
  'Anova(crossed)', 'Anova(crossed, type=3)', 'Anova(aliased)', 'Anova(negbin)',
  'Anova(aliased, type=3, singular_ok=True)', 'Anova(crossed, white_adjust="hc1")',
  'Anova(amounts)', 'Anova(amounts, test="Wald")', 'Anova(amounts, type=3, test="F")',
  'vif(crossed)', 'vif(counts)',
  'linearHypothesis(crossed, ["-x + 2*fb = x:fc - 3", "(Intercept)"])',
  'linearHypothesis(counts, "2 x = 3z", vcov=sandwich, test="F")',
  'linearHypothesis(plain, [0, 0.5, -1], rhs=2, test="Chisq")',
  'linearHypothesis(plain, ["x = 1", "z"], verbose=True)',
  'linearHypothesis(plain, "x", white_adjust=True, verbose=True)',
  'deltaMethod(counts, "exp(x) / sqrt(1 + z^2)", rhs=1)',
  'deltaMethod(plain, "pnorm((Intercept) / x)", vcov=vcovHC, level=0.9)',
  'tidy(aliased, conf_int=True)', 'tidy(amounts, exponentiate=True)', 'tidy(Anova(crossed))',
  'tidy(waldtest(plain))', 'tidy(coeftest(counts), conf_int=True)', 'tidy(bptest(plain))',
  'glance(crossed)', 'glance(counts)',
  'head(augment(plain, se_fit=True, interval="confidence"))', 'head(augment(amounts))'
)
in_r <- function(call) {
  call <- gsub('"([^"]*~[^"]*)"', "\\1", call)
  call <- gsub("(conf|singular|white)_", "\\1.", call)
  call <- gsub("\\[", "c(", gsub("\\]", ")", call))
  gsub("True", "TRUE", gsub("False", "FALSE", call))
}
sink("answers.txt")
for (call in calls) {
  cat(">>> ", call, "\n", sep = "")
  result <- suppressMessages(eval(str2lang(in_r(call))))
  if (inherits(result, "tbl")) print(as.data.frame(result), row.names = FALSE) else print(result)
}
sink()
