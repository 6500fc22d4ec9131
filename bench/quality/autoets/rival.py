"""Forecast series with statsforecast's AutoETS, as `quality series` asks.

A request is a line of JSON. The reply is the seconds of fitting and forecasting,
then a line of quantiles for each series and step.
"""

import json
import multiprocessing
import sys
import time

import pandas as pd
from statsforecast import StatsForecast
from statsforecast.models import AutoETS


def width(level: float) -> int:
    """Return the percentage of the central interval that ends at a quantile."""
    return round(abs(200 * level - 100))


def column(level: float) -> str:
    """Name a quantile's column. The point forecast is the centre of the intervals."""
    side = "lo" if level < 0.5 else "hi"
    return f"AutoETS-{side}-{width(level)}" if width(level) else "AutoETS"


def forecast(
    series: list[list[float]], season: int, horizon: int, levels: list[float], jobs: int
) -> tuple[float, list[list[float]]]:
    """Return the seconds taken, and the quantiles of each series and step."""
    rows = [(i, t, y) for i, values in enumerate(series) for t, y in enumerate(values)]
    past = pd.DataFrame(rows, columns=["unique_id", "ds", "y"]).astype({"y": float})
    widths = sorted({width(level) for level in levels} - {0})
    start = time.perf_counter()
    forecaster = StatsForecast([AutoETS(season_length=season)], freq=1, n_jobs=jobs)
    # fit deals the series out in batches. forecast sends each alone, which is slower.
    future = forecaster.fit(df=past).predict(h=horizon, level=widths)
    seconds = time.perf_counter() - start
    return seconds, future[[column(level) for level in levels]].to_numpy().tolist()


if __name__ == "__main__":
    multiprocessing.set_start_method("fork")
    for line in sys.stdin:
        request = json.loads(line)
        # An untimed pass has Numba compile all that the forked workers will need.
        forecast(**request | {"jobs": 1})
        seconds, quantiles = forecast(**request)
        print(seconds, flush=True)
        for row in quantiles:
            print(*row, flush=True)
