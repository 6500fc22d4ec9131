"""Frames give the numbers that the command gives for files of them, and keep their types."""

import datetime
import decimal
import uuid

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from conftest import QUICK, command

import heed

X = ["time", "age", "grade", "count", "flag", "day", "single", "byte", "price", "clock", "site"]
LIBRARIES = {
    "pandas": lambda frame: frame,
    "pandas on Arrow": lambda frame: pa.table(frame).to_pandas(types_mapper=pd.ArrowDtype),
    "polars": pl.from_pandas,
    "Arrow": lambda frame: pa.table(frame.reset_index(drop=True)),
}


@pytest.fixture(scope="module")
def mixed():
    random, task, step = np.random.default_rng(0), np.repeat(np.arange(20), 12), np.tile(np.arange(12), 20)
    rows = len(task)
    frame = pd.DataFrame(
        {
            "id": 9_000_000_000_000_000_000 + task,  # all are the same float
            "time": pd.date_range("2024-03-28", periods=12, freq="13h", tz="Europe/Berlin", unit="ns")[step],
            "age": pd.to_timedelta(random.integers(-999, 99999, rows), unit="s"),
            "grade": pd.Categorical(
                random.choice(["lo", "hi", None], rows), ["lo", "mid", "hi"], ordered=True
            ),
            "count": pd.array(random.choice([-3, 1, 20, None], rows), "Int16"),
            "flag": pd.array(random.choice([True, False, None], rows), "boolean"),
            "day": [datetime.date(1969, 12, 20 + k) for k in step],
            "single": random.normal(size=rows).astype("float32"),
            "byte": random.integers(0, 255, rows).astype("uint8"),
            "price": [decimal.Decimal(int(k)).scaleb(-2) for k in random.integers(-500, 500, rows)],
            "clock": [datetime.time(k, 30) for k in random.integers(0, 24, rows)],
            "site": random.choice(["007", "7", "é,x"], rows),
        }
    )
    return frame.assign(y=task + step / 5 + random.normal(size=rows)), step < 8


@pytest.fixture(scope="module")
def trained(mixed, tmp_path_factory):
    """Return a model's path, and what the command predicts with it."""
    folder, (frame, early) = tmp_path_factory.mktemp("types"), mixed
    for name, part in {"all": frame, "seen": frame[early], "at": frame[~early]}.items():
        part.to_parquet(folder / name, index=False)
    path, out, flags = folder / "m.heed", folder / "out.parquet", [f"--{k}={v}" for k, v in QUICK.items()]
    command("train", folder / "all", "--task=id", "--x", ",".join(X), "--y=y", *flags, "-o", path)
    command("predict", path, "--context", folder / "seen", "--at", folder / "at", "--logpdf", "-o", out)
    return path, pq.read_table(out)


@pytest.mark.parametrize("library", LIBRARIES)
def test_numbers_equal_the_commands_and_types_are_kept(mixed, trained, library):
    (frame, early), (path, want), convert = mixed, trained, LIBRARIES[library]
    at = convert(frame[~early].reset_index(drop=True))
    got = heed.load(path).predict(at, convert(frame[early].reset_index(drop=True)), logpdf=True)
    assert type(got) is type(at)
    assert set(want["y_n"].to_pylist()) == {8}
    for name in want.column_names[frame.shape[1] :]:
        np.testing.assert_array_equal(np.asarray(got[name]), want[name].to_numpy())
    names = list(frame.columns)
    assert (got[names] if library.startswith("pandas") else got.select(names)).equals(at)


@pytest.mark.parametrize("library", ["pandas", "polars"])
def test_training_gives_the_commands_model(mixed, trained, library):
    model = heed.train(LIBRARIES[library](mixed[0]), task="id", x=X, y="y", **QUICK)
    assert model.inspect().details == heed.load(trained[0]).inspect().details


