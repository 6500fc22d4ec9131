"""A regressor for scikit-learn, which must be installed."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import check_consistent_length, check_is_fitted, validate_data

from . import _frames
from ._errors import HeedError
from ._model import train

Column = str | int
Floats = NDArray[np.float64]


class HeedRegressor(RegressorMixin, BaseEstimator):  # type: ignore[misc]
    """As in a mixed model, a row of a known task is predicted from that task's training rows.

    A row of a new task gets the population's prediction.

    Args:
        task: The columns of X that tell one task from another, by name or position. With none, all
            rows are one task.
        x: The columns to predict from; by default, all the others.
        forecast: The x in which the training rows will precede those to predict.
        steps, time, ensemble, model, seed, threads: As in `heed.train`.
        options: Its other arguments. They know the outputs as "y", or as "y0", "y1" and so on.

    Attributes:
        model_: The `heed.Model`.
        context_: The training rows, as an Arrow table.
    """

    def __init__(
        self,
        task: Column | Sequence[Column] = (),
        x: Column | Sequence[Column] | None = None,
        *,
        forecast: Column | None = None,
        steps: int | None = None,
        time: float | str | None = None,
        ensemble: int | None = None,
        model: str | None = None,
        seed: int = 0,
        threads: int | None = None,
        options: Mapping[str, Any] | None = None,
    ) -> None:
        self.task, self.x, self.forecast = task, x, forecast
        self.steps, self.time, self.ensemble, self.model = steps, time, ensemble, model
        self.seed, self.threads, self.options = seed, threads, options

    def fit(self, X: Any, y: Any) -> "HeedRegressor":
        """Train on a frame or an array, and keep its rows as the context of later predictions."""
        table = self._table(X, reset=True)
        check_consistent_length(X, y)
        if y is None:
            raise ValueError("HeedRegressor requires y to be passed, but the target y is None")
        y = np.asarray(y, dtype=float)
        names = table.column_names
        self._flat = y.ndim == 1
        self._outputs = ["y"] if self._flat else [f"y{i}" for i in range(y.shape[1])]
        while set(self._outputs) & set(names):  # X may hold coordinates
            self._outputs = [name + "_" for name in self._outputs]
        for name, values in zip(self._outputs, y.reshape(len(y), -1).T, strict=True):
            table = table.append_column(name, pa.array(values))
        task = _named(self.task, names)
        arguments = self.get_params() | {
            "task": task,
            "x": [name for name in names if name not in task] if self.x is None else _named(self.x, names),
            "forecast": None if self.forecast is None else _named(self.forecast, names)[0],
            "y": self._outputs,
            "progress": False,
        }
        options = arguments.pop("options") or {}
        self.model_, self.context_ = train(table, **arguments | dict(options)), table
        return self

    def predict(self, X: Any, return_std: bool = False) -> Floats | tuple[Floats, Floats]:
        """Return the means, and with `return_std` the standard deviations too."""
        check_is_fitted(self)
        answer = self.model_.predict(self._table(X), self.context_, quantiles=[], threads=self.threads)

        def figures(suffix: str) -> Floats:
            values = np.column_stack([answer[name + suffix] for name in self._outputs])
            return values[:, 0] if self._flat else values

        return (figures("_mean"), figures("_sd")) if return_std else figures("_mean")

    def _table(self, X: Any, reset: bool = False) -> pa.Table:
        is_frame = _frames.library_of(X) is not None
        X = validate_data(
            self, X, reset=reset, skip_check_array=is_frame, dtype=None, ensure_all_finite=False
        )
        if is_frame:
            arrays = _frames.wrap("X", X).arrays[: self.n_features_in_]  # less pandas' index
        else:
            arrays = [pa.array(column, from_pandas=True) for column in X.T]
        names = getattr(self, "feature_names_in_", [f"x{i}" for i in range(len(arrays))])
        return pa.table(arrays, names=list(names))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.categorical = tags.input_tags.string = True
        tags.target_tags.multi_output = True
        return tags


def _named(columns: Column | Sequence[Column], names: list[str]) -> list[str]:
    listed = [columns] if isinstance(columns, Column) else columns
    try:
        return [column if isinstance(column, str) else names[column] for column in listed]
    except IndexError:
        raise HeedError(f"X has {len(names)} columns, so there is none at {columns}", "usage") from None
