"""Demand settings shared by the experiments that solve and learn the same inventory problem."""

from pg_lecture.experiments import Setting

SETTINGS = {
    "means": Setting(
        [40.0, 60.0, 10.0, 5.0, 30.0, 50.0, 8.0, 20.0],
        "Mean demand of each period",
        within=(0.001, 10_000_000),
        length=(2, 12),
    ),
}
