# Rscript answer.R PROBLEMS ANSWERS: cv.glmnet's answer to each line of JSON, a line each.
suppressMessages({library(glmnet); library(jsonlite)})
files <- commandArgs(trailingOnly = TRUE)

coefficients <- function(fit) {
  tables <- coef(fit)
  unname(as.matrix(if (is.list(tables)) do.call(rbind, tables) else tables))
}

answer <- function(problem) {
  arguments <- problem$arguments
  if (problem$sparse) arguments$x <- Matrix::Matrix(arguments$x, sparse = TRUE)
  set.seed(problem$seed)
  cv <- suppressWarnings(do.call(cv.glmnet, arguments))
  fit <- cv$glmnet.fit
  found <- c(fit[c("lambda", "dev.ratio", "nulldev", "df", "npasses")], cv[c("cvm", "cvsd", "nzero")])
  found$coef <- coefficients(fit)
  found$`next` <- runif(1)
  found$chosen <- c(cv$lambda.min, cv$lambda.1se)
  if (!is.null(cv$relaxed)) {
    found$relaxed.coef <- coefficients(fit$relaxed)
    found$relaxed.cvm <- unlist(lapply(cv$relaxed$statlist, `[[`, "cvm"))
    found$relaxed.chosen <- c(cv$relaxed$lambda.min, cv$relaxed$lambda.1se)
    found$relaxed.gamma <- c(cv$relaxed$gamma.min, cv$relaxed$gamma.1se)
  }
  found
}

versions <- list(R = as.character(getRversion()), glmnet = as.character(packageVersion("glmnet")))
for (line in readLines(files[1])) {
  problem <- parse_json(gsub("Infinity", "1e999", line), simplifyVector = TRUE)
  found <- tryCatch(answer(problem), error = function(e) list(error = conditionMessage(e)))
  record <- list(seed = problem$seed, versions = versions, answer = found)
  cat(toJSON(record, digits = I(12), auto_unbox = TRUE, na = "null"), "\n",
      sep = "", file = files[2], append = TRUE)
}
