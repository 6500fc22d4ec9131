"""What the peers share: jobs, data, timing, and the conversation with the Go program."""

import argparse
import dataclasses
import functools
import json
import re
import sys
import time
from collections.abc import Callable
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

type Floats = NDArray[np.float32]
type Episodes = tuple[Floats, Floats, Floats, Floats]

WIDTHS = {"npsa": 128, "npsa-folded": 128, "tnp": 64, "hybrid": 64}
WEIBULL = 300
SIGMA_FLOOR = 1e-3
# Muon trains the matrices that are at least this wide both ways.
MUON_WIDTH = 32
# A step takes the next of so many batches, which are made before the clock starts.
BATCHES = 8


@dataclasses.dataclass(frozen=True)
class Job:
    """One thing to time: a training "step", a "predict" for one task, or a dense "product"."""

    kind: str = "step"
    model: str = "npsa"
    batch: int = 100
    context: int = 24
    targets: int = 13
    inputs: int = 1
    outputs: int = 1
    width: int = 0
    # A step's products take their factors in bfloat16.
    bfloat16: bool = False

    def __post_init__(self) -> None:
        if self.model == "hybrid" and (self.outputs != 1 or self.bfloat16):
            raise SystemExit("the twins of hybrid have one output, and work in float32")

    @property
    def network_width(self) -> int:
        return self.width or WIDTHS[self.model]

    def episodes(self, seed: int) -> Episodes:
        """Return noisy sines as context x, context y, target x and target y."""
        rng = np.random.default_rng(seed)
        x = rng.uniform(-2, 2, (self.batch, self.context + self.targets, self.inputs))
        y = np.sin(2 * x[..., :1] + rng.uniform(0, 6, (self.batch, 1, self.outputs)))
        y += rng.normal(0, 0.1, y.shape)
        context_x, target_x = (part.astype(np.float32) for part in np.split(x, [self.context], 1))
        context_y, target_y = (part.astype(np.float32) for part in np.split(y, [self.context], 1))
        return context_x, context_y, target_x, target_y


class Peer(Protocol):
    """A framework with the twins of heed's networks."""

    version: str

    def prepare(self, job: Job) -> Callable[[], object]:
        """Return a function that does the job once."""

    def wait(self) -> None:
        """Return when the device has finished its work."""

    def loss(self, job: Job, weights: dict[str, Floats], episodes: Episodes) -> float:
        """Return the mean loss of a task, without noise, given every weight as heed lays it out."""


def burst(peer: Peer, run: Callable[[], object], seconds: float, clock: Callable[[], float]) -> float:
    """Return the mean time of run, over at least one call and about so many seconds."""
    start, calls = clock(), 0
    while calls == 0 or clock() - start < seconds:
        run()
        calls += 1
    peer.wait()
    return (clock() - start) / calls


def warm(peer: Peer, job: Job) -> Callable[[], object]:
    """Prepare a job, and run it until it is compiled and has its memory."""
    run = peer.prepare(job)
    for _ in range(3 if job.kind == "step" else 1):
        run()
    peer.wait()
    return run


# Where a twin's name for a weight differs from heed's: a pattern and its replacement.
RENAMED = [
    (r"^values\.net", "encoder"),
    (r"^value\.", "encoder.3."),
    (r"^heads\.", ""),
    (r"^global\.points\.net", "latent"),
    (r"^global\.aggregate\.", "latent_"),
    (r"^decoder\.bias", "decoder.0.bias"),
    (r"\.forward\.", ".feed."),
    (r"\.features\.0", ".features"),
]


def twin_names(heed: dict[str, Floats]) -> dict[str, Floats]:
    """Rename heed's weights, and join the parts in which it keeps the first layer of npsa's decoder."""
    weights = {}
    for name, weight in heed.items():
        for pattern, replacement in RENAMED:
            name = re.sub(pattern, replacement, name)
        weights[re.sub(r"^decoder\.net\.(\d)", lambda m: f"decoder.{int(m[1]) + 1}", name)] = weight
    if "decoder.z" in weights:
        weights["decoder.0.weight"] = np.concatenate([weights.pop(f"decoder.{part}") for part in "zrx"])
    return weights


def serve(peer: Peer) -> None:
    """Answer each line of JSON on standard input with one on standard output."""
    prepared = functools.lru_cache(maxsize=2)(functools.partial(warm, peer))
    print(json.dumps({"version": peer.version}), flush=True)
    for line in sys.stdin:
        request = json.loads(line)
        job = Job(**request["job"])
        if "weights" in request:
            weights = {name: np.array(w, np.float32) for name, w in request["weights"].items()}
            cx, cy, tx, ty = (np.array(part, np.float32) for part in request["episodes"])
            reply = {"loss": peer.loss(job, twin_names(weights), (cx, cy, tx, ty))}
        else:
            clock = time.process_time if request["cpu"] else time.perf_counter
            reply = {"seconds": burst(peer, prepared(job), request["seconds"], clock)}
        print(json.dumps(reply), flush=True)


def arguments(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--serve", action="store_true", help="take jobs from standard input")
    parser.add_argument("--device", default="cpu", help="cpu or cuda")
    parser.add_argument("--seconds", type=float, default=2, help="how long to time the job for")
    parser.add_argument("--kind", default=Job.kind, choices=["step", "predict", "product"])
    parser.add_argument("--model", default=Job.model, choices=list(WIDTHS))
    for size in ("batch", "context", "targets", "inputs", "outputs"):
        parser.add_argument(f"--{size}", type=int, default=getattr(Job, size))
    parser.add_argument("--width", type=int, default=0, help="0 is the model's own")
    parser.add_argument("--bfloat16", action="store_true", help="multiply in bfloat16 in a step")
    return parser


def main(peer: Peer, args: argparse.Namespace) -> None:
    """Serve, or time the one job that the arguments describe and print its seconds as JSON."""
    if args.serve:
        serve(peer)
        return
    job = Job(**{field.name: getattr(args, field.name) for field in dataclasses.fields(Job)})
    seconds = burst(peer, warm(peer, job), args.seconds, time.perf_counter)
    print(json.dumps({"version": peer.version, **dataclasses.asdict(job), "seconds": seconds}))
