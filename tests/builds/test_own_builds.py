"""Targets that make, CMake, cargo or a compilation database builds."""

import json
import os
import tomllib

import pytest

from audit_support import need_engine
from import_support import (
    API_H,
    OWN_GENERATOR,
    TOY_C,
    cc,
    mark_of,
    marked_toy,
    settle,
    state_of,
    tree,
)
from sigscope.targets.fingerprint import code_fingerprint
from sigscope.targets.resolve import resolve
from support import listed, need_tool, refusal, results_of, shell_script, sigscope

LEVELLED = marked_toy("LEVEL", "#ifndef LEVEL\n#define LEVEL 1\n#endif")
PROGRAM = (
    '#include "api.h"\nint main(void) { unsigned char k[16]; return crypto_sign_keypair(k, k); }'
)
PACKAGE = {"api.h": API_H, "toy.c": LEVELLED, "kat.c": PROGRAM, "rng.c": OWN_GENERATOR}
LEAK_AT_O0 = TOY_C.replace(
    "/* SIGN */",
    "\n#ifndef __OPTIMIZE__\nstatic volatile int sink; if (sk[1] & 1) sink++;\n#endif\n",
)


@pytest.fixture(autouse=True)
def _make():
    need_tool("make")


def build_of(target, *options):
    [build] = results_of("check", target, "--only", "wrong-key", *options).builds.values()
    return build


def test_a_folders_makefile_decides_and_the_users_flags_come_after_it(tmp_path):
    makefile = (
        "CC = /usr/bin/gcc -std=gnu99\nCFLAGS = -O2 -Werror -DLEVEL=5\n"
        "kat: kat.c toy.c rng.c\n\t$(CC) $(CFLAGS) -o $@ $^ -lm -lnot_installed\n"
    )
    folder = tree(tmp_path / "my code", PACKAGE | {"Makefile": makefile})
    before = state_of(folder)
    assert (mark_of(folder), mark_of(folder, "--cflags=-DLEVEL=3")) == (5, 3)
    build = build_of(folder, "--cflags=-O1")
    assert [flag for flag in build.flags if flag[:2] in ("-O", "-s")] == [
        "-std=gnu99",
        "-O2",
        "-O1",
    ]
    assert (build.defines, build.file_flags) == (["LEVEL=5"], {})
    assert state_of(folder) == before


def test_make_runs_afresh_outside_its_tree_but_compiles_nothing_twice(tmp_path):
    makefile = (
        "TOP = ..\ninclude $(TOP)/config.mk\nlibtoy.a: toy.o\n\tar rcs $@ $^\ntoy.o: level.h\n"
        "level.h: make_level\n\t./make_level >$@\n"
    )
    files = {
        "config.mk": "CFLAGS = -O1 -MMD -I$(TOP)/shared",
        "shared/more.h": "#define MORE 1",
        "toy/Makefile": makefile,
        "toy/api.h": API_H,
        "toy/toy.c": marked_toy("LEVEL + MORE", '#include "level.h"\n#include "more.h"'),
        "toy/make_level.c": '#include <stdio.h>\nint main(void) { puts("#define LEVEL 20"); }',
        "toy/level.h": "#define LEVEL 10 /* from an earlier make */",
    }
    folder, log = tree(tmp_path / "all", files) / "toy", tmp_path / "log"
    compiler = shell_script(tmp_path / "cc", f'echo "$*" >>{log}; exec cc "$@"')
    assert (mark_of(folder, "--cc", compiler), mark_of(folder, "--cc", compiler)) == (21, 21)
    assert log.read_text().count("toy.c") == 1
    fingerprint = code_fingerprint(resolve([str(folder)]))
    tree(folder.parent, {"shared/more.h": "#define MORE 2"})
    assert code_fingerprint(resolve([str(folder)])) != fingerprint


def test_an_old_product_is_never_taken_but_a_vendored_library_is(tmp_path):
    files = {"api.h": API_H, "toy.c": marked_toy("vendored()", "int vendored(void);")}
    folder = tree(tmp_path, files | {"v.c": "int vendored(void) { return 7; }"})
    cc(folder, "-shared", "toy.c", "v.c", "-o", "libtoy.so.1")
    cc(folder, "-c", "v.c", "-o", "vendored.o")
    (folder / "v.c").unlink()
    tree(folder, {"sigscope.toml": 'build = "true"\nprebuilt = "libtoy.so.1"'})
    assert "did not make libtoy.so.1" in refusal("kat", folder)
    makefile = "libtoy.so.1: toy.c vendored.o\n\t$(CC) -O2 -shared -o $@ $^\n"
    tree(folder, {"sigscope.toml": "[make]", "Makefile": makefile})
    assert mark_of(folder) == 7


