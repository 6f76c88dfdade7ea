# Writes components.json: what R prints for each line. test_components.py has the same lines.
library(pls, warn.conflicts = FALSE)
hitters <- na.omit(ISLR2::Hitters)
sat <- data <- mosaicData::SAT
four <- sat[c("expend", "ratio", "salary", "frac")]
small <- sat ~ expend + ratio + salary + frac
set.seed(1)
fit <- pcr(Salary ~ ., data = hitters, scale = TRUE, validation = "CV")
after <- runif(1)
part <- plsr(small, data = sat, validation = "LOO")
half <- plsr(Salary ~ ., 4, data = hitters, subset = 1:130, scale = TRUE)
test <- hitters[131:263, ]
axes <- prcomp(four, scale = TRUE)
m <- matrix(c(1, 4, 2, -3, 0, 5), 3)
segments <- function(...) RMSEP(pcr(small, data = sat, validation = "CV", ...))

lines <- alist(
  stream = after,
  summary = summary(fit),
  training = summary(part, what = "training"),
  validation = summary(part, what = "validation", digits = 6),
  subset = summary(half),
  method = summary(plsr(small, data = sat, method = "oscorespls")),
  uncentred = summary(pcr(small, data = sat, center = FALSE, scale = TRUE, validation = "LOO")),
  print = pcr(sat ~ expend + frac, data = data, validation = "LOO"),
  coef = coef(part, 2, intercept = TRUE),
  scaled_coef = coef(half, ncomp = 1:2),
  predict = predict(half, test[1:3, ], ncomp = 3),
  predict_all = predict(half, test[1:2, ]),
  predict_scores = predict(half, test[1:3, ], type = "scores"),
  rmsep = RMSEP(fit),
  msep = MSEP(part, "all"),
  r2 = R2(part),
  r2_all = R2(part, "all"),
  test = RMSEP(half, newdata = test),
  test_r2 = R2(half, newdata = test, intercept = FALSE),
  explvar = explvar(half),
  onesigma = c(selectNcomp(fit, "onesigma"), selectNcomp(part, "onesigma")),
  loadings = loadings(part),
  weights = loading.weights(part),
  signs = fit$projection[1:3, 1:6],
  means = half$Xmeans,
  press = unname(part$validation$PRESS[1, ]),
  adj = unname(part$validation$adj[1, ]),
  consecutive = segments(segments = 7, segment.type = "consecutive"),
  interleaved = segments(segments = 7, segment.type = "interleaved"),
  length = segments(length.seg = 10, segment.type = "consecutive"),
  supplied = segments(segments = list(1:10, 11:35, 36:50)),
  prcomp = axes,
  importance = summary(axes),
  rank = summary(prcomp(four, rank. = 2)),
  tol = summary(prcomp(~ expend + ratio + frac, sat, tol = 0.05)),
  prcomp_scale = axes$scale,
  prcomp_scores = unname(predict(axes, four[2:3, ])[1, ]),
  svd = svd(m),
  rankMatrix = Matrix::rankMatrix(cbind(m, m[, 1] + m[, 2]))
)
texts <- lapply(lines, function(line) paste(capture.output(eval(line)), collapse = "\n"))
versions <- list(R = format(getRversion()), pls = format(packageVersion("pls")),
                 Matrix = format(packageVersion("Matrix")))
jsonlite::write_json(list(versions = versions, texts = texts), "components.json",
                     auto_unbox = TRUE, pretty = TRUE)
