"""The life of the child process."""

import multiprocessing
import os
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import joblib
import pytest
from conftest import WEAR, python

import heed
from heed._child import pool

LONG = {"steps": 10**6, "ensemble": 1, "threads": 1}


class OnProgress:
    """Stands in for standard error, and acts once training is under way."""

    def __init__(self, act):
        self.acts = [act]

    def write(self, text):
        if self.acts:
            self.acts.pop()()

    def flush(self):
        pass


def running(pid):
    try:
        return ") Z" not in Path(f"/proc/{pid}/stat").read_text()
    except OSError:
        return False


def test_import_starts_nothing():
    script = """
import os, threading, heed
try:
    os.waitpid(-1, os.WNOHANG)
except ChildProcessError:
    print("none", threading.active_count())
"""
    assert python(script).communicate()[0] == "none 1\n"


def test_one_child_serves_call_after_call(model, at, seen):
    pool.stop()
    model.predict(at, seen)
    (child,) = pool.children
    with pytest.raises(heed.HeedError):
        model.predict()
    model.predict(at, seen)
    assert pool.children == {child}


def test_threads(model, at, seen):
    rows = [at[i % 6 :] for i in range(48)]
    with ThreadPoolExecutor(8) as threads:
        answers = list(threads.map(lambda part: model.predict(part, seen), rows))
    assert all(got.equals(model.predict(part, seen)) for got, part in zip(answers, rows, strict=True))


def test_joblib(model, at, seen):
    answers = joblib.Parallel(2)(joblib.delayed(model.predict)(at[i:], seen) for i in range(4))
    assert all(got.equals(model.predict(at[i:], seen)) for i, got in enumerate(answers))


@pytest.mark.filterwarnings("ignore:.*fork")
def test_fork_while_another_thread_calls(model, at, seen):
    want, done = model.predict(at, seen), threading.Event()

    def keep_calling():
        while not done.is_set():
            assert model.predict(at, seen).equals(want)

    with ThreadPoolExecutor(1) as threads:
        caller = threads.submit(keep_calling)
        with multiprocessing.get_context("fork").Pool(2) as workers:
            try:
                answers = workers.starmap_async(model.predict, [(at, seen)] * 8).get(60)
            finally:
                done.set()
        caller.result()
    assert all(got.equals(want) for got in answers)


def test_a_child_that_dies(model, past, at, seen, monkeypatch):
    def kill():
        for child in pool.children:
            child.process.kill()
            child.process.wait()

    want = model.predict(at, seen)
    kill()
    assert model.predict(at, seen).equals(want)
    monkeypatch.setattr("sys.stderr", OnProgress(kill))
    with pytest.raises(heed.HeedError, match="ended by signal 9") as caught:
        heed.train(past, **WEAR, **LONG, progress=True)
    assert caught.value.kind == "crashed"
    assert model.predict(at, seen).equals(want)


def test_an_interrupt_stops_training_and_keeps_its_checkpoint(model, past, at, seen, tmp_path, monkeypatch):
    signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job starts out ignoring it.
    pool.stop()
    want, (child,) = model.predict(at, seen), pool.children
    monkeypatch.setattr(
        "sys.stderr", OnProgress(threading.Timer(0.1, os.kill, [os.getpid(), signal.SIGINT]).start)
    )
    with pytest.raises(KeyboardInterrupt):
        heed.train(past, **WEAR, **LONG, progress=True, output=tmp_path / "m.heed")
    assert child.process.returncode == 0
    assert os.listdir(tmp_path) == ["m.heed.checkpoint"]
    assert model.predict(at, seen).equals(want)


@pytest.mark.parametrize("ending", ["pass", "os._exit(0)", "os.kill(os.getpid(), 9)"])
def test_no_child_outlives_the_interpreter(folder, ending):
    # The child is training, and a fork that could hold its pipes open lives on.
    script = f"""
import os, sys, threading, heed
started = threading.Event()
class Stderr:
    def write(self, text): started.set()
    def flush(self): pass
sys.stderr = Stderr()
options = {WEAR | LONG | {"progress": True}}
threading.Thread(target=heed.train, args=[sys.argv[1]], kwargs=options, daemon=True).start()
started.wait()
if os.fork() == 0:
    os.read(0, 1)
    os._exit(0)
print(heed._child.pool.children.copy().pop().process.pid, flush=True)
os.read(int(sys.argv[2]), 1)
{ending}
"""
    wait, release = os.pipe()
    with python(script, folder / "past.csv", wait, stdin=-1, pass_fds=[wait]) as interpreter:
        child = int(interpreter.stdout.readline())
        assert running(child)
        os.write(release, b".")
        interpreter.wait(30)
        for _ in range(600):
            time.sleep(0.05 * running(child))
        assert not running(child)
    os.close(wait)
    os.close(release)
