"""What earlier builds left in a project is never judged, and its own build never writes there."""

import subprocess

import pytest

from import_support import API_H, cc, mark_of, marked_toy, state_of, tree
from nist_api import Signer
from sigscope.host import paths
from support import exported, need_tool, refusal

CONFIGURED = {"api.h": API_H, "toy.c": marked_toy("LEVEL", '#include "level.h"')}
HELPED = {"api.h": API_H, "toy.c": marked_toy("helper()", "int helper(void);")}
HELPER = "int helper(void) { return %s; }"
LIBRARY = "CFLAGS = -O1\nlibtoy.a: toy.o\n\tar rcs $@ $^\n"
CMAKE = """cmake_minimum_required(VERSION 3.10)
    project(toy C)
    configure_file(level.h.in level.h)
    add_library(toy toy.c)
    target_include_directories(toy PRIVATE ${CMAKE_BINARY_DIR})"""


@pytest.fixture(autouse=True)
def _make():
    need_tool("make")


@pytest.mark.parametrize("command", ["make LEVEL=5", "make level.h LEVEL=5; make LEVEL=1"])
def test_a_build_command_makes_its_headers_again(tmp_path, command):
    files = {
        "Makefile": LIBRARY + "toy.o: level.h\nlevel.h:\n\techo '#define LEVEL $(LEVEL)' >$@\n",
        "level.h": "#define LEVEL 1",
        "sigscope.toml": f'build = "{command}"\nprebuilt = "libtoy.a"',
    }
    assert mark_of(tree(tmp_path, CONFIGURED | files)) == 5


@pytest.mark.parametrize("edit", ["sed -i s/1/5/ level.h", "echo +4 >>level.h"])
def test_a_header_that_a_build_command_edits_is_kept(tmp_path, edit):
    manifest = f'build = "{edit}; make toy.o; make"\nprebuilt = "libtoy.a"'
    files = {"Makefile": LIBRARY, "level.h": "#define LEVEL 1", "sigscope.toml": manifest}
    assert mark_of(tree(tmp_path, CONFIGURED | files)) == 5


LEVEL_RULE = "LEVEL = 1\ntoy.o: level.h\nlevel.h:\n\techo '#define LEVEL $(LEVEL)' >$@\n"
IN_TWO_STEPS = "all:\n\t$(MAKE) level.h LEVEL=5\n\t$(MAKE) libtoy.a\n"


@pytest.mark.parametrize(
    "files",
    [
        {"Makefile": IN_TWO_STEPS},
        {"Makefile": IN_TWO_STEPS, "sigscope.toml": 'build = "make"\nprebuilt = "libtoy.a"'},
        {"sigscope.toml": 'build = "echo \\\\#define LEVEL 5 >level.h; make"\nprebuilt = "*.a"'},
    ],
)
def test_a_later_step_keeps_the_header_that_an_earlier_one_chose(tmp_path, files):
    makefile = files.get("Makefile", "") + LIBRARY + LEVEL_RULE
    assert mark_of(tree(tmp_path, CONFIGURED | files | {"Makefile": makefile})) == 5


@pytest.mark.slow
def test_objects_that_a_build_deletes_are_made_again(tmp_path):
    command = "make CFLAGS=-DLEVEL=1; rm toy.o; make CFLAGS=-DLEVEL=5"
    manifest = f'build = "{command}"\nprebuilt = "libtoy.a"'
    files = {"Makefile": LIBRARY, "level.h": "", "sigscope.toml": manifest}
    assert mark_of(tree(tmp_path, CONFIGURED | files)) == 5


@pytest.mark.parametrize(
    "rules",
    [
        "all:\n\t$(MAKE) MAKEFLAGS= libtoy.a LEVEL=$(LEVEL)\n",
        "all:\n\tenv -i `command -pv make` level.h LEVEL=$(LEVEL)\n\t$(MAKE) libtoy.a\n",
        "libtoy.a:\nlevel.h: | obj\nobj:\n\tmkdir obj\n",
    ],
)
def test_an_old_header_is_found_where_make_cannot_be_forced(tmp_path, rules):
    files = {"Makefile": rules + LIBRARY + LEVEL_RULE, "level.h": "#define LEVEL 3", "obj/x": ""}
    folder = tree(tmp_path, CONFIGURED | files | {"sigscope.toml": 'make.options = "LEVEL=5"'})
    assert mark_of(folder) == 5


