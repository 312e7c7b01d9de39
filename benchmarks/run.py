"""Run the benchmarks on one core: all of them, or those named.

DTM_DATA=folder python benchmarks/run.py [NAME ...]
"""

import os
import subprocess
import sys
from pathlib import Path

NAMES = [
    "likelihood", "sampling", "operations", "reading", "scale", "football", "mrf", "season",
    "tournaments", "thin", "divisions", "slow_paths", "racket", "points", "contexts",
    "calibration", "recovery", "diagnostics", "comparisons",
]  # fmt: skip


def main(names):
    if unknown := set(names) - set(NAMES):
        sys.exit(f"There is no benchmark {unknown.pop()!r}; choose from {', '.join(NAMES)}.")
    threads = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], "1")
    if hasattr(os, "sched_setaffinity"):  # Arrow and pandas have threads of their own
        os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
    for name in names or NAMES:
        print(f"\n== {name} ==", flush=True)
        script = Path(__file__).with_name(f"{name}.py")
        subprocess.run([sys.executable, script], env=os.environ | threads, check=False)


if __name__ == "__main__":
    main(sys.argv[1:])
