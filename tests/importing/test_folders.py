"""Folders with no manifest, or with little in it."""

import json
import re
import tomllib

import pytest

from import_support import (
    API_H,
    OWN_GENERATOR,
    SIZES_H,
    TOY_C,
    assert_works,
    mark_of,
    marked_toy,
    state_of,
    tree,
)
from support import built, listed, need_isa, refusal, results_of, run_program, sigscope

FLAT = {"api.h": API_H, "toy.c": TOY_C}
NINETEEN = [
    *(f"ml-dsa-{level}" for level in (44, 65, 87)),
    *(f"falcon-{kind}{degree}" for kind in ("", "padded-") for degree in (512, 1024)),
    *(
        f"sphincs-{hash}-{bits}{speed}-simple"
        for hash in ("sha2", "shake")
        for bits in (128, 192, 256)
        for speed in "fs"
    ),
]


def compiled(folder):
    """The names of the source files whose code is in its library."""
    symbols = map(str.split, run_program("readelf", "-sW", built(folder).path).splitlines())
    return {words[-1] for words in symbols if "FILE" in words}


def build_of(target):
    [build] = results_of("bench", target, "--runs", 1).builds.values()
    return build


def test_files_are_left_out_by_what_they_define(tmp_path):
    files = {
        "api.h": API_H,
        "toy.c": marked_toy("expand() + helper()", "int expand(void), helper(void);"),
        "rng.c": "int expand(void) { return 40; }",
        "main.c": "int helper(void) { return 2; }\n#ifdef TEST\nint main(void) {}\n#endif",
        "plain.c": "#define ENTRY main\nint tick(void); int ENTRY(void) { return tick(); }",
        "ticks.c": "int absent(void); int tick(void) { return absent(); }",
        "entropy.c": OWN_GENERATOR,
        "broken_test.c": "#include <no/such/header.h>\nint main(void) { return 0; }",
    }
    folder = tree(tmp_path / "a b#$,'c", files)
    before = state_of(folder)
    assert compiled(folder) & set(files) == {"main.c", "rng.c", "toy.c"}
    assert mark_of(folder) == 42
    assert_works(folder)
    assert state_of(folder) == before


@pytest.mark.parametrize("name", ["randombytes", "my_coins"])
def test_a_needed_file_loses_only_its_generator(tmp_path, name):
    code = (TOY_C + OWN_GENERATOR + "int main(void) { return 0; }").replace("randombytes", name)
    files = {"api.h": API_H, "toy.c": code, "sigscope.toml": f'rng = "{name}"'}
    assert_works(tree(tmp_path, files))


def test_constructors_stay_and_pasted_sources_are_not_compiled(tmp_path):
    files = {
        "api.h": API_H,
        "toy.c": marked_toy("table + PART", '#include "part.c"\nint table;'),
        "part.c": "enum { PART = CRYPTO_BYTES };",
        "start.c": "extern int table; __attribute__((constructor)) void s(void) { table = 5; }",
    }
    assert mark_of(tree(tmp_path, files)) == 21


def test_a_folder_that_needs_avx2_gets_it(tmp_path):
    body = "_mm256_extract_epi8(_mm256_add_epi8(_mm256_set1_epi8(sk[1]), _mm256_set1_epi8(1)), 0)"
    files = {"api.h": API_H, "toy.c": marked_toy(body, "#include <immintrin.h>")}
    need_isa("avx2")
    assert build_of(tree(tmp_path, files)).isa == "avx2"


def test_supercop_gets_its_headers_and_subroutines(tmp_path):
    prelude = '#include "crypto_uint32.h"\n#include "crypto_hash_sum.h"\n'
    prelude += "crypto_uint32 CRYPTO_NAMESPACE(two) = crypto_hash_sum_BYTES;"
    code = marked_toy('(crypto_hash_sum(sk, (void *)"ab", 2), sk[0] + crypto_sign_two)', prelude)
    code = code.replace('"api.h"', '"crypto_sign.h"\n#include "randombytes.h"')
    files = {
        "crypto_sign/toy/ref/api.h": SIZES_H,
        "crypto_sign/toy/ref/sign.c": code.replace("int randombytes(", "int unused("),
        "crypto_hash/sum/ref/api.h": "#define CRYPTO_BYTES 2\n",
        "crypto_hash/sum/ref/hash.c": '#include "crypto_hash.h"\nint crypto_hash(unsigned char *h,'
        " const unsigned char *m, unsigned long long n) { return *h = m[0] + m[n - 1], 0; }",
    }
    folder = tree(tmp_path, files) / "crypto_sign/toy"
    assert list(listed(folder)) == ["toy/ref"]
    assert mark_of(folder) == ord("a") + ord("b") + 2
    assert_works(folder)


