# Writes pls.json. The simulated data are drawn again by conftest.py, from the same stream.
library(pls, warn.conflicts = FALSE)

simulated <- function(n, p, smooth = FALSE, unit = 1) {
  set.seed(n + p)
  if (smooth) {
    bands <- exp(-outer(1:12 / 13, 1:p / p, "-")^2 * 30)
    x <- matrix(rnorm(n * 12), n) %*% bands + 1e-5 * matrix(rnorm(n * p), n)
  } else {
    x <- matrix(rnorm(n * p), n) + rnorm(n)
  }
  data.frame(y = (x[, 1] - 2 * x[, p] + 0.3 * rnorm(n)) * unit, x = I(x))
}
sets <- list(
  hitters = list("Salary ~ .", ISLR2::Hitters),
  wide = list("y ~ x", simulated(24, 60)),
  huge = list("y ~ x", simulated(24, 60, unit = 1e12)),
  tiny = list("y ~ x", simulated(24, 60, unit = 1e-9)),
  square = list("y ~ x", simulated(21, 19)),
  spectra = list("y ~ x", simulated(30, 80, smooth = TRUE)),
  collinear = list("y ~ x", simulated(90, 16, smooth = TRUE)),
  powers = list("wage ~ age + I(age^2) + I(age^3) + I(age^4) + educ * sex", mosaicData::CPS85)
)

cases <- list()
for (name in names(sets)) for (method in c("pcr", "plsr")) for (scale in c(FALSE, TRUE)) {
  for (validation in if (name %in% c("hitters", "wide")) c("CV", "LOO", "none") else "CV") {
    arguments <- list(as.formula(sets[[name]][[1]]), data = sets[[name]][[2]], scale = scale,
                      validation = validation)
    set.seed(3)
    fit <- do.call(method, arguments)
    half <- fit$ncomp %/% 2
    b <- drop(coef(fit, half, intercept = TRUE))
    cases[[length(cases) + 1]] <- list(
      data = name, formula = sets[[name]][[1]], method = method, scale = scale,
      validation = validation, text = paste(capture.output(summary(fit)), collapse = "\n"),
      msep = if (validation != "none") unname(drop(MSEP(fit)$val)),
      explvar = unname(explvar(fit)), half = half,
      params = unname(head(b / c(1, if (scale) fit$scale else 1 + 0 * b[-1]), 8)),
      scores = unname(fit$scores[1, 1:3]), loadings = unname(fit$loadings[1, 1:3]))
  }
}

pca <- list()
for (name in c("wide", "spectra", "collinear")) for (center in c(TRUE, FALSE)) for (scale in c(FALSE, TRUE)) {
  fit <- prcomp(unclass(sets[[name]][[2]]$x), center = center, scale. = scale, rank. = 6)
  pca[[length(pca) + 1]] <- list(
    data = name, center = center, scale = scale, sdev = fit$sdev, scores = unname(fit$x[1, ]),
    loadings = unname(fit$rotation[1, ]), text = paste(capture.output(summary(fit)), collapse = "\n"))
}

lines <- function(cases) {
  paste(sapply(cases, jsonlite::toJSON, auto_unbox = TRUE, digits = I(12), null = "null"), collapse = ",\n")
}
cat(sprintf('{"versions": {"R": "%s", "pls": "%s"},\n"regressions": [\n%s\n],\n"pca": [\n%s\n]}\n',
            getRversion(), packageVersion("pls"), lines(cases), lines(pca)), file = "pls.json")
