"""Prebuilt libraries and archives, and `build` commands."""

import json
import re

import pytest

from import_support import (
    API_H,
    OWN_GENERATOR,
    TOY_C,
    assert_works,
    cc,
    mark_of,
    marked_toy,
    state_of,
    tree,
)
from support import need_tool, refusal, results_of, run_program, scratch_folder, sigscope

SONAME = ("-shared", "-Wl,-soname,libtoy.so.1")


def prebuilt(folder, code=TOY_C, *arguments):
    cc(tree(folder, {"api.h": API_H, "toy.c": code}), *SONAME, "toy.c", *arguments, "-o", "toy.so")
    return folder / "toy.so"


def build_of(target):
    [build] = results_of("bench", target, "--runs", 1).builds.values()
    return build


def code_bytes(library):
    sections = r"(?m)^\.(?:init|plt|text|fini|rodata|data\.rel\.ro)(?:\.\w+)? +(\d+)"
    return sum(map(int, re.findall(sections, run_program("size", "-A", library))))


def test_sizes_come_from_a_header_a_manifest_or_a_flag(tmp_path):
    path = prebuilt(tmp_path, TOY_C + OWN_GENERATOR)
    assert_works(path)
    assert build_of(path).code_bytes == code_bytes(path)
    (tmp_path / "api.h").unlink()
    assert "--sizes PK,SK,SIG" in refusal("kat", path)
    options = ("--sizes", "16,16,20", "--runs", 1, "--cflags=-O1", "--json", tmp_path / "r.json")
    assert "--cflags did not reach toy.so" in sigscope("bench", path, *options).stderr
    (build,) = json.loads((tmp_path / "r.json").read_text())["builds"].values()
    assert (build["sig_bytes"], build["cc"], build["flags"]) == (20, None, [])
    sizes = "pk_bytes = 16\nsk_bytes = 16\nsig_bytes = 24"
    tree(tmp_path, {"sigscope.toml": f'prebuilt = "toy.so"\n{sizes}'})
    assert build_of(path).sig_bytes == 24


def test_a_library_from_build_brings_its_own_sizes(tmp_path, toy):
    sigscope("build", toy(), "--out", tmp_path / "made.so")
    tree(tmp_path, {"api.h": API_H.replace("16", "99")})
    build = build_of(tmp_path / "made.so")
    assert (build.target, build.sig_bytes) == ("made", 16)
    assert_works(tmp_path / "made.so")


def test_prefixes_and_renamed_generators_are_found_in_the_exports(tmp_path):
    names = ("crypto_sign", "crypto_sign_open", "crypto_sign_keypair")
    renames = [f"-D{name}=MY_{name}" for name in names]
    path = prebuilt(tmp_path, TOY_C, *renames, "-Drandombytes=PQCLEAN_randombytes")
    tree(tmp_path, {"api.h": API_H.partition("int ")[0] + "#endif"})
    assert_works(path)


def test_namesakes_are_never_confused_in_one_process(tmp_path):
    """Both have one soname, as do their helpers, which hold a C++ symbol of unique binding."""
    for mark, age in enumerate(("old", "new"), 1):
        helper = f"inline int value = {mark};\n" + 'extern "C" int helper() { return value; }'
        tree(tmp_path / age, {"helper.cpp": helper})
        arguments = ("-shared", "-Wl,-soname,libhelper.so", "-o", "libhelper.so")
        cc(tmp_path / age, "-std=c++17", "helper.cpp", *arguments, compiler=need_tool("g++"))
        heap = "void *volatile block = malloc(helper() * 1000); free(block)"
        code = TOY_C.replace("/* SIGN */", f"if (helper() != {mark}) abort(); {heap};")
        prebuilt(tmp_path / age, f"int helper(void);\n{code}", "-L.", "-lhelper")
    libraries = [tmp_path / age / "toy.so" for age in ("old", "new")]
    sigscope("bench", *libraries, "--runs", 3, "--json", tmp_path / "r.json")
    rows = json.loads((tmp_path / "r.json").read_text())["benchmarks"]
    heaps = {row["target"]: row["heap_bytes"] for row in rows if row["op"] == "sign"}
    assert heaps == {"old/toy": 1000, "new/toy": 2000}


@pytest.mark.slow
def test_a_replaced_library_is_neither_stale_nor_swapped_mid_run(tmp_path):
    assert [mark_of(prebuilt(tmp_path, marked_toy(mark))) for mark in (1, 2)] == [1, 2]
    broken = prebuilt(tmp_path / "broken", marked_toy("(abort(), 0)"))
    path = prebuilt(tmp_path, marked_toy(f'rename("{broken}", "{tmp_path}/toy.so")'))
    sigscope("bench", path, "--runs", 10)
    sigscope("bench", path, "--runs", 10, status=1)


def test_a_damaged_library_is_an_error(tmp_path):
    path = prebuilt(tmp_path)
    path.write_bytes(path.read_bytes()[:3000])
    assert "damaged" in refusal("kat", path.name, cwd=tmp_path)


@pytest.mark.slow
def test_a_build_command_runs_in_a_copy_as_a_trial_and_then_once(tmp_path):
    log = scratch_folder() / "log"
    manifest = f"""
        build = [
            "make", "echo ran >> '{log}'", "echo overwritten > outside.txt", "cp api.h.in api.h"
        ]
        prebuilt = "libtoy.a"
        defines = "BASE=10"
    """
    makefile = "libtoy.a: toy.o rng.o\n\tar rcT $@ $^\ntoy.o: toy.c\n\tcp api.h.in api.h\n"
    files = {
        "sigscope.toml": manifest,
        "Makefile": makefile + "\t$(CC) $(CFLAGS) -c toy.c\n",
        "api.h.in": API_H,
        "toy.c": marked_toy("BASE + 1"),
        "rng.c": OWN_GENERATOR,
        "toy.o": "left by an earlier build, and newer than its source",
    }
    folder = tree(tmp_path / "my code", files)
    (folder / "outside.txt").symlink_to(tree(tmp_path, {"kept.txt": "kept"}) / "kept.txt")
    before = state_of(tmp_path)
    assert (mark_of(folder), state_of(tmp_path)) == (11, before)
    assert log.read_text() == "ran\nran\n"
    assert_works(folder)
    tree(folder, {"toy.c": marked_toy("BASE + 2")})
    assert mark_of(folder) == 12
    tree(folder, {"toy.c": "int broken = ;"})
    assert re.search(r"(?s)toy.c:1:\d+: error.*`build` command", refusal("kat", folder))
