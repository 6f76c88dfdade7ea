"""`pcr`, `plsr`, `pca` and `compare`, against R's pls package, ikpls and ``prcomp``."""

from contextlib import redirect_stdout

import numpy as np

import penreg
from benchmarks import data
from benchmarks.harness import FASTEST, Case, workload
from benchmarks.peers import in_python, in_r
from penreg import datasets, r

MODELS = {"pcr": penreg.PCR, "plsr": penreg.PLSR}


def same_errors(errors, answers):
    """`errors` are the validation errors from one component upward."""
    for name, theirs in answers.items():
        assert np.allclose(errors, theirs, rtol=1e-7, atol=0), f"the errors differ from {name}'s"


def in_pls(method, x, y, ncomp, scale, cv):
    validation = "LOO" if cv == "loo" else "CV"
    return in_r(
        "pls",
        f"set.seed(1); {method}(y ~ x, ncomp, scale = scaled, validation = '{validation}')",
        setup="library(pls)",
        answer="unname(MSEP(result)$val[1, 1, -1])",
        x=x,
        y=y,
        ncomp=ncomp,
        scaled=scale,
    )


def in_ikpls(x, y, ncomp, scale, folds):
    """Its fast cross-validation and a fit to all the rows, by the algorithm for this shape."""

    def call(x=x, y=y, ncomp=ncomp, folds=folds):
        from ikpls.fast_cross_validation.numpy import PLS as Folded
        from ikpls.numpy import PLS

        def squares(held_out, predicted):
            return ((held_out - predicted) ** 2).sum(axis=(1, 2))

        options = {"algorithm": 1 + (len(x) > x.shape[1]), "scale_X": scale, "scale_Y": False}
        PLS(**options).fit(x, y, ncomp)
        with redirect_stdout(None):
            errors = Folded(**options).cross_validate(x, y, ncomp, folds, squares, None, 1, 0)
        return sum(errors.values()) / len(y)

    def warm():
        call(x[:20, :5], y[:20], 2, np.arange(20) % 2)

    return in_python("ikpls", call, needs="ikpls", warm=warm)


def race(method, x, y, ncomp, *, scale=False, cv=10, least=2, label=""):
    """`least` is the target against pls."""
    model = MODELS[method](y, x, ncomp=ncomp, scale=scale)
    folds = model.fit(cv).folds.to_numpy()
    peers = [in_pls(method, x, y, ncomp, scale, cv)]
    if method == "plsr":
        peers.insert(0, in_ikpls(x, y, ncomp, scale, folds))
    targets = {peer.name: 2 for peer in peers} | {"pls": least}

    def check(fit, answers):
        same_errors(fit.msep.CV[1:], answers)

    return Case(lambda: model.fit(cv), check, peers, targets, label=label or method)


@workload("components 5,000 x 200, 10-fold")
def tall():
    x, y = data.regression(5_000, 200)
    frame = data.frame(x, y)
    for method, ncomp in ("pcr", 200), ("plsr", 30):
        case = race(method, x, y, ncomp, least=30)
        yield case
        ours, theirs = getattr(penreg, method), getattr(r, method)

        def as_r(theirs=theirs, ncomp=ncomp):
            r.set_seed(1)
            return theirs("y ~ x", ncomp, {"x": x, "y": y}, validation="CV").exact()

        def by_formula(ours=ours, ncomp=ncomp):
            return ours("y ~ .", frame, ncomp=ncomp)

        yield Case(by_formula, case.check, case.peers, case.targets, label=f"{method}, formula")
        yield Case(as_r, case.check, case.peers[-1:], {"pls": 30}, label=f"r.{method}")


@workload("components 400 x 40, leave-one-out")
def one_out():
    x, y = data.regression(400, 40)
    for method in MODELS:
        yield race(method, x, y, 20, scale=True, cv="loo")


@workload("components 60 x 400 spectra, leave-one-out")
def spectra():
    x = data.predictors(60, 400, 0.99, chain=True)
    for method in MODELS:
        yield race(method, x, data.response(x), 15, cv="loo")


@workload("components 100 x 4,000, 10-fold")
def wide():
    x, y = data.regression(100, 4_000)
    yield race("pcr", x, y, 20)
    yield race("plsr", x, y, 10)
    yield race("plsr", x, y, 10, scale=True, label="plsr, scaled")


@workload("pcr of Hitters, with its summary")
def course():
    hitters = datasets.load("Hitters").dropna()
    code = "set.seed(1); f <- pcr(Salary ~ ., data = d, scale = TRUE, validation = 'CV')"
    answer = "paste(capture.output(summary(f)), collapse = '\\n')"
    pls = in_r("pls", f"{code}; summary(f)", setup="library(pls)", answer=answer, d=hitters)

    def check(text, answers):
        assert all(text == theirs for theirs in answers.values()), "the text differs"

    def call():
        return penreg.pcr("Salary ~ .", hitters, scale=True).summary().as_text()

    yield Case(call, check, [pls], {"pls": 1})


def against_prcomp(n, p):
    x = data.predictors(n, p)

    def in_sklearn():
        from sklearn.decomposition import PCA

        model = PCA()
        model.fit_transform(x)
        return np.sqrt(model.explained_variance_)

    def call():
        fit = penreg.pca(x)
        return fit.sdev, fit.scores

    def check(result, answers):
        for name, theirs in answers.items():
            assert np.allclose(result[0], theirs, rtol=1e-8), f"the deviations differ from {name}'s"

    peers = [
        in_python("scikit-learn", in_sklearn, needs="sklearn", warm=in_sklearn),
        in_r("prcomp", "prcomp(x)", answer="result$sdev", x=x),
    ]
    return Case(call, check, peers, {"prcomp": 2, FASTEST: 2}, label=f"{n:,} x {p:,}")


@workload("pca with scores")
def axes():
    yield against_prcomp(10_000, 100)
    yield against_prcomp(100, 10_000)


NESTED = """
x <- model.matrix(Salary ~ ., d)[, -1]; y <- d$Salary
dealt <- function(n) { set.seed(1); sample(rep(1:10, length = n)) }
outer <- dealt(nrow(x))
rowSums(sapply(1:10, function(k) {
  a <- x[outer != k, ]; b <- y[outer != k]; new <- x[outer == k, ]; inner <- dealt(nrow(a))
  shrunk <- function(mix) predict(cv.glmnet(a, b, alpha = mix, foldid = inner), new, "lambda.min")
  components <- function(method) {
    fit <- mvr(b ~ a, method = method, scale = TRUE, validation = "CV",
               segments = unname(split(seq_along(b), inner)))
    drop(predict(fit, new, ncomp = which.min(fit$validation$PRESS)))
  }
  predicted <- cbind(shrunk(0), shrunk(1), components("svdpc"), components("kernelpls"))
  unname(colSums((y[outer == k] - predicted)^2))
})) / length(y)
"""


@workload("compare on Hitters")
def nested():
    hitters, names = datasets.load("Hitters").dropna(), ["ridge", "lasso", "pcr", "plsr"]
    loop = in_r("R", NESTED, setup="library(glmnet); library(pls)", answer="result", d=hitters)

    def check(found, answers):
        # glmnet stops short of the optimum, so only the last two can agree closely.
        for theirs in answers.values():
            gaps = np.abs(found.table.mse[names] / theirs - 1)
            assert (gaps < [0.02, 0.02, 1e-7, 1e-7]).all(), "the errors differ"

    yield Case(lambda: penreg.compare("Salary ~ .", hitters, names), check, [loop], {"R": 2})
