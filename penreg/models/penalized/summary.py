"""The summary of a penalised fit, and its one-line form."""

from typing import TYPE_CHECKING, Any

import numpy as np

from penreg.core.arrays import Floats, Ints
from penreg.core.families import BINOMIAL, GAUSSIAN, MULTINOMIAL
from penreg.report.summary import Summary
from penreg.report.tables import Column, Table, shown

if TYPE_CHECKING:
    from penreg.models.penalized.results import PenalizedResults

#: How many of its lambdas a path without a choice shows.
_PATH_ROWS = 12


def summarise(fit: "PenalizedResults", most: int) -> Summary:
    """The facts, the choices, any mixes, and at most `most` slopes."""
    models = {choice.name: fit.at(choice.name) for choice in fit.choices}
    if fit.point and not fit.choice:
        models["chosen"] = fit
    tables = [_mixes(fit)] if fit.mix_scores else []
    if fit.choices:
        tables.append(_choices(fit, models))
    tables += _coefficients(fit, models, most) if models else [_path(fit)]
    return Summary(f"{method(fit)} Regression Results".title(), _facts(fit), tables, fit.notes)


def one_line(fit: "PenalizedResults") -> str:
    """The model, and where on its path the result stands."""
    spec, path = fit.training.spec, fit.solution
    model = " ".join((spec.formula or spec.response).split())
    parts = [] if fit.family == GAUSSIAN else [fit.family.name]
    parts += [f"l1_ratio={fit.l1_ratio:g}"] * (0 < fit.l1_ratio < 1)
    if fit.point is None:
        parts.append(f"{len(path)} lambdas from {path.tuning[0]:.4g} to {path.tuning[-1]:.4g}")
    else:
        parts.append(f"lambda={fit.lam:.4g}" + f" ({fit.choice})" * bool(fit.choice))
        parts += [f"gamma={fit.gamma:g}"] * bool(fit.relaxation)
        parts.append(f"{fit.point.nonzero[0]:,} of {path.width:,} nonzero")
        parts.append(f"{'R²' if fit.family == GAUSSIAN else 'explained'}={fit.rsquared:.3f}")
    model = model if len(model) <= 40 else f"{model[:37]}..."
    return f"<{method(fit)} {model}: {', '.join(parts)}>"


def method(fit: "PenalizedResults") -> str:
    """The method's name, in lower case."""
    name = {0.0: "ridge", 1.0: "lasso"}.get(fit.l1_ratio, "elastic net")
    return "relaxed " * bool(fit.relaxation) + ("elastic net" if fit.mix_scores else name)


def explained_name(fit: "PenalizedResults") -> str:
    """What the share of the null deviance is called."""
    return "R²" if fit.family == GAUSSIAN else "Explained deviance"


def _facts(fit: "PenalizedResults") -> list[tuple[str, Any]]:
    spec, validation = fit.training.spec, fit.validation
    facts = [*fit.training.facts(), ("Columns", fit.solution.width), ("Family", fit.family.name)]
    if fit.family == BINOMIAL and spec.classes:
        facts.append(("Event", f"{spec.classes[1]} (against {spec.classes[0]})"))
    if fit.family == MULTINOMIAL and spec.classes:
        facts.append(("Classes", len(spec.classes)))
    if method(fit).endswith("net"):
        facts.append(("L1 ratio", f"{fit.l1_ratio:g}"))
    facts += [("Standardised", "no")] * (not fit.penalty.standardize)
    if validation:
        each = validation.n_folds == fit.nobs
        facts.append(("Validation", "leave-one-out" if each else f"{validation.n_folds:,}-fold"))
        facts.append(("Measure", validation.label))
    if fit.point:
        facts.append(("Lambda", f"{fit.lam:.4g}" + f" ({fit.choice})" * bool(fit.choice)))
        facts += [("Gamma", f"{fit.gamma:g}")] * bool(fit.relaxation)
        facts += [] if fit.choices else [("Nonzero", fit.point.nonzero[0])]
        facts.append((explained_name(fit), fit.rsquared))
    return facts


def _lambda_column(values: Any) -> Column:
    return Column("Lambda", values, [f"{lam:#.4g}".removesuffix(".") for lam in values])


def _size_columns(fit: "PenalizedResults", nonzero: Any, df: Any, explained: Any) -> list[Column]:
    """Ridge keeps every column, so its size shows only in the degrees of freedom."""
    columns = [Column("Nonzero", nonzero)]
    if df is not None:
        columns.append(Column("Df", df, [f"{value:.2f}" for value in df]))
    return [*columns, Column("R²" if fit.family == GAUSSIAN else "Explained", explained)]


