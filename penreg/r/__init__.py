"""R's names, defaults and printouts, so that one line of R becomes one line of Python.

Dots in names become underscores, and ``lambda`` becomes ``lambda_``.
"""

from penreg.r import glmnet_plot, glmnet_predict, leaps_methods, lm_summary  # noqa: F401  (register methods)
from penreg.r.decompositions import prcomp, rankMatrix, svd
from penreg.r.draws import rbinom, rnorm, runif, sample
from penreg.r.generics import coef, coefficients, fitted, plot, predict, resid, residuals, summary
from penreg.r.glmnet_cv import cv_glmnet
from penreg.r.glmnet_fit import glmnet
from penreg.r.leaps_fit import regsubsets
from penreg.r.lm_fit import lm
from penreg.r.lm_step import step
from penreg.r.lm_tables import AIC, BIC, anova, confint, extractAIC, rsquared, vif
from penreg.r.matrix import model_matrix
from penreg.r.pls_errors import MSEP, R2, RMSEP, explvar, selectNcomp
from penreg.r.pls_fit import pcr, plsr
from penreg.r.pls_plots import validationplot
from penreg.r.state import options, set_seed
from penreg.r.vectors import complement, na_omit, rep, scale, seq

__all__ = [
    "AIC",
    "BIC",
    "MSEP",
    "R2",
    "RMSEP",
    "anova",
    "coef",
    "coefficients",
    "complement",
    "confint",
    "cv_glmnet",
    "explvar",
    "extractAIC",
    "fitted",
    "glmnet",
    "lm",
    "model_matrix",
    "na_omit",
    "options",
    "pcr",
    "plot",
    "plsr",
    "prcomp",
    "predict",
    "rankMatrix",
    "rbinom",
    "regsubsets",
    "rep",
    "resid",
    "residuals",
    "rnorm",
    "rsquared",
    "runif",
    "sample",
    "scale",
    "selectNcomp",
    "seq",
    "set_seed",
    "step",
    "summary",
    "svd",
    "validationplot",
    "vif",
]
