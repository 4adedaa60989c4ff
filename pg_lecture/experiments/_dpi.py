"""Settings shared by the DPI experiments that use a single discount."""

from pg_lecture.experiments import Setting

SETTINGS = {"discount": Setting(0.9, "Discount γ", within=(0, 0.999))}
