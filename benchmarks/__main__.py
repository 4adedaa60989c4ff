"""Time our public API beside each peer: `make benchmark [CASE=WORD]`.

WORD selects the cases whose names contain it. Each library runs in a fresh process with an empty
compilation cache, one after the other. The exit status is 1 if two results disagree.
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from importlib import import_module
from pathlib import Path
from typing import Any

from benchmarks.case import Case

WARM_SECONDS = 3.0  # warm calls repeat for about this long, and the median is reported
HEADER = "| work | peer | warm: ours, peer | ratio | target | first call | peak MB | same answer |"


def load_cases() -> dict[str, Case]:
    modules = [
        file.stem
        for file in sorted(Path(__file__).parent.glob("[a-z]*.py"))
        if "\nCASES" in file.read_text()
    ]
    all_cases = [*import_module(f"benchmarks.{name}").CASES for name in modules]
    return {f"{case.name} | {case.peer_name}": case for case in all_cases}


def measure_call(key: str, setup_name: str) -> dict[str, Any]:
    """Return one library's times, peak memory and result. The first call includes imports."""
    setup = getattr(load_cases()[key], setup_name)
    start = time.perf_counter()
    call = setup()
    result = call()
    first = time.perf_counter() - start
    warm: list[float] = []
    while sum(warm) < WARM_SECONDS and len(warm) < 1000:
        start = time.perf_counter()
        call()
        warm.append(time.perf_counter() - start)
    # Linux's high-water mark. `getrusage` would also count the parent's, which a child inherits.
    memory = int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]) / 1024
    return {"first": first, "warm": statistics.median(warm), "memory": memory, "result": result}


def measure_in_subprocess(key: str, setup_name: str) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as cache:
        command = [sys.executable, "-m", "benchmarks", "--measure", key, setup_name]
        output = subprocess.check_output(command, env=os.environ | {"NUMBA_CACHE_DIR": cache})
    return json.loads(output.splitlines()[-1])


def run_case(key: str, case: Case) -> bool:
    """Print one row of the table, and return whether the results agree."""
    sides = [measure_in_subprocess(key, setup_name) for setup_name in ("setup", "peer_setup")]
    speed, peer_speed = (case.count_work(side["result"]) / side["warm"] for side in sides)
    ratio, agree = speed / peer_speed, bool(case.results_agree(*(side["result"] for side in sides)))
    cells = [
        key,
        ", ".join(format_duration(side["warm"]) for side in sides),
        f"{ratio:,.{1 if ratio < 100 else 0}f}×",
        f"{case.target_speedup:g}×, {'met' if ratio >= case.target_speedup else '**missed**'}",
        ", ".join(format_duration(side["first"]) for side in sides),
        ", ".join(f"{side['memory']:.0f}" for side in sides),
        "yes" if agree else "**no**",
    ]
    print("|", " | ".join(cells), "|", flush=True)
    return agree


def format_duration(seconds: float) -> str:
    return f"{seconds * 1000:.3g} ms" if seconds < 0.9995 else f"{seconds:.3g} s"


def main(name_filter: str = "", *arguments: str) -> int:
    if name_filter == "--measure":
        print(json.dumps(measure_call(*arguments)))
        return 0
    print(HEADER + "\n" + "|---" * (HEADER.count("|") - 1) + "|")
    cases = load_cases()
    agreed = [run_case(key, cases[key]) for key in cases if name_filter.lower() in key.lower()]
    return 0 if agreed and all(agreed) else 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
