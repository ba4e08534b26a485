"""KEMs, through every command."""

import shutil

import pytest

from audit_support import audit, found, planted, rows_of
from import_support import cc, tree
from nist_api import nist_generator
from support import PROJECT, TOY_KEM, refusal, results_of, sigscope, toy_scheme

OPERATIONS = ["keygen", "encaps", "decaps"]
API_H, SOURCE = (TOY_KEM / "api.h").read_text(), (TOY_KEM / "toy_kem.c").read_text()
SINK = "volatile int sink;"


@pytest.fixture
def kem(tmp_path):
    return lambda name="kem", **hooks: toy_scheme(tmp_path / name, TOY_KEM, **hooks)


def supercop_style(folder):
    sizes = "".join(line for line in API_H.splitlines(True) if "#define CRYPTO_" in line)
    source = SOURCE.replace('"api.h"', '"crypto_kem.h"\n#include "api.h"')
    return [tree(folder / "crypto_kem/toy/ref", {"api.h": sizes, "kem.c": source})]


def pqclean_style(folder):
    def renamed(text):
        return text.replace("crypto_kem_", "PQCLEAN_T_CLEAN_crypto_kem_").replace(
            "CRYPTO_", "PQCLEAN_T_CLEAN_CRYPTO_"
        )

    files = {"api.h": renamed(API_H), "kem.c": renamed(SOURCE)}
    return [tree(folder / "crypto_kem/toy/clean", files)]


def prebuilt(folder):
    cc(folder, "-shared", TOY_KEM / "toy_kem.c", "-o", "libkem.so")
    return [folder / "libkem.so", "--sizes", "16,32,48,24"]


def exported(folder):
    sigscope("build", TOY_KEM, "--out", folder / "exported.so")
    return [folder / "exported.so"]


@pytest.mark.parametrize(
    "form",
    [supercop_style, pqclean_style, prebuilt, pytest.param(exported, marks=pytest.mark.slow)],
)
def test_every_form_gives_the_same_answers_and_sizes(tmp_path, form):
    words = form(tmp_path)
    (tmp_path / "nist.rsp").write_text(sigscope("kat", TOY_KEM, "--count", 2).stdout)
    assert "matches 2 records" in sigscope("kat", *words, "--check", tmp_path / "nist.rsp").stdout
    assert sigscope("list", *words).stdout.split()[-4:] == ["16", "32", "48", "24"]
    results = results_of("bench", *words, "--runs", 5)
    assert [row.op for row in results.benchmarks] == OPERATIONS
    assert results.build_of(results.benchmarks[0]).ct_bytes == 48


def test_each_piece_of_advice_for_unusual_names_fits_a_kem(tmp_path):
    def renamed(text):
        return text.replace("crypto_kem_", "my_").replace("CRYPTO_", "OUR_")

    tree(tmp_path, {"api.h": renamed(API_H), "kem.c": renamed(SOURCE)})
    assert 'prefix = "my_"' in refusal("kat", tmp_path)
    tree(tmp_path, {"sigscope.toml": 'prefix = "my_"'})
    assert "ct_bytes and ss_bytes" in refusal("kat", tmp_path)


def test_a_function_called_verify_makes_no_signature_of_a_kem(tmp_path):
    source = SOURCE.replace('"api.h"', '"sizes.h"') + "int my_verify(void) { return 0; }"
    files = {"sizes.h": API_H, "kem.c": source}
    files = {name: text.replace("crypto_kem_", "my_") for name, text in files.items()}
    manifest = 'sources = ["kem.c"]\nheader = "sizes.h"\nprefix = "my_"'
    folder = tree(tmp_path, files | {"sigscope.toml": manifest})
    assert "ss = " in sigscope("kat", folder, "--count", 1).stdout


def test_known_answers_draw_from_nists_generator():
    lines = sigscope("kat", TOY_KEM, "--count", 1).stdout.splitlines()
    record = dict(line.split(" = ") for line in lines if " = " in line)
    assert list(record) == ["count", "seed", "pk", "sk", "ct", "ss"]
    generate = nist_generator(bytes.fromhex(record["seed"]))
    sk, seed = generate(32), generate(16)
    assert bytes.fromhex(record["sk"]) == sk
    assert bytes.fromhex(record["ct"])[:16] == bytes(
        a ^ b ^ 255 for a, b in zip(seed, sk, strict=False)
    )


def test_a_kem_that_disagrees_with_itself_gets_no_figure(kem):
    results = results_of("bench", kem(decapsulated="ss[23] ^= 1;"), "--runs", 5, status=1)
    assert not results.benchmarks
    assert "shared secrets differ" in results.failures[0].detail


