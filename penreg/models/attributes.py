"""An AttributeError that gives our name for another tool's attribute."""

from typing import TYPE_CHECKING, Any

#: Our attributes, each with its spellings in R, statsmodels and scikit-learn.
_SPELLINGS = {
    "params": "coef coef_ coefs coefficients beta intercept intercept_",
    "resid": "residuals",
    "fittedvalues": "fitted fitted_values",
    "rsquared": "r_squared r2 score",
    "rsquared_adj": "adj_r_squared",
    "lam": "lambda_ alpha alpha_",
    "cv": "cvm cvsd mse_path_",
    "conf_int": "confint",
    "cov_params": "vcov",
    "scale": "mse_resid",
    "summary": "summary2",
    "loadings": "rotation components_",
    "explained_variance": "explvar",
    "importance": "explained_variance explained_variance_ratio_",
    "transform": "predict",
    "fit": "fit_regularized",
}
_INFERENCE = "bse tvalues pvalues conf_int confint cov_params fvalue f_pvalue"
_STATSMODELS = (
    "model get_prediction get_influence get_robustcov_results outlier_test t_test f_test "
    "wald_test compare_f_test HC0_se HC1_se HC2_se HC3_se resid_pearson ess mse_model mse_total"
)


class Signposted:
    """A model or result that says what to use for an attribute that it lacks."""

    # Hidden from type checkers, which would otherwise accept every misspelt attribute.
    if not TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any:
            if not name.startswith("_") and (advice := self._signpost(name)):
                raise AttributeError(f"{type(self).__name__} has no attribute {name!r}. {advice}")
            return object.__getattribute__(self, name)

    def _signpost(self, name: str) -> str:
        kind = type(self)
        if hasattr(kind, name):
            return ""
        for ours, spellings in _SPELLINGS.items():
            if name in spellings.split() and hasattr(kind, ours):
                return f"Here it is called {ours!r}."
        if hasattr(kind, "fit"):
            of_results = name in ("params", "summary", "predict", "plot", "coef_", "save")
            return "fit() returns a result, which has the estimates." if of_results else ""
        if name in ("fit", "fit_regularized"):
            return "It is already fitted: leave out .fit()."
        if name in _STATSMODELS.split() and hasattr(kind, "to_statsmodels"):
            return f"Use to_statsmodels().{name}."
        if name in _INFERENCE.split() and hasattr(kind, "at"):
            return (
                "The usual tests and intervals do not hold for a model that was selected or "
                "shrunk on the same rows. lm has them, for a model chosen beforehand."
            )
        return ""