SETS = "all: kat1 kat5 speed5\n" + "".join(
    f"{name}: kat.c toy.c rng.c\n\t$(CC) -O2 -DLEVEL={name[-1]} -o $@ $^\n"
    for name in ("kat1", "kat5", "speed5")
)


@pytest.mark.slow
def test_several_sets_are_listed_and_init_drafts_each(tmp_path):
    folder = tree(tmp_path, PACKAGE | {"Makefile": SETS})
    said = refusal("kat", folder)
    assert "2 different targets" in said
    assert "kat5 (-DLEVEL=5)" in said
    assert "It builds" in sigscope("init", folder).stdout
    assert (mark_of(f"{folder}:kat1"), mark_of(f"{folder}:kat5")) == (1, 5)


INSTRUMENTING = {
    "cc": "--coverage -p -fprofile --profile --sanitize=undefined -Wp,-fsanitize=undefined",
    "clang-19": "-fcs-profile-generate -fxray-instrument -fprofile-instr-generate",
}


@pytest.mark.parametrize(
    ("cc", "flag"),
    [
        ("cc", "-fsanitize=address"),
        *(
            pytest.param(cc, flag, marks=pytest.mark.slow)
            for cc, flags in INSTRUMENTING.items()
            for flag in flags.split()
        ),
    ],
)
def test_a_build_for_tests_gives_no_figures(tmp_path, cc, flag):
    need_tool(cc)
    folder = tree(tmp_path, PACKAGE | {"Makefile": f"CC = {cc}\nCFLAGS = -O2 {flag}\ntoy.o:\n"})
    assert f"toy.c with {flag}" in refusal("bench", folder)


def test_a_flag_that_only_the_named_compiler_knows(tmp_path):
    need_tool("clang-19")
    makefile = "CC = clang-19\nCFLAGS = -O2 -fno-slp-vectorize\ntoy.o:\n"
    assert "clang" in build_of(tree(tmp_path, PACKAGE | {"Makefile": makefile})).cc


@pytest.mark.slow
def test_a_sanitizer_that_is_asked_for_or_only_in_a_test_program_is_no_obstacle(tmp_path):
    makefile = (
        "kat: kat.c rng.c toy.o\n\t$(CC) -fsanitize=undefined -o $@ $^\ntoy.o: CFLAGS = -O2 {}\n"
    )
    assert mark_of(tree(tmp_path, PACKAGE | {"Makefile": makefile.format("-DLEVEL=3")})) == 3
    hardened = {
        "Makefile": makefile.format("-fsanitize=undefined"),
        "sigscope.toml": 'flags = ["-fsanitize=undefined"]\n[make]',
    }
    assert "-fsanitize=undefined" in build_of(tree(tmp_path, hardened)).flags


@pytest.mark.parametrize("flags", ["-O2 -O0", pytest.param("-O2 -pg", marks=pytest.mark.slow)])
def test_init_prefers_the_build_that_ships_to_that_for_tests(tmp_path, flags):
    makefile = f"test:\n\t$(CC) {flags} -DLEVEL=2 -c toy.c\nlib:\n\t$(CC) -O2 -DLEVEL=3 -c toy.c\n"
    sigscope("init", tree(tmp_path, PACKAGE | {"Makefile": makefile}))
    assert mark_of(tmp_path) == 3


@pytest.mark.slow
def test_init_finds_the_benchmarks_build_below_one_for_tests(tmp_path):
    for level, name in enumerate(("ref", "opt"), 4):
        makefiles = {
            "Makefile": "CFLAGS = -fsanitize=address\ntoy.o:\n",
            "bench/Makefile": f"all:\n\t$(CC) -O2 -DLEVEL={level} -c ../toy.c\n",
        }
        tree(tmp_path / name, PACKAGE | makefiles)
    sigscope("init", tmp_path)
    assert (mark_of(f"{tmp_path}:ref"), mark_of(f"{tmp_path}:opt")) == (4, 5)


