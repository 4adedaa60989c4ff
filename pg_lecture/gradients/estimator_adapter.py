"""Call a custom estimator, validate its result, and format the error messages."""

import inspect
from annotationlib import Format
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pg_lecture.gradients.episode import Episode
from pg_lecture.scripts import find_error_line
from pg_lecture.validation import Floats

MAX_MAGNITUDE = 1e150  # its square is still finite


class EstimatorError(ValueError):
    """An error for an estimator or loss that raised an exception or returned an invalid result.

    A result is invalid if it has the wrong shape, or contains NaN or infinity. The message names
    the episode and the cause.

    Examples:
        >>> from pg_lecture import gradients
        >>> try:
        ...     gradients.audit(lambda episode: None)
        ... except EstimatorError as error:
        ...     print(str(error).partition("the estimator ")[2])
        returned None: is a return statement missing?
    """


def call_estimator(estimator: Callable[..., Any], argument: Episode | list[Episode]) -> Floats:
    """Return the estimate for an episode or a group, validated as a finite vector (parameters,)."""
    episodes = argument if isinstance(argument, list) else [argument]
    T, size = episodes[0].scores.shape
    # Copied for the error message, since the estimator may modify them.
    paths = [(episode.states.copy(), episode.actions.copy()) for episode in episodes]
    try:
        with np.errstate(all="ignore"):  # a NaN is reported below
            result = estimator(argument)
    except (Exception, SystemExit) as error:
        message = describe_exception(error, get_source_file(estimator)) + _get_hint(error, argument)
        raise EstimatorError(f"{format_episodes(paths)}, the estimator raised {message}") from error
    gradient = _convert_to_floats(result)
    if gradient is not None and gradient.shape == (size,) and abs(gradient).max() < MAX_MAGNITUDE:
        return gradient
    message = _describe_invalid_result(result, gradient, T, size)
    raise EstimatorError(f"{format_episodes(paths)}, the estimator returned {message}")


def format_episodes(paths: Sequence[tuple[NDArray, NDArray]]) -> str:
    """Return the location for an error message, from each episode's (states, actions)."""
    ellipsis = ["…"] * (len(paths) > 4)
    states, actions = (
        ", ".join([_format_head(path[k]) for path in paths[:4]] + ellipsis) for k in (0, 1)
    )
    kind = "episode" if len(paths) == 1 else "group"
    return f"on the {kind} with states {states} and actions {actions}"


def describe_exception(error: BaseException, file: str | None) -> str:
    """Format `error` on one line, with the innermost traceback line that is in `file`."""
    line = find_error_line(error, file)
    location = f" at {Path(file).name}, line {line}" if file and line else ""
    return f"{type(error).__name__}{location}: {' '.join(str(error).split())}".removesuffix(": ")


def get_signature(function: Callable[..., Any]) -> inspect.Signature:
    """Return the signature without evaluating annotations, whose names may be undefined."""
    return inspect.signature(function, annotation_format=Format.STRING)


def get_source_file(function: Callable[..., Any]) -> str | None:
    code = getattr(inspect.unwrap(getattr(function, "func", function)), "__code__", None)
    return code.co_filename if code else None


def describe_non_finite(values: Floats) -> str:
    if np.isnan(values).any():
        return "NaN: dividing by the returns' standard deviation, when it is 0, is a common cause"
    return f"an infinite or overflowing entry, {abs(values).max():g}"


def _get_hint(error: BaseException, argument: Episode | list[Episode]) -> str:
    """Return advice for an estimator whose signature does not match `argument`."""
    if isinstance(error, TypeError) and error.__traceback__ and not error.__traceback__.tb_next:
        return ". An estimator takes one argument; for a PyTorch or JAX loss, use audit_loss"
    if isinstance(error, TypeError) and "'Episode' object is not" in str(error):
        return ". If it takes a list of episodes, give their number as `group`"
    if isinstance(error, AttributeError) and error.obj is argument and isinstance(argument, list):
        return ". With `group`, it gets a list of episodes"
    return ""


def _convert_to_floats(result: Any) -> Floats | None:
    try:
        array = np.asarray(result)
        return None if result is None or array.dtype.kind in "cSU" else array.astype(float)
    except TypeError, ValueError, RuntimeError:
        return None


def _describe_invalid_result(result: Any, gradient: Floats | None, T: int, size: int) -> str:
    if result is None:
        return "None: is a return statement missing?"
    if gradient is None:
        return f"{type(result).__name__}, which is not an array of {size} real numbers"
    if gradient.shape != (size,):
        hints = {
            (): ": return the gradient, not a loss",
            (T,): ": these may be the weights, which still need `@ episode.scores`",
            (T, size): ": sum over the steps",
        }
        hint = hints.get(gradient.shape, "")
        return f"shape {gradient.shape}, not ({size},), one entry for each parameter{hint}"
    return describe_non_finite(gradient)


def _format_head(array: NDArray) -> str:
    head = array[: 10 if array.ndim == 1 else 1]
    items = (head.round(3) if head.dtype.kind == "f" else head).tolist()
    return str(items) if len(items) == len(array) else f"{str(items)[:-1]}, …]"
