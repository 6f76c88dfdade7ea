"""A least-squares fit as statsmodels' own results."""

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from penreg.core.errors import PenregError

if TYPE_CHECKING:
    from penreg.models.lm.results import LinearResults


def as_statsmodels(fit: "LinearResults") -> Any:
    """statsmodels judges the rank without scaling the columns, so it is handed our solution."""
    from statsmodels.regression import linear_model as theirs

    design = fit.training.needed("to_statsmodels()")
    rows, intercept, params = design.verified(), design.spec.intercept, fit.params
    used, estimated = rows.w > 0, params.notna().to_numpy()
    if not estimated.any():
        raise PenregError("statsmodels cannot hold a model without coefficients.")
    x = np.column_stack([np.ones((len(used), int(intercept))), rows.x])[np.ix_(used, estimated)]
    index = design.labels[used]
    exog = pd.DataFrame(x, index, params.index[estimated])
    endog = pd.Series(rows.target[used], index, name=design.spec.response)
    if rows.weights is None:
        model, kind = theirs.OLS(endog, exog, hasconst=intercept), theirs.OLSResults
    else:
        model = theirs.WLS(endog, exog, rows.weights[used], hasconst=intercept)
        kind = theirs.RegressionResults
    root = fit.covariance_root[estimated]
    model.df_model, model.df_resid, model.rank = fit.df_model, fit.df_resid, len(root)
    model.normalized_cov_params, model.pinv_wexog = root @ root.T, root @ (model.wexog @ root).T
    results = kind(model, params.to_numpy()[estimated], model.normalized_cov_params, use_t=True)
    return theirs.RegressionResultsWrapper(results)
