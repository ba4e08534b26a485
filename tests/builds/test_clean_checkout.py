"""What a clean checkout would not hold never changes the code, unless it is plainly a source."""

import re
import shutil

import pytest

from import_support import API_H, mark_of, marked_toy, state_of, tree
from support import commit_all, git, need_tool, refusal

CODE = {
    "api.h": API_H,
    "toy.c": marked_toy("LEVEL", '#include "level.h"'),
    "one/level.h": "#define LEVEL 1\n",
    "five/level.h": "#define LEVEL 5\n",
}
OLD = CODE["one/level.h"]
LIBRARY = "CFLAGS = -O1 -Iarch\nlibtoy.a: toy.o\n\tar rcs $@ $^\n"
ALL_SOURCES = "libtoy.a: $(patsubst %.c,%.o,$(wildcard *.c more/*.c))\n"
APPEND = "echo '#define LEVEL 5' >>level.h"
LINK = object()


@pytest.fixture(autouse=True)
def _make():
    need_tool("make")


def rule(name, recipe):
    return f"{LIBRARY}toy.o: | {name}\n{name}:\n\t{recipe}\n"


# The Makefile, the name of what an earlier build left, and what that holds.
LEFT = {
    "link": (rule("arch", "ln -s five arch"), "arch", LINK),
    "forced link": (rule("step", "ln -sfn five arch"), "arch", LINK),
    "guarded link": (rule("step", "[ -e arch ] || ln -s five arch"), "arch", LINK),
    "copied folder": (rule("arch", "cp -r five arch"), "arch/level.h", OLD),
    "settings": (
        "-include saved\nL ?= five\nCPPFLAGS = -I$L\n" + rule("step", "echo L=$L >saved"),
        "saved",
        "L=one\n",
    ),
    "append": (rule("step", f"touch level.h; grep -q LEVEL level.h || {APPEND}"), "level.h", OLD),
    "appending rule": (rule("level.h", APPEND), "level.h", OLD),
    "shadow": (rule("arch/level.h", "mkdir -p arch; cp five/level.h arch"), "level.h", OLD),
}


def leave(folder, name, content):
    if content is LINK:
        (folder / name).symlink_to("one")
    else:
        tree(folder, {name: content})


@pytest.mark.parametrize(
    ("case", "standing"),
    [
        (case, standing)
        for case in LEFT
        for standing in ("no git", "untracked", "ignored")
        if standing == "no git" or case in ("link", "settings", "append", "shadow")
    ],
)
@pytest.mark.slow
def test_a_leftover_is_named_and_both_fixes_work(tmp_path, case, standing):
    makefile, name, content = LEFT[case]
    folder = tree(tmp_path, CODE | {"Makefile": makefile})
    if standing != "no git":
        commit_all(tree(folder, {".gitignore": f"/{name}" if standing == "ignored" else ""}))
    leave(folder, name, content)
    before, said = state_of(folder), refusal("kat", folder)
    assert f"{folder / name}," in said
    assert state_of(folder) == before
    if standing == "no git":
        assert mark_of(tree(folder, {"sigscope.toml": re.search(r"keep = \[.*\]", said)[0]})) == 1
        (folder / "sigscope.toml").unlink()
    shutil.rmtree(folder / "arch") if case == "copied folder" else (folder / name).unlink()
    assert mark_of(folder) == 5


def test_a_script_that_appends_to_an_old_header_is_refused(tmp_path):
    command = f"grep -qs LEVEL level.h || {APPEND}; touch level.h; cc -O1 -c toy.c"
    manifest = f'build = "{command}"\nprebuilt = "toy.o"'
    folder = tree(tmp_path, CODE | {"sigscope.toml": manifest, "level.h": OLD})
    assert 'keep = ["level.h"]' in refusal("kat", folder)


@pytest.mark.slow
def test_an_old_header_does_not_hide_one_that_a_command_generates_for_listed_sources(tmp_path):
    manifest = (
        'build = "mkdir -p out; cp five/level.h out"\nsources = ["toy.c"]\ninclude_dirs = ["out"]\n'
    )
    folder = tree(tmp_path, CODE | {"sigscope.toml": manifest})
    assert mark_of(folder) == 5
    assert 'keep = ["level.h"]' in refusal("kat", tree(folder, {"level.h": OLD}))
    assert mark_of(tree(folder, {"sigscope.toml": manifest + 'keep = ["level.h"]'})) == 1


