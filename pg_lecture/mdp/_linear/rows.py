"""Row selection and matrix-vector products for CSR matrices, without SciPy's argument checks.

On a thousand states, the checks in `matrix[rows]` and `matrix @ x` take longer than the arithmetic.
This is the only module that calls SciPy's private routines.
"""

import numpy as np
from scipy import sparse
from scipy.sparse._sparsetools import csr_matvec, csr_row_index

from pg_lecture.validation import Floats, Integers


class Rows:
    """A copy of `factor * matrix[rows]`, for a CSR matrix."""

    def __init__(self, matrix: sparse.csr_array, rows: Integers, factor: float = 1) -> None:
        self._matrix, self._factor = matrix, factor
        self._copy_rows(rows)

    def add_product(self, x: Floats, total: Floats) -> Floats:
        """Add the product with x to `total`, in place, and return it."""
        csr_matvec(len(total), len(x), self._indptr, self._indices, self._data, x, total)
        return total

    def replace_rows(self, rows: Integers, changed: Integers) -> None:
        """Select `rows`, which differ from the current selection only at the indices `changed`."""
        if len(changed) < len(rows) / 4 and len(self._data) > 5000:
            new = Rows(self._matrix, rows.take(changed), self._factor)
            if not np.count_nonzero(new._lengths != self._lengths.take(changed)):
                shifts = (self._indptr.take(changed) - new._indptr[:-1]).repeat(new._lengths)
                positions = shifts + np.arange(len(shifts))
                self._indices[positions], self._data[positions] = new._indices, new._data
                return
        self._copy_rows(rows)

    def _copy_rows(self, rows: Integers) -> None:
        matrix, dtype = self._matrix, self._matrix.indptr.dtype
        self._lengths = matrix.indptr[1:].take(rows) - matrix.indptr.take(rows)
        self._indptr = np.zeros(len(rows) + 1, dtype)
        np.add.accumulate(self._lengths, out=self._indptr[1:])
        size = self._indptr.item(-1)
        self._indices, self._data = np.empty(size, dtype), np.empty(size)
        source = matrix.indptr, matrix.indices, matrix.data
        csr_row_index(len(rows), rows.astype(dtype), *source, self._indices, self._data)
        if self._factor != 1:
            self._data *= self._factor