def test_init_gives_each_back_end_of_a_package_a_variant(tmp_path):
    makefile = "toy.o: CFLAGS = -O2 -DLEVEL={}\ntoy.o:\n"
    for level, name in enumerate(("ref", "opt", "cortex-m4"), 1):
        tree(tmp_path / name, PACKAGE | {"Makefile": makefile.format(level)})
    sigscope("init", tmp_path)
    assert list(tomllib.loads((tmp_path / "sigscope.toml").read_text())["variants"]) == [
        "ref",
        "opt",
    ]
    assert mark_of(f"{tmp_path}:opt") == 2


@pytest.mark.slow
def test_init_drafts_only_the_back_ends_that_build(tmp_path):
    makefile = (
        "CFLAGS = -O1\ntoy.o:\nifeq ($(KIND),ref)\nCFLAGS += -DLEVEL=2\nendif\n"
        "ifeq ($(KIND),avx2)\ntoy.o: absent.c\nendif\n"
    )
    sigscope("init", tree(tmp_path, PACKAGE | {"Makefile": makefile}))
    assert mark_of(tmp_path) == 2


@pytest.mark.slow
def test_init_finds_the_build_that_fills_in_the_folders_below_it(tmp_path):
    tree(tmp_path / "src/ref", PACKAGE | {"Makefile": "CFLAGS = -O1 @level.txt\ntoy.o: level.txt"})
    top = "all:\n\tcp -r ref five\n\techo -DLEVEL=5 >five/level.txt\n\t$(MAKE) -C five\n"
    sigscope("init", tree(tmp_path, {"src/Makefile": top}))
    assert mark_of(tmp_path) == 5


@pytest.mark.parametrize(("then", "is_run"), [("true", False), ("cat answers.rsp", True)])
def test_nists_program_runs_only_for_a_build_that_needs_its_answers(tmp_path, then, is_run):
    program = f"""#include <stdio.h>
        int main(void) {{ return !fopen("answers.rsp", "w") || !fopen("{tmp_path}/ran", "w"); }}"""
    makefile = f"all:\n\t$(CC) -O1 -DLEVEL=5 toy.c rng.c PQCgenKAT_sign.c\n\t./a.out; {then}\n"
    folder = tree(tmp_path / "toy", PACKAGE | {"Makefile": makefile, "PQCgenKAT_sign.c": program})
    assert (mark_of(folder), (tmp_path / "ran").exists()) == (5, is_run)


def test_a_makefile_that_fails_is_passed_over_only_if_it_chooses_nothing(tmp_path):
    folder = tree(tmp_path, PACKAGE | {"Makefile": "docs:\n\tno-such-tool\n"})
    assert mark_of(folder) == 1
    tree(folder, {"Makefile": "CFLAGS = -DLEVEL=5\ndocs:\n\tno-such-tool\n"})
    assert "Install no-such-tool" in refusal("kat", folder)
    tree(folder, {"Makefile": "level.h:\n\tno-such-tool >$@\n"})
    assert "Install no-such-tool" in refusal("kat", folder)
    tree(folder, {"CMakeLists.txt": ""})
    assert "[make] or [cmake]" in refusal("kat", folder)
    meson = tree(tmp_path / "meson", PACKAGE | {"meson.build": "c_args = ['-DLEVEL=5']"})
    assert "meson.build sets" in refusal("kat", meson)


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("Makefile", "CFLAGS = -O0\ndocs:\n\tno-such-tool\n", "Install no-such-tool"),
        ("Makefile", "docs:\n\tsh ./build.sh\n", "build.sh"),
        ("Makefile", "CC = clang-1\ntoy.o:\n", "asks for clang-1"),
        ("meson.build", "configure_file(output: 'level.h')", "meson.build sets"),
        ("configure.ac", "AC_DEFINE([LEVEL], [5])", "configure.ac sets"),
    ],
)
def test_no_choice_of_a_build_file_is_passed_over(tmp_path, name, text, cause):
    assert cause in refusal("kat", tree(tmp_path, PACKAGE | {name: text}))


def test_init_does_not_draft_its_way_around_a_failed_build_that_chooses_the_set(tmp_path):
    makefile = "CFLAGS = -DLEVEL=5\ndocs:\n\tno-such-tool\n"
    folder = tree(tmp_path, PACKAGE | {"Makefile": makefile})
    sigscope("init", folder, status=None)
    assert "Install no-such-tool" in refusal("kat", folder)
    nested = tree(tmp_path / "nested", {"Makefile": makefile})
    tree(nested / "src", PACKAGE)
    sigscope("init", nested, status=None)
    assert "Install no-such-tool" in refusal("kat", nested)