@pytest.mark.parametrize(
    ("name", "text", "rules"),
    [
        ("level.h", "#define LEVEL 5", LEVEL_RULE),
        ("my.mk", "CFLAGS += -DLEVEL=5", "include my.mk\nmy.mk:\n\techo CFLAGS+=-DLEVEL=1 >$@"),
    ],
)
@pytest.mark.slow
def test_a_configuration_that_make_would_keep_is_never_replaced(tmp_path, name, text, rules):
    files = {"level.h": "", name: text, "Makefile": LIBRARY + rules}
    folder = tree(tmp_path, CONFIGURED | files | {"sigscope.toml": 'make.options = "OTHER=1"'})
    assert f'keep = ["{name}"]' in refusal("kat", folder)
    tree(folder, {"sigscope.toml": f'keep = ["{name}"]'})
    assert mark_of(folder) == 5
    (folder / "sigscope.toml").unlink()
    (folder / name).unlink()
    assert mark_of(folder) == 1


@pytest.mark.slow
def test_a_header_whose_generator_is_absent_counts_only_if_it_is_kept(tmp_path):
    makefile = f"{LIBRARY}toy.o: level.h\nlevel.h:\n\tno-such-generator\n"
    folder = tree(tmp_path, CONFIGURED | {"Makefile": makefile, "level.h": "#define LEVEL 5"})
    said = refusal("kat", folder)
    assert "no-such-generator" in said
    assert 'keep = ["level.h"]' in said
    assert mark_of(tree(folder, {"sigscope.toml": 'keep = ["level.h"]'})) == 5


@pytest.mark.slow
def test_a_header_that_cmake_generates_among_the_sources_is_made_again(tmp_path):
    need_tool("cmake")
    lists = """cmake_minimum_required(VERSION 3.10)
        project(toy C)
        set(H ${CMAKE_SOURCE_DIR}/level.h)
        add_custom_command(OUTPUT ${H} COMMAND cp ${CMAKE_SOURCE_DIR}/${LEVEL}.txt ${H})
        add_library(toy toy.c ${H})"""
    files = {"CMakeLists.txt": lists, "5.txt": "#define LEVEL 5", "level.h": "#define LEVEL 1"}
    folder = tree(tmp_path, CONFIGURED | files | {"sigscope.toml": 'cmake.options = "-DLEVEL=5"'})
    assert mark_of(folder) == 5


@pytest.mark.slow
def test_a_header_of_cmakes_run_among_the_sources_does_not_hide_the_new_one(tmp_path):
    need_tool("cmake")
    files = {
        "CMakeLists.txt": CMAKE,
        "level.h.in": "#define LEVEL @LEVEL@",
        "level.h": "#define LEVEL 1",
        "CMakeCache.txt": "LEVEL:STRING=1",
        "sigscope.toml": '[cmake]\ntarget = "toy"\noptions = "-DLEVEL=5"',
    }
    assert mark_of(tree(tmp_path, CONFIGURED | files)) == 5


def test_a_library_that_the_build_does_not_make_from_its_sources_is_refused(tmp_path):
    makefile = "libtoy.so: toy.c\n\t$(CC) -O1 -shared -o $@ $^ -Lcommon -lhelper\n"
    folder = tree(tmp_path, HELPED | {"Makefile": makefile, "common/helper.c": HELPER % 1})
    cc(folder / "common", "-c", "helper.c")
    subprocess.run(["ar", "rcs", "libhelper.a", "helper.o"], cwd=folder / "common", check=True)
    tree(folder, {"common/helper.c": HELPER % 5})
    assert "common/helper.c" in refusal("kat", folder)
    tree(folder, {"sigscope.toml": 'prebuilt = "common/libhelper.a"\n[make]'})
    assert mark_of(folder) == 1


def test_an_old_object_does_not_stand_in_for_a_file_that_no_longer_compiles(tmp_path):
    makefile = "libtoy.a: toy.o\n\t-$(CC) -c helper.c\n\tar rcs $@ toy.o helper.o\n"
    folder = tree(tmp_path, HELPED | {"Makefile": makefile, "helper.c": HELPER % 1})
    cc(folder, "-c", "helper.c")
    tree(folder, {"helper.c": HELPER % "misspelt"})
    assert "misspelt" in refusal("kat", folder)


def test_a_header_that_changes_during_the_build_never_gives_another_set(tmp_path):
    makefile = (
        "all: lib1.a lib5.a\nlib%.a:\n\techo '#define LEVEL $*' >level.h\n"
        "\t$(CC) -O1 -c toy.c\n\tar rcs $@ toy.o\n"
    )
    folder = tree(tmp_path, CONFIGURED | {"Makefile": makefile})
    assert "toy.c reads" in refusal("kat", folder)
    tree(folder, {"sigscope.toml": 'product = "lib1.a"\n[make]'})
    assert "toy.c reads" in refusal("kat", folder)
    tree(folder, {"sigscope.toml": 'make.target = "lib1.a"'})
    assert mark_of(folder) == 1


