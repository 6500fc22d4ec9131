import subprocess
import sys

import pandas as pd
import pytest

import heed

QUICK = {"steps": 5, "ensemble": 1, "threads": 1}
WEAR = {"task": "unit", "x": ["cycle", "material", "load"], "y": "wear", "forecast": "cycle"}


def command(*arguments):
    """Run the heed command, as a shell would."""
    line = [heed._child.BINARY, *map(str, arguments)]
    return subprocess.run(line, check=True, stdout=subprocess.PIPE, text=True).stdout


def python(script, *arguments, **options):
    line = [sys.executable, "-c", script, *map(str, arguments)]
    return subprocess.Popen(line, stdout=subprocess.PIPE, text=True, **options)


@pytest.fixture(scope="session")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wear")
    command("simulate", "wear", "--tasks", 24, "-o", folder / "past.csv")
    return folder


@pytest.fixture(scope="session")
def past(folder):
    return pd.read_csv(folder / "past.csv").query("cycle <= 20")


@pytest.fixture(scope="session")
def model(past, folder):
    return heed.train(past, **WEAR, **QUICK, output=folder / "wear.heed")


@pytest.fixture
def seen(past):
    return past.query("unit <= 2 and cycle <= 8")


@pytest.fixture
def at(past):
    return past.query("unit <= 2 and 8 < cycle <= 11").drop(columns="wear")
