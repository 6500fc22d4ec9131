"""Times `predict` in each library beside the Go API. They take turns, so that any other load falls on all.

usage: benchmark.py MODEL DATA [ROWS...], where DATA is from `heed simulate wear`. It needs Go.
"""

import statistics
import subprocess
import sys
import tempfile
import time
import warnings
from pathlib import Path

import pandas as pd
import polars as pl
import pyarrow as pa

import heed


def measure(model_path: str, past: pd.DataFrame, rows: int) -> None:
    model = heed.load(model_path)
    at = past[past.cycle > 12].drop(columns="wear").sample(rows, replace=True, random_state=0)
    seen = past[(past.cycle <= 12) & past.unit.isin(at.unit)]
    frames = {
        "pandas": (at, seen),
        "polars": (pl.from_pandas(at), pl.from_pandas(seen)),
        "Arrow": tuple(pa.Table.from_pandas(frame, preserve_index=False) for frame in (at, seen)),
    }
    times: dict[str, list[float]] = {name: [] for name in ["Go", *frames]}
    with tempfile.TemporaryDirectory() as folder:
        seen.to_parquet(f"{folder}/seen", index=False)
        at.to_parquet(f"{folder}/at", index=False)
        command = ["go", "run", ".", model_path, f"{folder}/seen", f"{folder}/at"]
        pipe = subprocess.PIPE
        with subprocess.Popen(command, cwd=Path(__file__).parent, stdin=pipe, stdout=pipe, bufsize=0) as go:
            assert go.stdin and go.stdout
            for _ in range(max(4, 1000 // rows)):
                go.stdin.write(b"\n")
                times["Go"].append(float(go.stdout.readline()))
                for name, (targets, context) in frames.items():
                    start = time.perf_counter()
                    model.predict(targets, context)
                    times[name].append(time.perf_counter() - start)
    medians = {name: statistics.median(seconds[1:]) for name, seconds in times.items()}
    for name, median in medians.items():
        least, ratio = min(times[name]), median / medians["Go"]
        print(
            f"{rows} rows, {name}: median {1e3 * median:.2f} ms ({ratio:.2f} of Go), least {1e3 * least:.2f}"
        )


if __name__ == "__main__":
    warnings.simplefilter("ignore", heed.HeedWarning)
    for rows in sys.argv[3:] or ["1", "1000000"]:
        measure(str(Path(sys.argv[1]).resolve()), pd.read_csv(sys.argv[2]), int(rows))