def test_cmake_builds_one_target_with_its_options_and_its_libraries(tmp_path):
    need_tool("cmake")
    lists = """cmake_minimum_required(VERSION 3.10)
        project(toy C)
        configure_file(level.h.in level.h)
        add_library(common src/common.c)
        add_library(toy src/toy.c)
        target_include_directories(toy PUBLIC include ${CMAKE_BINARY_DIR})
        target_link_libraries(toy common)
        add_library(broken src/broken.c)"""
    files = {
        "CMakeLists.txt": lists,
        "level.h.in": "#define LEVEL @LEVEL@",
        "include/api.h": API_H,
        "src/toy.c": marked_toy("LEVEL + common()", '#include "level.h"\nint common(void);'),
        "src/common.c": "int common(void) { return 40; }",
        "src/broken.c": "#error not asked for",
        "sigscope.toml": '[cmake]\ntarget = "toy"\noptions = "-DLEVEL=2"',
    }
    assert mark_of(tree(tmp_path, files)) == 42


def test_a_compilation_database_gives_each_files_flags(tmp_path):
    entries = [
        {"directory": ".", "file": "../toy.c", "command": "ccache cc -O2 -DLEVEL=4 -c ../toy.c"},
        {"directory": "..", "file": "kat.c", "arguments": ["cc", "-c", "kat.c", "-o", "kat.o"]},
    ]
    folder = tree(tmp_path, PACKAGE | {"build/compile_commands.json": json.dumps(entries)})
    assert mark_of(folder) == mark_of(folder / "build/compile_commands.json") == 4
    tree(folder, {"build/compile_commands.json": '[{"file": "toy.c"}]'})
    assert "an entry has no 'directory'" in refusal("kat", folder)


def test_flags_reach_a_build_that_sets_its_own_or_the_audit_is_inconclusive(tmp_path):
    need_engine("taint")
    files = {
        "api.h": API_H,
        "toy.c": LEAK_AT_O0,
        "Makefile": "CFLAGS = -O2 -fPIC\nlibtoy.a: toy.o\n\tar rcs $@ $^\n",
        "sigscope.toml": 'build = "make"\nprebuilt = "libtoy.a"',
    }
    folder, options = tree(tmp_path, files), ("--engine", "taint", "--runs", 1, "--cflags=-O0")
    rows = results_of("audit", ".", *options, status=1, cwd=folder).audits
    assert {each.file for row in rows for each in row.findings} == {"toy.c"}
    tree(
        folder, {"sigscope.toml": 'build = "env -i PATH=/usr/bin:/bin make"\nprebuilt = "libtoy.a"'}
    )
    rows = results_of("audit", folder, *options, status=3).audits
    assert all("did not reach libtoy.a" in row.reason for row in rows)


def test_no_implementation_is_left_out_and_an_old_library_does_not_win(tmp_path):
    renamed = {"sign.h": API_H, "toy.c": TOY_C.replace("api.h", "sign.h")}
    for name, files in {"ref": PACKAGE, "deep/src": PACKAGE, "opt": renamed}.items():
        tree(tmp_path / name, files)
    tree(tmp_path, {"api.h": API_H, "common/help.c": "int help;"})
    cc(tmp_path, "-shared", "ref/toy.c", "-o", "libold.so")
    assert set(listed(tmp_path)) == {"ref", "deep/src", "opt"}


CRATE = {
    "Cargo.toml": '[package]\nname = "tag"\nversion = "0.1.0"\nedition = "2021"\n'
    "[features]\nleaky = []\n[profile.release]\nopt-level = 2\n"
    '[lints.rust]\nunsafe_code = "forbid"',
    "src/lib.rs": """pub fn equal(a: &[u8; 16], b: &[u8; 16]) -> bool {
        if cfg!(feature = "leaky") {
            return a.iter().zip(b).all(|(x, y)| std::hint::black_box(x) == y);
        }
        a.iter().zip(b).fold(0, |sum, (x, y)| sum | (x ^ y)) == 0
    }""",
    "glue.rs": """#[no_mangle]
    pub extern "C" fn tag_equal(a: &[u8; 16], b: &[u8; 16]) -> u8 { tag::equal(a, b) as u8 }""",
    "sigscope.toml": """cargo.glue = "glue.rs"
        [variants.leaky]
        cargo.features = "leaky"
        [functions.tag_equal]
        arguments = ["secret[16]", "public[16]"]""",
}