@pytest.mark.parametrize("zone", ["Europe/Berlin", "Europe/London", "-03:30"])
def test_zones_give_the_numbers_of_text_with_offsets(mixed, tmp_path, zone):
    frame = mixed[0].assign(time=mixed[0].time.dt.tz_convert(zone))[["id", "time", "y"]]
    frame.to_csv(path := tmp_path / "all.csv", index=False)
    typed, text = (heed.train(data, task="id", x="time", y="y", **QUICK) for data in (frame, path))
    assert "local clock" in str(typed)
    np.testing.assert_array_equal(typed.predict(frame, frame).y_mean, text.predict(path, path)["y_mean"])
    with pytest.raises(heed.HeedError, match="give them their time zone"):
        typed.predict(frame.assign(time=frame.time.dt.tz_convert("UTC")), frame)


def test_a_grid_takes_the_types_of_the_context(mixed):
    frame = mixed[0].assign(id=lambda f: f.id.astype("category"), grade=lambda f: f.grade.ffill().bfill())
    frame["grade"] = frame.groupby("id").grade.transform("first")
    model = heed.train(frame, task="id", x=["time", "grade"], y="y", model="mixed", **QUICK)
    start, step = frame.time[3], datetime.timedelta(hours=6)
    got = model.predict(context=frame, grid={"time": (start, start + 2 * step, step)})
    assert list(got.time[:3]) == [start, start + step, start + 2 * step]
    assert got.dtypes[["id", "grade", "time"]].equals(frame.dtypes[["id", "grade", "time"]])
    assert list(got.id[::3]) == list(frame.id.unique())


def test_the_index_is_kept_and_its_levels_are_columns(model, at, seen):
    want = model.predict(at, seen)
    assert want.index.equals(at.index)
    indexed = model.predict(at.set_index(["unit", "cycle"]), seen.set_index("unit"))
    pd.testing.assert_frame_equal(indexed, want.set_index(["unit", "cycle"]))
    repeated = at.set_axis(list("aabbcc"))
    drawn = model.sample(repeated, seen, n=2)
    assert list(drawn.index) == list("aabbcc") * 2
    assert list(drawn.cycle) == list(at.cycle) * 2


def test_any_column_passes_through_but_only_plain_ones_are_read(model, at, seen):
    extra = at.assign(
        lists=[[1, 2]] * 6,
        things=[object(), 1, "a", None, 2**80, {}],
        text=pd.Series("a", at.index, object),
        span=pd.interval_range(0, 6),
        month=pd.period_range("2020-01", periods=6, freq="M"),
        keys=[uuid.uuid4() for _ in range(6)],
        roots=1j,
        nothing=None,
    )
    extra[7] = 1
    pd.testing.assert_frame_equal(model.predict(extra, seen).iloc[:, : extra.shape[1]], extra)
    with pytest.raises(heed.HeedError, match=r'column "load": its type, list<.*convert it'):
        model.predict(at.assign(load=[[1]] * 6), seen)


def test_views_slices_and_chunks(model, at, seen):
    table = pa.table(at.reset_index(drop=True))
    table = table.set_column(2, "material", table["material"].cast(pa.string_view()))
    got = model.predict(pa.concat_tables([table[4:], table[:0], table[1:4]]), pl.from_pandas(seen).lazy())
    assert got.select(table.column_names).schema.equals(table.schema)
    np.testing.assert_allclose(
        got["wear_mean"], model.predict(at, seen).wear_mean.iloc[[4, 5, 1, 2, 3]], 1e-5
    )


def test_many_rows_come_back_in_order(model, at, seen):
    many = at.sample(20_000, replace=True, random_state=0)
    got = model.predict(many, [seen[:5], seen[5:]])
    np.testing.assert_allclose(got.wear_mean, model.predict(at, seen).wear_mean[many.index], 1e-4)
    got.iloc[0, -1] = 0  # and the frame is the caller's to change


def test_censored_values_among_numbers(past):
    wear = past.wear.astype(object).where(past.wear > 0.12, "<0.12")
    model = heed.train(past.assign(wear=wear), task="unit", x="cycle", y="wear", model="mixed", **QUICK)
    assert f"{(past.wear <= 0.12).sum()} censored" in str(model)
