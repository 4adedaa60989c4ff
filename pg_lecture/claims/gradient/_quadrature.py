"""Expectations over standard normal noise, by Gauss–Hermite quadrature."""

from itertools import product

import numpy as np
from numpy.polynomial.hermite_e import hermegauss

from pg_lecture.validation import Floats


def build_normal_grid(dimension: int, node_count: int) -> tuple[Floats, Floats]:
    """Return nodes (N, `dimension`) and weights, exact to degree 2·`node_count` − 1 per axis."""
    nodes, weights = hermegauss(node_count)
    indices = np.array(list(product(range(node_count), repeat=dimension)))
    return nodes[indices], (weights / weights.sum())[indices].prod(axis=1)
