"""One call of a command. Arguments go to heed by name, so a new flag needs nothing here."""

import datetime
import math
import os
import sys
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from . import _frames
from ._child import pool
from ._errors import HeedError, HeedWarning, warn

_TABLES = ("at", "data", "context")  # the first that is a frame decides the answer's library


@dataclass
class Reply:
    """What a command gave."""

    given: dict[str, _frames.Arrow]
    library: type[_frames.Arrow]
    values: dict[str, Any] = field(default_factory=dict)
    chunks: dict[str, list[bytes]] = field(default_factory=dict)

    def payload(self, name: str) -> bytes:
        return b"".join(self.chunks.pop(name))

    def frame(self) -> _frames.Frame:
        if "table" not in self.chunks:  # it went to the file `output`
            return None
        return _frames.unwrap(self.payload("table"), self.given, self.library)


def call(
    command: str,
    arguments: Mapping[str, Any],
    *,
    key: str = "",
    file: bytes = b"",
    library: type[_frames.Arrow] = _frames.Arrow,
    progress: bool | None = False,
) -> Reply:
    """Run a command, on the model with that key and file if it takes one."""
    given = {name: _frames.wrap(name, arguments[name]) for name in _TABLES if _is_frame(arguments.get(name))}
    reply = Reply(given, next(map(type, given.values()), library))
    if progress is None:
        progress = "ipykernel" in sys.modules or bool(sys.stderr and sys.stderr.isatty())
    request = {
        "command": command,
        "arguments": {name: name if name in given else _plain(name, v) for name, v in arguments.items()},
        "model": key,
        "folder": os.getcwd(),
        "progress": progress,
    }
    streams = {name: frame.stream() for name, frame in given.items()}
    with pool.borrow() as child:
        child.send(request, streams)
        while "end" not in reply.values:
            kind, value, payload = child.receive()
            if kind == "need_model":
                child.send({}, {"model": memoryview(file)})
            elif kind == "warning":
                warn(HeedWarning(**value))
            elif kind == "progress":
                print(payload.decode(), end="", file=sys.stderr, flush=True)
            elif kind != "working":
                reply.values[kind] = value
                reply.chunks.setdefault(kind, []).append(payload)
    if "error" in reply.values:
        raise HeedError(**reply.values["error"])
    return reply


def _is_frame(table: object) -> bool:
    parts = table if isinstance(table, list | tuple) else [table]
    return table is not None and not all(isinstance(part, str | os.PathLike) for part in parts)


def _plain(name: str, value: Any) -> Any:
    """Return an argument in the types of JSON."""
    if isinstance(value, float) and not math.isfinite(value):
        return str(value)
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, os.PathLike):
        return os.fsdecode(value)
    if isinstance(value, datetime.timedelta):
        return f"{value.total_seconds():f}".rstrip("0").rstrip(".") + "s"
    if isinstance(value, datetime.date | datetime.time):
        return value.isoformat()
    if isinstance(value, Mapping):
        if name == "grid":  # where a tuple is a range, and a list is labels
            value = {column: [v] if isinstance(v, list) else v for column, v in value.items()}
        return {str(column): _plain(name, v) for column, v in value.items()}
    if hasattr(value, "tolist"):  # NumPy's arrays and numbers
        return _plain(name, value.tolist())
    if isinstance(value, Iterable):
        return [_plain(name, item) for item in value]
    raise HeedError(f"`{name}` cannot be of the type {type(value).__name__}", "usage")
