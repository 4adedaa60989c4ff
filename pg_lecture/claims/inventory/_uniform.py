"""Exact means over a uniform demand."""

from collections.abc import Callable, Iterable
from fractions import Fraction
from itertools import pairwise

from pg_lecture.claims.inventory._exact import Number


def integrate_uniform(
    function: Callable[[Fraction], Number], width: Number, breakpoints: Iterable[Number]
) -> Fraction:
    """Return E `function`(D) for D uniform on (0, `width`), if it is cubic between `breakpoints`.

    Milne's rule is exact for cubics, and avoids the endpoints, where `function` may jump.
    """
    edges = sorted({0, width, *(point for point in breakpoints if 0 < point < width)})
    total = Fraction(0)
    for low, high in pairwise(edges):
        first, middle, last = (function(low + (high - low) * Fraction(k, 4)) for k in (1, 2, 3))
        total += Fraction(high - low, 3) * (2 * first - middle + 2 * last)
    return total / width
