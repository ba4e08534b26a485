"""`init --from`."""

import pytest

from support import IMPL, builtin_targets, refusal, results_of, sigscope


def answers(target):
    return sigscope("kat", target, "--count", 1).stdout.partition("count")[2]


@pytest.mark.slow
def test_a_copy_stands_alone_and_is_a_target_like_any_other(tmp_path):
    sigscope("init", "--from", "biscuit-128f/canonical", "first", cwd=tmp_path)
    folder = (tmp_path / "first").rename(tmp_path / "moved")
    manifest = (folder / "sigscope.toml").read_text()
    assert str(IMPL) not in manifest
    assert "../" not in manifest
    assert answers(folder) == answers("biscuit-128f/canonical")
    rows = results_of("params", folder, "--parties", "32,64").estimates
    assert [(row.target, row.repetitions) for row in rows] == [("first", 28), ("first-n64-t24", 24)]
    assert "is left as it is" in refusal("init", "--from", "mqdss-48", folder)
    assert (folder / "sigscope.toml").read_text() == manifest


@pytest.mark.parametrize(
    ("original", "name", "cause"),
    [
        ("biscuit-128f/*", "a", "Name just one"),
        ("biscuit-128f", "biscuit-128s", "name of a built-in set"),
        ("biscuit-128f", "a{N}", "cannot name a target"),
    ],
)
def test_wrong_calls(tmp_path, original, name, cause):
    assert cause in refusal("init", "--from", original, name, cwd=tmp_path)
    assert not list(tmp_path.iterdir())


@pytest.mark.slow
def test_a_copy_of_each_scheme_and_variant_signs_as_its_original(tmp_path):
    firsts = {}
    for target in builtin_targets():
        name, _, variant = target.partition("/")
        scheme = name.split("-")[: 2 if name.startswith(("bnpp", "helium")) else 1]
        firsts.setdefault((*scheme, variant), target)
    for index, target in enumerate(firsts.values()):
        sigscope("init", "--from", target, tmp_path / f"copy{index}")
        assert answers(tmp_path / f"copy{index}") == answers(target), target
