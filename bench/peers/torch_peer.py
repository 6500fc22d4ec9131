"""Time the PyTorch twins of heed's networks."""

import itertools
import time
from collections.abc import Callable

import torch
from torch import nn
from torch.optim.swa_utils import get_ema_multi_avg_fn

import harness
from harness import Episodes, Floats, Job
from torch_twins.hybrid import Hybrid
from torch_twins.layers import Twin
from torch_twins.npsa import NPSA, FoldedNPSA
from torch_twins.tnp import TNP

TWINS: dict[str, Callable[[int, int, int], Twin]] = {
    "npsa": NPSA,
    "npsa-folded": FoldedNPSA,
    "tnp": TNP,
    "hybrid": lambda inputs, _, width: Hybrid(inputs, width),
}


def updater(job: Job, twin: Twin) -> Callable[[], None]:
    """Return heed's optimiser work: clipping and Adam, and for hybrid also Muon and a moving average."""
    weights = list(twin.parameters())
    hybrid = job.model == "hybrid"
    hidden = {w for w in weights if hybrid and w.ndim == 2 and min(w.shape) >= harness.MUON_WIDTH}
    rate, decay = (2e-3, 0.05) if hybrid else (1e-3, 0)
    optimisers: list[torch.optim.Optimizer] = [
        torch.optim.AdamW([w for w in weights if w not in hidden], rate, weight_decay=decay, fused=True)
    ]
    if hybrid:
        muon = [w for w in weights if w in hidden]
        optimisers.append(torch.optim.Muon(muon, rate, decay, momentum=0.9, adjust_lr_fn="match_rms_adamw"))
    average, blend = [w.detach().clone() for w in weights], get_ema_multi_avg_fn(0.99)

    def update() -> None:
        nn.utils.clip_grad_norm_(weights, 1, foreach=True)
        for optimiser in optimisers:
            optimiser.step()
            optimiser.zero_grad()
        if hybrid:
            blend(average, weights, None)

    return update


class Torch:
    def __init__(self, device: str, compiled: bool) -> None:
        self.device, self.compiled = torch.device(device), compiled
        self.version = f"PyTorch {torch.__version__}"

    def twin(self, job: Job) -> Twin:
        torch.manual_seed(0)
        return TWINS[job.model](job.inputs, job.outputs, job.network_width).to(self.device)

    def tensors(self, episodes: Episodes) -> list[torch.Tensor]:
        return [torch.from_numpy(part).to(self.device) for part in episodes]

    def prepare(self, job: Job) -> Callable[[], object]:
        return {"step": self.step, "predict": self.predict, "product": self.product}[job.kind](job)

    def step(self, job: Job) -> Callable[[], object]:
        twin = self.twin(job)
        update = updater(job, twin)
        loss = torch.compile(twin.loss, dynamic=False, fullgraph=True) if self.compiled else twin.loss
        batches = itertools.cycle([self.tensors(job.episodes(seed)) for seed in range(harness.BATCHES)])

        def run() -> None:
            with torch.autocast(self.device.type, torch.bfloat16, job.bfloat16):
                total = loss(*next(batches))
            total.backward()
            update()

        return run

    def predict(self, job: Job) -> Callable[[], object]:
        twin = self.twin(job).eval()
        context_x, context_y, x, _ = self.tensors(job.episodes(0))

        @torch.inference_mode()
        def run(targets: torch.Tensor, chunk: int) -> list[object]:
            answer = twin.condition(context_x, context_y)
            return [answer(part) for part in targets.split(chunk, 1)]

        def trial(chunk: int) -> float:
            start = time.perf_counter()
            run(x[:, : 4 * max(chunks)], chunk)
            self.wait()
            return time.perf_counter() - start

        # Many targets go faster in chunks that suit the cache.
        chunks = [512, 1024, 2048, 4096]
        best = min(2 * chunks, key=trial) if job.targets > max(chunks) else job.targets
        return lambda: run(x, best)

    def product(self, job: Job) -> Callable[[], object]:
        a, c = torch.randn(2, job.targets, job.width, device=self.device)
        b = torch.randn(job.width, job.width, device=self.device)
        return lambda: torch.mm(a, b, out=c)

    def wait(self) -> None:
        if self.device.type == "cuda":
            torch.cuda.synchronize()

    def loss(self, job: Job, weights: dict[str, Floats], episodes: Episodes) -> float:
        twin, state = self.twin(job).eval(), {}
        for name, weight in weights.items():
            tensor = torch.from_numpy(weight)
            if name.endswith((".bias", ".gain")):
                tensor = tensor[0]
            # Model files store the hyperparameters under the name "dials".
            key = name.replace(".gain", ".weight").replace("dials", "hyperparameters")
            state[key] = tensor.T if name.endswith(".weight") else tensor
        twin.load_state_dict(state)
        return twin.loss(*self.tensors(episodes)).item()


if __name__ == "__main__":
    parser = harness.arguments(__doc__)
    parser.add_argument("--compile", action="store_true", help="train through torch.compile")
    args = parser.parse_args()
    # heed and JAX flush denormals too. Threads inherit the setting, so it comes before any work.
    torch.set_flush_denormal(True)
    harness.main(Torch(args.device, args.compile), args)