def test_a_generated_source_that_make_would_delete_is_kept(tmp_path):
    makefile = "libtoy.a: toy.o helper.o\n\tar rcs $@ $^\n%.c: %.in\n\tcp $< $@\n"
    assert mark_of(tree(tmp_path, HELPED | {"Makefile": makefile, "helper.in": HELPER % 5})) == 5


@pytest.mark.parametrize(
    ("setting", "manifest"),
    [
        ("TOP = {0}", "[make]"),
        ("", 'make.options = "TOP={0}"'),
        ("", 'build = "make -C {0} TOP=."\nprebuilt = "libtoy.a"'),
    ],
)
def test_the_projects_absolute_path_means_its_copy(tmp_path, setting, manifest):
    makefile = f"{setting}\n{LIBRARY}toy.o: level\nlevel:\n\techo '#define LEVEL 5' >$(TOP)/level.h"
    files = {"Makefile": makefile.format(tmp_path), "sigscope.toml": manifest.format(tmp_path)}
    folder = tree(tmp_path, CONFIGURED | files | {"level.h": "#define LEVEL 1"})
    before = state_of(folder)
    assert (mark_of(folder), state_of(folder)) == (5, before)


def scripted(top, script, name="step.sh"):
    makefile = f"{LIBRARY}toy.o: step\nstep:\n\tsh {name}\n"
    files = {"Makefile": makefile, name: script, "level.h": "#define LEVEL 1"}
    return tree(top / "my toy", CONFIGURED | files)


@pytest.mark.parametrize(
    "place",
    [
        '"{0}/my toy"',
        *(
            pytest.param(each, marks=pytest.mark.slow)
            for each in ("{0}/my\\ toy", '"${{X:-{0}/my toy}}"', '"$HOME/my toy"', '"$TOY"')
        ),
    ],
)
def test_a_path_in_a_script_or_a_variable_means_the_copy(tmp_path, place):
    script = f"echo '#define LEVEL 5' >{place.format(tmp_path)}/level.h"
    folder = scripted(tmp_path, script, "scripts-step")
    before, env = state_of(folder), {"HOME": tmp_path, "TOY": folder}
    library = exported(folder, env=env | {"SIGSCOPE_CACHE": paths.cache_dir()})
    assert (Signer(library).keygen()[1][0], state_of(folder)) == (5, before)


@pytest.mark.slow
def test_an_absolute_include_means_the_copy_but_a_string_stays(tmp_path):
    folder = scripted(tmp_path, "echo '#define LEVEL 5' >level.h")
    code = marked_toy(f'LEVEL + sizeof "{folder}"', f'#include "{folder}/level.h"')
    assert mark_of(tree(folder, {"toy.c": code})) == 5 + len(str(folder)) + 1


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        ('echo "#define LEVEL 5" >"$top/level.h"', "before it wrote {}/level.h"),
        ('cc -c toy.c -o "$top/new.o"', "before it wrote {}/new.o"),
        *(
            pytest.param(script, "before it wrote {}/notes", marks=pytest.mark.slow)
            for script in (
                'cd "$top"; env -i /bin/rm notes || true',
                'mv "$top/notes" .',
                'ln -s "$top" there; cp toy.c there/notes',
                'ln "$top/notes" mine; echo >mine',
                'cc -c toy.c -MD -MF "$top/notes"',
                'cc -shared toy.c -Wl,-Map,"$top/notes"',
            )
        ),
        pytest.param(
            'test -f "$top/level.h" && cc -c "$top/toy.c"',
            "from your folder",
            marks=pytest.mark.slow,
        ),
        ('echo "#define LEVEL 5" >level.h; cc -c "$top/toy.c"', "level.h from your folder"),
        ('cp "$top/old.o" toy.o', "old.o, which an earlier build left"),
    ],
)
def test_a_build_that_computes_its_way_out_of_the_copy_is_refused(tmp_path, script, cause):
    folder = scripted(tmp_path, f'top={tmp_path}; top="$top/my toy"; {script}')
    tree(folder, {"sigscope.toml": 'build = "sh step.sh"\nprebuilt = "toy.o"', "notes": "mine"})
    cc(folder, "-c", "toy.c", "-o", "old.o")
    before = state_of(folder)
    assert cause.format(folder) in refusal("kat", folder)
    assert state_of(folder) == before
