# The analyses of two sets of course notes: one from before R 3.6, one from 2020.
# Writes courses.json. Run it from this folder: Rscript courses.R
source("record.R")
wages <- mosaicData::CPS85
players <- na.omit(ISLR2::Hitters)
old_seed <- function(seed) suppressWarnings(set.seed(seed, sample.kind = "Rounding"))
at <- function(fit, s) predict(fit, type = "coefficients", s = s)

old_seed(3)
few <- mosaicData::KidsFeet[sample(39, 5), ]
keep("columns of five rows", t(model.matrix(width ~ length * domhand * sex + sex * biggerfoot, few)))

x <- model.matrix(wage ~ age + educ + sex + union + married, wages)
keep("ridge path", at(glmnet(x, wages$wage, alpha = 0), NULL))
set.seed(2, sample.kind = "Rejection")
cv <- cv.glmnet(model.matrix(wage ~ age * educ * sex * union * married, wages), wages$wage)
keep_both("five-way lasso", at(cv, cv$lambda.min))

old_seed(1)
rows <- sample(nrow(players), nrow(players) / 2)
columns <- function(data) model.matrix(Salary ~ ., data)
x <- columns(players[rows, ])
y <- players$Salary[rows]
for (alpha in 0:1) {
  cv <- cv.glmnet(x, y, alpha = alpha)
  predicted <- predict(cv, s = 0, newx = columns(players[-rows, ]), exact = TRUE, x = x, y = y)
  keep(paste("unpenalised error", alpha), mean((predicted - players$Salary[-rows])^2))
  final <- glmnet(columns(players), players$Salary, alpha = alpha)
  keep(paste("refit", alpha), at(final, cv$lambda.min))
}

for (formula in c("sat ~ expend", "sat ~ expend + ratio", "sat ~ expend + ratio + salary")) {
  keep_both(formula, summary(lm(as.formula(formula), mosaicData::SAT))$coef)
}

old_seed(101)
parts <- replicate(3, outer(rnorm(100), rnorm(10)), simplify = FALSE)
y <- rnorm(100) + 7 * parts[[1]][, 1] - 2 * parts[[2]][, 1]
x <- parts[[1]] + parts[[2]]
keep_text("lm of rank two", lm(y ~ x))
keep_both("lasso of rank two", at(cv.glmnet(x, y), "lambda.min"))
keep_both("ridge of rank one", at(cv.glmnet(parts[[1]], y, alpha = 0), "lambda.min"))
options(width = 75)
keep_text("pcr", summary(pcr(Salary ~ ., data = ISLR2::Hitters, scale = TRUE, validation = "CV")))

options(width = 80)
keep_both("lm of salaries", coef(lm(Salary ~ ., players)))
x <- columns(players)[, -1]
set.seed(7, sample.kind = "Rejection")
for (alpha in 0:1) {
  cv <- cv.glmnet(x, players$Salary, alpha = alpha)
  keep_both(paste("at 1se", alpha), coef(cv))
  keep_both(paste("at min", alpha), coef(cv, cv$lambda.min))
}
save_steps("courses.json")
