"""Every leak in ct-tests is found at its line, and every twin passes."""

import pytest

from audit_support import found, outcome_of, planted, rows_of
from sigscope import paths
from support import need_isa

NAMES = sorted(path.stem for path in (paths.CT_TESTS / "leaks").glob("*.c"))
COMPILERS = ["gcc", pytest.param("clang-19", marks=pytest.mark.slow)]


def check_pair(name, cc):
    engine = "residue" if name == "residue" else "taint"
    op = "keygen" if name == "keygen" else "sign"
    need_isa("avx2" if name == "gather" else None)
    leaky, clean = (paths.CT_TESTS / folder / f"{name}.c" for folder in ("leaks", "clean"))
    outcome = outcome_of(leaky, engine, op, cc=cc)
    assert (outcome.verdict, found(outcome)) == ("leak", planted(leaky))
    assert "LEAK" in outcome.findings[0].text
    assert outcome_of(clean, engine, op, cc=cc).verdict == "pass"


@pytest.mark.parametrize("cc", COMPILERS)
@pytest.mark.parametrize("name", [name for name in NAMES if name != "clangover"])
def test_leak_and_twin(name, cc):
    check_pair(name, cc)


@pytest.mark.parametrize("name", ["clangover", "residue"])
def test_what_clang_compiles_otherwise(name):
    check_pair(name, "clang-19")


@pytest.mark.slow
@pytest.mark.parametrize("name", ["compare", "gf256", "tree"])
def test_kernels_pass(name):
    rows = rows_of(paths.CT_TESTS / "kernels" / name)
    assert [row.verdict for row in rows.values()] == ["pass", "pass"]
