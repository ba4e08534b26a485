"""A step that is skipped where its output exists never leaves an old file to be judged."""

import sys

import pytest

from import_support import API_H, mark_of, marked_toy, state_of, tree
from support import commit_all, need_tool, refusal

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


def unless(test, recipe=COPY, **files):
    return {"Makefile": f"$(if {test},,$(shell {recipe}))\n{LIBRARY}", **files}


def script(code, **files):
    header = "import os, shutil\ndef make(): shutil.copy('new.txt', 'gen/level.h')\n"
    return step(f"{sys.executable} -S gen.py", **{"gen.py": header + code}, **files)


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
    "make glob": unless("$(wildcard gen/*.h)"),
    "glob among globs": {
        "Makefile": "FOUND = $(wildcard gen/*.h)\nOBJECTS = $(patsubst %.c,%.o,$(wildcard *.c))\n"
        f"CFLAGS = -O1\nlibtoy.a: $(OBJECTS)\n\tar rcs $@ $^\nstep:\n\t{COPY}\n"
        "ifeq ($(FOUND),)\n$(OBJECTS): step\nendif\n"
    },
    "glob in a macro": {
        "Makefile": f"ELSE = $(if $1,,$(shell {COPY}))\n$(call ELSE,$(wildcard gen/*.h))\n{LIBRARY}"
    },
    "two globs": unless("$(wildcard gen/*.h gen/*.done)", **{"gen/all.done": ""}),
    "two folders": unless("$(wildcard */level.h */*.h)", **{"old/level.h": ""}),
    "stamp glob": unless("$(wildcard *.done)", f"{COPY}; touch a.done", **{"a.done": ""}),
    "generator among the matches": unless(
        "$(filter gen/level.h,$(wildcard gen/*.h))",
        "$(CC) maker.c -o maker; ./maker",
        **{
            "gen/job.h": f'#define JOB "{COPY}"',
            "maker.c": '#include <stdlib.h>\n#include "gen/job.h"\n'
            "int main(void) { return system(JOB); }",
        },
    ),
    "shell glob": step(f'[ "`echo gen/*.h`" != "gen/*.h" ] || {COPY}'),
    "ls": step(f'[ -n "`ls -A gen`" ] || {COPY}', **{"gen/notes": ""}),
    "find": step(f"find . -name 'l*.h' | grep . || {COPY}"),
    "listdir": script("if not os.listdir('gen'): make()"),
    "open": script("try: open('state')\nexcept OSError: make(); open('state', 'w')", state=""),
    "grep": step(f"grep -q 1 state || {{ {COPY}; echo 1 >state; }}", state="1\n"),
    "cat": step(f"cat gen/level.h || {COPY}"),
    "optional include": {
        "Makefile": "-include state\n"
        + unless("$(DONE)", f"{COPY}; echo DONE=1 >state")["Makefile"],
        "state": "DONE=1\n",
    },
    "cmake glob": {
        "CMakeLists.txt": CMAKE
        % """file(GLOB_RECURSE FOUND gen/*.h)
        if(NOT FOUND)
          configure_file(new.txt ${CMAKE_SOURCE_DIR}/gen/level.h COPYONLY)
        endif()"""
    },
    "cmake search": {
        "CMakeLists.txt": CMAKE
        % """find_file(FOUND level.h PATHS ${CMAKE_SOURCE_DIR}/gen NO_DEFAULT_PATH)
        if(NOT FOUND)
          configure_file(new.txt ${CMAKE_SOURCE_DIR}/gen/level.h COPYONLY)
        endif()"""
    },
    "cmake probe": {
        "CMakeLists.txt": CMAKE
        % """include(CheckIncludeFile)
        check_include_file(${CMAKE_SOURCE_DIR}/gen/level.h FOUND)
        if(NOT FOUND)
          configure_file(new.txt ${CMAKE_SOURCE_DIR}/gen/level.h COPYONLY)
        endif()"""
    },
    "meson": {
        "meson.build": f"""project('toy', 'c')
        if not import('fs').exists('gen' / 'level.h')
          run_command('sh', '-c', 'cd $MESON_SOURCE_ROOT; {COPY}', check: true)
        endif
        static_library('toy', 'toy.c')""",
        "sigscope.toml": 'build = "meson setup out; ninja -C out"\nprebuilt = "out/libtoy.a"',
    },
    "command": {
        "sigscope.toml": f'build = "test -s gen/level.h || {COPY}"\nsources = "toy.c"',
    },
}


@pytest.mark.parametrize(
    "name",
    [n if n in ("shell", "make glob") else pytest.param(n, marks=pytest.mark.slow) for n in GUARDS],
)
def test_an_old_output_is_named_and_then_made_again(tmp_path, name):
    need_tool(next(tool for tool in ("cmake", "meson", "make", "") if tool in name) or "make")
    folder = tree(tmp_path, CODE | GUARDS[name])
    before = state_of(folder)
    assert 'keep = ["gen/level.h"]' in refusal("kat", folder)
    assert state_of(folder) == before
    for left in ("gen/level.h", "gen/all.done", "gen/notes", "old/level.h"):
        (folder / left).unlink(missing_ok=True)
    if name in ("folder", "mkdir"):
        (folder / "gen").rmdir()
    assert mark_of(folder) == 5


@pytest.mark.parametrize("name", ["shell", "stamp", "folder", "make glob", "open"])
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


@pytest.mark.parametrize("generator", ["no-such-generator", "sh broken.sh"])
@pytest.mark.slow
def test_a_listed_output_whose_generator_fails_counts_only_if_it_is_kept(tmp_path, generator):
    files = unless("$(wildcard gen/*.h)", generator) | {"broken.sh": "exit 1"}
    assert 'keep = ["gen/level.h"]' in refusal("kat", tree(tmp_path, CODE | files))
    assert mark_of(tree(tmp_path, {"sigscope.toml": 'keep = "gen/level.h"'})) == 1


