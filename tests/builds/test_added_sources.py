"""What sigscope compiles itself is held to the rules for what a build compiles."""

import re

import pytest

from import_support import API_H, mark_of, marked_toy, state_of, tree
from support import commit_all, git, need_tool, refusal

OLD, NEW = "#define LEVEL 1\n", "#define LEVEL 5\n"
TOY = marked_toy("LEVEL", '#include "level.h"')
CODE = {"api.h": API_H, "toy.c": TOY, "five/level.h": NEW}
OPTIONAL = f'#if __has_include("level.h")\n#include "level.h"\n#else\n{NEW}#endif'
CONFIGURE = {"configure": "cp five/level.h ."}
COMMAND = 'build = "echo >other.h"\nsources = "toy.c"\n'
HELPER = {"helper.c": "int helper;", "Makefile": "CFLAGS = -O1\nall: helper.o\n"}
LIBRARY = "CFLAGS = -O1\nlibtoy.a: toy.o\n\tar rcs $@ $^\n"


def slow(*values):
    return pytest.param(*values, marks=pytest.mark.slow)


@pytest.fixture(autouse=True)
def _make():
    need_tool("make")


def left_with(folder, manifest, files, ignored):
    names = "".join(f"/{name}\n" for name in ignored)
    commit_all(tree(folder, CODE | files | {"sigscope.toml": manifest, ".gitignore": names}))
    return tree(folder, ignored)


def keeping(folder, said):
    manifest = folder / "sigscope.toml"
    manifest.write_text(re.search(r"keep = \[.*\]", said)[0] + "\n" + manifest.read_text())
    return folder


def test_an_ignored_header_of_a_listed_source_is_refused(tmp_path):
    folder = left_with(tmp_path, COMMAND, {}, {"level.h": OLD})
    assert 'keep = ["level.h"]' in refusal("kat", folder)


@pytest.mark.parametrize(
    ("manifest", "files", "ignored"),
    [
        (COMMAND, {"toy.c": marked_toy("LEVEL", OPTIONAL)}, {"level.h": OLD}),
        (COMMAND.replace("toy.c", "all.c"), {}, {"all.c": marked_toy("1")}),
        ('build = "echo >other.h"', {}, {"level.h": OLD}),
        ('sources = "toy.c"\n[make]', HELPER, {"level.h": OLD}),
        ('sources = "toy.c"', CONFIGURE, {"level.h": OLD}),
        (
            "[make]",
            {"Makefile": LIBRARY, "toy.c": marked_toy("level", "extern int level;")},
            {"left_out.c": "int level = 1;"},
        ),
        (f'{COMMAND}header = "sizes.h"', {"level.h": OLD}, {"sizes.h": API_H}),
    ],
    ids=["optional", "source", "folder", "make", "no build", "left out", "API header"],
)
@pytest.mark.slow
def test_an_ignored_file_is_refused_until_it_is_kept(tmp_path, manifest, files, ignored):
    before = state_of(left_with(tmp_path, manifest, files, ignored))
    said = refusal("kat", tmp_path)
    assert f'keep = ["{min(ignored)}"]' in said
    assert state_of(tmp_path) == before
    assert mark_of(keeping(tmp_path, said)) == 1


@pytest.mark.slow
def test_an_ignored_file_that_is_made_again_or_changes_nothing_is_no_error(tmp_path):
    manifest = 'build = "cp five/level.h ."\nsources = "toy.c"'
    assert mark_of(left_with(tmp_path / "made", manifest, {}, {"level.h": OLD})) == 5
    optional = {"toy.c": marked_toy("LEVEL", OPTIONAL)}
    assert mark_of(left_with(tmp_path / "same", COMMAND, optional, {"level.h": NEW})) == 5


@pytest.mark.slow
def test_a_listed_source_above_the_root_is_tried_if_the_build_reaches_it(tmp_path):
    manifest = 'root = "ref"\nbuild = "make"\nsources = "../all/toy.c"\n'
    files = {"ref/api.h": API_H, "ref/Makefile": "all:\n\ttrue ../all\n", "all/toy.c": TOY}
    left_with(tmp_path, manifest, files, {"all/level.h": OLD})
    assert "all/level.h," in refusal("kat", tmp_path)


@pytest.mark.slow
def test_a_header_of_listed_sources_does_not_let_a_step_be_skipped(tmp_path):
    files = {
        "sigscope.toml": 'build = "make"\nsources = "toy.c"\ninclude_dirs = "gen"\n',
        "Makefile": "all:\n\t$(if $(wildcard gen/*.h),true,cp five/* gen)\n",
        "gen/level.h": OLD,
    }
    assert 'keep = ["gen/level.h"]' in refusal("kat", tree(tmp_path, CODE | files))


@pytest.mark.slow
def test_an_old_header_does_not_hide_one_that_a_command_generates_for_listed_sources(tmp_path):
    manifest = (
        'build = "mkdir -p out; cp five/level.h out"\nsources = ["toy.c"]\ninclude_dirs = ["out"]\n'
    )
    folder = tree(tmp_path, CODE | {"sigscope.toml": manifest})
    assert mark_of(folder) == 5
    assert 'keep = ["level.h"]' in refusal("kat", tree(folder, {"level.h": OLD}))
    assert mark_of(tree(folder, {"sigscope.toml": manifest + 'keep = ["level.h"]'})) == 1


@pytest.mark.slow
def test_with_no_build_fetched_code_and_other_ignored_files_are_sources(tmp_path):
    script = {"fetch.sh": "cp five/level.h vendor/level.h"}
    manifest = 'sources = "toy.c"\ninclude_dirs = "vendor"'
    assert mark_of(left_with(tmp_path / "fetched", manifest, script, {"vendor/level.h": OLD})) == 1
    assert mark_of(left_with(tmp_path / "own", 'sources = "toy.c"', {}, {"level.h": OLD})) == 1


@pytest.mark.slow
def test_the_git_command_that_is_advised_works(tmp_path):
    said = refusal("kat", left_with(tmp_path, COMMAND, CONFIGURE, {"level.h": OLD}))
    git(tmp_path, *re.search(r"`git (.*?)`", " ".join(said.split()))[1].split(), "level.h")
    assert mark_of(tmp_path) == 1
