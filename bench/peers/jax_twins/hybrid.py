"""heed's default network. Context and targets go through it together, and so do its components."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import Array, lax, nn
from jax.scipy import linalg, stats

from harness import SIGMA_FLOOR
from jax_twins.layers import Scope, attention_kl, join_heads, split_heads

HEADS = 4
BLOCKS = 2
WAVES = 32
FEATURES = 8
LEARNT_PLACES = 4
MOST_FREEDOM = 16
CRPS_SHARE = 0.7
PRIOR_WEIGHT = 3
ATTENTION_KL = 0.01
QUIET = 0.05


def bounded(x: Array, bound: float) -> Array:
    return bound * jnp.tanh(x / bound)


def norm(x: Array) -> Array:
    return x * lax.rsqrt((x**2).mean(-1, keepdims=True) + 1e-5)


def squared_distances(points: Array, shown: int) -> Array:
    """Return the squared distance from every point to each of the context, kept above 0 for sqrt."""
    squares = (points**2).sum(-1, keepdims=True)
    return jnp.maximum(squares + squares[..., :shown, :].mT - 2 * points @ points[..., :shown, :].mT, 1e-12)


def block(s: Scope, name: str, tokens: Array, gaps: Array) -> tuple[Array, Array]:
    """Return the next tokens and the KL of the targets' attention."""
    d, normed, (shown, inputs) = s.width, norm(tokens), gaps.shape[2:]
    keys, values = (s.linear(f"{name}.{part}", normed[:, :shown], d) for part in ("key", "value"))
    q, k, v = (split_heads(t, HEADS) for t in (s.linear(f"{name}.query", normed, d), keys, values))
    decay = s.weight(f"{name}.decay", np.linspace(-1, 3, HEADS)[:, None].repeat(inputs, 1) - math.log(inputs))
    p = nn.softmax(q @ k.mT * q.shape[-1] ** -0.5 - jnp.einsum("tijd,hd->thij", gaps, jnp.exp(decay)))
    tokens += s.linear(f"{name}.output", join_heads(s.weibull_weights(p) @ v), d)
    kl = attention_kl(p[:, :, shown:], s.linear(f"{name}.prior", keys, HEADS, QUIET).mT)
    return tokens + s.mlp(f"{name}.feed", norm(tokens), 2 * d, d), kl


def rbf(q: Array) -> Array:
    return jnp.exp(-q / 2)


def matern(q: Array) -> Array:
    r = jnp.sqrt(5 * q)
    return (1 + r + r * r / 3) * jnp.exp(-r)


def exponential(q: Array) -> Array:
    return jnp.exp(-jnp.sqrt(q))


KERNELS = [rbf, rbf, matern, exponential]


class Sites(NamedTuple):
    """Points as a regression sees them. amplitude and noise are the logs of factors."""

    x: Array
    place: Array
    features: Array
    amplitude: Array
    noise: Array


def factorise(
    s: Scope, name: str, kernels: Sequence[Callable[[Array], Array]], change: Array, sites: Sites, shown: int
) -> tuple[Array, Array, Array, Array]:
    """Return the context's Cholesky factor, and the targets' covariance with it, variance and noise.

    Arrays are [task, component, point, feature].
    """
    inputs = sites.x.shape[-1]
    start = np.log([([0.5, 0.2, 0.2, 0.5, 0.5] + [inputs**-0.5] * (inputs + LEARNT_PLACES)) * len(kernels)])
    hyperparameters = jnp.exp(change + s.weight(f"{name}.dials", start))
    hyperparameters = hyperparameters.reshape(len(change), len(kernels), 1, -1)
    amplitude, noise, rough, weight, level = jnp.split(hyperparameters[..., :5], 5, -1)
    amplitude *= jnp.exp(bounded(sites.amplitude, 5))[:, None]
    noise = (noise * jnp.exp(bounded(sites.noise, 7))[:, None]) ** 2 + SIGMA_FLOOR**2
    features = jnp.concat(
        [jnp.broadcast_to(level, amplitude.shape), weight * sites.features[:, None]], axis=-1
    )

    distances = jnp.unstack(squared_distances(sites.place[:, None] * hyperparameters[..., 5:], shown), axis=1)
    k = jnp.stack([kernel(q) for kernel, q in zip(kernels, distances, strict=True)], 1)
    short = jnp.exp(s.weight(f"{name}.rough", np.full((1, inputs), math.log(5 / math.sqrt(inputs)))))
    k += rough * exponential(squared_distances(sites.x * short, shown))[:, None]
    k = k * amplitude * amplitude[:, :, :shown].mT + features @ features[:, :, :shown].mT
    prior = amplitude**2 * (1 + rough) + (features**2).sum(-1, keepdims=True)

    diagonal = noise[:, :, :shown] + (2e-6 + 4e-8 * shown) * prior[:, :, :shown]
    root = jnp.linalg.cholesky(k[:, :, :shown] + diagonal * jnp.eye(shown))
    return root, k[:, :, shown:], prior[:, :, shown:, 0], noise[:, :, shown:, 0]


def degrees_of_freedom(s: Scope, name: str) -> Array:
    return MOST_FREEDOM * nn.sigmoid(s.weight(f"{name}.freedom", [[0.0]]))


def pilot(s: Scope, sites: Sites, residuals: Array) -> Array:
    """Return what the context's tokens are told of how well the other points predict each one."""
    shown = residuals.shape[1]
    context = Sites(*(part[:, :shown] for part in sites))
    root = factorise(s, "pilot", [matern], jnp.zeros((1, 1)), context, shown)[0][:, 0]
    whitener = linalg.solve_triangular(root, jnp.broadcast_to(jnp.eye(shown), root.shape), lower=True)
    whitened, freedom = whitener @ residuals, degrees_of_freedom(s, "pilot")
    stretch = (freedom + (whitened**2).sum(1, keepdims=True)) / (freedom + shown)
    misses = whitener.mT @ whitened * lax.rsqrt((whitener**2).sum(1)[..., None] * stretch)
    return jnp.concat([misses, 2 * jnp.log1p(misses**2), jnp.log(stretch).repeat(shown, 1)], axis=-1)