@pytest.mark.parametrize("name", ["make glob", "open"])
@pytest.mark.slow
def test_an_old_output_is_named_though_git_tracks_it(tmp_path, name):
    commit_all(tree(tmp_path, CODE | GUARDS[name]))
    assert 'keep = ["gen/level.h"]' in refusal("kat", tmp_path)


ALL_SOURCES = "libtoy.a: $(patsubst %.c,%.o,$(wildcard *.c gen/*.c))\n\tar rcs $@ $^\n"
USE_NEW = "libtoy.a: gen/new.o\ngen/new.o: gen/new.c\n"
NEW_HELPER = "$(shell echo 'int helper(void) { return 5; }' >%s)\n"


@pytest.mark.parametrize(
    ("old", "first_line"),
    [
        ("level1.c", NEW_HELPER % "level5.c"),
        ("gen/level1.c", NEW_HELPER % "gen/level5.c"),
        (
            "gen/level1.c",
            f"ifeq ($(wildcard gen/*.c),)\n{NEW_HELPER % 'gen/new.c'}{USE_NEW}endif\n",
        ),
    ],
)
@pytest.mark.slow
def test_a_listed_output_that_now_has_another_name_is_refused(tmp_path, old, first_line):
    files = {
        "toy.c": marked_toy("helper() + other()", "int helper(void), other(void);"),
        "gen/other.c" if "/" not in old else "other.c": "int other(void) { return 0; }",
        old: "int helper(void) { return 1; }",
        "Makefile": f"{first_line}CFLAGS = -O1\n{ALL_SOURCES}",
    }
    folder = tree(tmp_path, CODE | files)
    assert f'keep = ["{old}"]' in refusal("kat", folder)
    (folder / old).unlink()
    assert mark_of(folder) == 5


def test_a_file_that_git_ignores_counts_only_if_it_is_kept(tmp_path):
    commit_all(tree(tmp_path, CODE | {"Makefile": LIBRARY, ".gitignore": "gen/"}))
    assert 'keep = ["gen/level.h"]' in refusal("kat", tmp_path)
    assert mark_of(tree(tmp_path, {"sigscope.toml": 'keep = "gen/*"'})) == 1


@pytest.mark.slow
def test_an_ignored_file_that_chooses_the_flags_is_never_dropped(tmp_path):
    files = {
        "gen/level.h": "",
        "Makefile": f"L = 1\n-include my.mk\nCPPFLAGS = -DLEVEL=$L\n{LIBRARY}",
    }
    commit_all(tree(tmp_path, CODE | files | {".gitignore": "my.mk"}))
    assert mark_of(tree(tmp_path, {"my.mk": "PREFIX = /opt"})) == 1
    assert 'keep = ["my.mk"]' in refusal("kat", tree(tmp_path, {"my.mk": "L = 5"}))
    assert mark_of(tree(tmp_path, {"sigscope.toml": 'keep = "my.mk"'})) == 5


@pytest.mark.parametrize("ignored", ["toy/", "none"])
@pytest.mark.slow
def test_a_download_or_a_new_file_in_a_repository_is_a_source(tmp_path, ignored):
    commit_all(tree(tmp_path, {".gitignore": ignored}))
    assert mark_of(tree(tmp_path / "toy", CODE | {"Makefile": ALL_SOURCES})) == 1


@pytest.mark.slow
def test_a_trial_that_empties_a_variable_changes_nothing_outside_the_copy(tmp_path):
    outside = tree(tmp_path / "outside", {"mine": "", "work/old": ""})
    files = step(f"bash clean.sh; echo >>{outside}/log; [ -f gen/level.h ] || {COPY}") | {
        "clean.sh": f". ./settings.sh; rm -rf {outside}/$WORK/*",
        "settings.sh": "WORK=work",
    }
    folder, env = (
        tree(tmp_path / "toy", CODE | files),
        {"TMPDIR": tree(tmp_path / "tmp", {"a": ""})},
    )
    assert 'keep = ["settings.sh"]' in refusal("kat", folder, env=env)
    assert (outside / "mine").exists()
    tree(folder, {"sigscope.toml": 'keep = "settings.sh"'})
    assert 'keep = ["gen/level.h", "settings.sh"]' in refusal("kat", folder, env=env)


@pytest.mark.slow
def test_an_old_output_is_named_if_its_step_also_writes_outside_the_copy(tmp_path):
    files = step(f"[ -f gen/level.h ] || {{ mkdir -p {tmp_path}/state && {COPY}; }}")
    folder, env = (
        tree(tmp_path / "toy", CODE | files),
        {"TMPDIR": tree(tmp_path / "tmp", {"a": ""})},
    )
    said = refusal("kat", folder, env=env)
    assert f"would write to {tmp_path}/state" in said
    assert 'keep = ["gen/level.h"]' in said
    (folder / "gen/level.h").unlink()
    assert mark_of(folder) == 5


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
        ("mkdir -p gen; cp api.h gen; cd gen", 2),
        pytest.param("find . -name '*.c'", 4, marks=pytest.mark.slow),
        pytest.param("bash -c 'cd gen'", 2, marks=pytest.mark.slow),
        pytest.param("test -f toy.c", 4, marks=pytest.mark.slow),
        pytest.param("ls *.h", 5, marks=pytest.mark.slow),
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
    (tmp_path / "build.rs").unlink()
    commit_all(tree(tmp_path, {".gitignore": "level.rs\nCargo.lock"}))
    assert 'keep = ["src/level.rs"]' in refusal("bench", tmp_path)
