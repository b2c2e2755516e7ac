# Fills in R's answers for the sources in deparse_answers.json. Run it here, in a UTF-8 locale.
library(jsonlite)
cases <- lapply(read_json("deparse_answers.json"), function(case) {
  tree <- str2lang(case$source)
  lines <- deparse(tree, case$width, backtick = TRUE)
  list(source = case$source, width = case$width, lines = I(lines), symbols = I(all.vars(tree)))
})
rows <- vapply(cases, toJSON, "", auto_unbox = TRUE)
writeLines(c("[", paste(rows, collapse = ",\n"), "]"), "deparse_answers.json")