def test_folders_of_one_name_keep_distinct_ids(tmp_path):
    old, new = (tree(tmp_path / age / "src/clean", FLAT) for age in ("old", "new"))
    same_as_ours = tree(tmp_path / "mqdss-48", FLAT)
    words = [old, new, old, same_as_ours, "mqdss-48"]
    assert list(listed(*words)) == ["old/clean", "new/clean", "./mqdss-48", "mqdss-48"]
    assert list(listed(old)) == ["clean"]


def test_sets_and_variants_are_picked_after_a_colon(tmp_path):
    manifest = "[sets.a]\n[sets.b]\nparameters = {N = 1}\n[variants.Ref]\n[variants.fast]\nrank = 1"
    manifest += '\n[[families]]\npattern = "b-n{N}"\nlike = "b"'
    tree(tmp_path, FLAT | {"sigscope.toml": manifest})

    def ids(pattern):
        return list(listed(f"{tmp_path}:{pattern}"))

    assert ids("a") == ["a/fast"]
    assert ids("ref") == ["a/Ref", "b/Ref"]
    assert ids("b/*") == ["b/Ref", "b/fast"]
    assert build_of(f"{tmp_path}:b-n7/ref").parameters == {"N": 7}
    assert "Did you mean fast" in refusal("list", f"{tmp_path}:fats")
    assert re.search(r"4 targets.*:a/Ref", refusal("kat", tmp_path))


def test_init_drafts_a_manifest_that_builds_and_never_replaces_one(tmp_path):
    files = {
        "include/api.h": API_H,
        "src/toy.c": marked_toy("lanes()", '#include "lanes.h"'),
        "src/avx2/lanes.h": "#error not this one",
        "src/m4/lanes.S": "not for this CPU",
        "src/generic/lanes.h": "static int lanes(void) { return 1; }",
        "test/run.c": "int main(void) { return 0; }",
        "test/help.c": "#error only for tests",
    }
    folder = tree(tmp_path / 'my "code"', files)
    assert "It builds" in sigscope("init", folder).stdout
    assert mark_of(f"{folder}:portable") == 1
    text = (folder / "sigscope.toml").read_text()
    drafted = tomllib.loads(text.replace("# [variants", "[variants"))
    assert set(drafted["variants"]) == {"portable", "avx2"}
    assert "#   'src/m4'" in text
    assert "--force" in sigscope("init", folder, status=2).stderr
    assert (folder / "sigscope.toml").read_text() == text


@pytest.mark.slow
def test_a_manifest_without_sources_starts_from_the_automatic_import(tmp_path, pqclean):
    manifest = f"root = {json.dumps(str(pqclean / 'crypto_sign/ml-dsa-44/clean'))}"
    [(name, row)] = listed(tree(tmp_path, {"sigscope.toml": manifest})).items()
    assert (name, row.sizes) == ("ml-dsa-44/clean", (1312, 2560, 2420))
    assert {"fips202.c", "aes.c", "randombytes.c"} & compiled(tmp_path) == {"fips202.c"}


@pytest.mark.slow
@pytest.mark.parametrize("scheme", NINETEEN)
def test_pqclean_needs_no_configuration(tmp_path, pqclean, scheme):
    folder, out = pqclean / "crypto_sign" / scheme / "clean", tmp_path / "results.json"
    budget = 120 if scheme.endswith("s-simple") else 20 if scheme.startswith("sphincs") else 3
    quicker = ("--api", "attached", "--skip", "memory-errors")
    sigscope("check", folder, "--budget", budget, *quicker, "--json", out, status=None)
    results = json.loads(out.read_text())
    # With m == sm, these two write part of the signature over the message before they hash it.
    expected = ["sign-in-place"] if scheme.startswith(("sphincs", "falcon-padded")) else []
    assert [
        row["name"] for row in results["checks"] if row["verdict"] in ("fail", "not-run")
    ] == expected
    assert "randombytes" not in sigscope("bench", folder, "--runs", 1, "--json", out).stderr
    rows = json.loads(out.read_text())["benchmarks"]
    assert [(row["target"], row["median"] > 0) for row in rows] == [(f"{scheme}/clean", True)] * 3
