"""R's stepwise search over whole terms."""

from penreg.models.step.fitting import step

__all__ = ["step"]
