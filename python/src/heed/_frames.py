"""Frames to Arrow, and answers back to frames of the same library.

An answer does not copy the columns that pass through. It names their rows, which are taken from the
caller's own frame, so every type survives.
"""

import contextlib
import sys
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from ._errors import HeedError

Frame = Any
"""A pandas or polars DataFrame, or an Arrow table."""


class Taken(NamedTuple):
    """Some rows of a column of one of the caller's frames."""

    table: str
    column: int
    rows: pa.ChunkedArray


Answer = Mapping[str, Taken | pa.ChunkedArray]


class Arrow:
    """An Arrow table, or whatever can give one. The other libraries override what differs."""

    def __init__(self, parts: Sequence[Frame]) -> None:
        tables = [part if isinstance(part, pa.Table) else pa.table(part) for part in parts]
        self.frame = pa.concat_tables(tables, promote_options="permissive")
        self.names: list[str] = self.frame.column_names
        self.arrays: list[Any] = self.frame.columns

    def stream(self) -> memoryview:
        """Return the frame in Arrow's streaming format."""
        arrays = [_flat(array) for array in self.arrays]
        fields = [
            # heed refuses a column of an unknown extension only if the model needs it.
            pa.field(name, flat.type, metadata={"ARROW:extension:name": str(array.type)})
            if flat.type == _NULL != array.type
            else pa.field(name, flat.type)
            for name, array, flat in zip(self.names, self.arrays, arrays, strict=True)
        ]
        table, sink = pa.Table.from_arrays(arrays, schema=pa.schema(fields)), pa.BufferOutputStream()
        with pa.ipc.new_stream(sink, table.schema, options=_PLAIN) as writer:
            writer.write_table(table)
        return memoryview(sink.getvalue())

    def take(self, taken: Taken) -> Any:
        """Return some rows of a column in Arrow's types, for a frame of another library."""
        array = self.arrays[taken.column]
        if array.type in _VIEWS:  # which Arrow cannot take from
            return _flat(array).take(taken.rows).cast(array.type)
        return array.take(taken.rows)

    @classmethod
    def build(cls, answer: Answer, given: Mapping[str, "Arrow"]) -> Frame:
        return pa.table({n: given[c.table].take(c) if isinstance(c, Taken) else c for n, c in answer.items()})


class Polars(Arrow):
    def __init__(self, parts: Sequence[Frame]) -> None:
        import polars as pl

        self.frame = pl.concat(parts, how="diagonal_relaxed")
        if isinstance(self.frame, pl.LazyFrame):
            self.frame = self.frame.collect()
        self.names, self.series = self.frame.columns, self.frame.get_columns()
        self.arrays = [_text(s.to_list()) if s.dtype == pl.Object else s.to_arrow() for s in self.series]

    @classmethod
    def build(cls, answer: Answer, given: Mapping[str, Arrow]) -> Frame:
        import polars as pl

        def series(name: str, column: Taken | pa.ChunkedArray) -> pl.Series:
            if not isinstance(column, Taken):
                return pl.Series(name, column)
            if isinstance(source := given[column.table], Polars):
                return source.series[column.column].gather(pl.Series(column.rows)).alias(name)  # type: ignore[no-any-return]
            return pl.Series(name, source.take(column))

        return pl.DataFrame([series(name, column) for name, column in answer.items()])


class Pandas(Arrow):
    def __init__(self, parts: Sequence[Frame]) -> None:
        import pandas as pd

        self.frame = parts[0] if len(parts) == 1 else pd.concat(parts)
        self.series = [series for _, series in self.frame.items()]
        self.width, index = len(self.series), self.frame.index
        # Named levels of the index can be used as columns.
        levels = [i for i, name in enumerate(index.names) if name is not None and name not in self.frame]
        self.series += [pd.Series(index.get_level_values(i), index=index) for i in levels]
        self.names = [str(series.name) for series in self.series]
        self.arrays = [self._array(series) for series in self.series]

    @staticmethod
    def _array(series: Any) -> Any:
        try:
            return pa.array(_values(series), from_pandas=True)
        except (pa.ArrowException, TypeError, OverflowError):  # such as 0.7 beside "<0.6"
            return _text(series.astype(object).where(series.notna(), None))

    @classmethod
    def build(cls, answer: Answer, given: Mapping[str, Arrow]) -> Frame:
        import numpy as np
        import pandas as pd

        # Whole rows of `at` keep their index, and with it the columns that came from there.
        at, index, whole = given.get("at"), None, False
        passed = [c for c in answer.values() if isinstance(c, Taken) and c.table == "at"]
        if isinstance(at, Pandas) and len(passed) == len(at.series) > 0:
            rows = passed[0].rows.to_numpy()
            whole = np.array_equal(rows, np.arange(len(at.frame)))
            index = at.frame.index if whole else at.frame.index.take(rows)
        columns = {}
        for name, column in answer.items():
            if not isinstance(column, Taken):
                columns[name] = _to_pandas(column)
            elif not isinstance(source := given[column.table], Pandas):
                columns[name] = _to_pandas(source.take(column))
            elif index is None or source is not at or column.column < source.width:
                series = source.series[column.column]
                if not (whole and source is at):
                    series = series.take(column.rows.to_numpy())
                    series.index = pd.RangeIndex(len(series)) if index is None else index
                label = series.name if name == str(series.name) else name
                # Values are quicker, but pandas would guess a type for objects.
                columns[label] = series if series.dtype.type is np.object_ else _values(series)
        return pd.DataFrame(columns, index=index)


