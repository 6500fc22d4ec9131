import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from conftest import QUICK
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import KFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from heed.sklearn import HeedRegressor

SETTINGS = QUICK | {"model": "mixed", "steps": 30}


@pytest.fixture
def rows():
    """Return tasks whose levels only their own rows can tell."""
    random, task = np.random.default_rng(0), np.repeat(np.arange(25), 10)
    X = pd.DataFrame({"group": task, "y": random.normal(size=250)})
    return X, 3 * random.normal(size=25)[task] + X.y + random.normal(size=250) / 5


def test_known_tasks_are_predicted_from_their_training_rows(rows):
    folds = KFold(2, shuffle=True, random_state=0)
    assert cross_val_score(HeedRegressor("group", **SETTINGS), *rows, cv=folds).min() > 0.9


def test_a_pipeline_of_arrays(rows):
    X, y = rows
    pipeline = clone(make_pipeline(StandardScaler(), HeedRegressor(0, **SETTINGS))).fit(X[::2], y[::2])
    assert pickle.loads(pickle.dumps(pipeline)).score(X[1::2], y[1::2]) > 0.9


def test_several_outputs_and_their_deviations(rows):
    X, y = pl.from_pandas(rows[0]), np.column_stack([rows[1], -rows[1]])
    regressor = HeedRegressor("group", **SETTINGS)
    with pytest.raises(NotFittedError):
        regressor.predict(X)
    mean, known = regressor.fit(X, y).predict(X, return_std=True)
    _, new = regressor.predict(X.with_columns(group=-1), return_std=True)
    assert mean.shape == y.shape and np.abs(mean - y).mean() < 1
    assert (new > 2 * known).all()
    with pytest.raises(ValueError, match="feature names"):
        regressor.predict(X.select("y", "group"))