def _score_heads(fit: "PenalizedResults") -> tuple[str, str]:
    assert fit.validation
    return "CV AUC" if fit.validation.larger_is_better else "CV error", "Std. error"


def _choices(fit: "PenalizedResults", models: dict[str, "PenalizedResults"]) -> Table:
    each = list(models.values())
    points = [model.chosen for model in each]
    columns = [_lambda_column([model.lam for model in each])]
    if fit.relaxation:
        gammas = [model.gamma for model in each]
        columns.append(Column("Gamma", gammas, [f"{gamma:g}" for gamma in gammas]))
    scores = zip(*map(_score, each), strict=True)
    columns += [Column(*pair) for pair in zip(_score_heads(fit), scores, strict=True)]
    df = [point.df[0] for point in points if point.df is not None]
    sizes = [point.nonzero[0] for point in points], df if len(df) == len(points) else None
    columns += _size_columns(fit, *sizes, [model.rsquared for model in each])
    return Table(list(models), columns, corner="Choice")


def _score(model: "PenalizedResults") -> tuple[float | None, float | None]:
    """The held-out mean and its standard error, which a lambda off the grid lacks."""
    assert model.validation
    at = np.flatnonzero(model.solution.tuning == model.lam)
    return (model.validation.mean[at[0]], model.validation.se[at[0]]) if len(at) else (None, None)


def _mixes(fit: "PenalizedResults") -> Table:
    scores, (mean, se) = fit.mix_scores, _score_heads(fit)
    columns = [
        _lambda_column([score.lam for score in scores]),
        Column(mean, [score.mean for score in scores]),
        Column(se, [score.se for score in scores]),
        Column("Nonzero", [score.nonzero for score in scores]),
    ]
    rows = [f"{s.l1_ratio:g}" + " (best)" * (s.l1_ratio == fit.l1_ratio) for s in scores]
    return Table(rows, columns, "Each mix at its best lambda", "L1 ratio")


def _path(fit: "PenalizedResults") -> Table:
    count = len(fit.solution)
    at = np.unique(np.linspace(0, count - 1, _PATH_ROWS).round().astype(np.intp))
    path = fit.solution.select(at)
    sizes = _size_columns(fit, path.nonzero, path.df, path.explained)
    title = f"{len(at)} of the {count:,} lambdas" * (len(at) < count)
    return Table(at + 1, [_lambda_column(path.tuning), *sizes], title, "Step")


def _coefficients(
    fit: "PenalizedResults", models: dict[str, "PenalizedResults"], most: int
) -> list[Table]:
    """One table with a column a choice; for several classes, one a choice with a column a class."""
    spec = fit.training.spec
    first = int(spec.intercept)
    values = np.stack([fit.parameters_of(model.chosen)[0] for model in models.values()], axis=1)
    assert fit.solution.deviations is not None
    slopes, cut = _slopes_shown(values[first:], fit.solution.deviations, most)
    rows = ["(Intercept)"] * first + [spec.names[j] for j in slopes]
    values = values[np.concatenate([np.arange(first), first + slopes])]
    if values.ndim == 2:
        heads = list(models) if fit.choices else ["coef"]
        return [Table(rows, _dotted(heads, values), f"Coefficients{cut}")]
    classes = [str(label) for label in spec.classes or ()]
    titles = [f" at {name}" * bool(fit.choices) for name in models]
    return [
        Table(rows, _dotted(classes, values[:, k]), f"Coefficients{title}{cut}")
        for k, title in enumerate(titles)
    ]


def _slopes_shown(slopes: Floats, deviations: Floats, most: int) -> tuple[Ints, str]:
    """The positions to show, in the model's order, and a clause on the rest."""
    p = len(slopes)
    if p <= most:
        return np.arange(p), ""
    size = np.abs(slopes).reshape(p, -1).max(axis=1) * deviations
    used = np.flatnonzero(size)
    if len(used) <= most:
        return used, f" (the other {p - len(used):,} are zero)"
    largest = used[np.argsort(-size[used], kind="stable")[:most]]
    return np.sort(largest), f" (of {len(used):,} nonzero, the {most:,} largest once standardised)"


def _dotted(heads: list[str], values: Floats) -> list[Column]:
    return [
        Column(head, column, [shown(value) if value else "." for value in column])
        for head, column in zip(heads, values.T.tolist(), strict=True)
    ]
