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


def slow(*values):
    return pytest.param(*values, marks=pytest.mark.slow)


ORIGINAL = "#define BASE 4\n#define MORE 0\n#define LEVEL BASE + MORE\n"
EDITED_EARLIER = ORIGINAL.replace("BASE 4", "BASE 2")
EDIT = "sed -i 's/MORE ./MORE 1/' level.h"


def committed(folder, recipe):
    commit_all(tree(folder, CODE | {"Makefile": rule("step", recipe), "level.h": ORIGINAL}))
    return folder


def test_an_earlier_edit_of_a_file_that_the_build_edits_is_refused(tmp_path):
    before = state_of(tree(committed(tmp_path, EDIT), {"level.h": EDITED_EARLIER}))
    said = refusal("kat", tmp_path)
    assert f"edits {tmp_path}/level.h in place" in said
    assert "git restore" in said
    assert state_of(tmp_path) == before


@pytest.mark.parametrize(
    ("recipe", "mark_if_vouched_for"),
    [
        (EDIT, 3),
        ("sed 's/MORE 0/MORE 1/' level.h >new; mv new level.h", 3),
        ("printf '#undef MORE\\n#define MORE 1\\n' >>level.h", 3),
        (f"! grep -q 'BASE 4' level.h || {EDIT}", 2),
    ],
)
@pytest.mark.slow
def test_each_fix_for_an_earlier_edit_works(tmp_path, recipe, mark_if_vouched_for):
    said = refusal("kat", tree(committed(tmp_path, recipe), {"level.h": EDITED_EARLIER}))
    git(tmp_path, "restore", "level.h")
    assert mark_of(tmp_path) == 5
    manifest = re.search(r"keep = \[.*\]", said)[0]
    tree(tmp_path, {"level.h": EDITED_EARLIER, "sigscope.toml": manifest})
    assert mark_of(tmp_path) == mark_if_vouched_for
    (tmp_path / "sigscope.toml").unlink()
    git(tmp_path, "add", "level.h")
    assert mark_of(tmp_path) == mark_if_vouched_for


@pytest.mark.slow
def test_an_earlier_edit_is_refused_for_listed_sources(tmp_path):
    files = {
        "sigscope.toml": 'build = "echo >>level.h"\nsources = "toy.c"',
        "level.h": EDITED_EARLIER,
    }
    assert "git restore" in refusal("kat", tree(committed(tmp_path, "true"), files))


@pytest.mark.slow
def test_an_edit_that_the_build_replaces_is_no_error_and_other_changes_stay(tmp_path):
    files = {
        "level.h": ORIGINAL.replace("MORE 0", "MORE 7"),
        "toy.c": marked_toy("LEVEL + 10", '#include "level.h"'),
    }
    assert mark_of(tree(committed(tmp_path, f"test -f toy.c && {EDIT}"), files)) == 15


@pytest.mark.parametrize("recipe", ["true", "touch level.h", "grep -q BASE level.h"])
@pytest.mark.slow
def test_a_change_to_a_file_that_the_build_does_not_edit_is_the_users(tmp_path, recipe):
    assert mark_of(tree(committed(tmp_path, recipe), {"level.h": EDITED_EARLIER})) == 2


@pytest.mark.slow
def test_with_no_repository_a_file_that_the_build_edits_must_be_kept(tmp_path):
    folder = tree(tmp_path, CODE | {"Makefile": rule("step", EDIT), "level.h": ORIGINAL})
    assert "git has no version" in refusal("kat", folder)
    assert mark_of(tree(folder, {"sigscope.toml": 'keep = "level.h"'})) == 5


def other_goal(text):
    return {"Makefile": f"{LIBRARY}{text}\n"}


