"""The implementations of `.plot()`. A result class selects one by its `plot_function_name`."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from pg_lecture.plotting.bands import median_band
from pg_lecture.plotting.labels import label_curves
from pg_lecture.plotting.layout import panels
from pg_lecture.plotting.styles import BLUE, GREY

MAX_POINTS, MAX_LABELLED_CURVES, MAX_BARS = 2000, 8, 60


def plot_run(result: Any) -> Figure:
    figure, axes = _create_panel("episode", "return")
    episodes, means, window = _smooth_returns(result.returns[None])
    axes.plot(episodes, result.returns[episodes - 1], ".", color=GREY, alpha=0.25, markersize=3)
    axes.plot(episodes, means[0], color=BLUE)
    axes.set_title(f"Returns, and the mean of the last {window:,}" if window > 1 else "Returns")
    return figure


def plot_runs(result: Any) -> Figure:
    figure, axes = _create_panel("episode", "return")
    episodes, means, window = _smooth_returns(result.returns)
    median_band(axes, episodes, means, color=BLUE)
    axes.set_ylabel(f"mean return of the last {window:,}" if window > 1 else "return")
    axes.set_title(f"Median and middle 80% of {len(result):,} runs")
    return figure


def plot_values(result: Any) -> Figure:
    figure, axes = _create_panel("state", "optimal value")
    _plot_by_index(axes, result.values, start=0)
    return figure


def plot_levels(result: Any) -> Figure:
    figure, axes = _create_panel("period", "order-up-to level")
    _plot_by_index(axes, result.levels, start=1)
    return figure


def plot_learned_levels(result: Any) -> Figure:
    figure, axes = _create_panel("iteration", "average level so far")
    periods = np.flatnonzero(np.isfinite(result.levels))
    labels = [f"period {period + 1}" for period in periods]
    _plot_columns(axes, result.iterations[1:], result.history[1:, periods], labels)
    axes.set_xscale("log")
    return figure


def plot_costs(result: Any) -> Figure:
    figure, axes = _create_panel("iteration", "cost $J$ of the reactive policy")
    axes.plot([*(report.cost for report in result.reports), result.cost], ".-", color=BLUE)
    return figure


def plot_gains(result: Any) -> Figure:
    figure, axes = _create_panel("real steps", "entry of the gain")
    labels = [f"K [{i}, {j}]" for i, j in np.ndindex(result.gain.shape)]
    _plot_columns(axes, result.steps, result.gains.reshape(len(result.steps), -1), labels)
    return figure


def _create_panel(xlabel: str, ylabel: str) -> tuple[Figure, Axes]:
    figure, axes = panels()
    axes.set(xlabel=xlabel, ylabel=ylabel)
    axes.xaxis.set_major_locator(MaxNLocator(5, integer=True, steps=[1, 2, 5, 10]))
    return figure, axes


def _smooth_returns(returns: np.ndarray) -> tuple[np.ndarray, np.ndarray, int]:
    """Return subsampled episode numbers, each run's moving average at them, and its window size."""
    count = returns.shape[1]
    window, episodes = max(count // 20, 1), np.arange(count, 0, -(1 + count // MAX_POINTS))[::-1]
    means = pd.DataFrame(returns.T).rolling(window, min_periods=1).mean().to_numpy().T
    return episodes, np.where(np.isinf(returns), -np.inf, means)[:, episodes - 1], window


def _plot_by_index(axes: Axes, heights: np.ndarray, start: int) -> None:
    """Plot `heights` against indices from `start`. Infinite ones are only counted, in the title."""
    (finite,) = np.nonzero(np.isfinite(heights))
    if len(heights) <= MAX_BARS:
        axes.bar(start + finite, heights[finite], color=BLUE)
    else:
        axes.plot(start + finite, heights[finite], ".", color=BLUE, markersize=2, rasterized=True)
    axes.set_xlim(start - 0.6, start + len(heights) - 0.4)
    if len(finite) < len(heights):
        axes.set_title(f"Not shown: {len(heights) - len(finite):,} infinite")


def _plot_columns(axes: Axes, x: np.ndarray, columns: np.ndarray, labels: list[str]) -> None:
    """Plot each column against `x`, with labels if there are at most MAX_LABELLED_CURVES."""
    if len(labels) > MAX_LABELLED_CURVES:
        axes.plot(x, columns, color=BLUE, linewidth=0.6, alpha=0.5)
        return
    for label, column in zip(labels, columns.T, strict=True):
        axes.plot(x, column, label=label)
    label_curves(axes)
