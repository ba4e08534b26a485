"""Streams, files that are not ours, and outputs that fail."""

import json
import os
import resource
import subprocess
import time
from pathlib import Path

import pytest

from sigscope import load_results
from support import COMMAND, refusal, sigscope

QUICK = ("--only", "wrong-key")
NOISY = {"prelude": "int puts(const char *);", "sign": 'puts("hello");'}
ROW = {"target": "t", "op": "sign", "engine": "taint", "verdict": "pass"}


@pytest.fixture
def passed(tmp_path):
    path = tmp_path / "passed.json"
    path.write_text(json.dumps({"format": 1, "audits": [ROW]}))
    return path


def redirected(descriptor, path, mode="os.O_WRONLY | os.O_APPEND"):
    return f"import os; os.dup2(os.open({str(path)!r}, {mode}), {descriptor})"


@pytest.mark.parametrize("stream", ["-", "/dev/stdout", "/dev/fd/1"])
def test_a_stream_is_added_to_and_holds_the_file_alone(passed, tmp_path, stream):
    log = tmp_path / "job.log"
    log.write_text("step 1\n")
    said = sigscope("merge", passed, "--out", stream, before=redirected(1, log), cwd=tmp_path)
    first, rest = log.read_text().split("\n", 1)
    assert (first, json.loads(rest)["audits"][0]["verdict"]) == ("step 1", "pass")
    assert "verdict: pass" in said.stderr
    assert not (tmp_path / "-").exists()


def test_a_dash_reads_standard_input(passed, tmp_path):
    sigscope("merge", "-", "--out", tmp_path / "a", before=redirected(0, passed, "os.O_RDONLY"))
    assert len(load_results(tmp_path / "a").audits) == 1


def test_no_output_replaces_a_file_of_another_kind(toy, passed, tmp_path):
    folder, merge = toy(), ("merge", passed, "--out", tmp_path / "all.json")
    source = folder / "toy.c"
    text = source.read_text()
    for command in (
        ("check", folder, *QUICK, "--json"),
        ("build", folder, "--out"),
        ("init", folder, "--force", "--out"),
        ("report", passed, "--out"),
        *((*merge, option) for option in ("--sarif", "--junit", "--markdown")),
    ):
        assert "left as it is" in refusal(*command, source)
        earlier = tmp_path / f"{command[0]}{command[-1]}"
        earlier.touch()
        sigscope(*command, earlier)
        sigscope(*command, earlier)
    assert source.read_text() == text
    assert "left as it is" in refusal(*merge, "--sarif", passed)
    assert "its own path" in refusal(
        *merge, "--junit", merge[-1].with_name("x"), "--sarif", tmp_path / "x"
    )
    (tmp_path / "check.json").write_text('{"mine": true}')
    assert "left as it is" in refusal("check", folder, *QUICK, "--out", tmp_path)


def test_a_full_disk_costs_neither_the_finding_nor_the_other_files(toy, tmp_path):
    outputs = ("--json", "/dev/full", "--out", tmp_path)
    said = sigscope("check", toy("noisy", **NOISY), "--only", "silent", *outputs, status=1)
    assert "silent" in said.stdout
    assert "cannot write /dev/full" in said.stderr
    assert load_results(tmp_path / "check.json").checks[0].verdict == "fail"
    sigscope("check", toy(), *QUICK, *outputs, status=2)


def test_a_terminal_that_cannot_be_written_costs_no_result(toy, tmp_path):
    full, path = redirected(1, "/dev/full") + "; os.dup2(1, 2)", tmp_path / "a.json"
    sigscope("check", toy(), toy("two"), *QUICK, "--json", path, before=full, status=2)
    assert len(load_results(path).checks) == 2


def test_a_closed_pipe_keeps_the_rows_so_far(toy, tmp_path):
    closed, path = "import os; r, w = os.pipe(); os.close(r); os.dup2(w, 1)", tmp_path / "a.json"
    sigscope("check", toy(), toy("two"), *QUICK, "--json", path, before=closed, status=141)
    assert [row.target for row in load_results(path).checks] == ["toy"]
    assert "partial" in sigscope("merge", path, "--out", "-", status=3).stderr
    sigscope("kat", toy(), before=closed, status=141)


