# The matrix that lm() uses for each line of labs.txt: a data set's name, then a formula.
# Run it from this folder. Each column is stored as two weighted sums.
library(splines)
data(CPS85, SAT, KidsFeet, package = "mosaicData")
data(Hitters, Credit, package = "ISLR2")
one <- function(line) {
  name <- sub(" .*", "", line)
  text <- sub("^\\S+ ", "", line)
  x <- model.matrix(lm(as.formula(text), get(name)))
  rows <- seq_len(nrow(x))
  sums <- signif(as.vector(crossprod(cbind(sqrt(rows), cos(rows)), x)), 12)
  jsonlite::toJSON(list(data = name, formula = text, names = colnames(x), x = sums),
                   auto_unbox = TRUE, digits = NA)
}
versions <- list(R = as.character(getRversion()),
                 mosaicData = as.character(packageVersion("mosaicData")),
                 ISLR2 = as.character(packageVersion("ISLR2")))
writeLines(c(
  sprintf('{"versions": %s,', jsonlite::toJSON(versions, auto_unbox = TRUE)),
  '"cases": [', paste(vapply(readLines("labs.txt"), one, ""), collapse = ",\n"), "]}"
), "labs.json")
