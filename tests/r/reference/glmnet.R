# Rscript glmnet.R > glmnet.json: printouts and values of glmnet's methods, for test_glmnet.py.
suppressMessages({library(glmnet); library(jsonlite)})
cps <- mosaicData::CPS85
x <- model.matrix(~ educ + exper + south + union + married, cps)[, -1]
new <- x[1:3, ]
folds <- rep(1:5, length = nrow(x))
exposure <- log(cps$age)

gaussian <- glmnet(x, cps$wage, nlambda = 8)
binomial <- glmnet(x, cps$sex, "binomial", nlambda = 8)
poisson <- glmnet(x, round(cps$wage), "poisson", offset = exposure, nlambda = 8)
multinomial <- glmnet(x, cps$race, "multinomial", nlambda = 8)
relaxed <- glmnet(x, cps$wage, nlambda = 8, relax = TRUE)
cv <- cv.glmnet(x, cps$wage, foldid = folds, keep = TRUE)
cv.relaxed <- cv.glmnet(x, cps$wage, foldid = folds, relax = TRUE)
short <- suppressWarnings(glmnet(x, cps$wage, maxit = 30))
crowded <- suppressWarnings(glmnet(x, cps$wage, pmax = 2))

printed <- list(
  gaussian = gaussian, binomial = binomial, poisson = poisson, multinomial = multinomial,
  relaxed = relaxed, cv = cv, "cv relaxed" = cv.relaxed,
  "cv auc" = cv.glmnet(x, cps$sex, family = "binomial", type.measure = "auc", foldid = folds),
  "cv poisson" = cv.glmnet(x, round(cps$wage), family = "poisson", foldid = folds),
  "cv multinomial" = cv.glmnet(x, cps$race, family = "multinomial", foldid = folds),
  "coef at two" = coef(gaussian, s = c(1, 0.1)),
  "coef of cv" = coef(cv, s = "lambda.min"),
  "coef of multinomial" = coef(multinomial, s = 0.01),
  "predict of cv" = predict(cv, new),
  "predict class" = predict(binomial, new, s = 0.01, type = "class")
)
values <- list(
  "exact refit" = coef(gaussian, s = 0.7, exact = TRUE, x = x, y = cps$wage),
  "whole path" = predict(gaussian, new),
  "binomial link" = predict(binomial, new, s = 0.01),
  "binomial response" = predict(binomial, new, s = c(0.02, 0.01), type = "response"),
  "poisson response" = predict(poisson, new, s = 0.1, type = "response", newoffset = exposure[1:3]),
  "multinomial response" = predict(multinomial, new, s = c(0.02, 0.01), type = "response"),
  "multinomial a0" = multinomial$a0,
  "multinomial dfmat" = multinomial$dfmat,
  "nonzero" = unlist(predict(gaussian, s = 1, type = "nonzero")),
  "relaxed blend" = coef(relaxed, s = 0.7, gamma = 0.25),
  "relaxed choice" = predict(cv.relaxed, new, s = "lambda.min"),
  "held out" = cv$fit.preval[1:3, ],
  "cvup" = cv$cvup,
  "maxit" = c(short$jerr, short$dim),
  "pmax" = c(crowded$jerr, crowded$dim),
  "control" = glmnet(x, cps$wage, control = list(thresh = 1e-3, fdev = 0.01))$dev.ratio
)
plain <- function(value) if (inherits(value, "Matrix")) as.matrix(value) else value
cat(toJSON(digits = I(12), auto_unbox = TRUE, list(
  versions = list(R = format(getRversion()), glmnet = format(packageVersion("glmnet"))),
  printed = lapply(printed, function(value) capture.output(print(value))),
  values = lapply(values, function(value) unname(plain(value)))
)), "\n", sep = "")
