"""Minimise a function on the unit cube with an Optuna sampler, as `quality search` asks.

Each point is printed on a line and its value read from the next. The last line is
the processor time of a suggestion, in seconds, once the random start is over.
"""

import sys
import time

import optuna
import torch

RANDOM_START = 10  # the default of both samplers


def search(name: str, inputs: int, trials: int, seed: int) -> None:
    """Run one search."""
    samplers = {"gp": optuna.samplers.GPSampler, "tpe": optuna.samplers.TPESampler}
    study = optuna.create_study(sampler=samplers[name](seed=seed))
    times = []
    for _ in range(trials):
        start = time.process_time()
        trial = study.ask()
        point = [trial.suggest_float(f"x{i}", 0, 1) for i in range(inputs)]
        times.append(time.process_time() - start)
        print(*point, flush=True)
        study.tell(trial, float(input()))
    later = times[RANDOM_START:]
    print(sum(later) / len(later), flush=True)


if __name__ == "__main__":
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    torch.set_num_threads(1)
    while request := sys.stdin.readline().split():
        search(request[0], *map(int, request[1:]))
