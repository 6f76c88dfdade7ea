# Writes selection.json: what R prints for each line below. Run it from this folder.
suppressMessages({library(leaps); library(car)})
sat <- mosaicData::SAT
wages <- mosaicData::CPS85
players <- ISLR2::Hitters
rownames(players) <- NULL
thirds <- rep(0:2, length = 50)
small <- lm(sat ~ frac, sat)
large <- lm(sat ~ expend + frac, sat)
four <- sat ~ expend + ratio + salary + frac
fields <- function(fit) unname(unlist(summary(fit)[c("rsq", "rss", "adjr2", "cp", "bic")]))

calls <- alist(
  "lm" = lm(wage ~ educ + sector + I(2 * educ), wages),
  "no coefficients" = lm(sat ~ 0, sat),
  "summary" = summary(large),
  "weighted summary" = summary(lm(wage ~ educ + I(2 * educ) + sector, wages, weights = age)),
  "summary with missing rows" = summary(lm(Salary ~ Hits - 1, players)),
  "summary with an offset" = summary(lm(sat ~ frac + offset(10 * expend), sat)),
  "summary of the mean" = summary(lm(sat ~ 1, sat)),
  "summary of nothing" = summary(lm(sat ~ 0, sat)),
  "summary of five rows" = summary(lm(sat ~ frac, sat[1:5, ])),
  "summary of two rows" = summary(lm(sat ~ frac, sat[1:2, ])),
  "summary with zero weights" = summary(lm(sat ~ frac, sat, weights = thirds)),
  "extractAIC with zero weights" = extractAIC(lm(sat ~ frac, sat, weights = thirds)),
  "fstatistic" = summary(large)$fstatistic,
  "df" = summary(large)$df,
  "cov.unscaled" = summary(large)$cov.unscaled,
  "anova" = anova(lm(wage ~ educ * sex + sector, wages)),
  "nested anova" = anova(lm(sat ~ 1, sat), small, large),
  "confint" = confint(large),
  "one confint" = confint(large, 3, level = 0.995),
  "AIC" = c(AIC(large), AIC(large, k = 3), BIC(large), extractAIC(large, scale = 1000, k = 3)),
  "vif" = vif(lm(four, sat)),
  "gvif" = vif(lm(wage ~ educ + sector + age, wages)),
  "fitted" = head(fitted(lm(Salary ~ Hits, players))),
  "resid" = head(resid(lm(sat ~ frac, sat, weights = ratio), type = "pearson")),
  "predict" = predict(large, sat[1:2, ], se.fit = TRUE, interval = "pred"),
  "backward" = step(lm(wage ~ educ * sex + age + I(2 * age) + sector + south, wages))$anova[, -3],
  "both" = coef(step(lm(wage ~ 1, wages), ~ sex * educ + sector + age, k = log(534))),
  "by Cp" = step(lm(four, sat), list(lower = ~ ratio), scale = 1000, steps = 1)$anova,
  "long formula" = step(lm(Salary ~ ., na.omit(players)), steps = 1)$rank,
  "recoded" = step(lm(wage ~ race + sex + age - 1, wages), k = 100)$anova,
  "regsubsets" = regsubsets(four, sat, nvmax = 3, force.out = 4),
  "nbest" = summary(regsubsets(four, sat, nbest = 2)),
  "nbest fields" = fields(regsubsets(four, sat, nbest = 2)),
  "nbest coef" = coef(regsubsets(four, sat, nbest = 2), 4),
  "best only" = summary(regsubsets(four, sat, nbest = 2), all.best = FALSE, matrix.logical = TRUE)$outmat,
  "forced which" = summary(regsubsets(four, sat, force.in = 2, force.out = 1))$which,
  "forced fields" = fields(regsubsets(four, sat, force.in = 2, force.out = 1, method = "back")),
  "weighted fields" = fields(regsubsets(sat[2:5], sat$sat, thirds)),
  "fields without an intercept" = fields(regsubsets(sat[2:5], sat$sat, intercept = FALSE)),
  "dependent fields" = suppressWarnings(fields(regsubsets(sat ~ frac + ratio + I(2 * ratio), sat)))
)
out <- lapply(calls, function(call) I(capture.output(print(eval(call, globalenv())))))
out$versions <- as.list(sapply(c("base", "leaps", "car", "ISLR2", "mosaicData"), packageDescription, fields = "Version"))
json <- sapply(out, jsonlite::toJSON, auto_unbox = TRUE)
writeLines(c("{", paste0('"', names(json), '": ', json, collapse = ",\n"), "}"), "selection.json")
