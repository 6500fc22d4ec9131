"""Each method does what its command does."""

import json
import pickle
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from conftest import QUICK, WEAR, command

import heed


@pytest.mark.parametrize(
    ("name", "arguments", "flags"),
    [
        ("predict", {"quantiles": np.array([0.1, 0.9]), "above": 0.2}, "--quantiles 0.1,0.9 --above 0.2"),
        ("predict", {"quantiles": [], "below": {"wear": 0.2}}, "--quantiles= --below wear=0.2"),
        (
            "predict",
            {"grid": {"cycle": (9, 15, 2), "material": ["steel", "ceramic"]}},
            "--grid cycle=9:15:2 --grid material=steel,ceramic",
        ),
        ("predict", {"horizon": 3}, "--horizon 3"),
        ("predict", {"total_by": "cycle"}, "--total-by cycle"),
        ("sample", {"n": 3, "seed": 2**63 + 1}, f"-n 3 --seed {2**63 + 1}"),
        ("sample", {"above": 0.2, "n": 50}, "--above 0.2 -n 50"),
        ("when", {"above": 0.3, "horizon": 9}, "--above 0.3 --horizon 9"),
        ("explain", {}, ""),
        ("suggest", {"goal": "learn", "n": 2}, "--goal learn -n 2"),
    ],
)
def test_tables(model, folder, at, seen, tmp_path, name, arguments, flags):
    seen.to_parquet(tmp_path / "seen", index=False)
    flags = [*flags.split(), "--context", tmp_path / "seen", "-o", tmp_path / "out.parquet"]
    if not arguments.keys() & {"grid", "horizon", "range"} and name != "when":
        at.to_parquet(tmp_path / "at", index=False)
        arguments, flags = arguments | {"at": at}, [*flags, "--at", tmp_path / "at"]
    command(name, folder / "wear.heed", *flags)
    got = getattr(model, name)(context=seen, **arguments).reset_index(drop=True)
    pd.testing.assert_frame_equal(
        got, pd.read_parquet(tmp_path / "out.parquet"), check_exact=True, check_dtype=False
    )


def test_evaluate(model, folder, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)  # which the child, already running, must follow
    report = model.evaluate(pd.read_csv(folder / "past.csv"), context_size=(3, 5), report="page.html")
    line = ["evaluate", folder / "wear.heed", folder / "past.csv", "--context-size", "3:5"]
    assert report.details == json.loads(command(*line, "--json"))
    assert str(report) == command(*line).rstrip()
    assert report.verdict and str(report).endswith(report.verdict)
    assert {"crps", "rmse"} <= set(report.scores.metric)
    assert Path("page.html").exists()


def test_forecasts_of_dated_series(past):
    days = pd.Timestamp("2024-01-01", tz="Asia/Tokyo") + pd.to_timedelta(past.cycle, unit="D")
    series = past.assign(day=days).set_index(["unit", "day"])[["wear"]]
    model = heed.train(series, task="unit", x="day", y="wear", horizon=3, **QUICK)
    ahead = model.predict(context=series, horizon=3)
    assert ahead.day.dtype == days.dtype
    assert list(ahead.day[:3]) == list(pd.date_range(series.loc[1].index.max(), periods=4)[1:])
    totals = model.predict(ahead[["unit", "day"]].set_index("day"), series, total_by="day")
    assert totals.index.equals(pd.RangeIndex(ahead.day.nunique())) and totals.day.dtype == days.dtype
    assert model.when(series, above=0.3).dtypes[["day_last", "day_q0.5"]].eq(days.dtype).all()
    assert set(model.when(series, above=0.3).day_last) == set(days.groupby(past.unit).max())
    assert "steps ahead" in str(model.evaluate(series, origins=2))


def test_importance(model, folder, tmp_path):
    command("explain", folder / "wear.heed", folder / "past.csv", "-o", tmp_path / "out.parquet")
    got = model.explain(data=pd.read_csv(folder / "past.csv"))
    pd.testing.assert_frame_equal(got, pd.read_parquet(tmp_path / "out.parquet"), check_exact=True)


def test_a_search_of_one_task_under_constraints():
    runs = pd.DataFrame({"ph": np.linspace(5, 9, 12)})
    runs = runs.assign(gain=np.log(runs.ph), cost=runs.ph**2)
    model = heed.train(runs, task=[], x="ph", y=["gain", "cost"], threads=1)
    search = {"context": runs, "range": {"ph": (5, 9)}}
    assert 6.5 < model.suggest(**search, goal="max", require="cost<=49").ph[0] <= 7
    assert len(model.suggest(**search, goal={"gain": "max", "cost": "min"}, n=2)) == 2


