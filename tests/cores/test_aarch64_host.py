"""Taint on an aarch64 host. The harness runs here, and all that it builds runs under qemu-user."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

from cores_support import by_function, functions
from support import IMPL, first_on_path, need_tool, results_of, shell_script

pytestmark = pytest.mark.slow

AS_AARCH64 = "import platform; platform.machine = lambda: 'aarch64'"
SOURCE = """
#include "marks.h"
volatile int sink;
volatile uint8_t table[256];
void clean(const uint8_t *secret) { sink = secret[0] ^ secret[1]; }
void branch(const uint8_t *secret) { if (secret[0]) sink = 1; }
void lookup(const uint8_t *secret) { sink = table[secret[0]]; }
void marked(uint8_t *secret) { SIGSCOPE_DECLASSIFY(secret, 1, "public"); branch(secret); }
"""


@pytest.fixture(scope="module")
def arm64_root(tmp_path_factory):
    """Debian's valgrind and C library for arm64, unpacked. SIGSCOPE_ARM64_ROOT names a copy."""
    if given := os.environ.get("SIGSCOPE_ARM64_ROOT"):
        return Path(given)
    folder = tmp_path_factory.mktemp("arm64")
    (folder / "lists/partial").mkdir(parents=True)
    settings = {
        "APT::Architecture": "arm64",
        "APT::Architectures::": "arm64",
        "Dir::State::Lists": folder / "lists",
        "Dir::State::status": os.devnull,
        "Dir::Cache": folder,
    }
    apt = [need_tool("apt-get"), "-qq", *(f"-o{name}={value}" for name, value in settings.items())]
    for words in (["update"], ["download", "valgrind", "libc6", "libc6-dbg"]):
        if subprocess.run([*apt, *words], cwd=folder, check=False).returncode:
            pytest.skip("apt cannot fetch arm64 packages")
    for package in folder.glob("*.deb"):
        subprocess.run(["dpkg", "-x", package, folder / "root"], check=True)
    return folder / "root"


@pytest.fixture
def host(arm64_root, tmp_path):
    """Its `cc` leaves a script in the place of each program, which starts that under qemu."""
    gcc, qemu = need_tool("aarch64-linux-gnu-gcc"), f"{need_tool('qemu-aarch64')} -L {arm64_root}"
    tools = arm64_root / "usr/libexec/valgrind"
    shell_script(
        tmp_path / "bin/valgrind",
        f"""flags=
        while [ "${{1#--}}" != "$1" ]; do flags="$flags $1"; shift; done
        program=$(sed -n 's/^# //p' "$1"); shift
        export VALGRIND_LIB={tools} VALGRIND_LAUNCHER={arm64_root}/usr/bin/valgrind.bin
        exec {qemu} {tools}/memcheck-arm64-linux $flags "$program" "$@" """,
    )
    cc = shell_script(
        tmp_path / "bin/cc",
        f"""{gcc} "$@" || exit
        case " $* " in *-ldl*) ;; *) exit 0 ;; esac
        for out; do :; done
        real=$(mktemp {tmp_path}/program.XXXXXX); mv "$out" "$real"
        printf '#!/bin/sh\\n# %s\\nexec {qemu} %s "$@"\\n' "$real" "$real" >"$out"
        chmod +x "$out" """,
    )
    return first_on_path(cc) | {"CC": cc, "SIGSCOPE_CACHE": tmp_path / "cache"}


def test_memcheck_finds_leaks_and_honours_marks(host, tmp_path):
    names = ("clean", "branch", "lookup", "marked")
    folder = functions(tmp_path / "f", "f.c", SOURCE, {name: ["secret[4]"] for name in names})
    shutil.copy(IMPL / "common/marks.h", folder)
    ask = ("audit", "--engine", "taint", "--runs", 1, "--timeout", 300)
    there = {"env": host, "before": AS_AARCH64, "fresh": True}
    rows = by_function(results_of(*ask, folder, "--search", 0, **there, status=1).audits)
    found = {
        name: (row.verdict, [(f.kind, f.line) for f in row.findings]) for name, row in rows.items()
    }
    assert found == {
        "clean": ("pass", []),
        "branch": ("leak", [("branch", 6)]),
        "lookup": ("leak", [("address", 7)]),
        "marked": ("pass", []),
    }
    [unsearched] = results_of(*ask, f"{folder}:clean", **there, status=3).audits
    assert "neither searches for rare paths nor forces them" in unsearched.reason
