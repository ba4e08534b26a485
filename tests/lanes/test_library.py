"""The C library, built and installed as a user would."""

import os
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest

from nist_api import Signer
from sigscope import __version__
from support import PROJECT, built, need_tool, run_program, runnable_isas

LANES = PROJECT / "impl/lanes"
XKCP = Path(os.environ.get("XKCP_DIR") or PROJECT / "harness/sigscope/data/xkcp").resolve()
REPETITIONS = {"128s": 18, "128f": 28, "192s": 25, "192f": 40, "256s": 33, "256f": 53}
ALL_SETS = tuple(REPETITIONS)


def make(*arguments):
    command = [need_tool("make"), "-C", LANES, f"XKCP_DIR={XKCP}", *arguments]
    return subprocess.run(command, capture_output=True, text=True, check=False)


@pytest.fixture(
    scope="module",
    params=[
        ("lanes", ("128f",)),
        *(pytest.param((each, ALL_SETS), marks=pytest.mark.slow) for each in ("lanes", "small")),
    ],
    ids=["128f", "all", "small"],
)
def library(request, tmp_path_factory):
    """The build folder, the prefix and the sets."""
    build, prefix = tmp_path_factory.mktemp("build"), tmp_path_factory.mktemp("in") / "my prefix"
    variant, sets = request.param
    choices = [] if sets == ALL_SETS else [f"SETS={' '.join(sets)}"]
    choices += [] if variant == "lanes" else [f"VARIANT={variant}"]
    strict = "CFLAGS=-O3 -Wall -Wextra -Werror"
    made = make("install", f"BUILD={build}", f"PREFIX={prefix}", strict, *choices)
    assert (made.returncode, made.stderr) == (0, "")
    return build, prefix, sets


def package_flags(folder):
    command = [need_tool("pkg-config"), "--cflags", "--libs", "sigscope-biscuit"]
    environment = os.environ | {"PKG_CONFIG_PATH": str(folder)}
    return shlex.split(subprocess.check_output(command, env=environment, text=True))


@pytest.mark.slow
def test_the_package_has_the_version_of_the_project(library):
    command = [need_tool("pkg-config"), "--modversion", library[0] / "sigscope-biscuit.pc"]
    assert run_program(*command).strip() == __version__


@pytest.mark.parametrize("where", ["installed", "in place", "static", "c++"])
def test_the_example(library, tmp_path, where):
    build, prefix, _ = library
    folder = build if where == "in place" else prefix / "lib"
    flags = package_flags(build if where == "in place" else folder / "pkgconfig")
    compiler = {
        "static": ["cc", "-static", "-std=c99"],
        "c++": [need_tool("c++"), "-x", "c++"],
    }.get(where, ["cc", "-std=c99"])
    strict = ["-Wall", "-Wextra", "-pedantic", "-Werror", f"-Wl,-rpath,{folder}"]
    run_program(*compiler, LANES / "library/example.c", *flags, *strict, "-o", tmp_path / "example")
    assert run_program(tmp_path / "example").splitlines() == [
        f"signed with the {runnable_isas()[-1]} back end: 7544 bytes",
        "original message: valid",
        "altered message: invalid",
    ]


def bound_seed(name):
    """Each set turns one seed into other coins, or a key that two sets share would be revealed."""
    return lambda size: bytes(byte ^ REPETITIONS[name] for byte in range(size))


def test_threads_edge_cases_and_the_bytes_of_hypercube(library, tmp_path):
    build, _, sets = library
    for name in sets:
        run_program(
            *("cc", PROJECT / "tests/lanes/library_user.c", "-pthread", "-o", tmp_path / "user"),
            *(f"-DSET={name}", f"-DSET_UPPER={name.upper()}", f"-I{build}/include"),
            build / "libsigscope-biscuit.a",
        )
        hypercube = built(f"biscuit-{name}/hypercube")
        pk, sk = Signer(hypercube, lambda n: bytes(range(n))).keygen()
        signature = Signer(hypercube, bound_seed(name)).sign(bytes(200), sk)[:-200]
        assert run_program(tmp_path / "user").strip() == (pk + sk + signature).hex()


