"""A compile_commands.json counts only while it says what the project's build would do."""

import json
import os
import shutil

import pytest

from import_support import API_H, mark_of, marked_toy, tree
from support import need_tool, refusal, results_of, run_program

CODE = {
    "api.h": API_H,
    "toy.c": marked_toy("LEVEL + extra()", "__attribute__((weak)) int extra(void) { return 0; }"),
}
EXTRA = {"extra.c": "int extra(void) { return 10; }"}
MAKEFILE = "CFLAGS = -O1 -DLEVEL=%s\nlibtoy.a: toy.o %s\n\tar rcs $@ $^\n"


def database(folder, command="cc -O1 -DLEVEL=1 -c toy.c"):
    entries = [{"directory": str(folder), "file": "toy.c", "command": command}]
    tree(folder, {"compile_commands.json": json.dumps(entries)})
    return folder / "compile_commands.json"


def edit(folder, files, after, seconds):
    """With a time stamp that many seconds after another file's."""
    for name in files:
        os.utime(tree(folder, files) / name, (after.stat().st_mtime + seconds,) * 2)


@pytest.mark.parametrize(
    "name",
    [
        "meson.build",
        *(pytest.param(n, marks=pytest.mark.slow) for n in ("sub/a.mk", "justfile", "Makefile")),
    ],
)
def test_a_database_of_a_build_that_cannot_be_run_counts_only_if_it_is_kept(tmp_path, name):
    path = database(tree(tmp_path, CODE | {"notes.txt": "", "LICENSE": ""}))
    assert mark_of(tmp_path) == 1
    edit(tmp_path, {name: "all:\n\tfalse"}, path, -5)
    for target in (path, tmp_path) if name != "Makefile" else (path,):
        assert 'keep = ["compile_commands.json"]' in refusal("kat", target)
    manifest = 'compile_commands = "."\nkeep = ["compile_commands.json"]'
    assert mark_of(tree(tmp_path, {"sigscope.toml": manifest})) == 1


def test_a_database_that_was_copied_with_its_project_is_refused(tmp_path):
    database(tree(tmp_path / "old", CODE))
    shutil.copytree(tmp_path / "old", tmp_path / "new")
    assert "old/toy.c" in refusal("kat", tmp_path / "new")


def test_a_source_that_a_database_lacks_is_not_compiled_by_guess(tmp_path):
    files = CODE | EXTRA | {"toy.c": marked_toy("extra()", "int extra(void);")}
    assert "extra.c" in refusal("kat", database(tree(tmp_path, files)))


@pytest.mark.parametrize(
    ("makefile", "cause", "mark"),
    [(MAKEFILE % (5, ""), "-DLEVEL=5", 5), (MAKEFILE % (1, "extra.o"), "lacks extra.c", None)],
)
@pytest.mark.slow
def test_a_database_must_agree_with_make_whatever_its_age(tmp_path, makefile, cause, mark):
    need_tool("make")
    path = database(tree(tmp_path, CODE | EXTRA | {"Makefile": MAKEFILE % (1, "")}))
    assert mark_of(path) == 1
    edit(tmp_path, {"Makefile": makefile}, path, -5)
    said = refusal("kat", path)
    assert cause in said
    assert "[make]" in said
    assert not mark or mark_of(tmp_path) == mark


def test_a_header_that_was_generated_with_the_database_must_be_current(tmp_path):
    need_tool("make")
    rule = "toy.o: level.h\nlevel.h: level.txt\n\tcp $< $@\n"
    files = {"Makefile": MAKEFILE % (1, "") + rule, "level.h": "#define MORE 1"}
    tree(tmp_path, CODE | files | {"toy.c": marked_toy("MORE", '#include "level.h"')})
    path = database(tmp_path)
    edit(tmp_path, {"level.txt": "#define MORE 2"}, path, 5)
    assert "level.h" in refusal("kat", path)


@pytest.mark.slow
@pytest.mark.parametrize(("generator", "tool"), [("Unix Makefiles", "make"), ("Ninja", "ninja")])
def test_cmakes_database_is_checked_with_the_options_of_its_build_folder(tmp_path, generator, tool):
    need_tool(tool)
    lists = """cmake_minimum_required(VERSION 3.10)
        project(toy C)
        configure_file(more.h.in more.h)
        add_library(toy toy.c)
        target_include_directories(toy PRIVATE ${CMAKE_BINARY_DIR})
        target_compile_definitions(toy PRIVATE LEVEL=${LEVEL})"""
    files = {"CMakeLists.txt": lists, "more.h.in": "#define MORE 10"}
    tree(tmp_path, CODE | files | {"toy.c": marked_toy("LEVEL + MORE", '#include "more.h"')})
    options = ("-G", generator, "-DLEVEL=5", "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON")
    run_program(need_tool("cmake"), "-S", tmp_path, "-B", tmp_path / "build", *options)
    path = tmp_path / "build/compile_commands.json"
    assert mark_of(path) == 15
    edit(tmp_path, {"more.h.in": "#define MORE 20"}, path, -5)
    assert "build/more.h" in refusal("kat", path)
    edit(tmp_path, {"CMakeLists.txt": lists.replace("LEVEL=", "MASKED LEVEL=")}, path, -5)
    assert "-DMASKED" in refusal("kat", path)


@pytest.mark.slow
def test_a_file_of_any_kind_that_a_step_of_cmake_writes_must_be_current(tmp_path):
    lists = """cmake_minimum_required(VERSION 3.10)
        project(toy C)
        add_custom_target(level COMMAND cp ${CMAKE_SOURCE_DIR}/level.txt level.def)
        add_library(toy toy.c)
        add_dependencies(toy level)
        target_include_directories(toy PRIVATE ${CMAKE_BINARY_DIR})"""
    files = {"CMakeLists.txt": lists, "level.txt": "#define LEVEL 1"}
    tree(tmp_path, CODE | files | {"toy.c": marked_toy("LEVEL", '#include "level.def"')})
    cmake, path = need_tool("cmake"), tmp_path / "build/compile_commands.json"
    run_program(cmake, "-S", tmp_path, "-B", path.parent, "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON")
    run_program(cmake, "--build", path.parent)
    assert mark_of(path) == 1
    edit(tmp_path, {"level.txt": "#define LEVEL 5"}, path, -5)
    assert "build/level.def" in refusal("kat", path)


@pytest.mark.slow
def test_a_database_names_its_compiler(tmp_path):
    tree(tmp_path, CODE)
    assert "--cc" in refusal("kat", database(tmp_path, "gcc-1 -O1 -DLEVEL=1 -c toy.c"))
    path = database(tmp_path, f"{need_tool('clang-19')} -O1 -DLEVEL=1 -c toy.c")
    [build] = results_of("check", path, "--only", "wrong-key").builds.values()
    assert "clang" in build.cc
