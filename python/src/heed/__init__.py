"""Few-shot regression with honest uncertainty: data frames in, data frames out.

    model = heed.train(past, task="unit", x=["cycle", "load"], y="wear", forecast="cycle")
    model.predict(at, context=seen)

`heed.sklearn` has a regressor for scikit-learn.
"""

from ._errors import HeedError, HeedWarning
from ._model import Model, compare, load, train
from ._results import Plot, Report

__version__ = "0.2.0.dev0"
__all__ = ["HeedError", "HeedWarning", "Model", "Plot", "Report", "compare", "load", "train"]
