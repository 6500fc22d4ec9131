"""Answers that are not frames. Each shows itself in a notebook."""

import os
from collections.abc import Callable
from typing import Any

from ._call import Reply
from ._frames import Frame

Path = str | os.PathLike[str]


class Report:
    """Scores and a verdict, which print as the command prints them.

    Attributes:
        scores: A frame with a row for each model, output, part of the rows and metric.
        details: All that the command's JSON holds. `report["use"]` is short for `report.details["use"]`.
    """

    def __init__(self, reply: Reply) -> None:
        report = reply.values["report"]
        self.scores: Frame = reply.frame()
        self.details: dict[str, Any] = report["details"]
        self._text: str = report["text"].rstrip()
        self._html: str = report["html"]

    @property
    def verdict(self) -> str:
        """What the scores come to, in a few sentences."""
        return "\n".join(self.details.get("scores", self.details).get("verdict") or [])

    def __getitem__(self, key: str) -> Any:
        return self.details[key]

    def __repr__(self) -> str:
        return self._text

    def _repr_html_(self) -> str:
        return self._html


class Plot:
    """A figure.

    Attributes:
        svg: Its text as SVG.
    """

    def __init__(self, svg: str, draw: Callable[[Path], object]) -> None:
        self.svg, self._draw = svg, draw

    def save(self, path: Path) -> None:
        """Draw the figure again, into a .png or .svg file."""
        self._draw(path)

    def _repr_svg_(self) -> str:
        return self.svg
