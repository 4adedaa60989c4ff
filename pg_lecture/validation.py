"""Argument validation for public calls.

Each function takes the parameter's `name` and its value, and returns the converted value or raises
a ValueError that names the parameter.
"""

import math
from numbers import Integral, Real

import numpy as np
from numpy.typing import ArrayLike, NDArray

type Floats = NDArray[np.float64]
type Integers = NDArray[np.int64]


def validate_integer(
    name: str, value: object, *, minimum: int = 1, maximum: float = math.inf
) -> int:
    """Return `value` as an int in [minimum, maximum]. Booleans and floats are rejected."""
    if isinstance(value, bool) or not isinstance(value, Integral):
        raise ValueError(f"{name} must be an integer, not {value!r}")
    integer = int(value)
    if integer < minimum:
        raise ValueError(f"{name} must be at least {minimum}, not {integer}")
    if integer > maximum:
        raise ValueError(f"{name} is {integer:,}, which exceeds the limit of {maximum:,.0f}")
    return integer


def validate_float(
    name: str, value: object, *, minimum: float = -math.inf, maximum: float = math.inf
) -> float:
    """Return `value` as a finite float in [minimum, maximum]."""
    if isinstance(value, bool) or not isinstance(value, Real) or not math.isfinite(value):
        raise ValueError(f"{name} must be a finite number, not {value!r}")
    if not minimum <= float(value) <= maximum:
        raise ValueError(f"{name} must lie in [{minimum:g}, {maximum:g}], not {value}")
    return float(value)


def validate_positive(name: str, value: object) -> float:
    """Return `value` as a finite float greater than 0."""
    number = validate_float(name, value)
    if number <= 0:
        raise ValueError(f"{name} must be positive, not {value}")
    return number


def validate_array(
    name: str, values: ArrayLike, shape: tuple[int | None, ...] | None = None
) -> Floats:
    """Return a finite float copy of `values`. None in `shape` matches any positive length."""
    try:
        array = np.array(values, dtype=float, order="C")
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must be an array of numbers: {error}") from None
    if shape is not None and not (
        array.ndim == len(shape)
        and all(
            size == expected if expected else size > 0
            for size, expected in zip(array.shape, shape, strict=True)
        )
    ):
        expected_shape = ", ".join("n" if size is None else str(size) for size in shape)
        raise ValueError(f"{name} must have shape ({expected_shape}), not {array.shape}")
    if not np.isfinite(array).all():
        index = np.argwhere(~np.isfinite(np.atleast_1d(array)))[0].tolist()
        raise ValueError(f"{name} must be finite, but {name}{index} is NaN or infinite")
    return array


def broadcast_vector(name: str, values: ArrayLike, size: int, *, positive: bool = False) -> Floats:
    """Return a finite vector of shape (size,), from a scalar or from `size` values."""
    array = validate_array(name, values)
    vector = validate_array(name, array.ravel(), (size,)) if array.ndim else np.full(size, array)
    if positive:
        validate_positive(name, vector.min())
    return vector


def validate_noise_matrix(name: str, values: ArrayLike, size: int) -> Floats:
    """Return the matrix σ of the noise σε, from itself or from 1 or `size` standard deviations."""
    array = validate_array(name, values)
    if size > 1 and array.shape == (size, size):
        return array
    deviations = broadcast_vector(name, array, size)
    if deviations.min() < 0:
        raise ValueError(f"{name} must not be negative, but it is {deviations.min()}")
    return np.diag(deviations)


def validate_cost_matrix(
    name: str, values: ArrayLike, size: int | None = None, *, definite: bool
) -> Floats:
    """Return a symmetric positive definite or semidefinite matrix. A scalar has shape (1, 1)."""
    matrix = np.atleast_2d(validate_array(name, values))
    matrix = validate_array(name, matrix, (size or len(matrix),) * 2)
    tolerance = 1e-10 * abs(matrix).max()
    min_eigenvalue = np.linalg.eigvalsh(matrix)[0]
    has_wrong_sign = min_eigenvalue <= 0 if definite else min_eigenvalue < -tolerance
    if abs(matrix - matrix.T).max() > tolerance or has_wrong_sign:
        kind = "definite" if definite else "semidefinite"
        raise ValueError(f"{name} must be symmetric and positive {kind}")
    return (matrix + matrix.T) / 2