def test_a_leak_in_rust_is_shown_in_the_crates_own_file(tmp_path):
    need_tool("cargo")
    need_engine("taint")
    folder = tree(tmp_path, CRATE)
    settle()
    before, options = state_of(folder), ("--engine", "taint", "--runs", 1, "--cflags=-O1")
    results = results_of("audit", ".", *options, status=1, cwd=folder)
    findings = [each for row in results.audits for each in row.findings]
    assert {(each.file, each.line) for each in findings} == {("src/lib.rs", 3)}
    assert all(each.early_exit for each in findings)
    assert all("_ZN" not in each.function and "::h" not in each.function for each in findings)
    [build] = results.builds.values()
    assert build.cc.startswith("rustc")
    assert [f for f in build.flags if "opt-level" in f] == ["-Copt-level=2", "-Copt-level=1"]
    assert state_of(folder) == before
    stamp = (folder / "src/lib.rs").stat()
    tree(folder, {"src/lib.rs": CRATE["src/lib.rs"].replace("cfg!(", "!cfg!(")})
    os.utime(folder / "src/lib.rs", ns=(stamp.st_atime_ns, stamp.st_mtime_ns))
    [row] = results_of("audit", ".", *options, cwd=folder).audits
    assert row.finished
    assert not row.findings


@pytest.mark.slow
def test_a_rule_finds_a_variable_of_a_generic_method_on_a_line_that_is_inlined(tmp_path):
    need_tool("cargo")
    need_engine("taint")
    code = """use std::hint::black_box;
        #[inline(always)]
        fn first_zero(seed: &[u8; 16]) -> u8 {
            black_box(seed).iter().take_while(|x| black_box(**x) != 0).count() as u8
        }
        struct Key<const N: u8>;
        impl<const N: u8> Key<N> {
            #[inline(never)]
            fn expand(a: &[u8; 16]) -> u8 {
                let mut seed = *a;
                black_box((&mut seed, &mut [0u8; 9000]));
                let count = first_zero(&seed);
                count ^ N
            }
        }
        pub fn equal(a: &[u8; 16], _: &[u8; 16]) -> bool { Key::<1>::expand(a) == 0 }"""
    rule = """
        [[audit.public_variable]]
        function = "expand"
        variable = "seed"
        text = "let count = first_zero(&seed);"
        reason = "it is published"
        """
    folder, options = tree(tmp_path, CRATE | {"src/lib.rs": code}), ("--engine", "taint")
    sigscope("audit", folder, *options, status=1)
    sigscope("audit", tree(folder, {"sigscope.toml": CRATE["sigscope.toml"] + rule}), *options)


@pytest.mark.slow
def test_c_code_that_a_crate_builds_is_beyond_the_flags_of_rust(tmp_path):
    need_tool("cargo")
    need_engine("taint")
    script = """fn main() {
        let out = std::env::var("OUT_DIR").unwrap();
        let line = "cc -fPIC -c help.c -o $OUT_DIR/h.o; ar rcs $OUT_DIR/libhelp.a $OUT_DIR/h.o";
        std::process::Command::new("sh").args(["-c", line]).status().unwrap();
        println!("cargo:rustc-link-search={out}\\ncargo:rustc-link-lib=static=help");
    }"""
    files = {"build.rs": script, "help.c": "int help(void) { return 1; }"}
    manifest = CRATE["sigscope.toml"].replace('cargo.features = "leaky"', "")
    folder = tree(tmp_path, CRATE | files | {"sigscope.toml": manifest})
    options = ("--engine", "taint", "--runs", 1, "--cflags=-O1")
    [row] = results_of("audit", folder, *options, status=3).audits
    assert "did not reach libhelp.a" in row.reason


@pytest.mark.slow
def test_the_matrix_of_rust_is_its_levels(tmp_path):
    need_tool("cargo")
    need_engine("taint")
    options = ("--engine", "taint", "--runs", 1, "--matrix")
    results = results_of("audit", tree(tmp_path, CRATE), *options, status=1)
    # The cell at the profile's own level is the plain build, which has that flag earlier.
    levels = {
        row.cell.level: [flag for flag in results.build_of(row).flags if "opt-level" in flag][-1]
        for row in results.audits
        if row.cell
    }
    assert levels == {f"-O{each}": f"-Copt-level={each}" for each in "0123sz"}