def _values(series: Any) -> Any:
    import numpy as np

    return series.values if isinstance(series.dtype, np.dtype) else series.array


def _to_pandas(column: Any) -> Any:
    if column.type in (_FLOAT, _INTEGER) and not column.null_count:  # the usual case, which is quick
        return column.to_numpy()
    return column.to_pandas().array


_NULL, _FLOAT, _INTEGER = pa.null(), pa.float64(), pa.int64()
_VIEWS = {pa.string_view(): pa.large_string(), pa.binary_view(): pa.large_binary()}
_PLAIN = pa.ipc.IpcWriteOptions()  # whatever the environment asks for


def _text(values: Iterable[object]) -> pa.Array:
    return pa.array([None if value is None else str(value) for value in values], pa.large_string())


def _flat(array: Any) -> Any:
    """Return an array in a type that heed reads, or else as nulls."""
    kind = array.type
    if pa.types.is_primitive(kind) and not pa.types.is_interval(kind):
        return array
    if isinstance(kind, pa.DictionaryType):
        kind = kind.value_type
        if kind in _VIEWS:
            return array.cast(pa.dictionary(array.type.index_type, _VIEWS[kind]))
    if kind in _VIEWS:
        return array.cast(_VIEWS[kind])
    if isinstance(kind, pa.UuidType):
        return _text(array.to_pylist())
    kind = getattr(kind, "storage_type", kind)
    if kind.num_fields or pa.types.is_interval(kind) or pa.types.is_fixed_size_binary(kind):
        return pa.nulls(len(array))
    return array


def library_of(value: object) -> type[Arrow] | None:
    """Return the class that handles a frame, or None if the value is not one."""
    if (pd := sys.modules.get("pandas")) and isinstance(value, pd.DataFrame):
        return Pandas
    if (pl := sys.modules.get("polars")) and isinstance(value, pl.DataFrame | pl.LazyFrame):
        return Polars
    return Arrow if hasattr(value, "__arrow_c_stream__") else None


def wrap(name: str, value: object) -> Arrow:
    """Wrap the frame, or the list of frames, that an argument holds."""
    parts = list(value) if isinstance(value, list | tuple) else [value]
    libraries = {library_of(part) for part in parts}
    if len(libraries) != 1 or (library := libraries.pop()) is None:
        wanted = "a pandas, polars or Arrow frame, a path, or a list of one of those"
        raise HeedError(f"`{name}` must be {wanted}, not {type(value).__name__}", "usage")
    try:
        return library(parts)
    except (ValueError, TypeError) as error:
        raise HeedError(f"`{name}` cannot be read as one table: {error}", "data", name) from error


def unwrap(stream: bytes, given: Mapping[str, Arrow], library: type[Arrow]) -> Frame:
    """Return an answer as a frame of a library."""
    table = pa.ipc.open_stream(stream).read_all()
    types = {n: a.type for frame in given.values() for n, a in zip(frame.names, frame.arrays, strict=True)}
    answer = {}
    for field, column in zip(table.schema, table.columns, strict=True):
        if origin := field.metadata:
            column = Taken(origin[b"heed:table"].decode(), int(origin[b"heed:column"]), column)
        elif field.name in types:
            column = _like(column, types[field.name])
        elif pa.types.is_temporal(field.type) and (x := field.name.rpartition("_")[0]) in types:
            column = _like(column, types[x])  # such as <x>_last
        answer[field.name] = column
    return library.build(answer, given)


def _like(column: pa.ChunkedArray, kind: pa.DataType) -> pa.ChunkedArray:
    """Give an x that heed laid out the type that it has in the context, if that loses nothing."""
    with contextlib.suppress(pa.ArrowException):
        zoned, local = getattr(kind, "tz", None), not getattr(column.type, "tz", None)
        if zoned and local and pa.types.is_temporal(column.type):  # times of the local clock
            return pc.assume_timezone(column.cast(pa.timestamp("us")), kind.tz).cast(kind)
        if not isinstance(kind, pa.BaseExtensionType) and column.cast(kind).cast(column.type).equals(column):
            return column.cast(kind)
    return column
