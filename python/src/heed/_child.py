"""The process that does the work, and the messages that cross its pipes."""

import atexit
import contextlib
import io
import json
import os
import subprocess
import sys
import threading
from collections.abc import Iterator, Mapping
from typing import Any, cast

from ._errors import HeedError

BINARY = os.path.join(os.path.dirname(__file__), "bin", "heed.exe" if sys.platform == "win32" else "heed")


class Child:
    """One `heed pipe`. It ends when its input closes, so it cannot outlive the interpreter."""

    def __init__(self) -> None:
        # In a group of its own, it is not sent the Ctrl-C that is meant for Python.
        flags = 0
        if sys.platform == "win32":
            flags = subprocess.CREATE_NEW_PROCESS_GROUP | subprocess.CREATE_NO_WINDOW
        try:
            self.process = subprocess.Popen(
                [BINARY, "pipe"],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                start_new_session=True,
                creationflags=flags,
            )
        except OSError as error:
            raise HeedError(f"cannot start {BINARY}: {error.strerror}", "crashed") from error
        self._requests = cast(io.BufferedWriter, self.process.stdin)
        self._replies = cast(io.BufferedReader, self.process.stdout)

    def send(self, request: Mapping[str, Any], parts: Mapping[str, memoryview]) -> None:
        sizes = [{"name": name, "size": part.nbytes} for name, part in parts.items()]
        try:
            self._requests.write(json.dumps({**request, "parts": sizes}).encode() + b"\n")
            self._requests.writelines(parts.values())
            self._requests.flush()
        except OSError:
            raise self._crash() from None

    def receive(self) -> tuple[str, Any, bytes]:
        """Return the next reply's type, value and bytes."""
        line = self._replies.readline()
        if not line.endswith(b"\n"):
            raise self._crash()
        reply = json.loads(line)
        payload = self._replies.read(reply["size"])
        if len(payload) < reply["size"]:
            raise self._crash()
        return reply["type"], reply.get("value"), payload

    def _crash(self) -> HeedError:
        status = self.process.wait()
        how = f"was ended by signal {-status}" if status < 0 else f"ended with status {status}"
        advice = "it may have run out of memory. The next call starts a new one"
        return HeedError(f"heed's process {how}; {advice}", "crashed")

    def close_pipes(self) -> None:
        # Closing the buffers would flush them, and wait for any thread that is using them.
        self._requests.raw.close()
        self._replies.raw.close()

    def stop(self) -> None:
        self.close_pipes()
        try:
            self.process.wait(timeout=5)
        except subprocess.TimeoutExpired:
            self.process.kill()
            self.process.wait()


class Pool:
    """Children that are kept between calls. There is one, unless calls from several threads overlap."""

    def __init__(self) -> None:
        self.children: set[Child] = set()
        self._inherited: list[Child] = []
        self.forget()

    def forget(self) -> None:
        """Start afresh after a fork, leaving the children to the process that started them."""
        for child in self.children:
            child.close_pipes()
            self._inherited.append(child)  # collecting it would warn that it still runs
        self.children = set()
        self._idle: list[Child] = []
        self._places = threading.Semaphore(max(os.cpu_count() or 0, 2))

    @contextlib.contextmanager
    def borrow(self) -> Iterator[Child]:
        """Lend a child. An exception, such as an interrupt, stops it and so ends its work."""
        with self._places:
            child = self._take()
            try:
                yield child
            except BaseException:
                self._discard(child)
                raise
            self._idle.append(child)

    def _take(self) -> Child:
        with contextlib.suppress(IndexError):
            while (child := self._idle.pop()).process.poll() is not None:
                self._discard(child)
            return child
        with _starting:
            child = Child()
            self.children.add(child)
        return child

    def _discard(self, child: Child) -> None:
        child.stop()
        self.children.discard(child)

    def stop(self) -> None:
        for child in list(self.children):
            self._discard(child)


pool = Pool()
_starting = threading.Lock()  # a fork must wait until the pool knows of a new child's pipes
atexit.register(pool.stop)
if sys.platform != "win32":
    os.register_at_fork(
        before=_starting.acquire, after_in_parent=_starting.release, after_in_child=_starting.release
    )
    os.register_at_fork(after_in_child=pool.forget)
