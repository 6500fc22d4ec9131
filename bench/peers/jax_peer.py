"""Time the JAX twins of heed's networks. A whole step is one jitted function."""

import functools
import itertools
from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import optax
from jax import Array

import harness
from harness import Episodes, Floats, Job
from jax_twins import hybrid, npsa, tnp
from jax_twins.layers import Scope, Weights

TWINS = {"npsa": npsa.published, "npsa-folded": npsa.folded, "tnp": tnp.loss, "hybrid": hybrid.loss}

type Batch = tuple[Array, Array, Array, Array]
# The weights, their moving average, the optimiser's state and the random key.
type State = tuple[Weights, Weights, Any, Array]


def twin_loss(job: Job, weights: Weights, key: Array | None, batch: Batch) -> Array:
    return TWINS[job.model](Scope(weights, job.network_width, key), *batch)


def initial_weights(job: Job, batch: Batch) -> Weights:
    weights: Weights = {}
    jax.eval_shape(functools.partial(twin_loss, job, weights, None), batch)
    return weights


def optimiser(job: Job, weights: Weights) -> optax.GradientTransformation:
    """Return heed's optimiser work: clipping and Adam, and for hybrid also Muon."""
    inner = optax.adam(1e-3)
    if job.model == "hybrid":
        matrix = optax.contrib.MuonDimensionNumbers()
        hidden = {name: matrix if min(w.shape) >= harness.MUON_WIDTH else None for name, w in weights.items()}
        inner = optax.contrib.muon(
            2e-3,
            beta=0.9,
            weight_decay=0.05,
            adam_weight_decay=0.05,
            consistent_rms=0.2,
            muon_weight_dimension_numbers=hidden,
        )
    return optax.chain(optax.clip_by_global_norm(1), inner)


class Jax:
    version = f"JAX {jax.__version__}"

    def prepare(self, job: Job) -> Callable[[], object]:
        if job.kind == "predict":
            raise SystemExit("only the PyTorch twins predict")
        return self.step(job) if job.kind == "step" else self.product(job)

    def step(self, job: Job) -> Callable[[], object]:
        batches = itertools.cycle([jax.device_put(job.episodes(seed)) for seed in range(harness.BATCHES)])
        weights = initial_weights(job, next(batches))
        tuner = optimiser(job, weights)

        @functools.partial(jax.jit, donate_argnums=0)
        def advance(state: State, batch: Batch) -> State:
            weights, average, moments, key = state
            key, noise = jax.random.split(key)
            with jax.default_matmul_precision("BF16_BF16_F32" if job.bfloat16 else None):
                gradient = jax.grad(functools.partial(twin_loss, job))(weights, noise, batch)
            updates, moments = tuner.update(gradient, moments, weights)
            weights = optax.apply_updates(weights, updates)
            if average:
                average = optax.incremental_update(weights, average, 0.01)
            return weights, average, moments, key

        average = jax.tree.map(jnp.copy, weights) if job.model == "hybrid" else {}
        state = weights, average, tuner.init(weights), jax.random.key(0)

        def run() -> None:
            nonlocal state
            state = advance(state, next(batches))
            state[-1].block_until_ready()

        return run

    def product(self, job: Job) -> Callable[[], object]:
        a, b = (jax.random.normal(jax.random.key(0), (rows, job.width)) for rows in (job.targets, job.width))
        multiply = jax.jit(jnp.matmul)
        return lambda: multiply(a, b).block_until_ready()

    def wait(self) -> None:
        """Every job waits for its own result."""

    def loss(self, job: Job, weights: dict[str, Floats], episodes: Episodes) -> float:
        batch, given = jax.device_put(episodes), jax.device_put(weights)
        own = initial_weights(job, batch)
        if jax.tree.map(jnp.shape, own) != jax.tree.map(jnp.shape, given):
            raise ValueError(f"the weights differ in shape, or in name: {own.keys() ^ given.keys()}")
        return float(jax.jit(twin_loss, static_argnums=0)(job, given, None, batch))


if __name__ == "__main__":
    args = harness.arguments(__doc__).parse_args()
    jax.config.update("jax_platforms", args.device)
    harness.main(Jax(), args)