def test_compare(past):
    report = heed.compare(past, models=["mixed", "gp"], folds=2, **WEAR, **QUICK)
    assert set(report.scores.model) == {"mixed", "gp"} >= {report["use"]}


def test_settings_by_column_and_text_in_html(past):
    name = "<b>a, b</b>"
    frame = past.assign(**{name: past.load, "pain": np.where(past.wear > 0.2, "<i>, bad", "fine")})
    settings = {"bounds": {"wear": (0, None)}, "levels": {"pain": ["fine", "<i>, bad"]}, "model": "mixed"}
    model = heed.train(frame, task="unit", x=["cycle", name], y=["wear", "pain"], **settings, **QUICK)
    assert "at least 0 (declared)" in str(model) and "fine < <i>, bad" in str(model)
    html = model._repr_html_()
    assert "<td>&lt;b&gt;a, b&lt;/b&gt;</td>" in html and "<b>" not in html and "<i>" not in html
    assert set(model.predict(frame, frame).pain_likeliest) == {"fine", "<i>, bad"}


def test_plot(model, seen, tmp_path):
    plot = model.plot(context=seen, limit=0.6)
    assert "<svg" in plot._repr_svg_()
    plot.save(tmp_path / "wear.png")
    assert (tmp_path / "wear.png").read_bytes().startswith(b"\x89PNG")


def test_save_load_and_pickle(model, folder, at, seen, tmp_path):
    model.save(tmp_path / "m.heed")
    assert (tmp_path / "m.heed").read_bytes() == (folder / "wear.heed").read_bytes()
    for copy in heed.load(tmp_path / "m.heed"), pickle.loads(pickle.dumps(model)):
        assert copy.predict(at, seen).equals(model.predict(at, seen))


def test_progress(past, capsys):
    heed.train(past, **WEAR, **QUICK, model="mixed")
    assert not capsys.readouterr().err
    heed.train(past, **WEAR, **QUICK, progress=True)
    assert re.search(r"\rtraining +\d+%", capsys.readouterr().err)


def test_warnings_have_kinds_and_point_at_the_caller(model, at):
    with pytest.warns(heed.HeedWarning, match="population") as caught:
        model.predict(at)
    assert (caught[0].message.kind, caught[0].message.count, caught[0].filename) == (
        "without_context",
        6,
        __file__,
    )


@pytest.mark.parametrize(
    ("fail", "kind", "message"),
    [
        (lambda m, at: m.predict(), "usage", "with `at`"),
        (lambda m, at: m.predict(at, quantile=0.5), "usage", 'no argument "quantile"; it takes .*quantiles'),
        (lambda m, at: m.predict(at, above="--at"), "usage", 'above cannot be "--at"'),
        (lambda m, at: m.predict({"cycle": [1]}), "usage", "`at` must be a pandas"),
        (lambda m, at: m.sample(at, n=0), "usage", "`n` must be at least 1"),
        (lambda m, at: m.sample(at, n=1.5), "usage", "whole number"),
        (lambda m, at: m.predict(at.assign(load="--at")), "data", 'at, row 1, column "load": "--at" is not'),
        (lambda m, at: heed.train(at, **WEAR, steps=1, time=1), "usage", "give `steps` or `time`, not both"),
        (lambda m, at: heed.load(__file__), "model", "not a heed model"),
        (lambda m, at: heed.load("absent.heed"), "file", "absent.heed"),
    ],
)
def test_errors(model, at, fail, kind, message):
    with pytest.raises(heed.HeedError, match=message) as caught:
        fail(model, at)
    assert pickle.loads(pickle.dumps(caught.value)).kind == kind


def test_the_examples_run(folder, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("past.csv").write_bytes((folder / "past.csv").read_bytes())
    train = heed.train
    for module in "heed", "heed.sklearn":
        monkeypatch.setattr(f"{module}.train", lambda *data, **options: train(*data, **options | QUICK))
    for page in "README.md", "docs/python.md":
        blocks = re.findall(r"(?s)```python\n(.*?)```", (Path(__file__).parents[2] / page).read_text())
        assert blocks
        exec("\n".join(blocks), {})
