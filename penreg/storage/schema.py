"""Version 1 of the document, which docs/saving.md describes field by field.

Files outlive releases, so nothing here may be renamed, removed or given another meaning. A change
that an older reader could not ignore needs a new version, and a step that upgrades this one.
"""

import numpy as np

from penreg.storage.rules import (
    FLAG,
    LABEL,
    NUMBER,
    TEXT,
    Rule,
    array,
    either,
    many,
    maybe,
    one_of,
    position,
    positions,
    record,
    variant,
    whole,
)

VERSION = 1

_COUNT = whole()
_TEXTS, _NUMBERS, _LABELS = many(TEXT), many(NUMBER), many(LABEL)
_VALUE_KIND = one_of("number", "logical", "text", "factor")
_DEGREE = whole(0, 50)


def _floats(*axes: str | int) -> Rule:
    return array(np.float64, *axes)


_CONTRAST = record(
    kind=one_of("treatment", "sum", "helmert", "poly"),
    base=maybe(LABEL),
    numbered=FLAG,
    max_columns=maybe(_COUNT),
)
_FACTOR = record(
    "sources",
    sources=many(LABEL, "sources"),
    targets=many(whole(-1), "sources"),
    missing_target=whole(-1),
    levels=_LABELS,
    ordered=FLAG,
    closed=FLAG,
    contrast=maybe(_CONTRAST),
)
_CONSTANT = record(type=_VALUE_KIND, values=_NUMBERS, levels=_LABELS, integer=FLAG)
_RECURRENCE = record(centre=NUMBER, shifts=_NUMBERS, norms=_NUMBERS)
_STATE = variant(
    "kind",
    {
        "summary": _CONSTANT,
        "outside": _CONSTANT,
        "unrepeatable": record(),
        "scale": record("width", centres=many(NUMBER, "width"), divisors=many(NUMBER, "width")),
        "poly": record(degree=_DEGREE, recurrences=maybe(many(_RECURRENCE))),
        "bs": record(knots=_NUMBERS, degree=_DEGREE, intercept=FLAG),
        "ns": record(knots=_NUMBERS, intercept=FLAG),
        "factor": _FACTOR,
        "interaction": record(
            crossed=many(_LABELS), separator=TEXT, lexical=FLAG, used=maybe(_LABELS)
        ),
        "cut": record(breaks=_NUMBERS, include_lowest=FLAG, right=FLAG, factor=maybe(_FACTOR)),
    },
)
_DESIGN = record(
    formula=maybe(TEXT),
    response=TEXT,
    names=many(TEXT, "p"),
    intercept=FLAG,
    classes=maybe(many(LABEL, "classes")),
    terms=many(
        record(
            label=TEXT,
            variables=_TEXTS,
            start=position("p", end=True),
            stop=position("p", end=True),
            every_level=_TEXTS,
        )
    ),
    variables=many(
        record(label=TEXT, source=TEXT, suffixes=_TEXTS, levels=_LABELS, contrast=maybe(_CONTRAST))
    ),
    inputs=many(
        record(
            name=TEXT,
            type=_VALUE_KIND,
            levels=_LABELS,
            ordered=FLAG,
            width=maybe(_COUNT),
            names=_TEXTS,
        )
    ),
    learned=many(record(expression=TEXT, state=_STATE)),
    offsets=_TEXTS,
    needs_offset=FLAG,
    match_by_name=FLAG,
    sparse=FLAG,
    functions=_TEXTS,
)
_ROWS = record(
    given=_COUNT,
    used=_COUNT,
    outside_subset=_COUNT,
    incomplete=_COUNT,
    weightless=_COUNT,
    missing=many(record(name=TEXT, count=_COUNT)),
    log_weights=NUMBER,
    notes=_TEXTS,
)


def _path(points: str | int, tuning: type, *classes: str, used: str = "used") -> Rule:
    return record(
        "used",
        tuning=array(tuning, points),
        intercepts=_floats(points, *classes),
        columns=positions(used, "p"),
        coefficients=_floats(used, points, *classes),
        deviance=_floats(points),
        null_deviance=NUMBER,
        df=maybe(either(array(np.int64, points), _floats(points))),
        ended=TEXT,
        unsolved=_NUMBERS,
    )


_VALIDATION = record(
    measure=TEXT,
    label=TEXT,
    larger_is_better=FLAG,
    folds=_COUNT,
    mean=_floats("points"),
    se=_floats("points"),
    unsolved=FLAG,
)


