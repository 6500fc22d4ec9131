"""heed's default network. Context and targets go through it together, and so do its components."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from harness import SIGMA_FLOOR
from torch_twins.layers import MLP, Twin, attention_kl, join_heads, log_normal, split_heads, weibull_weights

HEADS = 4
BLOCKS = 2
WAVES = 32
FEATURES = 8
LEARNT_PLACES = 4
MOST_FREEDOM = 16
CRPS_SHARE = 0.7
PRIOR_WEIGHT = 3
ATTENTION_KL = 0.01


def quiet_linear(inputs: int, outputs: int) -> nn.Linear:
    layer = nn.Linear(inputs, outputs)
    nn.init.uniform_(layer.weight, -0.05 / math.sqrt(inputs), 0.05 / math.sqrt(inputs))
    nn.init.zeros_(layer.bias)
    return layer


def bounded(x: Tensor, bound: float) -> Tensor:
    return bound * (x / bound).tanh()


def norm(x: Tensor) -> Tensor:
    return functional.rms_norm(x, x.shape[-1:], eps=1e-5)


def squared_distances(points: Tensor, shown: int) -> Tensor:
    """Return the squared distance from every point to each of the context, kept above 0 for sqrt."""
    squares = points.square().sum(-1, keepdim=True)
    return (squares + squares[..., :shown, :].mT - 2 * points @ points[..., :shown, :].mT).clamp_min(1e-12)


class Population(nn.Module):
    def __init__(self, inputs: int, d: int) -> None:
        super().__init__()
        self.waves = nn.Linear(inputs, WAVES)
        self.net = MLP(inputs + WAVES, d, d)
        self.mean, self.amplitude, self.noise = (quiet_linear(inputs + d, 1) for _ in range(3))
        self.features = nn.Linear(inputs + d, FEATURES)
        self.place = quiet_linear(inputs + d, LEARNT_PLACES)

    def forward(self, x: Tensor) -> Tensor:
        return torch.cat([x, self.net(torch.cat([x, self.waves(x).sin()], -1)).relu()], -1)


class Block(nn.Module):
    def __init__(self, inputs: int, d: int) -> None:
        super().__init__()
        self.query, self.key, self.value, self.output = (nn.Linear(d, d) for _ in range(4))
        self.decay = nn.Parameter(torch.linspace(-1, 3, HEADS)[:, None].repeat(1, inputs) - math.log(inputs))
        self.prior = quiet_linear(d, HEADS)
        self.feed = MLP(d, 2 * d, d)

    def forward(self, tokens: Tensor, gaps: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Return the next tokens, the targets' mean attention and the context's keys."""
        normed, shown = norm(tokens), gaps.shape[2]
        context = normed[:, :shown].contiguous()
        keys = self.key(context)
        q, k, v = (split_heads(t, HEADS) for t in (self.query(normed), keys, self.value(context)))
        penalty = (gaps @ self.decay.exp().T).permute(0, 3, 1, 2)
        p = (q @ k.mT * q.shape[-1] ** -0.5 - penalty).softmax(-1)
        tokens = tokens + self.output(join_heads((weibull_weights(p) if self.training else p) @ v))
        return tokens + self.feed(norm(tokens)), p[:, :, shown:], keys


def rbf(q: Tensor) -> Tensor:
    return (-q / 2).exp()


def matern(q: Tensor) -> Tensor:
    r = (5 * q).sqrt()
    return (1 + r + r * r / 3) * (-r).exp()


def exponential(q: Tensor) -> Tensor:
    return (-q.sqrt()).exp()


KERNELS = [rbf, rbf, matern, exponential]


class Sites(NamedTuple):
    """Points as a regression sees them. factors holds the logs of those on the amplitude and the noise."""

    x: Tensor
    place: Tensor
    features: Tensor
    factors: Tensor


