"""The commands, as functions and methods."""

import functools
import hashlib
from collections.abc import Mapping, Sequence
from typing import Any

from ._call import Reply, call
from ._frames import Arrow, Frame
from ._results import Path, Plot, Report

Table = Frame | Path
Columns = str | Sequence[str]
Limit = float | Mapping[str, float]


class Model:
    """What `train` learnt. It never changes, pickles, and may be shared by threads and processes.

    Methods take the flags of their commands as keyword arguments, with underscores for hyphens.
    In place of `at`, `grid={"cycle": (13, 40, 1)}` lays out rows for each task of the context,
    and `horizon=12` stands for the 12 steps after each task's last reading.
    Answers are frames of the library that was given.
    """

    def __init__(self, file: bytes, library: type[Arrow] = Arrow) -> None:
        """Wrap the bytes of a model file. Models usually come from `train` or `load`."""
        self._file, self._library, self._key = file, library, hashlib.sha256(file).hexdigest()

    def _call(self, command: str, /, **arguments: Any) -> Reply:
        return call(command, arguments, key=self._key, file=self._file, library=self._library)

    def predict(
        self,
        at: Table | None = None,
        context: Table | None = None,
        *,
        quantiles: Sequence[float] | None = None,
        above: Limit | None = None,
        below: Limit | None = None,
        **options: Any,
    ) -> Frame:
        """Predict rows from what has been seen of their tasks.

        Args:
            at: The rows to predict.
            context: The readings so far. A task with none gets the population's prediction.
            quantiles: Their levels; by default 0.05, 0.5 and 0.95.
            above, below: Add the chance of passing a limit. With several y, give a dict by column.
            **options: `grid`, `horizon`, `logpdf` and the rest of `heed predict`. With `total_by`,
                there is a row for the sum of y over each combination of those columns.

        Returns:
            The rows of `at` with their index, and `<y>_n`, `<y>_mean`, `<y>_sd` and `<y>_q<level>`.
            Labels get `<y>_likeliest` and `<y>_p_<label>` instead.
        """
        options |= {"quantiles": quantiles, "above": above, "below": below}
        return self._call("predict", at=at, context=context, **options).frame()

    def sample(
        self, at: Table | None = None, context: Table | None = None, *, n: int | None = None, **options: Any
    ) -> Frame:
        """Draw `n` coherent curves for each task.

        Returns the rows of `at` once for each draw, with `sample` and `<y>_sample`. With `above` or
        `below`, it returns each row once with `<y>_p_crossed`, the chance of having passed that limit.
        """
        return self._call("sample", at=at, context=context, n=n, **options).frame()

    def suggest(
        self,
        at: Table | None = None,
        context: Table | None = None,
        *,
        goal: str | Mapping[str, str],
        n: int | None = None,
        **options: Any,
    ) -> Frame:
        """Pick the `n` rows that are most worth measuring for each task, best first.

        Args:
            at: The candidates. In its place, `range={"ph": (5, 9)}` searches every value, beside any `grid`.
            context: What has been tried.
            goal: "max", "min", "learn" or one of y's labels. `{"yield": "max", "cost": "min"}` trades off.
            **options: `require="cost<=5"`, or a list of such constraints, and the rest of `heed suggest`.
        """
        return self._call("suggest", at=at, context=context, goal=goal, n=n, **options).frame()

    def when(
        self, context: Table, *, above: Limit | None = None, below: Limit | None = None, **options: Any
    ) -> Frame:
        """Say when each task's level will first pass a limit: its remaining life.

        Returns a row for each task, the soonest first, with `<x>_last`, the quantiles `<x>_q<level>`, and
        `p_crossed`, the chance of passing within `horizon` steps. A quantile past that is missing.
        """
        return self._call("when", context=context, above=above, below=below, **options).frame()

    def explain(
        self,
        at: Table | None = None,
        context: Table | None = None,
        *,
        data: Table | None = None,
        **options: Any,
    ) -> Frame:
        """Say why predictions are what they are, or which inputs matter.

        Returns the rows of `at` with `<y>_mean` and parts that sum to it: `<y>_base`, `<y>_from_<column>`
        and `<y>_from_context`. Given whole tasks as `data=`, it instead returns how much the error on
        them rises without each input. `plot="why.png"` also draws the answer.
        """
        return self._call("explain", at=at, context=context, data=data, **options).frame()

    def evaluate(self, data: Table | None = None, **options: Any) -> Report:
        """Score the model on tasks that it was not trained on.

        Each task of `data` is split as in training. To score one split, give `context` and `at` instead.
        `origins=6` backtests from six successive cut-offs, and scores by steps ahead.
        `report="page.html"` also writes a page with pictures.
        """
        return Report(self._call("evaluate", data=data, **options))

    def plot(self, at: Table | None = None, context: Table | None = None, **options: Any) -> Plot:
        """Draw a panel for each task: bands over one input, or maps over two.

        Without `at` it covers the range of training. Options include `kind`, `x`, `y`, `task`,
        `curves` and `limit`.
        """

        def draw(output: Path) -> Reply:
            return self._call("plot", at=at, context=context, output=output, **options)

        output = options.pop("output", None)
        plot = Plot(draw("-").payload("stdout").decode(), draw)
        if output is not None:
            plot.save(output)
        return plot

    def inspect(self) -> Report:
        """Report the model's columns, settings, size and held-out scores."""
        return Report(self._call("inspect"))

    def save(self, path: Path) -> None:
        """Write the model's file, which the command and Go also read. An old one is replaced whole."""
        self._call("save", data=path)

    @functools.cached_property
    def _summary(self) -> Report:
        return Report(self._call("summary"))

    def __repr__(self) -> str:
        return repr(self._summary)

    def _repr_html_(self) -> str:
        return self._summary._repr_html_()

    def __reduce__(self) -> tuple[type["Model"], tuple[bytes, type[Arrow]]]:
        return Model, (self._file, self._library)


def train(
    data: Table,
    *,
    task: Columns | None = None,
    x: Columns | None = None,
    y: Columns | None = None,
    forecast: str | None = None,
    progress: bool | None = None,
    **options: Any,
) -> Model:
    """Learn from a table of past tasks, with a row for each observation.

    Args:
        data: A frame or a path. Nothing needs to be scaled, encoded or sorted first.
        task: The columns that tell one task from another; `[]` if all rows are one.
        x, y: The columns to predict from, and those to predict.
        forecast: The x in which contexts will precede their targets.
        progress: Whether to show a bar; by default, in a terminal or a notebook.
        **options: The other flags of `heed train`, such as `horizon=12`, `time="2m"`, `past=["pulse"]`,
            `bounds={"share": (0, 1)}` or `levels={"pain": ["none", "mild", "severe"]}`. With `output`,
            the model is also saved there, and `resume=True` finishes a run that was interrupted.
    """
    options |= {"data": data, "task": task, "x": x, "y": y, "forecast": forecast}
    reply = call("train", options, progress=progress)
    return Model(reply.payload("model"), reply.library)


def compare(
    data: Table, *, models: Sequence[str] | None = None, progress: bool | None = None, **options: Any
) -> Report:
    """Cross-validate models by task. The report's `["use"]` names the simplest that is as good as the best.

    It takes the arguments of `train`, and `folds`. `steps` and `time` are the budget of one run.
    """
    return Report(call("compare", {"data": data, "models": models, **options}, progress=progress))


def load(path: Path) -> Model:
    """Read a model's file."""
    return Model(call("load", {"data": path}).payload("model"))
