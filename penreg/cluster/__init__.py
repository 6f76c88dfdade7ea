"""A Dask frame, made into a `DesignSpec` and `Moments`; and lazy results for its rows.

Importing this imports Dask, so do it only once a Dask frame has been seen.
"""

from penreg.cluster.lazy import by_partition
from penreg.cluster.totals import Deal, Reading

__all__ = ["Deal", "Reading", "by_partition"]
