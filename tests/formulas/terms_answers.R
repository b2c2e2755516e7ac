# Fills in R's answers for the formulas in terms_answers.json. Run it in this folder.
library(jsonlite)
d <- data.frame(a = gl(3, 1, 8), x = 1:8, y = 1:8, b = gl(5, 1, 8), c = gl(8, 1), z = 1:8)
cases <- lapply(read_json("terms_answers.json"), function(case) {
  model <- as.formula(case$formula)
  found <- terms(model, data = d)
  assign <- attr(model.matrix(model, d), "assign")
  list(
    formula = case$formula, upper = case$upper, change = case$change,
    labels = I(attr(found, "term.labels")),
    intercept = attr(found, "intercept") == 1,
    printed = I(deparse(formula(found))),
    widths = I(rle(assign[assign > 0])$lengths),
    drop = I(drop.scope(found)),
    add = I(add.scope(found, as.formula(case$upper))),
    updated = deparse1(update(formula(found), as.formula(case$change)))
  )
})
rows <- vapply(cases, toJSON, "", auto_unbox = TRUE)
writeLines(c("[", paste(rows, collapse = ",\n"), "]"), "terms_answers.json")
