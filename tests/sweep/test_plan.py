"""Which sets stand for each number of parties. `params --parties` shows them without measuring."""

import pytest

from support import refusal, results_of

DEFAULT_PARTIES = [2**depth for depth in range(2, 13)]


def planned(word, parties=DEFAULT_PARTIES, *flags, level=1):
    numbers = ",".join(map(str, parties))
    return results_of("params", word, "--parties", numbers, "--level", level, *flags).estimates


def ids(*arguments, **choices):
    return [row.target for row in planned(*arguments, **choices)]


def test_biscuit_runs_from_4_to_4096_and_keeps_the_papers_names():
    rows = planned("Biscuit/hypercube")
    assert [row.parameters["N"] for row in rows] == DEFAULT_PARTIES
    papers = [row.target for row in rows if not row.label]
    assert papers == ["biscuit-128f/hypercube", "biscuit-128s/hypercube"]
    assert {row.label for row in rows} == {None, "not the paper's"}


@pytest.mark.slow
def test_a_level_and_variants_are_picked():
    picks = ("--level", "III", "--variant", "avx2,ref", "--parties", "32:40")
    builds = results_of("sweep", "biscuit", *picks, "--runs", 1).builds.values()
    assert [build.target for build in builds] == ["biscuit-192f/avx2", "biscuit-192f/ref"]


def test_only_a_number_that_is_no_power_of_two_warns():
    odd, even = planned("biscuit/lanes", [37, 1024])
    assert (odd.target, even.target) == ("biscuit-128-n37-t27/lanes", "biscuit-128-n1024-t15/lanes")
    assert "not strongly unforgeable" in odd.warnings[0]
    assert not even.warnings


def test_a_familys_other_parameters_give_the_shortest_signature():
    assert ids("banquet", [16, 256]) == ["banquet-l1-n16", "banquet-l1-n256-t21"]


def test_each_family_of_a_scheme_is_swept():
    assert ids("bnpp", [57]) == ["bnpp-lowmc-n57", "bnpp-rain4-n57", "bnpp-rain3-n57"]
    assert ids("bnpp-rain3", [64]) == ["bnpp-rain3-n64-t23"]


def test_a_listed_set_that_misses_its_level_is_not_chosen():
    assert ids("helium-aes", [17]) == ["helium-aes-n17-t32"]


def test_a_scheme_with_no_family_keeps_the_sets_of_its_lowest_level():
    rows = results_of("sweep", "mqdss", "--runs", 1).benchmarks
    assert {row.target for row in rows} == {"mqdss-48"}


@pytest.mark.parametrize("scheme", ["banquet", "bnpp", "helium"])
def test_every_point_has_the_least_secure_tau(scheme):
    rows = planned(scheme)
    assert {row.parameters["N"] for row in rows} == set(DEFAULT_PARTIES)
    for row in rows:
        assert (row.meets_goal, row.least_repetitions) == (True, row.repetitions), row.target


def test_parties_past_the_familys_limit(tmp_path):
    assert "N from 2 to 65536" in refusal("sweep", "helium", "--parties", 70000, cwd=tmp_path)
