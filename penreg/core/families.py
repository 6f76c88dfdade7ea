"""Response distributions: what ties a linear predictor to the response."""

from dataclasses import dataclass
from typing import ClassVar

from penreg.core.arrays import Floats


@dataclass(frozen=True)
class Family:
    """The gaussian family, and the base of the others."""

    name: ClassVar[str] = "gaussian"

    def mean(self, eta: Floats) -> Floats:
        """The inverse link."""
        return eta


GAUSSIAN = Family()
FAMILIES = {family.name: family for family in (GAUSSIAN,)}
