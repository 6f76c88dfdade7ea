"""The moments of sparse rows, in time that follows their nonzero entries."""

import numpy as np

from penreg.core.moments import Moments
from penreg.core.rows import Rows

#: Sparse data with more columns than this is not worth a dense matrix of cross-products.
MOST_COLUMNS = 4000


def sparse_moments(rows: Rows) -> Moments:
    """What ``Moments.of`` finds, without making blocks of rows dense.

    A column that is mostly zeros has a mean no larger than its deviation, so centring its products
    afterwards loses nothing. The others, with the response, are first moved to one of their values.
    """
    from scipy import sparse

    kept = np.flatnonzero(rows.w)
    w, weight = rows.w[kept], float(rows.w.sum())
    table = sparse.csc_array(sparse.hstack([rows.x, sparse.csc_array(rows.target[:, None])]))[kept]
    origin = table[[w.argmax()]].toarray()[0] * (w @ (table != 0) > weight / 2)
    table = table - sparse.csc_array(np.ones((len(w), 1))) @ sparse.csc_array(origin[None])
    mean = w @ table / weight
    table = sparse.csc_array(table * np.sqrt(w)[:, None])
    cross = (table.T @ table).toarray(order="C")
    cross -= weight * mean[:, None] * mean
    return Moments(len(w), weight, origin + mean, cross)
