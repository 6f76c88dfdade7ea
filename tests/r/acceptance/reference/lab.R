# The analyses of the chapter 6 lab in James, Witten, Hastie and Tibshirani (2021).
# Writes lab.json. Run it from this folder: Rscript lab.R
source("record.R")
keep("missing salaries", sum(is.na(ISLR2::Hitters$Salary)))
players <- na.omit(ISLR2::Hitters)
n <- nrow(players)
x <- model.matrix(Salary ~ ., players)[, -1]
y <- players$Salary
keep("shape of x", dim(x))

search <- function(rows = TRUE, ...) regsubsets(Salary ~ ., players[rows, ], nvmax = 19, ...)
keep_text("subsets up to 8", summary(regsubsets(Salary ~ ., players)))
best <- search()
for (field in c("rsq", "rss", "adjr2", "cp", "bic")) keep(field, summary(best)[[field]])
keep("chosen sizes", with(summary(best), c(which.max(adjr2), which.min(cp), which.min(bic))))
for (size in c(6, 7, 10)) keep_both(paste("best", size), coef(best, size))
for (method in c("forward", "backward")) {
  keep_text(method, summary(search(method = method)))
  keep_both(paste(method, 7), coef(search(method = method), 7))
}

held_out_errors <- function(train) {
  fit <- search(train)
  sapply(1:19, function(size) {
    b <- coef(fit, size)
    mean((y[!train] - b[1] - x[!train, names(b)[-1], drop = FALSE] %*% b[-1])^2)
  })
}
set.seed(1)
train <- sample(c(TRUE, FALSE), n, replace = TRUE)
keep("validation errors", held_out_errors(train))
keep_both("best 7 on the training rows", coef(search(train), 7))
set.seed(1)
folds <- sample(rep(1:10, length = n))
keep("ten-fold errors", rowMeans(sapply(1:10, function(k) held_out_errors(folds != k))))

grid <- 10^seq(10, -2, length = 100)
ridge <- glmnet(x, y, alpha = 0, lambda = grid)
keep("shape of the ridge path", dim(coef(ridge)))
for (place in c(50, 60)) {
  keep(paste("ridge lambda", place), ridge$lambda[place])
  keep_both(paste("ridge coefficients", place), coef(ridge)[, place])
  keep(paste("ridge norm", place), sqrt(sum(coef(ridge)[-1, place]^2)))
}
keep_both("ridge at 50", predict(ridge, s = 50, type = "coefficients"))

set.seed(1)
train <- sample(1:n, n / 2)
error <- function(predicted) mean((predicted - y[-train])^2)
keep("error of the mean", error(mean(y[train])))
ridge <- glmnet(x[train, ], y[train], alpha = 0, lambda = grid, control = list(thresh = 1e-12))
keep("ridge error at 4", error(predict(ridge, s = 4, newx = x[-train, ])))
keep("ridge error at 1e10", error(predict(ridge, s = 1e10, newx = x[-train, ])))
at_zero <- function(...) predict(ridge, s = 0, exact = TRUE, x = x[train, ], y = y[train], ...)
keep("ridge error at 0", error(at_zero(newx = x[-train, ])))
keep("ridge at 0", at_zero(type = "coefficients"))
keep_text("least squares", lm(y ~ x, subset = train))

lasso <- glmnet(x[train, ], y[train], lambda = grid)
for (name in c("ridge", "lasso")) {
  alpha <- as.numeric(name == "lasso")
  set.seed(1)
  cv <- cv.glmnet(x[train, ], y[train], alpha = alpha)
  keep(paste(name, "curve"), cbind(cv$lambda, cv$cvm, cv$cvsd))
  keep_text(paste(name, "choices"), cv)
  keep(paste(name, "error"), error(predict(get(name), s = cv$lambda.min, newx = x[-train, ])))
  final <- glmnet(x, y, alpha = alpha, lambda = if (alpha) grid)
  keep_both(paste(name, "final"), predict(final, type = "coefficients", s = cv$lambda.min))
}

set.seed(2)
keep_text("pcr", summary(pcr(Salary ~ ., data = players, scale = TRUE, validation = "CV")))
report <- function(name, fit, ncomp) {
  keep_text(paste(name, "on the training rows"), summary(fit))
  keep(paste(name, "error"), error(predict(fit, x[-train, ], ncomp = ncomp)))
}
set.seed(1)
report("pcr", pcr(Salary ~ ., data = players, subset = train, scale = TRUE, validation = "CV"), 5)
set.seed(1)
report("plsr", plsr(Salary ~ ., data = players, subset = train, scale = TRUE, validation = "CV"), 1)
keep_text("pcr final", summary(pcr(y ~ x, scale = TRUE, ncomp = 5)))
keep_text("plsr final", summary(plsr(Salary ~ ., data = players, scale = TRUE, ncomp = 1)))
save_steps("lab.json")