@pytest.mark.slow
def test_compare_plot_and_report_speak_of_a_kem(kem, tmp_path):
    pair = kem("old"), kem("new")
    assert [row.op for row in results_of("compare", *pair, "--runs", 20).comparisons] == OPERATIONS
    sigscope("bench", *pair, "--runs", 5, "--json", tmp_path / "run.json")
    sigscope("plot", tmp_path / "run.json", "--out", tmp_path / "figures")
    assert list((tmp_path / "figures").glob("*.svg"))
    sigscope("report", tmp_path / "run.json", "--out", tmp_path / "page.html")
    page = (tmp_path / "page.html").read_text()
    assert "decaps" in page
    assert "ciphertext" in page


@pytest.mark.parametrize(
    ("decaps", "failing"),
    [
        ("", set()),
        ("if (invalid) return -1;", set()),
        ("memset(rejected, 0, sizeof rejected);", {"implicit-rejection"}),
        ("hash(rejected, sizeof rejected, ct, ct, 48);", {"implicit-rejection"}),
        ("invalid = 0;", {"implicit-rejection", "bit-flips"}),
    ],
)
def test_invalid_ciphertexts_must_be_rejected(kem, decaps, failing):
    options = ("--budget", 1, "--skip", "generator-failure", "--skip", "memory-errors")
    results = results_of("check", kem(decaps=decaps), *options, status=int(bool(failing)))
    assert {row.name for row in results.checks if row.verdict != "pass"} == failing


def test_no_secret_gives_away_a_part_of_another(kem):
    targets = (
        TOY_KEM,
        kem("last-byte-kept", decaps="rejected[23] = ss[23];"),
        kem("mask-of-one-bit", decaps="invalid &= 1;"),
        kem("constant-byte", encaps="ss[5] = 0;", decaps="ss[5] = 0;"),
        kem(
            "no-coins",
            prelude="#define randombytes(o, n) n > 16 ? randombytes(o, n) : !memset(o, 1, n)",
        ),
    )
    only = ("--only", "fresh-secrets", "--only", "bit-flips", "--budget", 600)
    rows = results_of("check", *targets, *only, status=1).checks
    assert {(row.target, row.name) for row in rows if row.verdict != "pass"} == {
        ("last-byte-kept", "bit-flips"),
        ("mask-of-one-bit", "bit-flips"),
        ("constant-byte", "fresh-secrets"),
        ("no-coins", "fresh-secrets"),
    }


@pytest.mark.parametrize("engine", ["taint", "trace"])
def test_a_sound_kem_passes_the_audit(engine):
    verdicts = {op: row.verdict for op, row in rows_of(TOY_KEM, engine).items()}
    assert verdicts == dict.fromkeys(OPERATIONS, "pass")


def test_a_leak_that_only_an_invalid_ciphertext_reaches_is_found(kem):
    hook = """if (invalid) { /* LEAK: branch */
        sink = table[sk[20]]; /* LEAK: address */
    }"""
    folder = kem(prelude=f"{SINK} volatile char table[256];", decaps=hook)
    outcome = rows_of(folder)["decaps"]
    assert (outcome.verdict, found(outcome)) == ("leak", planted(folder / "toy_kem.c"))


@pytest.mark.parametrize(("hook", "op"), [("encaps", "encaps"), ("decapsulated", "decaps")])
def test_a_copy_of_the_shared_secret_is_residue(kem, hook, op):
    copy = (
        'uint8_t *kept = malloc(64); memcpy(kept + 32, ss, 24); __asm__("" ::"r"(kept): "memory");'
    )
    assert rows_of(kem(**{hook: copy + "free(kept);"}), "residue")[op].verdict == "leak"


def test_ml_kem_runs_with_no_configuration(pqclean):
    folder = pqclean / "crypto_kem/ml-kem-768/clean"
    results = results_of("bench", folder, "--runs", 5)
    build = results.build_of(results.benchmarks[0])
    assert (build.pk_bytes, build.sk_bytes, build.ct_bytes) == (1184, 2400, 1088)
    checks = results_of("check", folder, "--budget", 1, "--skip", "memory-errors").checks
    assert {"implicit-rejection", "bit-flips"} <= {row.name for row in checks}


@pytest.mark.slow
def test_ml_kem_passes_with_its_rules_and_fails_with_kyberslash(pqclean, tmp_path):
    copy = tmp_path / "package/deps/PQClean"
    for folder in ("common", "crypto_kem/ml-kem-768"):
        shutil.copytree(pqclean / folder, copy / folder)
    shutil.copy(PROJECT / "examples/ml-kem-768/sigscope.toml", tmp_path)
    assert [row.verdict for row in audit(tmp_path, "--engine", "taint")] == ["pass"] * 3

    source = copy / "crypto_kem/ml-kem-768/clean/poly.c"
    division = "{ volatile uint32_t q = KYBER_Q;\nt /= q; } /* LEAK: division */\n"
    text = source.read_text().replace("t *= 80635;", division).replace("t >>= 28;", "")
    source.write_text(text.replace("t += 1665;", "t += 2 * KYBER_Q + 1664;"))
    outcome = rows_of(tmp_path)["decaps"]
    assert (outcome.verdict, found(outcome)) == ("leak", planted(source))
