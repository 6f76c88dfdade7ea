# R's model matrix for each line of formulas.txt, on the training frame and on the new frame.
# Run it from this folder. To keep the file small, each column is stored as two weighted sums.
library(splines)
icuSetCollate(locale = "root")
train <- read.csv("frame.csv", check.names = FALSE)
new <- read.csv("newframe.csv", check.names = FALSE)

digest <- function(x) {
  x <- as.matrix(x)
  rows <- seq_len(nrow(x))
  signif(as.vector(crossprod(cbind(sqrt(rows), cos(rows)), x)), 12)
}
describe <- function(frame, terms, ...) {
  x <- model.matrix(terms, frame, ...)
  offset <- model.offset(frame)
  list(names = I(as.character(colnames(x))), rows = nrow(x), x = I(digest(x)),
       offset = I(if (is.null(offset)) numeric() else digest(offset)))
}
one <- function(text) {
  frame <- model.frame(as.formula(text), train)
  terms <- attr(frame, "terms")
  right <- delete.response(terms)
  result <- list(formula = text, labels = I(attr(terms, "term.labels")),
                 train = describe(frame, terms))
  if (attr(terms, "response")) result$y <- I(digest(model.response(frame)))
  result$new <- tryCatch({
    later <- model.frame(right, new, xlev = .getXlevels(terms, frame))
    describe(later, right, contrasts.arg = attr(model.matrix(terms, frame), "contrasts"))[-1]
  }, error = function(e) NULL)
  jsonlite::toJSON(result, auto_unbox = TRUE, digits = NA)
}

words <- c("apple", "Apple", "APPLE", "Banana", "_x", "-1", "10", "9", "a b", "a-b", "a_b", "ab",
           "a.b", "a1", "(z)", "$5", "<5", ">5", "+", "Zebra", "zebra", "\u00e9clair", "eclair",
           "\u00c9clair", "\u00e8re", "ere", "Stra\u00dfe", "Strasse", "Strb", "\u00d8st", "Ost",
           "Oz", "\u00c6ble", "Af", "\u00f1u", "nu", "nv", " m", "m ", "m", "", "\u03b1", "\u044f",
           "\u20ac5", "a/b", "a,b", "a'b", "a&b")
numbers <- c(1e5, 100001, 1e-4, 0.001, 1 / 3, 1e15, 1e-300, 123456.7, 0.1 + 0.2, -2.5e7, 120000, 0)
json <- function(x) jsonlite::toJSON(x, auto_unbox = TRUE, digits = I(17))
cases <- suppressWarnings(vapply(readLines("formulas.txt"), one, ""))
writeLines(c(
  sprintf('{"versions": %s,', json(list(R = as.character(getRversion())))),
  sprintf('"sorted": %s,', json(sort(words))),
  sprintf('"numbers": %s, "printed": %s,', json(numbers), json(vapply(numbers, deparse, ""))),
  '"cases": [', paste(cases, collapse = ",\n"), "]}"
), "matrices.json", useBytes = TRUE)
