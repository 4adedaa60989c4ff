"""The `.plot()` method and the repr of result classes."""

from functools import cache

import numpy as np
import pytest
from numpy.testing import assert_allclose

from pg_lecture import control, corridor, dpi, gradients, inventory, mdp, plotting

INVENTORY_PROBLEM = inventory.Problem(
    [[2, 6], [1, 9], [3, 4]], [1, 1, 9], holding_cost=1, backlog_cost=4
)
FACTORIES = {
    "run": lambda: gradients.train(corridor.model(), episodes=3000),
    "runs": lambda: gradients.train_many(corridor.model(), seeds=range(9), episodes=400),
    "few states": lambda: mdp.solve(corridor.model()),
    "many states": lambda: mdp.solve(mdp.garnet(500, 3, 2, 0.9, 0)),
    "levels": lambda: inventory.solve(INVENTORY_PROBLEM),
    "learned": lambda: inventory.learn(INVENTORY_PROBLEM, 2000),
    "dpi": lambda: dpi.iterate(mdp.garnet(20, 3, 2, 0.9, 0), iterations=12),
    "gain": lambda: dpi.regulate(dpi.linear_task(control.LQ.slides()), sigma=0.5, iterations=12),
}
get_result = cache(lambda name: FACTORIES[name]())


@pytest.mark.parametrize("style", plotting.STYLES)
@pytest.mark.parametrize("name", FACTORIES)
def test_result_in_each_style_has_legible_plot_and_short_repr(name, style):
    assert plotting.text_faults(get_result(name).plot(style), style) == []
    assert len(repr(get_result(name))) < 100


def test_plot_of_result_contains_its_values():
    mean = get_result("run").plot().axes[0].lines[1]
    assert_allclose(mean.get_xydata()[-1], [3000, get_result("run").returns[-150:].mean()])
    bars = get_result("few states").plot().axes[0].patches
    assert_allclose([bar.get_height() for bar in bars], [-3, -2, -1, 0])
    assert get_result("dpi").plot().axes[0].lines[0].get_ydata()[-1] == get_result("dpi").cost
    assert get_result("levels").plot().axes[0].get_title("left") == "Not shown: 1 infinite"


def test_plot_with_diverged_runs_draws_finite_part():
    settings = {"episodes": 200, "optimizer": "sgd", "step_size": 10}
    with pytest.warns(gradients.TrainingWarning):
        runs = gradients.train_many(control.LQ.slides(), seeds=range(3), **settings)
    assert np.isfinite(runs.plot().axes[0].lines[0].get_ydata()[0])
    assert len(runs[0].plot().axes[0].lines[0].get_xdata()) == len(runs[0].returns)