@pytest.mark.parametrize(
    ("files", "clue"),
    [
        (other_goal("level1:\n\tcp one/level.h ."), "Makefile has a step"),
        slow(other_goal("H = level.h\nlevel1:\n\t./gen 1 >$(CURDIR)/$(H)"), "Makefile has a step"),
        slow(other_goal("level.h: gen\n\t./gen"), "Makefile has a step"),
        slow({"configure": 'cat >"level.h" <<END\nEND'}, "configure has a step"),
        slow({"level.h.in": ""}, "level.h.in is a template"),
    ],
)
def test_the_output_of_a_step_that_the_build_does_not_run_is_refused(tmp_path, files, clue):
    folder = tree(tmp_path, CODE | {"Makefile": LIBRARY, "level.h": OLD} | files)
    said = refusal("kat", folder)
    assert clue in said
    # This may be the only copy, and there is no repository.
    assert not re.search(r"(?i)\bdelete\b|\bgit\b", said)
    assert said.index("keep =") < said.index("move it")


def demanding(text):
    return CODE | {"Makefile": f"{LIBRARY}toy.o: level.h\n{text}\n", "level.h": OLD}


@pytest.mark.parametrize(
    ("recipe", "is_committed"),
    [
        ("; $(error run git submodule update --init)", True),
        ('\n\t@echo "get it; then try again"; exit 1', False),
        ("\n\t@echo no $@ >&2\n\t@false", True),
    ],
)
@pytest.mark.slow
def test_a_rule_that_only_fails_makes_nothing(tmp_path, recipe, is_committed):
    tree(tmp_path, demanding(f"level.h:{recipe}"))
    if is_committed:
        commit_all(tmp_path)
    assert mark_of(tmp_path) == 1


@pytest.mark.parametrize(
    "text",
    [
        "level.h:\n\tno-such-generator || exit 1",
        "level.h:\n\techo `no-such-generator`; exit 1",
        "level.h: api.h\n\t$(error run the generator)",
        "ifdef SAGE\nH = level\nelse\nlevel.h:\n\t$(error install sage)\nendif",
        "level.h:\nifndef SAGE\n\t$(error install sage)\nendif\n\tsage gen.sage",
    ],
)
@pytest.mark.slow
def test_a_rule_that_may_stand_for_a_generator_is_an_error(tmp_path, text):
    commit_all(tree(tmp_path, demanding(text)))
    assert 'keep = ["level.h"]' in refusal("kat", tmp_path)


@pytest.mark.slow
def test_a_demanded_file_is_no_source_if_a_script_writes_it(tmp_path):
    files = demanding("level.h:; $(error run setup.sh)") | {"setup.sh": "cp five/level.h ."}
    assert "setup.sh has a step" in refusal("kat", tree(tmp_path, files))


@pytest.mark.parametrize(
    ("banner", "script", "clue"),
    [
        ("/* Generated by configure. */\n", "", "says it is generated"),
        ("", "open('level.h', 'w')", "gen.py has a step"),
    ],
)
@pytest.mark.slow
def test_a_generated_file_is_a_source_in_a_release_or_once_added(tmp_path, banner, script, clue):
    header = {"level.h": banner + OLD}
    files = {"Makefile": LIBRARY, "tools/gen.py": script}
    assert mark_of(tree(tmp_path, CODE | files | header)) == 1
    (tmp_path / "level.h").unlink()
    commit_all(tmp_path)
    assert clue in refusal("kat", tree(tmp_path, header))
    git(tmp_path, "add", "level.h")
    assert mark_of(tmp_path) == 1


@pytest.mark.slow
def test_a_new_source_is_no_error_though_other_steps_name_it(tmp_path):
    goals = (
        "install:\n\tcp level.h $(PREFIX)/level.h\n\tcp level.h out\n\tcat level.h >five/level.h\n"
        "level.h: api.h\nformat:\n\tclang-format -i level.h"
    )
    commit_all(tree(tmp_path, CODE | other_goal(goals) | {"one/Makefile": "level.h:\n\t./gen"}))
    assert mark_of(tree(tmp_path, {"level.h": f"/* Keys are generated by toy.c. */\n{OLD}"})) == 1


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
