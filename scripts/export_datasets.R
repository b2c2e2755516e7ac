# Writes R's data sets as JSON, one file a set, for the Python scripts in this folder.
# Usage: Rscript export_datasets.R FOLDER PACKAGE...

arguments <- commandArgs(trailingOnly = TRUE)

describe_column <- function(x) {
  type <- if (!is.null(dim(x)) || is.list(x)) "other"
    else if (is.ordered(x)) "ordered"
    else if (is.factor(x)) "factor"
    else if (inherits(x, "Date")) "date"
    else if (inherits(x, "yearqtr")) "quarter"
    else if (inherits(x, "POSIXct")) "time"
    else typeof(x)
  values <- switch(type,
    other = NULL, date = format(x), time = as.numeric(x),
    ordered = , factor = as.character(x), as.vector(unclass(x)))
  list(type = jsonlite::unbox(type), levels = levels(x), values = values,
    contrasts = describe_contrasts(attr(x, "contrasts")))
}

describe_contrasts <- function(x) {
  if (is.matrix(x)) list(columns = unname(t(x)), names = colnames(x))
  else if (!is.null(x)) jsonlite::unbox(x)
}

# Every shape as a data frame, or NULL for one that has no such form.
describe <- function(x) {
  series <- if (is.ts(x)) tsp(x)[c(1, 3)]
  if (is.data.frame(x)) {
    shape <- "frame"
  } else if (is.table(x)) {
    shape <- "frame"
    x <- as.data.frame(x)
  } else if (!is.atomic(x) || inherits(x, c("zoo", "dist")) || length(dim(x)) > 2) {
    return(NULL)
  } else if (is.matrix(x) && !(is.ts(x) && ncol(x) == 1)) {
    shape <- if (is.null(dimnames(x))) "matrix" else "frame"
    x <- as.data.frame(x)
  } else {
    shape <- if (is.ts(x) || is.factor(x) || !is.null(names(x))) "series" else "vector"
    x <- data.frame(value = unname(c(x)), row.names = if (!is.null(names(x))) make.unique(names(x)))
  }
  list(
    shape = jsonlite::unbox(shape), series = series, rows = row.names(x),
    names = names(x), columns = unname(lapply(x, describe_column))
  )
}

for (package in arguments[-1]) {
  dir.create(file.path(arguments[1], package), recursive = TRUE, showWarnings = FALSE)
  # An item reads "name" or "name (file)".
  items <- data(package = package)$results[, "Item"]
  sets <- new.env()
  data(list = unique(sub(".*\\((.*)\\)", "\\1", items)), package = package, envir = sets)
  for (name in ls(sets)) {
    jsonlite::write_json(
      describe(sets[[name]]), file.path(arguments[1], package, paste0(name, ".json")),
      digits = I(17), na = "null", null = "null"
    )
  }
}
