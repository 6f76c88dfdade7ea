# Writes rformat.json. Run it from this folder, in a UTF-8 locale: Rscript rformat.R [repeats]
repeats <- as.integer(c(commandArgs(TRUE), 12)[1])
set.seed(1)
cases <- list()
record <- function(...) cases[[length(cases) + 1]] <<- list(...)
shown <- function(expression, width) {
  options(width = width)
  paste(capture.output(expression), collapse = "\n")
}
draw <- function(n) {
  x <- signif(rnorm(n) * 10^(sample(-6:7, 1) + rnorm(n, sd = sample(0:2, 1))), sample(1:10, 1))
  replace(x, runif(n) < 0.1, sample(c(0, 0, NA), 1))
}
edges <- list(1e5, 123456, 1e-4, 1.5e-4, 99999.1, 99999.7, 9.9996, 1e15, c(1e-300, 1), c(0, 0),
              c(-1, NA), 0.1 + 0.2, c(1e5, -1), 1234567.1, c(0.15, 0.25, 2.5))
for (x in edges) for (digits in c(3, 7)) {
  record(kind = "numbers", x = I(x), digits = digits, text = I(format(x, digits = digits)))
}
for (i in seq_len(repeats)) {
  digits <- sample(3:8, 1)
  width <- sample(30:90, 1)
  gap <- sample(2, 1)
  x <- draw(sample(12, 1))
  names <- strrep("n", sample(9, length(x), TRUE))
  one <- function(kind, x, text, ...) {
    record(kind = kind, x = I(x), digits = digits, width = width, gap = gap, text = text, ...)
  }
  printed <- function(x, ...) shown(print(x, digits = digits, ...), width)
  one("numbers", x, I(format(x, digits = digits)))
  one("zapsmall", x, I(format(zapsmall(x, digits), digits = 15)))
  one("vector", x, printed(x, print.gap = gap))
  one("vector", x, printed(setNames(x, names), print.gap = gap), names = I(names))
  p <- 10^-rexp(sample(4, 1), 1 / sample(c(1, 5, 20), 1))
  one("pvalues", p, I(format.pval(p, digits)))

  m <- sapply(1:6, function(j) draw(3))
  dimnames(m) <- list(c("a", "bbb", "cc"), strrep("h", sample(12, 6)))
  table <- function(kind, m, text) one(kind, m, text, rows = rownames(m), heads = colnames(m))
  table("frame", m, printed(m, print.gap = gap))
  table("frame", m, printed(as.data.frame(m), print.gap = gap))
  marks <- ifelse(is.na(m) | m > 0, "*", " ")
  table("quoted", marks, printed(marks, print.gap = gap))
  m[is.na(m)] <- 0
  options(digits = digits)
  table("sparse", m, shown(print(Matrix::Matrix(m, sparse = TRUE)), width))
  options(digits = 7)

  data <- data.frame(u = rnorm(30) * 10^sample(-4:4, 1), v = rnorm(30), g = gl(3, 10))
  data$y <- (rnorm(30) + data$v * 10^runif(1, -1, 2)) * 10^sample(-3:4, 1)
  m <- coef(summary(lm(y ~ ., data)))
  if (i %% 3 == 0) m[2, ] <- NA
  table("coefmat", m, shown(printCoefmat(m, digits = digits), width))
  m <- anova(lm(y ~ ., data))
  table("anova", as.matrix(m), printed(structure(m, heading = NULL)))
}
lines <- sapply(cases, jsonlite::toJSON, auto_unbox = TRUE, digits = I(17), na = "null")
cat(sprintf('{"versions": {"R": "%s", "Matrix": "%s"}, "cases": [\n%s\n]}\n', getRversion(),
            packageVersion("Matrix"), paste(lines, collapse = ",\n")), file = "rformat.json")
