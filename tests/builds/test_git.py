"""A build that asks git, or asks whether there is a repository, gets the user's answer."""

import pytest

from import_support import API_H, mark_of, marked_toy, state_of, tree
from support import commit_all, git

CODE = {"api.h": API_H, "toy.c": marked_toy("LEVEL"), "PQCsignKAT_16.rsp": "is not copied"}
LIBRARY = "libtoy.a: toy.o\n\tar rcs $@ $^\n"


@pytest.mark.slow
def test_flags_may_depend_on_there_being_a_repository(tmp_path):
    flags = "CFLAGS = -O1 -DLEVEL=$(if $(wildcard .git),5,1)\n"
    folder = tree(tmp_path, CODE | {"Makefile": flags + LIBRARY})
    assert mark_of(folder) == 1
    commit_all(folder)
    assert mark_of(folder) == 5


@pytest.mark.parametrize("inner", [pytest.param(".", marks=pytest.mark.slow), "schemes/toy"])
def test_git_describes_the_users_tree_and_leaves_it_alone(tmp_path, inner):
    flags = "CFLAGS = -O1 -DLEVEL=$(shell git describe --tags --dirty=+1)\n"
    folder = tree(tmp_path / inner, CODE | {"Makefile": flags + LIBRARY})
    commit_all(tree(tmp_path, {"README": "first"}))
    git(tmp_path, "tag", "4")
    (folder / "api.h").touch()  # Now git would like to write the index.
    before = state_of(tmp_path)
    assert mark_of(folder) == 4
    assert state_of(tmp_path) == before
    tree(tmp_path, {"README": "second"})
    assert mark_of(folder) == 5
