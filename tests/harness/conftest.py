from pathlib import Path

import pytest

from sigscope import machine
from sigscope.errors import SigscopeError
from sigscope.measure.events import passes_for
from sigscope.results.store import load_results
from support import run_program, sigscope


@pytest.fixture(scope="session")
def perf_event():
    """Skips where a sandbox forbids even software events."""
    try:
        passes_for(["task-clock"], machine.choose_cpu(None))
    except SigscopeError as error:
        pytest.skip(str(error))


@pytest.fixture(scope="session")
def fake_pmu_library(tmp_path_factory):
    library = tmp_path_factory.mktemp("pmu") / "fake_pmu.so"
    run_program("cc", "-shared", "-fPIC", Path(__file__).with_name("fake_pmu.c"), "-o", library)
    return library


@pytest.fixture
def fake_pmu(fake_pmu_library, monkeypatch):
    def install(behaviour):
        monkeypatch.setenv("LD_PRELOAD", str(fake_pmu_library))
        monkeypatch.setenv("FAKE_PMU", str(behaviour))

    return install


@pytest.fixture
def run_to_results(tmp_path):
    """Runs a command with --json, and returns its results and its finished process."""

    def run(*arguments, **expectations):
        finished = sigscope(*arguments, "--json", tmp_path / "results.json", **expectations)
        return load_results(tmp_path / "results.json"), finished

    return run
