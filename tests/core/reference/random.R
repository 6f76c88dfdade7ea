# Writes random.json. Run it from this folder: Rscript random.R
# Long draws are kept as their first values and a checksum. `after` is the next uniform, which
# shows that a call took the right number of words.
cases <- list()
record <- function(kind, method, arguments, draw) {
  seed <- length(cases) * 7919 - 50000
  suppressWarnings(set.seed(seed, sample.kind = kind))
  values <- draw()
  cases[[length(cases) + 1]] <<- list(
    seed = seed, kind = kind, method = method, arguments = arguments, first = I(head(values, 8)),
    checksum = sum(values %% 1009 * (seq_along(values) %% 997)), after = runif(1)
  )
}
# The tests build the same probabilities from `cycle`.
weights <- function(n, cycle) if (cycle) (seq_len(n) * 7) %% cycle + (cycle == 1)
for (kind in c("Rejection", "Rounding")) {
  sampled <- function(n, size, replace = FALSE, cycle = 0) {
    record(kind, "sample", list(n, size, replace, cycle),
           function() sample.int(n, size, replace, weights(n, cycle)) - 1)
  }
  for (n in c(1, 2, 3, 16, 17, 263, 1024, 1025, 5000, 32768, 32769, 65537, 100000)) sampled(n, n)
  for (n in c(10, 2000, 70000, 1e7, 1e7 + 1, 2^31 - 1)) for (size in c(0, 1, 7)) sampled(n, size)
  sampled(3000, 1500)
  sampled(2e7, 20000)
  for (n in c(1, 6, 40000)) sampled(n, 500, TRUE)
  for (cycle in c(1, 5, 1013)) for (n in c(12, 200, 201, 400)) {
    sampled(n, 300, TRUE, cycle)
    sampled(n, n %/% 2, FALSE, cycle)
    sampled(n, 1, FALSE, cycle)
  }
}
record("Rejection", "runif", list(1000), function() runif(1000))
record("Rejection", "runif", list(7, c(-1, 2), c(3, 2)), function() runif(7, c(-1, 2), c(3, 2)))
record("Rejection", "rnorm", list(5000), function() rnorm(5000))
record("Rejection", "rnorm", list(7, 1:3, c(2, 0)), function() rnorm(7, 1:3, c(2, 0)))
p <- c(0, 0.2, 0.5, 0.9, 1)
record("Rejection", "rbinom", list(999, p), function() rbinom(999, 1, p))
lines <- sapply(cases, jsonlite::toJSON, auto_unbox = TRUE, digits = I(17))
cat(sprintf('{"versions": {"R": "%s"}, "cases": [\n%s\n]}\n', getRversion(),
            paste(lines, collapse = ",\n")), file = "random.json")
