"""The neural process with stochastic attention, as published and with heed's algebra."""

import jax.numpy as jnp
from jax import Array, nn
from jax.scipy.stats import norm

from harness import SIGMA_FLOOR
from jax_twins.layers import Scope, attention_kl, split_heads

HEADS = 8


def latent(s: Scope, context: Array, everything: Array) -> tuple[Array, Array]:
    """Return z and the sum of KL(q(z | all points) || q(z | context)), from the encoded points."""

    def aggregate(encoded: Array) -> tuple[Array, Array]:
        pooled = nn.relu(encoded).mean(1, keepdims=True)
        sd = 0.1 + 0.9 * nn.sigmoid(s.linear("latent_sd", pooled, s.width))
        return s.linear("latent_mean", pooled, s.width), sd

    (prior_mean, prior_sd), (mean, sd) = aggregate(context), aggregate(everything)
    ratio, shift = sd / prior_sd, (mean - prior_mean) / prior_sd
    return s.normal(mean, sd), (0.5 * (ratio**2 + shift**2 - 1) - jnp.log(ratio)).sum()


def nll(s: Scope, hidden: Array, y: Array) -> Array:
    """Return minus the log likelihood, summed, from the decoder's first layer."""
    for i, width in enumerate((s.width, s.width, 2 * y.shape[-1]), 1):
        hidden = s.linear(f"decoder.{i}", nn.relu(hidden), width)
    mean, raw = jnp.split(hidden, 2, -1)
    return -norm.logpdf(y, mean, SIGMA_FLOOR + (1 - SIGMA_FLOOR) * nn.softplus(raw)).sum()


def published(s: Scope, context_x: Array, context_y: Array, x: Array, y: Array) -> Array:
    """Return the loss with every query and key formed."""
    d, x, y = s.width, jnp.concat([context_x, x], axis=1), jnp.concat([context_y, y], axis=1)
    context, pairs = jnp.concat([context_x, context_y], axis=-1), jnp.concat([x, y], axis=-1)

    queries = split_heads(s.linear("query", s.mlp("embed", x, d, d), HEADS * d), HEADS)
    keys = split_heads(s.linear("key", s.mlp("embed", context_x, d, d), HEADS * d), HEADS)
    values = split_heads(s.linear("value", s.mlp("encoder", context, d, d, d, d), HEADS * d), HEADS)
    p = nn.softmax(queries @ keys.mT * d**-0.5)
    r = 1 + (s.weibull_weights(p) @ values).mean(1)

    z, latent_kl = latent(s, s.mlp("latent", context, d, d, d), s.mlp("latent", pairs, d, d, d))
    hidden = s.linear("decoder.0", jnp.concat([jnp.broadcast_to(z, r.shape), r, x], axis=-1), d)
    return (nll(s, hidden, y) + latent_kl) / len(x) + attention_kl(p, s.mlp("prior", keys, 10, 1)[..., 0])


def folded(s: Scope, context_x: Array, context_y: Array, x: Array, y: Array) -> Array:
    """Return the same loss with heed's algebra."""
    d, x, y = s.width, jnp.concat([context_x, x], axis=1), jnp.concat([context_y, y], axis=1)
    (tasks, shown, inputs), pairs = context_x.shape, jnp.concat([x, y], axis=-1)
    embedded, encoded = s.mlp("embed", x, d, d), s.mlp("latent", pairs, d, d, d)
    key, query, prior = (
        s.layer("key", d, HEADS * d),
        s.layer("query", d, HEADS * d),
        s.layer("prior.0", d, 10),
    )

    def keys_times(matrix: Array) -> Array:
        """Return [task, key, head, column] for a matrix of [column, head, d]."""
        weight, bias = (jnp.einsum("ihd,chd->ihc", w.reshape(-1, HEADS, d), matrix) for w in key)
        product = embedded[:, :shown].reshape(-1, d) @ weight.reshape(d, -1) + bias.reshape(1, -1)
        return product.reshape(tasks, shown, HEADS, -1)

    keys, bias = (keys_times(w.reshape(-1, HEADS, d) * d**-0.5) for w in query)
    scores = embedded @ keys.reshape(tasks, -1, d).mT + bias.reshape(tasks, 1, -1)
    p = nn.softmax(scores.reshape(tasks, -1, shown, HEADS).transpose(0, 3, 1, 2))
    weights = s.weibull_weights(p).transpose(0, 2, 3, 1).reshape(scores.shape)
    values = s.linear("value", s.mlp("encoder", pairs[:, :shown], d, d, d, d), HEADS * d)
    r = 1 + weights @ values.reshape(tasks, -1, d) / HEADS
    prior_hidden = keys_times(jnp.broadcast_to(prior[0].T[:, None], (10, HEADS, d))) + prior[1]
    kl = attention_kl(p, s.linear("prior.1", nn.relu(prior_hidden), 1)[..., 0].mT)

    z, latent_kl = latent(s, encoded[:, :shown], encoded)
    weight, bias = s.layer("decoder.0", 2 * d + inputs, d)
    hidden = jnp.concat([r, x], axis=-1) @ weight[d:] + (z @ weight[:d] + bias)
    return (nll(s, hidden, y) + latent_kl) / tasks + kl