def _penalized(*classes: str) -> Rule:
    roc = record("steps", false=_floats("steps"), true=_floats("steps"), area=NUMBER)
    return record(
        l1_ratio=NUMBER,
        standardize=FLAG,
        penalty_factors=maybe(_floats("p")),
        lower=maybe(_floats("p")),
        upper=maybe(_floats("p")),
        default_grid=FLAG,
        deviations=_floats("p"),
        relaxed=FLAG,
        blends=many(
            record(
                gamma=NUMBER,
                path=_path("points", np.float64, *classes),
                validation=maybe(_VALIDATION),
                effective_df=maybe(_floats("points")),
            ),
            "blends",
        ),
        blend=position("blends"),
        chosen=maybe(record(path=_path(1, np.float64, *classes), effective_df=maybe(_floats(1)))),
        choice=one_of("", "min", "1se"),
        choices=many(
            record(
                name=one_of("min", "1se"),
                blend=position("blends"),
                point=position("points"),
                roc=maybe(roc),
            )
        ),
        mixes=many(record(l1_ratio=NUMBER, lam=NUMBER, mean=NUMBER, se=NUMBER, nonzero=_COUNT)),
        unrelaxed=_NUMBERS,
        separating=_NUMBERS,
        folds_unsolved=FLAG,
        saturated_loglik=NUMBER,
        error_variance=maybe(NUMBER),
    )


_PENALIZED = variant(
    "family",
    dict.fromkeys(["gaussian", "binomial", "poisson"], _penalized())
    | {"multinomial": _penalized("classes")},
)
_LINEAR = record(
    path=_path(1, np.int64, used="rank"),
    constant=positions("constant", "p"),
    intercept_error=maybe(NUMBER),
    standard_errors=_floats("rank"),
    effects=_floats("rank"),
    df_resid=_COUNT,
    count=_COUNT,
    weight=NUMBER,
    residual_tests=maybe(
        record(
            omnibus=NUMBER,
            omnibus_p=NUMBER,
            skew=NUMBER,
            kurtosis=NUMBER,
            durbin_watson=NUMBER,
            jarque_bera=NUMBER,
            jarque_bera_p=NUMBER,
        )
    ),
    criterion=TEXT,
    steps=many(record(change=TEXT, df_resid=_COUNT, rss=NUMBER, score=NUMBER)),
    cross_products=maybe(
        record(
            means=_floats("p"),
            response_mean=NUMBER,
            root=_floats("height", "p"),
            response_root=_floats("height"),
            factor=_floats("rank", "rank"),
            aliases=_floats("rank", "aliased"),
        )
    ),
)
_SUBSET = record(
    method=TEXT,
    path=_path("points", np.int64),
    validation=maybe(_VALIDATION),
    point=position("points"),
    choice=one_of("", "bic", "cp", "aic", "adjr2", "min", "1se"),
    members=array(np.bool_, "points", "p"),
    forced=positions("forced", "p"),
    constant=positions("constant", "p"),
    dependent=positions("dependent", "p"),
    rank=_COUNT,
    error_variance=NUMBER,
)
_COMPONENTS = record(
    score_squares=_floats("k"),
    x_squares=_floats("k"),
    slopes=_floats("k"),
    x_total=NUMBER,
    y_total=NUMBER,
    weight=NUMBER,
    constant=positions("constant", "p"),
    directions=maybe(
        record(
            centres=_floats("p"),
            response_centre=NUMBER,
            multipliers=_floats("p"),
            projection=_floats("p", "k"),
            loadings=_floats("p", "k"),
        )
    ),
)
_REGRESSION = record(
    method=one_of("pcr", "plsr"),
    components=_COMPONENTS,
    path=_path("points", np.int64),
    validation=maybe(_VALIDATION),
    adjusted_msep=maybe(_floats("points")),
    segments=TEXT,
    point=maybe(position("points")),
    response_variance=NUMBER,
    ncomp_asked=_COUNT,
    ncomp_possible=_COUNT,
    error_variance=maybe(NUMBER),
)
_PCA = record(components=_COMPONENTS, axis_squares=_floats("rank"))
_COMPARISON = record(
    outer_folds=_COUNT,
    inner_folds=_COUNT,
    choice=one_of("min", "1se"),
    methods=many(
        record(
            label=TEXT, unit=TEXT, note=TEXT, mse=NUMBER, se=NUMBER, excess_se=NUMBER, size=NUMBER
        )
    ),
)

MODEL = variant(
    "kind",
    {
        kind: record(design=_DESIGN, rows=_ROWS, fit=fit)
        for kind, fit in {
            "penalized": _PENALIZED,
            "linear": _LINEAR,
            "subset": _SUBSET,
            "component_regression": _REGRESSION,
            "pca": _PCA,
            "comparison": _COMPARISON,
        }.items()
    },
)
