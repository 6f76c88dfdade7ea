"""Principal component regression and partial least squares."""

from penreg.models.components.model import PCR, PLSR, fit_components, pcr, plsr
from penreg.models.components.results import ComponentResults

__all__ = ["PCR", "PLSR", "ComponentResults", "fit_components", "pcr", "plsr"]
