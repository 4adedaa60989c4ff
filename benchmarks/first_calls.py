"""Time the first call on a new machine: `python -m benchmarks.first_calls [OTHER_CHECKOUT]`.

Each call runs in a fresh process with an empty compilation cache, and its imports count. With
another checkout of the project, the two alternate, and the ratio of their medians is shown.
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

REPEATS = 3
CALLS = {
    "`train` on the corridor": "from pg_lecture import corridor, gradients\n"
    "gradients.train(corridor.model(), progress=False)",
    "`train` on CartPole": "from pg_lecture import control, gradients\n"
    "gradients.train(control.CartPole(), progress=False)",
    "`inventory.solve` and `learn`": "from scipy import stats\n"
    "from pg_lecture import inventory\n"
    "demands = [stats.gamma(4, scale=10), stats.gamma(4, scale=2)] * 4\n"
    "problem = inventory.Problem(demands, 1, 0.25, 4)\n"
    "inventory.solve(problem), inventory.learn(problem)",
    "`mdp.solve` on 3,000 states": "from pg_lecture import mdp\n"
    "mdp.solve(mdp.garnet(3000, 5, 3, 0.95, 0))",
}


def time_script(code: str, checkout: Path) -> float:
    with tempfile.TemporaryDirectory() as cache:
        environment = os.environ | {"NUMBA_CACHE_DIR": cache, "PYTHONPATH": str(checkout)}
        start = time.perf_counter()
        subprocess.run([sys.executable, "-P", "-c", code], env=environment, check=True)
        return time.perf_counter() - start


def main(*other_checkouts: str) -> None:
    checkouts = [Path(__file__).parents[1], *(Path(path).resolve() for path in other_checkouts)]
    ratios = []
    for name, code in CALLS.items():
        timings = [[time_script(code, path) for path in checkouts] for _ in range(REPEATS)]
        medians = [statistics.median(times) for times in zip(*timings, strict=True)]
        ratios.append(medians[-1] / medians[0])
        cells = [name, *(f"{median:.2f} s" for median in medians)]
        if other_checkouts:
            cells.append(f"{ratios[-1]:.1f}×")
        print("|", " | ".join(cells), "|", flush=True)
    if other_checkouts:
        print(f"Geometric mean of the ratios: {statistics.geometric_mean(ratios):.2f}")


if __name__ == "__main__":
    main(*sys.argv[1:2])
