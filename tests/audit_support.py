"""Audits in the test's own process, which saves starting Python for each."""

import platform
from pathlib import Path

import pytest

from sigscope.audit.engine import AUDITED_OPS, AuditOptions, Subject, run_engine
from sigscope.audit.run import run_tasks
from sigscope.audit.tasks import list_tasks
from sigscope.audit.verdicts import fail_unused_rules
from sigscope.build.options import BuildOptions
from sigscope.measure.options import MeasureOptions
from sigscope.results.recorder import Recorder
from sigscope.targets.resolve import resolve
from support import built, need_tool

ONE_KEY = AuditOptions(MeasureOptions(runs=1))


def need_engine(engine):
    if platform.machine() != "x86_64":
        pytest.skip(f"the {engine} engine needs x86-64")
    if engine == "taint":
        need_tool("valgrind")


def outcome_of(target, engine="taint", op="sign", **build):
    """What one engine says of one operation, on one key."""
    need_engine(engine)
    if build.get("cc"):
        need_tool(build["cc"])
    [outcome] = run_engine(engine, Subject(built(target, **build), ONE_KEY, 0, (op,)))
    return outcome


def rows_of(target, engine="taint", **build):
    """The rows of a whole audit on one key, by operation."""
    need_engine(engine)
    recorder = Recorder(ONE_KEY.measure)
    tasks = list_tasks(resolve([str(target)]), [engine], BuildOptions(**build), matrix=False)
    run_tasks(tasks, ONE_KEY, recorder)
    fail_unused_rules(recorder.results)
    return dict(zip(AUDITED_OPS, recorder.results.audits, strict=True))


def found(outcome):
    return {(Path(each.file).name, each.line, each.kind) for each in outcome.findings}


def planted(*files):
    """The lines that carry a comment `LEAK: kind`."""
    return {
        (file.name, number, line.partition("LEAK: ")[2].split()[0])
        for file in files
        for number, line in enumerate(file.read_text().splitlines(), 1)
        if "LEAK: " in line
    }


def kernel(folder, body, *, prelude="", manifest="", sources=()):
    """A target of one function, in folder/kernel.c. `sink` takes what must not be optimised out."""
    folder.mkdir(exist_ok=True)
    (folder / "kernel.c").write_text(
        "#include <stdlib.h>\n#include <string.h>\n"
        '#include "marks.h"\n#include "sigscope_kernel.h"\n#include "wipe.h"\n'
        "int randombytes(uint8_t *out, size_t size);\n"
        f"volatile uint64_t sink;\nvolatile uint8_t table[256];\n{prelude}\n"
        "void sigscope_kernel(uint8_t *output, const uint8_t *secret, const uint8_t *input,"
        f" size_t input_bytes) {{\n{body}\n}}\n"
    )
    (folder / "sigscope.toml").write_text(
        f"sources = {['kernel.c', *sources]}\n[audit.kernel]\n{manifest}"
    )
    return folder
