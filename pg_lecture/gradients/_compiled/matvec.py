"""The network's vector-matrix product, computed in blocks of 32 columns.

At 30 units a layer, a BLAS call costs more than its arithmetic, and plain loops accumulate in
memory. This kernel accumulates in vector registers. LLVM adapts it to the processor.
"""

import math
from typing import Any

import numpy as np
from llvmlite import ir
from numba import extending, types
from numpy.typing import NDArray

from pg_lecture.gradients._compiled.jit import compile_inline, emit_item_pointer

type Singles = NDArray[np.float32]

intrinsic: Any = extending.intrinsic

LANES = 32
_VECTOR = ir.VectorType(ir.FloatType(), LANES)


def allocate_aligned(*shape: int) -> Singles:
    """Return a zero array aligned to 64 bytes, with its last axis padded to a multiple of LANES."""
    padded_shape = (*shape[:-1], -(-shape[-1] // LANES) * LANES)
    memory = np.zeros(math.prod(padded_shape) + 16, np.float32)
    start = -memory.ctypes.data % 64 // 4
    return memory[start : start - 16].reshape(padded_shape)


def matvec(out: Singles, vector: Singles, rows: int, matrix: Singles, floor: float) -> None:
    """Set out = max(vector[:rows] @ matrix[:rows], floor), for arrays from `allocate_aligned`."""
    out[: matrix.shape[1]] = np.maximum(vector[:rows] @ matrix[:rows], floor)


def _matvec_simd(out: Singles, vector: Singles, rows: int, matrix: Singles, floor: float) -> None:
    for j in range(0, matrix.shape[1], LANES):
        a = b = c = d = _create_zero_vector()  # four accumulators hide the addition's latency
        for i in range(0, rows - 3, 4):
            a = _add_row(a, vector[i], matrix, i, j)
            b = _add_row(b, vector[i + 1], matrix, i + 1, j)
            c = _add_row(c, vector[i + 2], matrix, i + 2, j)
            d = _add_row(d, vector[i + 3], matrix, i + 3, j)
        for i in range(rows - rows % 4, rows):
            a = _add_row(a, vector[i], matrix, i, j)
        _store_clamped(out, j, _add_vectors(_add_vectors(a, b), _add_vectors(c, d)), floor)


compile_inline(matvec, body=_matvec_simd)


class _VectorType(types.Type):
    """Numba's type for a vector of 32 floats."""


_VECTOR_TYPE = _VectorType("lanes")
extending.register_model(_VectorType)(
    lambda manager, numba_type: extending.models.PrimitiveModel(manager, numba_type, _VECTOR)
)


@intrinsic
def _create_zero_vector(typing: Any) -> Any:
    return _VECTOR_TYPE(), lambda *_: _VECTOR(None)


@intrinsic
def _add_vectors(typing: Any, left: Any, right: Any) -> Any:
    return _VECTOR_TYPE(left, right), lambda context, builder, _, values: builder.fadd(*values)


@intrinsic
def _add_row(typing: Any, total: Any, factor: Any, matrix: Any, i: Any, j: Any) -> Any:
    """Return total + factor · matrix[i, j : j + 32]."""

    def emit_code(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        row = builder.load(_emit_block_pointer(context, builder, matrix, *values[2:]), align=4)
        term = builder.fmul(_emit_broadcast(builder, values[1]), row, flags=["contract"])
        return builder.fadd(values[0], term, flags=["contract"])

    return _VECTOR_TYPE(total, types.float32, matrix, types.intp, types.intp), emit_code


@intrinsic
def _store_clamped(typing: Any, out: Any, j: Any, total: Any, floor: Any) -> Any:
    """Set out[j : j + 32] = max(total, floor), propagating NaN."""

    def emit_code(context: Any, builder: Any, signature: Any, values: Any) -> None:
        lanes, minimum = values[2], _emit_broadcast(builder, values[3])
        result = builder.select(builder.fcmp_ordered("<", lanes, minimum), minimum, lanes)
        builder.store(result, _emit_block_pointer(context, builder, out, *values[:2]), align=4)

    return types.void(out, types.intp, total, types.float32), emit_code


def _emit_block_pointer(context: Any, builder: Any, *array_and_index: Any) -> Any:
    pointer = emit_item_pointer(context, builder, *array_and_index)
    return builder.bitcast(pointer, _VECTOR.as_pointer())


def _emit_broadcast(builder: Any, scalar: Any) -> Any:
    vector = builder.insert_element(_VECTOR(None), scalar, ir.IntType(32)(0))
    return builder.shuffle_vector(vector, vector, ir.VectorType(ir.IntType(32), LANES)(None))
