# Writes glmnet.json: glmnet run to convergence. Run it in this folder: Rscript glmnet.R
suppressMessages({library(glmnet); library(jsonlite)})
tight <- list(thresh = 1e-20, maxit = 1e8)

prepared <- function(formula, data) {
  frame <- model.frame(formula, data)
  list(x = model.matrix(formula, frame)[, -1], y = model.response(frame))
}
wages <- prepared(wage ~ age * educ * sex, mosaicData::CPS85)
hitters <- prepared(Salary ~ ., ISLR::Hitters)
credit <- prepared(Balance ~ Income + Limit + Rating + Cards + Age + Student, ISLR::Credit)
union <- prepared(union ~ wage + educ + age + sex + south, mosaicData::CPS85)
set.seed(7)
x <- matrix(rnorm(40 * 250), 40) + rnorm(40)
wide <- list(x = x, y = drop(x[, 1:5] %*% c(3, -2, 2, 1, -1)) + rnorm(40))
cycle <- function(data) 1 + (seq_along(data$y) - 1) %% 3

# The default grid, and the first 25 parameters at a few of its lambdas.
path <- function(data, ...) {
  fit <- glmnet(data$x, data$y, control = tight, ...)
  at <- round(seq(3, length(fit$lambda), length.out = 4))
  coefs <- as.matrix(coef(fit))[, at]
  list(length = length(fit$lambda), at = at - 1, lambda = fit$lambda[at],
       explained = fit$dev.ratio[at], nonzero = fit$df[at], norm = colSums(abs(coefs)),
       coefs = unname(t(head(coefs, 25))))
}

# Given the full fit's grid, cv.glmnet solves each fold on it instead of interpolating.
validated <- function(data, seed, count = 20, nfolds = 10, type.measure = "default",
                      relax = FALSE, foldid = NULL, alpha = 1, weights = NULL,
                      family = "gaussian", ratio = 0.005) {
  grid <- glmnet(data$x, data$y, nlambda = count, lambda.min.ratio = ratio, alpha = alpha,
                 weights = weights, family = family, control = tight)$lambda
  # At the very first lambda, rounding decides whether a column is selected.
  if (relax) grid <- grid[-1]
  set.seed(seed)
  cv <- do.call(cv.glmnet, list(
    data$x, data$y, lambda = grid, nfolds = nfolds, foldid = foldid, type.measure = type.measure,
    relax = relax, keep = TRUE, alpha = alpha, weights = weights, family = family, control = tight
  ))
  if (!relax) {
    return(list(lambda = cv$lambda, mean = cv$cvm, se = cv$cvsd, folds = head(cv$foldid, 20),
                min = cv$lambda.min, one_se = cv$lambda.1se))
  }
  r <- cv$relaxed
  list(lambda = cv$lambda, mean = unname(t(sapply(r$statlist, `[[`, "cvm"))),
       se = unname(t(sapply(r$statlist, `[[`, "cvsd"))),
       min = c(r$lambda.min, r$gamma.min), one_se = c(r$lambda.1se, r$gamma.1se),
       coefs = as.vector(coef(cv)))
}

criteria <- function(fit) list(deviance = deviance(fit), aic = AIC(fit), bic = BIC(fit))
cps <- transform(mosaicData::CPS85, w = cycle(wages))

write_json(list(
  versions = list(R = as.character(getRversion()), glmnet = as.character(packageVersion("glmnet"))),
  paths = list(
    wages = path(wages),
    hitters = path(hitters),
    hitters_ridge = path(hitters, alpha = 0),
    hitters_weights = path(hitters, alpha = 0.3, weights = cycle(hitters)),
    hitters_factors = path(hitters, penalty.factor = c(0, 2, Inf, rep(1, 16))),
    hitters_limits = path(hitters, alpha = 0.8, lower.limits = -1, upper.limits = 3),
    credit_raw = path(credit, alpha = 0.5, standardize = FALSE),
    credit_origin = path(credit, alpha = 0.5, intercept = FALSE),
    credit_offset = path(credit, alpha = 0.5, offset = credit$x[, "Rating"]),
    wide = path(wide),
    wide_mix = path(wide, alpha = 0.5),
    wide_ridge = path(wide, alpha = 0)
  ),
  validations = list(
    wages = validated(wages, 1),
    hitters_ridge = validated(hitters, 5, alpha = 0, nfolds = 7),
    hitters_mae = validated(hitters, 2, type.measure = "mae", alpha = 0.4, weights = cycle(hitters)),
    wide = validated(wide, 3, nfolds = 5, ratio = 0.05),
    wide_loo = suppressWarnings(validated(wide, 3, nfolds = 40, ratio = 0.05))
  ),
  relaxed = list(
    hitters = validated(hitters, 1, count = 12, relax = TRUE),
    wide = validated(wide, 3, count = 10, nfolds = 5, ratio = 0.1, relax = TRUE),
    union = validated(union, 1, count = 10, foldid = cycle(union), family = "binomial",
                      ratio = 0.05, relax = TRUE)
  ),
  criteria = list(
    gaussian = criteria(lm(wage ~ educ + sex, cps, weights = w)),
    binomial = criteria(glm(union ~ wage + sex, binomial, cps)),
    trials = criteria(glm(cbind(educ, exper) ~ wage + sex, binomial, cps)),
    poisson = criteria(glm(exper ~ wage + sex + offset(log(age)), poisson, cps, weights = w)),
    multinomial = criteria(nnet::multinom(sector ~ wage + age, cps, trace = FALSE,
                                          reltol = 1e-14, maxit = 1000))
  )
), "glmnet.json", digits = I(11), auto_unbox = TRUE)
