"""The Python half of TestRoundTrip.

`write FOLDER` saves a column of every type with each library in each of its formats, and lists what the
columns mean. `join FOLDER` reads what heed made of those files, and joins it back to them.
"""

import datetime as dt
import json
import math
import sys
import uuid
import warnings
from collections.abc import Callable
from decimal import Decimal
from pathlib import Path
from typing import Any

import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet

EPOCH = pd.Timestamp(0, tz="UTC")
DAYS = [dt.date(1960, 1, 1), dt.date(2019, 1, 1), None, dt.date(1970, 2, 1)]
TIMES = [dt.datetime(2019, 2, 1, 18), dt.datetime(2019, 2, 2), None, dt.datetime(1969, 7, 20, 20, 17)]
FINE = [dt.datetime(2019, 2, 1, 0, 0, 1, 250000), *TIMES[1:]]
CLOCKS = [dt.time(0), dt.time(13, 30, 5), None, dt.time(23, 59, 59)]
SPANS = [dt.timedelta(0), dt.timedelta(hours=25, seconds=1), None, dt.timedelta(minutes=-90)]
PRICES = [Decimal("1.25"), Decimal("-1.50"), None, Decimal("300.00")]
WORDS = ["Zürich", "007", None, '<a> & "b", c']


def periods(frequency: str) -> pa.Array:
    return pa.array(pd.Series(pd.PeriodIndex([DAYS[0], DAYS[1], None, dt.date(1975, 1, 1)], freq=frequency)))


pd.DataFrame({"a": [1]}).to_parquet()  # registers pandas' own Arrow types

# Each column's kind, as heed should read it, and its cells.
COLUMNS = {
    **{f"int{n}": ("number", pa.array([0, -7, None, 100], f"int{n}")) for n in (8, 16, 32, 64)},
    **{f"uint{n}": ("number", pa.array([0, 7, 9, 2**n - 1], f"uint{n}")) for n in (8, 16, 32)},
    **{f"float{n}": ("number", pa.array([0.5, -2.0, None, 0.125], f"float{n}")) for n in (16, 32, 64)},
    "whole_floats": ("number", pa.array([1.0, 2.0, 3.0, 1e20])),
    "long_id": ("label", pa.array([1, 2**53 + 1, 2**62 + 1, -(2**53) - 1])),
    "unsigned_id": ("label", pa.array([1, 2, 2**63 + 1, 2**64 - 1], pa.uint64())),
    "decimal": ("number", pa.array(PRICES, pa.decimal128(5, 2))),
    "wide_decimal": ("number", pa.array(PRICES, pa.decimal128(38, 10))),
    "boolean": ("label", pa.array([True, False, None, True])),
    "string": ("label", pa.array(WORDS)),
    "empty_string": ("label", pa.array(["a", "", None, "b"])),
    "large_string": ("label", pa.array(WORDS, pa.large_string())),
    "category": ("label", pa.array(WORDS).dictionary_encode()),
    "uuid": ("label", pa.array([uuid.UUID(int=n).bytes for n in range(4)], pa.uuid())),
    "nothing": ("number", pa.nulls(4)),
    "date": ("date", pa.array(DAYS)),
    "date64": ("date", pa.array(DAYS, pa.date64())),
    "midnights": ("date", pa.array(DAYS).cast(pa.timestamp("us"))),
    "naive_s": ("date", pa.array(TIMES, pa.timestamp("s"))),
    **{f"naive_{u}": ("date", pa.array(FINE, pa.timestamp(u))) for u in ("ms", "us", "ns")},
    "nanoseconds": (
        "date",
        pa.array([1549044000123000001, 1549044000123000002, None, 0], pa.timestamp("ns")),
    ),
    "utc": ("date", pa.array(TIMES, pa.timestamp("us", "UTC"))),
    "berlin": ("date", pa.array(FINE, pa.timestamp("us", "Europe/Berlin"))),
    "time_ms": ("date", pa.array(CLOCKS, pa.time32("ms"))),
    "time_ns": ("date", pa.array(CLOCKS, pa.time64("ns"))),
    **{f"duration_{u}": ("duration", pa.array(SPANS, pa.duration(u))) for u in ("s", "ms", "us", "ns")},
    "days": ("duration", pa.array([dt.timedelta(n) for n in (1, 2, 7, 400)])),
    **{f"period_{f}": ("date", periods(f)) for f in ("D", "W", "M", "Q", "Y", "h")},
    "period_fiscal": ("unknown", periods("Q-MAR")),
    "bytes": ("unknown", pa.array([b"\xff", b"\x00\xfe", None, b"a"])),
    "fixed_bytes": ("unknown", pa.array([b"ab", b"cd", None, b"ef"], pa.binary(2))),
    "list": ("unknown", pa.array([[1], [2, 3], None, []])),
    "record": ("unknown", pa.array([{"a": 1}, {"a": 2}, None, {"a": 3}])),
}