@pytest.mark.parametrize("case", ["link", "settings", "append", "shadow"])
@pytest.mark.slow
def test_a_current_leftover_is_no_error(tmp_path, case):
    makefile, name, content = LEFT[case]
    folder = tree(tmp_path, CODE | {"Makefile": makefile.replace("five", "one").replace("5", "1")})
    leave(folder, name, content)
    assert mark_of(folder) == 1


@pytest.mark.slow
def test_a_committed_file_is_a_source_until_a_build_changes_it(tmp_path):
    commit_all(tree(tmp_path, CODE | {"Makefile": LEFT["append"][0], "level.h": ""}))
    assert 'keep = ["level.h"]' in refusal("kat", tree(tmp_path, {"level.h": OLD}))
    commit_all(tmp_path)
    assert mark_of(tmp_path) == 1


@pytest.mark.parametrize(
    ("name", "content"), [("level.h", OLD), ("local.mk", "CPPFLAGS = -Ione"), ("use-one", "")]
)
@pytest.mark.slow
def test_a_new_source_does_not_cover_for_an_untracked_leftover(tmp_path, name, content):
    makefile = f"CPPFLAGS = -I$(if $(wildcard use-one),one,five)\n-include local.mk\n{LIBRARY}"
    commit_all(tree(tmp_path, CODE | {"Makefile": makefile + ALL_SOURCES, "five/new.h": ""}))
    tree(tmp_path, {"new.c": '#include "new.h"\nTYPE extra;', "new.h": "#define TYPE int"})
    assert mark_of(tmp_path) == 5
    assert f'keep = ["{name}"]' in refusal("kat", tree(tmp_path, {name: content}))


@pytest.mark.slow
def test_an_ignored_link_to_a_tracked_file_is_no_source(tmp_path):
    commit_all(tree(tmp_path, CODE | {"Makefile": LIBRARY, ".gitignore": "/level.h"}))
    (tmp_path / "level.h").symlink_to("one/level.h")
    assert 'keep = ["level.h"]' in refusal("kat", tmp_path)


@pytest.mark.slow
def test_linked_and_touched_sources_are_no_error(tmp_path):
    files = {
        "Makefile": rule("step", "touch toy.c helper.c level.h") + ALL_SOURCES,
        "level.h": "int helper(void), other(void);\n#define LEVEL helper() + other()",
        "helper.c": "int helper(void) { return 2; }",
        "common/other.c": "int other(void) { return 3; }",
    }
    (tree(tmp_path, CODE | files) / "more").symlink_to("common")
    assert mark_of(tmp_path) == 5


@pytest.mark.slow
def test_a_time_stamp_is_no_error_and_hides_no_leftover(tmp_path):
    stamp = 'echo "char stamp[] = \\"`date +%N`\\";" >stamp.h'
    files = {
        "Makefile": LEFT["settings"][0] + f"toy.o: stamp\nstamp:\n\t{stamp}\n",
        "toy.c": marked_toy("LEVEL", '#include "level.h"\n#include "stamp.h"'),
        "stamp.h": "",
        "saved": "L=one\n",
    }
    assert mark_of(tree(tmp_path, CODE | files)) == 5


@pytest.mark.parametrize("old", ["v1.0", "v1.0-dirty", "{}"])
@pytest.mark.slow
def test_a_header_that_names_an_earlier_commit_is_made_again(tmp_path, old):
    text = '#define VERSION "%s"\n#define LEVEL (sizeof VERSION + %d)\n'
    files = {
        "level.in": text % ("@", 0),
        "Makefile": rule("level.h", "sed s/@/`git describe --tags --abbrev=8`/ level.in >$@"),
        ".gitignore": "/level.h",
    }
    old = old.format(commit_all(tree(tmp_path, CODE | files))[:7])
    git(tmp_path, "tag", "v1.0")
    commit_all(tree(tmp_path, {"README": ""}))
    assert mark_of(tree(tmp_path, {"level.h": text % (old, 0)})) == len("v1.0-1-g12345678") + 1
    assert "every time" in refusal("kat", tree(tmp_path, {"level.h": text % (old, 1)}))
