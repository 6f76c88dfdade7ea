import json
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from numpy.testing import assert_allclose

import penreg
from penreg import DataError, PenregError, datasets, r
from penreg.r.objects import as_text

TEXTS = json.loads((Path(__file__).parent / "reference" / "components.json").read_text())["texts"]
SMALL = "sat ~ expend + ratio + salary + frac"
M = np.array([[1, -3], [4, 0], [2, 5]])


@pytest.fixture(scope="module")
def s():
    hitters, sat = r.na_omit(datasets.load("Hitters")), datasets.load("SAT")
    four = sat[["expend", "ratio", "salary", "frac"]]
    r.set_seed(1)
    return SimpleNamespace(
        hitters=hitters,
        sat=sat,
        four=four,
        fit=r.pcr("Salary ~ .", data=hitters, scale=True, validation="CV"),
        after=r.runif(1),
        part=r.plsr(SMALL, data=sat, validation="LOO"),
        half=r.plsr("Salary ~ .", 4, data=hitters, subset=range(130), scale=True),
        test=hitters.iloc[130:],
        axes=r.prcomp(four, scale=True),
    )


def segments(s, **options):
    return r.RMSEP(r.pcr(SMALL, data=s.sat, validation="CV", **options))


LINES = {
    "stream": lambda s: s.after,
    "summary": lambda s: r.summary(s.fit),
    "training": lambda s: r.summary(s.part, what="training"),
    "validation": lambda s: r.summary(s.part, what="validation", digits=6),
    "subset": lambda s: r.summary(s.half),
    "method": lambda s: r.summary(r.plsr(SMALL, data=s.sat, method="oscorespls")),
    "uncentred": lambda s: r.summary(
        r.pcr(SMALL, data=s.sat, center=False, scale=True, validation="LOO")
    ),
    "coef": lambda s: r.coef(s.part, 2, intercept=True),
    "scaled_coef": lambda s: r.coef(s.half, ncomp=[1, 2]),
    "predict": lambda s: r.predict(s.half, s.test[:3], ncomp=3),
    "predict_all": lambda s: r.predict(s.half, s.test[:2]),
    "predict_scores": lambda s: r.predict(s.half, s.test[:3], type="scores"),
    "rmsep": lambda s: r.RMSEP(s.fit),
    "msep": lambda s: r.MSEP(s.part, "all"),
    "r2": lambda s: r.R2(s.part),
    "r2_all": lambda s: r.R2(s.part, "all"),
    "test": lambda s: r.RMSEP(s.half, newdata=s.test),
    "test_r2": lambda s: r.R2(s.half, newdata=s.test, intercept=False),
    "explvar": lambda s: r.explvar(s.half),
    "onesigma": lambda s: [r.selectNcomp(fit, "onesigma") for fit in (s.fit, s.part)],
    "loadings": lambda s: s.part.loadings,
    "weights": lambda s: s.part.loading_weights,
    "signs": lambda s: s.fit.projection.iloc[:3, :6],
    "means": lambda s: s.half.Xmeans.to_numpy(),
    "press": lambda s: s.part.validation.PRESS.to_numpy(),
    "adj": lambda s: s.part.validation.adj.to_numpy(),
    "consecutive": lambda s: segments(s, segments=7, segment_type="consecutive"),
    "interleaved": lambda s: segments(s, segments=7, segment_type="interleaved"),
    "length": lambda s: segments(s, length_seg=10, segment_type="consecutive"),
    "supplied": lambda s: segments(s, segments=[range(10), range(10, 35), range(35, 50)]),
    "prcomp": lambda s: s.axes,
    "importance": lambda s: r.summary(s.axes),
    "rank": lambda s: r.summary(r.prcomp(s.four, rank_=2)),
    "tol": lambda s: r.summary(r.prcomp("~ expend + ratio + frac", s.sat, tol=0.05)),
    "prcomp_scale": lambda s: s.axes.scale,
    "prcomp_scores": lambda s: r.predict(s.axes, s.four[1:3]).to_numpy()[0],
    "svd": lambda s: r.svd(M),
}


@pytest.mark.parametrize("name", LINES)
def test_a_line_prints_what_r_prints(name, s):
    assert as_text(LINES[name](s)) == TEXTS[name]


def test_a_fit_prints_its_method_and_its_call(s):
    fit = r.pcr("sat ~ expend + frac", data=s.sat, validation="LOO")
    assert repr(fit) == TEXTS["print"]


