"""A step that is skipped where its output exists never leaves an old file to be judged."""

import sys

import pytest

from import_support import API_H, mark_of, marked_toy, state_of, tree
from support import need_tool, refusal

CODE = {
    "api.h": API_H,
    "toy.c": marked_toy("LEVEL", '#include "gen/level.h"'),
    "gen/level.h": "#define LEVEL 1\n",
    "new.txt": "#define LEVEL 5\n",
}
LIBRARY = "CFLAGS = -O1\nlibtoy.a: toy.o\n\tar rcs $@ $^\n"
CMAKE = "cmake_minimum_required(VERSION 3.10)\nproject(toy C)\n%s\nadd_library(toy toy.c)"
COPY = "cp new.txt gen/level.h"


def step(recipe, **files):
    return {"Makefile": f"{LIBRARY}toy.o: step\nstep:\n\t{recipe}\n", **files}


GUARDS = {
    "shell": step(f"[ -f gen/level.h ] || {COPY}"),
    "target": {"Makefile": f"{LIBRARY}toy.o: gen/level.h\ngen/level.h:\n\ttest -e $@ || {COPY}"},
    "input first": step(f"[ -f new.txt ] && {{ [ -f gen/level.h ] || {COPY}; }}"),
    "stamp": step(f"[ -f .done ] || {{ {COPY}; touch .done; }}", **{".done": ""}),
    "folder": step(f"[ -d gen ] || {{ mkdir gen; {COPY}; }}; cd gen"),
    "mkdir": step(f"! mkdir gen || {COPY}"),
    "no clobber": step("cp -n new.txt gen/level.h || true"),
    "link": step("ln -s ../new.txt gen/level.h || true"),
    "age": step(f"[ gen/level.h -nt /bin/sh ] || {COPY}"),
    "wildcard": {"Makefile": f"H = gen/level.h\n$(if $(wildcard $H),,$(shell {COPY}))\n{LIBRARY}"},
    "python": step(
        f"env -i {sys.executable} -S gen.py gen/level",
        **{
            "gen.py": "import os, shutil, sys\nout = sys.argv[1] + '.h'\n"
            "if not os.path.exists(out): shutil.copy('new.txt', out)"
        },
    ),
    "fopen": step(
        "$(CC) maker.c -o maker; ./maker",
        **{
            "maker.c": "#include <stdio.h>\n#include <stdlib.h>\n"
            f'int main(void) {{ return !fopen("gen/level.h", "r") && system("{COPY}"); }}'
        },
    ),
    "cmake": {
        "CMakeLists.txt": CMAKE
        % """set(H ${CMAKE_SOURCE_DIR}/gen/level.h)
        if(NOT EXISTS ${H})
          configure_file(new.txt ${H} COPYONLY)
        endif()
        file(READ ${H} TEXT)"""
    },
    "cmake function": {
        "CMakeLists.txt": CMAKE
        % """function(unless_there out)
          if(NOT EXISTS "${out}")
            configure_file(new.txt ${out} COPYONLY)
          endif()
        endfunction()
        unless_there(${CMAKE_SOURCE_DIR}/gen/level.h)"""
    },
    "command": {
        "sigscope.toml": f'build = "test -s gen/level.h || {COPY}"\nsources = "toy.c"',
    },
}


@pytest.mark.parametrize(
    "name", [n if n == "shell" else pytest.param(n, marks=pytest.mark.slow) for n in GUARDS]
)
def test_an_old_output_is_named_and_then_made_again(tmp_path, name):
    need_tool("cmake" if "cmake" in name else "make")
    folder = tree(tmp_path, CODE | GUARDS[name])
    before = state_of(folder)
    assert 'keep = ["gen/level.h"]' in refusal("kat", folder)
    assert state_of(folder) == before
    (folder / "gen/level.h").unlink()
    if name in ("folder", "mkdir"):
        (folder / "gen").rmdir()
    assert mark_of(folder) == 5


@pytest.mark.parametrize("name", ["shell", "stamp", "folder"])
@pytest.mark.slow
def test_an_output_that_is_current_or_kept_is_no_error(tmp_path, name):
    folder = tree(tmp_path, CODE | GUARDS[name] | {"sigscope.toml": 'keep = "gen/level.h"'})
    assert mark_of(folder) == 1
    (folder / "sigscope.toml").unlink()
    assert mark_of(tree(folder, {"gen/level.h": CODE["new.txt"]})) == 5


@pytest.mark.parametrize("generator", ["no-such-generator", "sh broken.sh"])
@pytest.mark.slow
def test_an_output_whose_generator_fails_counts_only_if_it_is_kept(tmp_path, generator):
    files = step(f"[ -f gen/level.h ] || {generator}") | {"broken.sh": "exit 1"}
    assert 'keep = ["gen/level.h"]' in refusal("kat", tree(tmp_path, CODE | files))
    assert mark_of(tree(tmp_path, {"sigscope.toml": 'keep = "gen/level.h"'})) == 1


@pytest.mark.slow
def test_a_generator_under_the_address_sanitizer_can_be_watched(tmp_path):
    files = step(f"$(CC) -fsanitize=address maker.c -o maker && ./maker && {COPY}")
    assert mark_of(tree(tmp_path, CODE | files | {"maker.c": "int main(void) {}"})) == 5


@pytest.mark.slow
def test_an_output_of_other_options_is_made_again(tmp_path):
    files = step("[ -f gen/level.h ] || echo '#define LEVEL $(or $(LEVEL),1)' >gen/level.h")
    manifest = {"sigscope.toml": 'make.options = "LEVEL=5"'}
    assert mark_of(tree(tmp_path, CODE | files | manifest)) == 5


@pytest.mark.parametrize(
    ("recipe", "runs"),
    [
        ("mkdir -p gen; cp api.h gen; find . -name '*.c'; cd gen", 2),
        pytest.param("bash -c 'cd gen'", 2, marks=pytest.mark.slow),
        pytest.param("test -f toy.c", 4, marks=pytest.mark.slow),
        pytest.param("ls *.h", 4, marks=pytest.mark.slow),
    ],
)
def test_a_source_is_no_error_and_costs_a_run_only_if_it_is_asked_about(tmp_path, recipe, runs):
    headers = {f"{number}.h": "" for number in range(20)}
    folder = tree(tmp_path / "toy", CODE | headers | step(f"echo >>{tmp_path}/runs; {recipe}"))
    assert mark_of(folder) == 1
    assert (tmp_path / "runs").read_text().count("\n") == runs


@pytest.mark.slow
def test_an_old_output_of_a_crates_build_script_is_named(tmp_path):
    need_tool("cargo")
    files = {
        "Cargo.toml": '[package]\nname = "tag"\nversion = "0.1.0"\nedition = "2021"',
        "build.rs": """fn main() {
            if !std::path::Path::new("src/level.rs").exists() {
                std::fs::write("src/level.rs", "5").unwrap();
            }
        }""",
        "src/level.rs": "1",
        "src/lib.rs": '#[no_mangle] pub extern "C" fn f(a: &u8) -> u8 { a ^ include!("level.rs") }',
        "sigscope.toml": '[functions.f]\narguments = ["secret[1]"]',
    }
    assert 'keep = ["src/level.rs"]' in refusal("bench", tree(tmp_path, files))