def symbols(*arguments):
    return {line.split()[-1] for line in run_program("nm", *arguments).splitlines() if " " in line}


def test_every_name_has_a_prefix(library):
    build, _, sets = library
    functions = ("keygen", "keygen_from_seed", "sign", "sign_with_seed", "verify")
    public = {f"sigscope_biscuit_{name}_{function}" for name in sets for function in functions}
    public.add("sigscope_biscuit_backend")
    assert symbols("-D", "--defined-only", build / "libsigscope-biscuit.so") == public
    internal = symbols("-g", "--defined-only", build / "libsigscope-biscuit.a") - public
    assert [name for name in internal if not name.startswith("sgs_")] == []


def test_there_is_no_heap_and_no_writable_state(library):
    archive = library[0] / "libsigscope-biscuit.a"
    needed = symbols("--undefined-only", archive)
    outside = {name for name in needed if not name.startswith(("sgs_", "_"))}
    assert (
        {"getentropy"} <= outside <= {"getentropy", "memcpy", "memmove", "memset", "memcmp", "bcmp"}
    )
    sections = [line.split() for line in run_program("size", "-A", archive).splitlines()]
    writable = [
        row
        for row in sections
        if row
        and row[0].startswith((".data", ".bss", ".tdata", ".tbss"))
        and ".rel.ro" not in row[0]
    ]
    assert writable
    assert {row[1] for row in writable} == {"0"}


def test_small_is_freestanding_on_a_32_bit_core(tmp_path):
    cc, core = need_tool("arm-none-eabi-gcc"), "-mcpu=cortex-m0 -mthumb"
    objects = [tmp_path / f"objects/{name}portable.o" for name in ("keccak_", "backend-128f-")]
    flags = f"CFLAGS={core} -Os -ffreestanding -fno-pic -fno-stack-clash-protection"
    made = make(*objects, f"BUILD={tmp_path}", "VARIANT=small", "SETS=128f", f"CC={cc}", flags)
    assert made.returncode == 0, made.stderr
    whole = tmp_path / "small.o"
    run_program(cc, *core.split(), "-nostdlib", "-r", *objects, "-lgcc", "-o", whole)
    assert symbols("--undefined-only", whole) == {"memcpy", "memmove", "memset", "memcmp"}
    _, data, bss, *_ = run_program("size", whole).splitlines()[1].split()
    assert (data, bss) == ("0", "0")


@pytest.mark.slow
def test_an_xkcp_with_more_functions_links(tmp_path):
    """Each release of XKCP adds some, and several back ends use one of its files."""
    newer = shutil.copytree(XKCP / "lib", tmp_path / "xkcp/lib")
    for number, source in enumerate(newer.rglob("*.c")):
        source.write_text(f"{source.read_text()}\nvoid KeccakP1600_Novelty{number}(void) {{}}\n")
    made = make("lib", f"BUILD={tmp_path}", f"XKCP_DIR={newer.parent}", "SETS=128f", "CFLAGS=-O0")
    assert (made.returncode, made.stderr) == (0, "")
    assert not any("Keccak" in name for name in symbols("-g", tmp_path / "libsigscope-biscuit.a"))


@pytest.mark.parametrize(
    ("setting", "advice"),
    [
        ("VARIANT=tiny", "VARIANT takes lanes or small"),
        ("SETS=128x", "SETS takes any of: 128s"),
        ("XKCP_DIR=/nowhere", "no XKCP in /nowhere"),
    ],
)
def test_a_wrong_setting_is_explained(setting, advice, tmp_path):
    made = make("lib", f"BUILD={tmp_path}", setting)
    assert made.returncode != 0
    assert advice in made.stderr
