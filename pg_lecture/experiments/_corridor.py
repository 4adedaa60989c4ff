"""Settings shared by the corridor experiments."""

from pg_lecture.experiments import Setting

SETTINGS = {
    "epsilon": Setting(0.1, "The exploration rate ε of the ε-greedy policies", within=(0.01, 1)),
}
