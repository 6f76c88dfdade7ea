# Writes selection.json. Run it from this folder: Rscript selection.R
suppressMessages({library(leaps); library(car)})
sets <- list(SAT = mosaicData::SAT, CPS85 = mosaicData::CPS85, Hitters = ISLR2::Hitters,
             Credit = ISLR2::Credit)
plain <- function(value) I(unname(value))
fitted_by <- function(formula, set, weights = NULL) {
  eval(bquote(lm(.(as.formula(formula)), sets[[.(set)]], weights = .(if (length(weights)) as.name(weights)))))
}

linear <- function(set, formula, weights = NULL) {
  fit <- fitted_by(formula, set, weights)
  brief <- summary(fit)
  new <- sets[[set]][c(2, 30), ]
  bands <- function(kind) plain(suppressWarnings(predict(fit, new, interval = kind, level = 0.9, weights = 2)))
  list(set = set, formula = formula, weights = weights, names = I(names(coef(fit))),
       table = plain(coef(brief)), limits = plain(confint(fit, level = 0.8)),
       facts = plain(c(brief$sigma, brief$r.squared, brief$adj.r.squared, brief$fstatistic[1],
                       AIC(fit), BIC(fit), logLik(fit))),
       terms = I(rownames(anova(fit))), anova = plain(as.matrix(anova(fit))),
       confidence = bands("confidence"), prediction = bands("prediction"))
}

inflation <- function(set, formula, weights = NULL) {
  values <- suppressMessages(vif(fitted_by(formula, set, weights)))
  if (!is.matrix(values)) values <- cbind(values, 1, sqrt(values))
  list(set = set, formula = formula, weights = weights, terms = I(rownames(values)), values = plain(values))
}

subsets <- function(set, formula, method, weights = NULL, force_in = NULL) {
  data <- na.omit(sets[[set]])
  x <- model.matrix(as.formula(formula), data)[, -1]
  y <- data[[all.vars(as.formula(formula))[1]]]
  w <- if (length(weights)) data[[weights]] else rep(1, nrow(data))
  fit <- regsubsets(x, y, w, nvmax = ncol(x), method = method, force.in = force_in)
  brief <- summary(fit)
  list(set = set, formula = formula, method = method, weights = weights, force_in = force_in,
       columns = lapply(seq_along(brief$rss), function(k) I(names(which(brief$which[k, -1])))),
       criteria = plain(with(brief, cbind(rss, rsq, adjr2, cp))), fourth = as.list(coef(fit, 4)))
}

stepped <- function(set, formula, direction, scope = NULL, criterion = "aic", weights = NULL) {
  sets[[set]] <<- na.omit(sets[[set]])
  fit <- fitted_by(formula, set, weights)
  k <- if (criterion == "bic") log(nobs(fit)) else 2
  bounds <- lapply(if (length(scope) == 2) scope else c("~ 1", if (length(scope)) scope else "~ ."), as.formula)
  chosen <- step(fit, setNames(bounds, c("lower", "upper")), direction = direction, k = k, trace = 0)
  list(set = set, formula = formula, direction = direction, scope = scope, criterion = criterion,
       weights = weights, moves = I(as.character(chosen$anova$Step)),
       table = plain(as.matrix(chosen$anova[, -1])), params = as.list(coef(chosen)))
}

powers <- data.frame(x = 1 + (0:59) / 16)
powers$y <- round(100 * sin(3 * powers$x) + (0:59 * 37) %% 11)
hard <- function(formula, data) list(formula = formula, data = as.list(data), coef = plain(coef(lm(formula, data))))

small <- fitted_by("wage ~ educ", "CPS85")
out <- list(
  lm = list(
    linear("SAT", "sat ~ expend"),
    linear("SAT", "sat ~ expend + ratio"),
    linear("SAT", "sat ~ expend + ratio + salary"),
    linear("SAT", "sat ~ expend + ratio - 1", "frac"),
    linear("SAT", "sat ~ poly(frac, 2) + offset(10 * expend)"),
    linear("CPS85", "log(wage) ~ educ * sex + sector", "age"),
    linear("CPS85", "wage ~ educ + I(2 * educ) + sex + I(educ - age) + age + union"),
    linear("CPS85", "wage ~ sector + educ - 1"),
    linear("Hitters", "Salary ~ .")
  ),
  nested = plain(as.matrix(anova(small, update(small, ~ . + sector), update(small, ~ . * sex + sector)))),
  vif = list(
    inflation("SAT", "sat ~ expend + ratio + salary"),
    inflation("Hitters", "Salary ~ ."),
    inflation("CPS85", "wage ~ sector + poly(age, 3) + educ * sex", "educ"),
    inflation("Credit", "Balance ~ .")
  ),
  subsets = c(
    lapply(c("exhaustive", "forward", "backward"), subsets, set = "Hitters", formula = "Salary ~ ."),
    lapply(c("exhaustive", "forward", "backward"), subsets, set = "Credit", formula = "Balance ~ ."),
    list(subsets("Hitters", "Salary ~ . - Years", "exhaustive", weights = "Years"),
         subsets("Credit", "Balance ~ .", "exhaustive", force_in = c("Age", "Education")))
  ),
  step = list(
    stepped("Hitters", "Salary ~ .", "both"),
    stepped("Hitters", "Salary ~ .", "backward", criterion = "bic"),
    stepped("Credit", "Balance ~ Income + Limit + Student + Region + Age", "both", "~ .^2"),
    stepped("CPS85", "wage ~ 1", "forward", "~ (educ + age + sex + sector + union)^2"),
    stepped("CPS85", "wage ~ race", "both", c("~ race", "~ educ * sex * union + race * age + sector")),
    stepped("CPS85", "wage ~ educ * sex * married + sector * union", "backward", weights = "age"),
    stepped("CPS85", "wage ~ educ + I(2 * educ) + sex * race", "both"),
    stepped("CPS85", "wage ~ race + sector + married + educ + age:south - 1", "both", criterion = "bic")
  ),
  hard = list(hard("Employed ~ .", longley), hard("y ~ poly(x, 10, raw = TRUE)", powers)),
  versions = as.list(sapply(c("base", "leaps", "car", "ISLR2", "mosaicData"), packageDescription, fields = "Version"))
)
json <- sapply(out, jsonlite::toJSON, auto_unbox = TRUE, digits = I(17), na = "null", null = "null")
writeLines(c("{", paste0('"', names(json), '": ', json, collapse = ",\n"), "}"), "selection.json")