def test_a_rank_is_a_number_that_prints_as_in_r():
    rank = r.rankMatrix(np.column_stack([M, M.sum(axis=1)]))
    assert rank == 2
    assert repr(rank) == TEXTS["rankMatrix"]


def test_exact_is_the_other_door_on_the_same_segments(s):
    ours = penreg.pcr("Salary ~ .", s.hitters, scale=True, seed=1)
    assert_allclose(s.fit.exact().params, ours.params)
    assert_allclose(s.fit.exact().rmsep, ours.rmsep)
    assert s.half.exact().ncomp == 4
    assert_allclose(s.axes.exact().loadings, penreg.pca(s.four, scale=True).loadings)


def test_new_rows_may_be_a_matrix_or_a_frame_in_any_column_order(s):
    x, y = r.model_matrix("Salary ~ .", s.hitters).iloc[:, 1:], s.hitters.Salary
    wanted = r.predict(s.fit, ncomp=5)
    for fit in s.fit, r.pcr("y ~ x", data={"x": x, "y": y}, scale=True):
        for new in x, x.to_numpy(), x.iloc[:, ::-1]:
            assert_allclose(r.predict(fit, new, ncomp=5), wanted)


def test_fitted_values_and_residuals_add_up_to_the_response(s):
    assert_allclose((r.fitted(s.part) + r.resid(s.part))[3], s.sat.sat)


def test_editing_a_field_leaves_the_fit_alone(s):
    fit = r.plsr(SMALL, data=s.sat, scale=True, validation="LOO")
    names = "coefficients loadings projection Xmeans Xvar Yloadings scale scores fitted_values"
    for name in names.split():
        before, given = repr(fit[name]), fit[name]
        given.iloc[:] = 0
        assert repr(fit[name]) == before


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda s: r.pcr(SMALL, data=s.sat, jackknife=True), "jackknife"),
        (lambda s: r.plsr(SMALL, data=s.sat, method="simpls"), "simpls"),
        (lambda s: r.pcr(SMALL, 5, data=s.sat), "at most 4"),
        (lambda s: r.pcr(SMALL, data=s.sat, segments=5), 'validation="CV"'),
        (lambda s: r.pcr(SMALL, s.sat), "data=frame"),
        (lambda s: segments(s, segments=[range(1, 26), range(26, 51)]), "from 0 to 49"),
        (lambda s: r.selectNcomp(s.fit), "onesigma"),
        (lambda s: r.selectNcomp(s.half, "onesigma"), "validation="),
        (lambda s: r.RMSEP(s.half, "CV"), "'train'"),
        (lambda s: r.coef(s.half, 5), "from 1 to 4"),
        (lambda s: r.explvar(s.axes), "pcr or plsr"),
        (lambda s: r.plot(s.fit, plottype="correlation"), "correlation"),
    ],
)
def test_what_cannot_be_done_is_refused_by_name(call, message, s):
    with pytest.raises((PenregError, TypeError), match=message):
        call(s)


@pytest.mark.parametrize("function", [r.prcomp, r.svd, r.rankMatrix])
def test_a_matrix_with_a_missing_value_is_refused(function, s):
    with pytest.raises(DataError, match="missing values, in ratio"):
        function(s.four.assign(ratio=s.four.ratio.shift()))


@pytest.mark.parametrize("kind", ["RMSEP", "MSEP", "R2"])
def test_validationplot_draws_the_estimates(kind, s):
    lines = r.validationplot(s.fit, kind, legendpos="topright").lines
    assert_allclose([line.get_ydata() for line in lines], getattr(r, kind)(s.fit).val)


def test_plot_shows_held_out_predictions_coefficients_scores_and_variances(s):
    assert_allclose(r.plot(s.part).lines[0].get_ydata(), s.part.validation.pred[4])
    assert_allclose(r.plot(s.part, "coefficients").lines[-1].get_ydata(), r.coef(s.part))
    assert_allclose(r.plot(s.fit, "scores").lines[-1].get_xydata(), s.fit.scores.iloc[:, :2])
    assert_allclose(r.plot(s.fit, "loadings").lines[-1].get_ydata(), s.fit.loadings["Comp 2"])
    assert_allclose([bar.get_height() for bar in r.plot(s.axes).patches], s.axes.sdev**2)
