"""What heed raises and warns of."""

import inspect
import os
import warnings


class HeedError(Exception):
    """A call failed.

    Attributes:
        kind: "usage" (an argument), "data" (a table), "model" (a model's file), "file" (a path),
            "crashed" (heed's process ended) or "failed".
        table, row, column: The argument, row and column at fault, where known. Rows count from 1.
    """

    def __init__(
        self,
        message: str,
        kind: str = "failed",
        table: str | None = None,
        row: int | None = None,
        column: str | None = None,
    ) -> None:
        super().__init__(message)
        self.kind, self.table, self.row, self.column = kind, table, row, column


class HeedWarning(UserWarning):
    """Something bears on how far to trust an answer.

    Attributes:
        kind: A name such as "extrapolation" or "unusual_task".
        column, count: The column, and the number of rows or tasks, that it applies to, where known.
    """

    def __init__(
        self, message: str, kind: str = "", column: str | None = None, count: int | None = None
    ) -> None:
        super().__init__(message)
        self.kind, self.column, self.count = kind, column, count


def warn(warning: HeedWarning) -> None:
    """Warn at the line that called the package."""
    package = os.path.dirname(__file__)
    frame, level = inspect.currentframe(), 1
    while frame and os.path.dirname(frame.f_code.co_filename) == package:
        frame, level = frame.f_back, level + 1
    warnings.warn(warning, stacklevel=level)