def regress(s: Scope, sites: Sites, tokens: Array, residuals: Array) -> tuple[Array, Array, Array]:
    """Return the targets' mean, deviation and log evidence, as [task, point, component]."""
    tasks, shown, _ = residuals.shape
    size = jnp.full((tasks, 1), 1 - 2 / math.sqrt(1 + shown / 2))
    summary = nn.relu(s.linear("summary", jnp.concat([tokens[:, :shown].mean(1), size], axis=-1), s.width))
    change = bounded(s.linear("dials", summary, len(KERNELS) * (5 + sites.place.shape[-1]), QUIET), 4)
    sites = sites._replace(
        amplitude=sites.amplitude + s.linear("amplitude", tokens, 1, QUIET),
        noise=sites.noise + s.linear("noise", tokens, 1, QUIET),
    )
    root, k, prior, noise = factorise(s, "regression", KERNELS, change, sites, shown)
    right = jnp.concat([residuals[:, None].repeat(len(KERNELS), 1), k.mT], axis=-1)
    solved = linalg.solve_triangular(root, right, lower=True)
    whitened, explained = solved[..., :1], solved[..., 1:]

    freedom = degrees_of_freedom(s, "regression")
    misfit, count = freedom + (whitened**2).sum(2), freedom + shown
    log_det = jnp.log(root.diagonal(axis1=2, axis2=3)).sum(-1, keepdims=True)
    evidence = -log_det - count / 2 * jnp.log(misfit / freedom)
    variance = (nn.relu(prior - (explained**2).sum(2)) + 2e-6 * prior + noise) * misfit / count
    return (explained * whitened).sum(2).mT, jnp.sqrt(variance).mT, nn.log_softmax(evidence.mT)


def mean_size(mean: Array, sd: Array) -> Array:
    """Return E|X| for a normal X. GELU's tanh stands for the normal's CDF, as in heed."""
    z = mean / sd
    return sd * (2 * nn.gelu(z, approximate=True) - z + math.sqrt(2 / math.pi) * jnp.exp(-(z**2) / 2))


def objective(s: Scope, y: Array, mean: Array, sd: Array, log_weight: Array) -> Array:
    """Return the NLL and the CRPS of a mixture, for each target."""
    nll = -nn.logsumexp(stats.norm.logpdf(y, mean, sd) + log_weight, -1)
    weight, variance, unit = jnp.exp(log_weight), sd**2, s.weight("objective.unit", [[-1.5]])
    gap, gap_variance = mean[..., None] - mean[..., None, :], variance[..., None] + variance[..., None, :]
    spread = (mean_size(gap, jnp.sqrt(gap_variance)) * weight[..., None, :]).sum(-1)
    crps = (weight * (mean_size(mean - y, sd) - spread / 2)).sum(-1)
    return (1 - CRPS_SHARE) * nll + CRPS_SHARE * (crps / jnp.exp(unit) + unit)


def loss(s: Scope, context_x: Array, context_y: Array, x: Array, y: Array) -> Array:
    d, shown, x = s.width, context_x.shape[1], jnp.concat([context_x, x], axis=1)
    waves = jnp.sin(s.linear("population.waves", x, WAVES))
    traits = jnp.concat([x, nn.relu(s.mlp("population.net", jnp.concat([x, waves], axis=-1), d, d))], axis=-1)
    centre = s.linear("population.mean", traits, 1, QUIET)
    residuals = context_y - centre[:, :shown]
    sites = Sites(
        x,
        jnp.concat([x, s.linear("population.place", traits, LEARNT_PLACES, QUIET)], axis=-1),
        s.linear("population.features", traits, FEATURES),
        s.linear("population.amplitude", traits, 1, QUIET),
        s.linear("population.noise", traits, 1, QUIET),
    )
    readings = jnp.concat(
        [context_y, residuals, jnp.ones_like(context_y), pilot(s, sites, residuals)], axis=-1
    )
    readings = jnp.pad(readings, ((0, 0), (0, y.shape[1]), (0, 0)))
    tokens = s.mlp("embed", jnp.concat([traits, readings], axis=-1), d, d)

    gaps, kl = jnp.abs(x[:, :, None] - context_x[:, None]), jnp.zeros(())
    for i in range(BLOCKS):
        tokens, block_kl = block(s, f"blocks.{i}", tokens, gaps)
        kl += block_kl / BLOCKS
    tokens = norm(tokens)

    mean, sd, evidence = regress(s, sites, tokens, residuals)
    mean += centre[:, shown:]
    seen = [tokens[:, shown:], mean, jnp.log(sd) / 2, jnp.broadcast_to(jnp.exp(evidence), mean.shape)]
    hidden = nn.relu(s.linear("head", jnp.concat(seen, axis=-1), d))
    shift, stretch, choose = (
        s.linear(name, hidden, len(KERNELS), QUIET) for name in ("shift", "stretch", "choose")
    )
    mean, sd = mean + sd * bounded(shift, 3), sd * jnp.exp(bounded(stretch, 1.2))
    log_weight = nn.log_softmax(bounded(choose, 2) + evidence / 2)
    prior = jnp.sqrt((y - centre[:, shown:]) ** 2 + 0.1).mean()
    return objective(s, y, mean, sd, log_weight).sum() / len(x) + PRIOR_WEIGHT * prior + ATTENTION_KL * kl
