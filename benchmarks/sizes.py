"""Time the public calls at a size and at ten times that: `python -m benchmarks.sizes`."""

import contextlib
import io
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from scipy import stats

from pg_lecture import cli, control, dpi, gradients, inventory, mdp


def build_mdp(states: int) -> mdp.MDP:
    return mdp.garnet(states, 5, 2, 0.99, 0)


def evaluate_uniform_policy(model: mdp.MDP) -> object:
    return mdp.evaluate(model, np.full(model.rewards.shape, 1 / model.n_actions)).visits


def build_inventory(periods: int) -> inventory.Problem:
    means = 100 + 80 * np.sin(2 * np.pi * np.arange(periods) / 52)
    return inventory.Problem([stats.gamma(4, scale=mean / 4) for mean in means], 1, 0.25, 4)


def build_sales_csv(rows: int) -> str:
    demands = np.random.default_rng(0).poisson(100, rows)
    return "hour,sales\n" + "".join(f"{hour},{demand}\n" for hour, demand in enumerate(demands))


def run_basestock(text: str) -> None:
    with tempfile.TemporaryDirectory() as directory, contextlib.redirect_stdout(io.StringIO()):
        file = Path(directory, "sales.csv")
        file.write_text(text)
        assert cli.main(["basestock", str(file), "-c1", "-H1", "-b10", "--season", "24"]) == 0


def train_cartpole(seeds: range) -> object:
    return gradients.train_many(control.CartPole(), seeds=seeds, episodes=200, progress=False)


run_dpi_iteration = partial(dpi.iterate, alpha=0.2, beta=0.1, iterations=1)
learn_levels = partial(inventory.learn, iterations=20_000)

# The call's name, the smaller size and its unit, the function that builds the input, and the call.
CALLS: list[tuple[str, int, str, Callable[[int], Any], Callable[[Any], object]]] = [
    ("mdp.solve", 10**5, "states", build_mdp, mdp.solve),
    ("mdp.evaluate", 10**5, "states", build_mdp, evaluate_uniform_policy),
    ("gradients.exact_gradient", 10**5, "states", build_mdp, gradients.exact_gradient),
    ("dpi.iterate", 10**5, "states", build_mdp, run_dpi_iteration),
    ("gradients.train_many", 100, "seeds of 200 CartPole episodes", range, train_cartpole),
    ("inventory.solve", 52, "periods", build_inventory, inventory.solve),
    ("inventory.learn", 52, "periods", build_inventory, learn_levels),
    ("pg-lecture basestock", 10**5, "rows", build_sales_csv, run_basestock),
]


def time_call(call: Callable[[Any], object], argument: Any) -> float:
    start = time.perf_counter()
    call(argument)
    return time.perf_counter() - start


if __name__ == "__main__":
    print("| call | size | time | at ten times the size |\n|---|---|---|---|")
    for name, size, unit, build_input, call in CALLS:
        call(build_input(size))  # JIT warm-up
        small, large = (time_call(call, build_input(n)) for n in (size, 10 * size))
        print(f"| `{name}` | {size:,} {unit} | {small:.2g} s | {large:.2g} s |", flush=True)