def to_pandas(t: pa.Table) -> pd.DataFrame:
    return t.to_pandas()


def read_excel(path: Path) -> pd.DataFrame:
    return pd.read_excel(path, engine="openpyxl")


def read_json(path: Path) -> pd.DataFrame:
    return pd.read_json(path, lines=True)


# By file name: how a library writes a table, and reads it.
FILES: dict[str, tuple[Callable[[pa.Table, Path], Any], Callable[[Path], Any]]] = {
    "pandas.parquet": (lambda t, p: to_pandas(t).to_parquet(p), pd.read_parquet),
    "pandas.csv": (lambda t, p: to_pandas(t).to_csv(p, index=False), pd.read_csv),
    "pandas.jsonl": (lambda t, p: to_pandas(t).to_json(p, orient="records", lines=True), read_json),
    "pandas-iso.jsonl": (
        lambda t, p: to_pandas(t).to_json(p, orient="records", lines=True, date_format="iso"),
        read_json,
    ),
    "pandas.xlsx": (lambda t, p: to_pandas(t).to_excel(p, index=False, engine="openpyxl"), read_excel),
    "pandas-xlsxwriter.xlsx": (
        lambda t, p: to_pandas(t).to_excel(p, index=False, engine="xlsxwriter"),
        read_excel,
    ),
    "polars.parquet": (lambda t, p: pl.DataFrame(t).write_parquet(p), pl.read_parquet),
    "polars.csv": (lambda t, p: pl.DataFrame(t).write_csv(p), lambda p: pl.read_csv(p, try_parse_dates=True)),
    "polars.jsonl": (lambda t, p: pl.DataFrame(t).write_ndjson(p), pl.read_ndjson),
    "polars.xlsx": (
        lambda t, p: pl.DataFrame(t).write_excel(p),
        lambda p: pl.read_excel(p, engine="openpyxl"),
    ),
    "pyarrow.parquet": (pa.parquet.write_table, pa.parquet.read_table),
    "pyarrow-v2.parquet": (
        lambda t, p: pa.parquet.write_table(
            t, p, data_page_version="2.0", compression="zstd", use_dictionary=False, row_group_size=1
        ),
        pa.parquet.read_table,
    ),
    "pyarrow.csv": (pa.csv.write_csv, pa.csv.read_csv),
}


def is_written(file: str, name: str) -> bool:
    """Whether the file is to have the column: not if the library fails, or itself changes the values."""
    if file.endswith(".parquet"):
        lost = {"pandas.parquet": ("uuid", "fixed"), "polars.parquet": ("uuid", "fixed", "period")}
        return not name.startswith(lost.get(file, ()))
    if COLUMNS[name][0] == "unknown" or name == "uuid":
        return False
    if name.startswith("period"):
        return file in ("pandas.csv", "pandas.xlsx") and name != "period_Y"  # 2019 is a number
    if file.endswith(".xlsx"):
        return name not in ("utc", "berlin", "long_id", "unsigned_id")
    return not (file == "polars.csv" and COLUMNS[name][0] == "duration")


def has_bare_durations(file: str) -> bool:
    """Whether the library writes durations as numbers with no unit, which heed must refuse."""
    return file.endswith(".xlsx") or file in ("pandas.jsonl", "pyarrow.csv")


