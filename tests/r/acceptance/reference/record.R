# Shared by the scripts in this folder: keeps each step's numbers, labels and printout.
suppressMessages({library(glmnet); library(leaps); library(pls)})
steps <- list()

numbers <- function(value) {
  if (inherits(value, "Matrix")) value <- as.matrix(value)
  value <- drop(value)
  labels <- if (is.matrix(value)) rownames(value) else names(value)
  list(values = I(unname(value + 0)), labels = I(as.character(labels)))
}
printout <- function(value) list(text = I(capture.output(if (!is.null(value)) print(value))))

keep <- function(name, value) steps[[name]] <<- numbers(value)
keep_text <- function(name, value) steps[[name]] <<- printout(value)
keep_both <- function(name, value) steps[[name]] <<- c(numbers(value), printout(value))

save_steps <- function(file) {
  packages <- c("base", "glmnet", "leaps", "pls", "Matrix", "ISLR2", "mosaicData")
  steps$versions <- as.list(sapply(packages, packageDescription, fields = "Version"))
  json <- sapply(steps, jsonlite::toJSON, auto_unbox = TRUE, digits = I(12), na = "null")
  writeLines(c("{", paste0('"', names(json), '": ', json, collapse = ",\n"), "}"), file)
}