def test_an_interrupted_bench_keeps_the_processes_that_ended(toy, tmp_path):
    count, path = tmp_path / "count", tmp_path / "a.json"
    # Each process of the runner loads the library once. Two measure memory, and five count.
    prelude = f"""#include <signal.h>
        #include <unistd.h>
        __attribute__((constructor)) static void tally(void) {{
            FILE *f = fopen("{count}", "a"); fputc('x', f);
            if (ftell(f) == 5) {{ kill(getppid(), SIGTERM); pause(); }}
            fclose(f);
        }}"""
    said = sigscope("bench", toy(prelude=prelude), "--runs", 10, "--json", path, status=130)
    results = load_results(path)
    assert 0 < len(results.benchmarks[0].samples) < 10
    assert "keygen" in said.stdout
    sigscope("compare", path, path, status=3)


# The signal comes while the build is being started, or it reaches a thread that is not waiting.
SLOW_START = """
import subprocess, time
start = subprocess.Popen.__init__
subprocess.Popen.__init__ = lambda *words, **named: start(*words, **named) or time.sleep(0.1)
"""
DEAF_MAIN_THREAD = """
import signal, threading
threading.Thread(target=threading.Event().wait, daemon=True).start()
signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTERM])
"""


@pytest.mark.parametrize("before", [SLOW_START, DEAF_MAIN_THREAD], ids=["slow", "deaf"])
@pytest.mark.parametrize("command", ["bench", "kat"])  # Only the first builds in other threads.
def test_a_signal_ends_a_build_and_all_that_it_started(toy, tmp_path, command, before):
    folder, pid, late = toy(), tmp_path / "pid", tmp_path / "late"
    pause = "sleep 0.2;" if before == DEAF_MAIN_THREAD else ""
    above_the_watcher = "$(cut -d' ' -f4 /proc/$PPID/stat)"
    build = f"sleep 40 & echo $! >{pid}; {pause} kill -TERM {above_the_watcher}; wait; touch {late}"
    (folder / "sigscope.toml").write_text(f"build = {json.dumps(build)}")
    sigscope(command, folder, status=130, before=before)
    assert not late.exists()
    status = Path("/proc", pid.read_text().strip(), "stat")
    for _ in range(1000):
        if not status.exists() or ") Z" in status.read_text():
            return
        time.sleep(0.01)
    pytest.fail("the build's child lives on")


def test_it_runs_with_no_home(toy, tmp_path):
    no_user = "import os, pwd; pwd.getpwuid = {}.__getitem__; os.environ.pop('HOME', None)"
    env = {"SIGSCOPE_CACHE": "", "XDG_CACHE_HOME": "", "TMPDIR": tmp_path}
    sigscope("list", toy(), env=env, before=no_user, fresh=True)
    cache = tmp_path / f"sigscope-{os.getuid()}"
    assert any(cache.iterdir())
    cache.chmod(0o777)
    assert "Set SIGSCOPE_CACHE" in refusal("list", toy(), env=env, before=no_user, fresh=True)


def test_it_runs_in_one_gib_of_address_space(toy, passed):
    def capped(*arguments):
        def cap():
            resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30))

        return subprocess.run([*COMMAND, *arguments], preexec_fn=cap, check=False).returncode

    assert capped("merge", passed, "--out", "-") == 0
    assert capped("bench", toy(), "--runs", "3") == 0


@pytest.mark.parametrize("form", ["{} = 1", "[{}]", "a = {{ b = 1, {} = 1 }}"])
def test_an_absurd_key_is_refused_before_it_is_parsed(toy, form):
    (toy() / "sigscope.toml").write_text(form.format(" . ".join(["a", '"b"'] * 20_000)))
    assert "over 32 parts" in refusal("list", toy())
