"""Runs other programs."""

import contextlib
import os
import resource
import shutil
import signal
import subprocess
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path
from typing import TypeVar

from sigscope.model.errors import SigscopeError

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")

TOOL_SECONDS = 1800

_BYTES_FOR_A_JOB = 512 << 20
# A signal that comes just before a wait, or to another thread, is handled only when the wait ends.
_POLL_SECONDS = 0.25
_running: set[int] = set()
_starting: set[int] = set()
"""The threads that have a tool which is not yet in `_running`."""
_stops = 0
"""How many signals have come. Only their handler, in the main thread, counts."""


def require_tool(name: str, package: str) -> str:
    if path := shutil.which(name):
        return path
    raise SigscopeError(f"{name} is not installed. Install it: sudo apt-get install {package}")


def _end_group(leader: int) -> None:
    with contextlib.suppress(ProcessLookupError):
        os.killpg(leader, signal.SIGKILL)


def stop_tools() -> bool:
    """Ends every running tool and all that it started, and lets no other thread start one.

    False if this thread is starting a tool, which an exception would now leave running.
    run_tool() then raises KeyboardInterrupt itself.
    """
    global _stops  # noqa: PLW0603
    _stops += 1
    for leader in list(_running):
        _end_group(leader)
    return threading.get_ident() not in _starting


def _unless_stopped(earlier_stops: int) -> None:
    if _stops > earlier_stops:
        raise KeyboardInterrupt


def _finish(child: subprocess.Popen[str]) -> None:
    with child:
        _running.discard(child.pid)
        if child.returncode is None:
            _end_group(child.pid)


def _output_of(child: subprocess.Popen[str], earlier_stops: int) -> tuple[str, str] | None:
    for _ in range(round(TOOL_SECONDS / _POLL_SECONDS)):
        with contextlib.suppress(subprocess.TimeoutExpired):
            try:
                return child.communicate(timeout=_POLL_SECONDS)
            finally:
                _unless_stopped(earlier_stops)
    return None


def run_tool(
    command: Sequence[str | Path],
    *,
    cwd: Path | None = None,
    environment: Mapping[str, str] | None = None,
    holding: Sequence[int] = (),
) -> subprocess.CompletedProcess[str]:
    """Runs to its end, with its output captured and its messages in English.

    It inherits the locks in `holding`, which then last as long as anything that it starts.
    """
    # After a signal, the main thread may still need tools to save its rows.
    earlier_stops = _stops if threading.current_thread() is threading.main_thread() else 0
    with contextlib.ExitStack() as cleanup:
        try:
            _starting.add(threading.get_ident())
            child = subprocess.Popen(
                command,
                cwd=cwd,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                text=True,
                errors="replace",
                env=os.environ | {"LC_ALL": "C"} | dict(environment or {}),
                process_group=0,
                pass_fds=holding,
            )
            _running.add(child.pid)
            cleanup.callback(_finish, child)
        except OSError as error:
            raise SigscopeError(f"cannot run {command[0]}: {error.strerror}. Install it.") from None
        finally:
            _starting.discard(threading.get_ident())
            _unless_stopped(earlier_stops)
        if (said := _output_of(child, earlier_stops)) is None:
            raise SigscopeError(f"{command[0]} did not end within {TOOL_SECONDS} s.")
    return subprocess.CompletedProcess(command, child.returncode, *said)


def parallel_jobs() -> int:
    """A container sees all of its host's cores, though it may have the memory for one compiler."""
    cores = len(os.sched_getaffinity(0))
    for name in ("memory.max", "memory/memory.limit_in_bytes"):
        with contextlib.suppress(OSError, ValueError):
            cores = min(cores, int(Path("/sys/fs/cgroup", name).read_text()) // _BYTES_FOR_A_JOB)
    address_space = resource.getrlimit(resource.RLIMIT_AS)[0]
    if address_space != resource.RLIM_INFINITY:  # Each thread reserves a stack and a heap.
        cores = min(cores, address_space // (2 * _BYTES_FOR_A_JOB))
    return max(cores, 1)


def in_parallel(function: Callable[[Item], Outcome], items: Iterable[Item]) -> Iterator[Outcome]:
    """Like map(), on every core. An error or Ctrl-C drops the work that has not started."""
    pool = ThreadPoolExecutor(parallel_jobs())
    try:
        for future in [pool.submit(function, item) for item in items]:
            while not future.done():
                wait([future], _POLL_SECONDS)
            yield future.result()
    finally:
        pool.shutdown(cancel_futures=True)
