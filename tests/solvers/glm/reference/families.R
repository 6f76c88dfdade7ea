# Writes families.json. Run it from this folder: Rscript families.R
# Each case is glmnet run to convergence, with one argument changed.
suppressMessages(library(glmnet))
set.seed(7)
n <- 80
p <- 6
x <- round(matrix(rnorm(n * p) * rbinom(n * p, 1, 0.6), n) %*% diag(c(1, 3, 0.5, 1, 2, 1)), 2)
eta <- x %*% matrix(rnorm(p * 3), p) / 3
responses <- list(
  gaussian = round(eta[, 1] + rnorm(n), 2),
  binomial = rbinom(n, 1, plogis(eta[, 1])),
  poisson = rpois(n, exp(eta[, 2])),
  multinomial = diag(3)[max.col(eta - log(matrix(rexp(n * 3), n))), ]
)
weights <- round(runif(n, 0.2, 3), 2)
offsets <- round(matrix(rnorm(n * 3, sd = 0.4), n), 2)
changes <- list(
  plain = list(), mix = list(alpha = 0.4), ridge = list(alpha = 0),
  weights = list(weights = weights), offset = list(),
  factors = list(penalty.factor = c(0, 1, 2, 0.5, 1, 3), alpha = 0.8),
  limits = list(lower.limits = -0.2, upper.limits = 0.3, alpha = 0.8),
  unscaled = list(standardize = FALSE), origin = list(intercept = FALSE)
)
lines <- c()
for (family in names(responses)) for (name in names(changes)) {
  arguments <- c(list(x, responses[[family]], family, nlambda = 30), changes[[name]])
  if (name == "offset") arguments$offset <- if (family == "multinomial") offsets else offsets[, 1]
  fit <- do.call(glmnet, c(arguments, list(control = list(thresh = 1e-22, maxit = 1e7))))
  at <- c(3, 8, 15)
  classes <- if (is.list(fit$beta)) coef(fit) else list(coef(fit))
  case <- list(
    family = family, name = name, count = length(fit$lambda), lambda = fit$lambda[at],
    explained = fit$dev.ratio[at], coefs = unname(lapply(classes, \(b) as.matrix(b[, at])))
  )
  lines <- c(lines, jsonlite::toJSON(case, auto_unbox = TRUE, digits = I(10)))
}
data <- list(x = x, y = responses, weights = weights, offsets = offsets)
cat(sprintf('{"versions": {"R": "%s", "glmnet": "%s"},\n"data": %s,\n"cases": [\n%s\n]}\n',
            getRversion(), packageVersion("glmnet"), jsonlite::toJSON(data),
            paste(lines, collapse = ",\n")), file = "families.json")