class Regression(nn.Module):
    """Exact kernel regression. Its tensors are [task, component, point, feature]."""

    def __init__(self, inputs: int, kernels: Sequence[Callable[[Tensor], Tensor]]) -> None:
        super().__init__()
        start = [0.5, 0.2, 0.2, 0.5, 0.5] + [inputs**-0.5] * (inputs + LEARNT_PLACES)
        self.hyperparameters = nn.Parameter(torch.tensor([start * len(kernels)]).log())
        self.rough = nn.Parameter(torch.full((1, inputs), math.log(5 / math.sqrt(inputs))))
        self.freedom = nn.Parameter(torch.zeros(1, 1))
        self.kernels = kernels

    def factorise(
        self, log_hyperparameters: Tensor, sites: Sites, shown: int
    ) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """Return the context's Cholesky factor, and the targets' covariance with it, variance and noise."""
        hyperparameters = log_hyperparameters.exp().view(len(log_hyperparameters), len(self.kernels), 1, -1)
        amplitude, noise, rough, weight, level = hyperparameters[..., :5].split(1, -1)
        amplitude = amplitude * bounded(sites.factors[:, None, :, :1], 5).exp()
        noise = (noise * bounded(sites.factors[:, None, :, 1:], 7).exp()).square() + SIGMA_FLOOR**2
        features = torch.cat([level.expand_as(amplitude), weight * sites.features[:, None]], -1)

        distances = squared_distances(sites.place[:, None] * hyperparameters[..., 5:], shown).unbind(1)
        k = torch.stack([kernel(q) for kernel, q in zip(self.kernels, distances, strict=True)], 1)
        k = k + rough * exponential(squared_distances(sites.x * self.rough.exp(), shown))[:, None]
        k = k * amplitude * amplitude[:, :, :shown].mT + features @ features[:, :, :shown].mT
        prior = amplitude.square() * (1 + rough) + features.square().sum(-1, keepdim=True)

        diagonal = noise[:, :, :shown] + (2e-6 + 4e-8 * shown) * prior[:, :, :shown]
        root = torch.linalg.cholesky_ex(k[:, :, :shown] + diagonal.squeeze(-1).diag_embed()).L
        return root, k[:, :, shown:], prior[:, :, shown:, 0], noise[:, :, shown:, 0]

    def misses(self, context: Sites, residuals: Tensor) -> Tensor:
        """Return what the context's tokens are told of how well the other points predict each one."""
        shown = residuals.shape[1]
        root = self.factorise(self.hyperparameters, context, shown)[0][:, 0]
        whitener = torch.linalg.solve_triangular(root, torch.eye(shown, device=root.device), upper=False)
        whitened, freedom = whitener @ residuals, MOST_FREEDOM * self.freedom.sigmoid()
        stretch = (freedom + whitened.square().sum(1, keepdim=True)) / (freedom + shown)
        misses = whitener.mT @ whitened * (whitener.square().sum(1)[..., None] * stretch).rsqrt()
        return torch.cat([misses, 2 * misses.square().log1p(), stretch.log().expand_as(misses)], -1)

    def forward(self, change: Tensor, sites: Sites, residuals: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Return the targets' mean, deviation and log evidence, as [task, point, component]."""
        shown = residuals.shape[1]
        root, k, prior, noise = self.factorise(bounded(change, 4) + self.hyperparameters, sites, shown)
        right = torch.cat([residuals[:, None].expand(-1, len(self.kernels), -1, -1), k.mT], -1)
        solved = torch.linalg.solve_triangular(root, right, upper=False)
        whitened, explained = solved[..., :1], solved[..., 1:]

        freedom = MOST_FREEDOM * self.freedom.sigmoid()
        misfit, count = freedom + whitened.square().sum(2), freedom + shown
        log_det = root.diagonal(dim1=2, dim2=3).log().sum(-1, keepdim=True)
        evidence = -log_det - count / 2 * (misfit / freedom).log()
        variance = ((prior - explained.square().sum(2)).relu() + 2e-6 * prior + noise) * misfit / count
        return (explained * whitened).sum(2).mT, variance.sqrt().mT, evidence.mT.log_softmax(-1)


def mean_size(mean: Tensor, sd: Tensor) -> Tensor:
    """Return E|X| for a normal X. GELU's tanh stands for the normal's CDF, as in heed."""
    z = mean / sd
    density = math.sqrt(2 / math.pi) * (-z.square() / 2).exp()
    return sd * (2 * functional.gelu(z, approximate="tanh") - z + density)


class Objective(nn.Module):
    """The NLL and the CRPS of a mixture, for each target."""

    def __init__(self) -> None:
        super().__init__()
        self.unit = nn.Parameter(torch.full((1, 1), -1.5))

    def forward(self, y: Tensor, mean: Tensor, sd: Tensor, log_weight: Tensor) -> Tensor:
        nll = -(log_normal(y, mean, sd) + log_weight).logsumexp(-1)
        weight, variance = log_weight.exp(), sd.square()
        gap, gap_variance = mean[..., None] - mean[..., None, :], variance[..., None] + variance[..., None, :]
        spread = (mean_size(gap, gap_variance.sqrt()) * weight[..., None, :]).sum(-1)
        crps = (weight * (mean_size(mean - y, sd) - spread / 2)).sum(-1)
        return (1 - CRPS_SHARE) * nll + CRPS_SHARE * (crps / self.unit.exp() + self.unit)


class Hybrid(Twin):
    def __init__(self, inputs: int, d: int) -> None:
        super().__init__()
        self.population = Population(inputs, d)
        self.embed = MLP(inputs + d + 6, d, d)
        self.blocks = nn.ModuleList(Block(inputs, d) for _ in range(BLOCKS))
        self.pilot, self.regression = Regression(inputs, [matern]), Regression(inputs, KERNELS)
        self.summary = nn.Linear(d + 1, d)
        self.hyperparameters = quiet_linear(d, self.regression.hyperparameters.numel())
        self.amplitude, self.noise = quiet_linear(d, 1), quiet_linear(d, 1)
        self.head = nn.Linear(d + 3 * len(KERNELS), d)
        self.shift, self.stretch, self.choose = (quiet_linear(d, len(KERNELS)) for _ in range(3))
        self.objective = Objective()

    def forward(
        self, context_x: Tensor, context_y: Tensor, x: Tensor
    ) -> tuple[Tensor, Tensor, Tensor, Tensor, list[tuple[Tensor, Tensor]]]:
        """Return the mixture, the population's mean, and each block's attention and keys."""
        shown, asked, past = context_x.shape[1], x.shape[1], self.population
        x = torch.cat([context_x, x], 1)
        traits = past(x)
        centre = past.mean(traits)
        residuals = context_y - centre[:, :shown]
        factors = torch.cat([past.amplitude(traits), past.noise(traits)], -1)
        sites = Sites(x, torch.cat([x, past.place(traits)], -1), past.features(traits), factors)
        misses = self.pilot.misses(Sites(*(part[:, :shown] for part in sites)), residuals)
        readings = torch.cat([context_y, residuals, torch.ones_like(context_y), misses], -1)
        tokens = self.embed(torch.cat([traits, functional.pad(readings, (0, 0, 0, asked))], -1))

        gaps, attention = (x[:, :, None] - context_x[:, None]).abs(), []
        for block in self.blocks:
            tokens, p, keys = block(tokens, gaps)
            attention.append((p, keys))
        tokens = norm(tokens)

        pooled = functional.pad(tokens[:, :shown].mean(1), (0, 1), value=1 - 2 / math.sqrt(1 + shown / 2))
        sites = sites._replace(factors=factors + torch.cat([self.amplitude(tokens), self.noise(tokens)], -1))
        change = self.hyperparameters(self.summary(pooled).relu())
        mean, sd, evidence = self.regression(change, sites, residuals)
        mean = mean + centre[:, shown:]
        hidden = torch.cat([tokens[:, shown:], mean, sd.log() / 2, evidence.exp().expand_as(mean)], -1)
        hidden = self.head(hidden).relu()
        return (
            mean + sd * bounded(self.shift(hidden), 3),
            sd * bounded(self.stretch(hidden), 1.2).exp(),
            (bounded(self.choose(hidden), 2) + evidence / 2).log_softmax(-1),
            centre[:, shown:],
            attention,
        )

    def loss(self, context_x: Tensor, context_y: Tensor, x: Tensor, y: Tensor) -> Tensor:
        mean, sd, log_weight, centre, attention = self(context_x, context_y, x)
        loss = self.objective(y, mean, sd, log_weight).sum() / len(x)
        loss = loss + PRIOR_WEIGHT * ((y - centre).square() + 0.1).sqrt().mean()
        for block, (p, keys) in zip(self.blocks, attention, strict=True):
            assert isinstance(block, Block)
            loss = loss + attention_kl(p, block.prior(keys).mT) * (ATTENTION_KL / BLOCKS)
        return loss