def meaning(cell: Any, kind: str) -> Any:  # noqa: ANN401
    """A cell as a label, a number or seconds, however a library has typed it."""
    if pd.isna(cell) or cell == "":
        return None
    if kind == "label":
        return str(cell).lower()
    if kind == "number":
        return float(cell)
    if kind == "duration":
        return pd.Timedelta(str(cell) if isinstance(cell, dt.time) else cell).total_seconds()
    text = str(cell.start_time if isinstance(cell, pd.Period) else cell).split("/")[0]
    return (
        pd.to_datetime(f"1970-01-01 {text}" if text[2] == ":" else text, utc=True) - EPOCH
    ).total_seconds()


def meanings(name: str) -> list[Any]:
    kind, cells = COLUMNS[name]
    if kind == "unknown":
        return []
    return [meaning(c, kind) for c in (cells.to_pandas() if name.startswith("period") else cells.to_pylist())]


def write(folder: Path) -> None:
    listing = {}
    for file, (save, _) in FILES.items():
        names = [name for name in COLUMNS if is_written(file, name)]
        save(pa.table({"row": range(4)} | {name: COLUMNS[name][1] for name in names}), folder / file)
        listing[file] = {}
        for name in names:
            kind = COLUMNS[name][0]
            listing[file][name] = {
                "kind": kind,
                "values": meanings(name),
                "refused": kind == "unknown" or (kind == "duration" and has_bare_durations(file)),
                # Ids, and dates in Unix milliseconds, are numbers until a model says otherwise.
                "guessed": not name.endswith("_id") and not (file == "pandas.jsonl" and kind == "date"),
            }
    (folder / "columns.json").write_text(json.dumps(listing))


def joins(given: Any, got: Any, name: str) -> bool:  # noqa: ANN401
    """Whether the column has kept its type, and the library's own join finds every row by it."""
    keys = ["row", name]
    if isinstance(given, pd.DataFrame):
        same = given[name].dtype == got[name].dtype
        return same and (given[name].dtype == "float16" or len(given[keys].merge(got[keys])) == 4)
    if isinstance(given, pl.DataFrame):
        same = given[name].dtype == got[name].dtype
        return same and len(given.select(keys).join(got.select(keys), on=keys, nulls_equal=True)) == 4
    # pyarrow's join drops nulls, and lacks some types.
    return given[name].type == got[name].type and given[name].to_pylist() == got[name].to_pylist()


def cells(path: Path) -> dict[str, list[Any]]:
    """Each column's cells, with no type forced on them."""
    if path.suffix == ".parquet":
        pl.read_parquet(path)  # polars must accept it too
        return pd.read_parquet(path, dtype_backend="pyarrow").to_dict("list")
    if path.suffix == ".csv":
        return pd.read_csv(path, dtype=str, keep_default_na=False).to_dict("list")
    if path.suffix == ".xlsx":
        return {
            column[0]: list(column[1:])
            for column in openpyxl.load_workbook(path).active.iter_cols(values_only=True)
        }
    rows = [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]
    return {name: [row[name] for row in rows] for name in rows[0]}


def is_close(a: Any, b: Any) -> bool:  # noqa: ANN401
    return (
        math.isclose(a, b, rel_tol=0, abs_tol=1e-5)
        if isinstance(a, float) and isinstance(b, float)
        else a == b
    )


def join(folder: Path) -> None:
    faults, checked = [], 0
    for file, columns in json.loads((folder / "columns.json").read_text()).items():
        load = FILES[file][1]
        for out in sorted(folder.glob(f"{file}.*")):
            if out.suffix == Path(file).suffix:
                given, got = load(folder / file), load(out)
                for name in columns.keys() - {"list", "record"}:
                    checked += 1
                    if not joins(given, got, name):
                        faults.append(
                            f"{out.name}: {name} does not join: {list(given[name])}, {list(got[name])}"
                        )
                continue
            for name, values in cells(out).items():
                column = columns.get(name, {"refused": True})
                if column["refused"] or (not column["guessed"] and column["kind"] == "date"):
                    continue
                checked += 1
                types = {float if type(v) is int else type(v) for v in values if not pd.isna(v)}
                found = [meaning(v, column["kind"]) for v in values]
                if len(types) > 1 or not all(map(is_close, found, column["values"])):
                    faults.append(f"{out.name}: {name} is {values}, not {column['values']}")
    print(f"{checked} columns checked", *faults, sep="\n")
    sys.exit(bool(faults) or checked == 0)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    {"write": write, "join": join}[sys.argv[1]](Path(sys.argv[2]))
