"""A scheme is audited through every API that it has."""

import pytest

from audit_support import audit_with, found, planted, rows_of
from cores_support import on
from support import sigscope

SIGNER = """#include <string.h>
#include "api.h"
int randombytes(u8 *, length);
volatile u8 table[256], sink;
int crypto_sign_keypair(u8 *pk, u8 *sk) { memset(pk, 0, 32); return randombytes(sk, 32); }
int crypto_sign(u8 *sm, length *size, const u8 *m, length n, const u8 *sk) {
    memmove(sm + 32, m, n), memset(sm, 0, 32), *size = n + 32;
    return 0;
}
int crypto_sign_open(u8 *m, length *n, const u8 *sm, length size, const u8 *pk) { return -1; }
int crypto_sign_signature_ctx(u8 *sig, length *size, const u8 *m, length n, const u8 *ctx,
                              length ctx_size, const u8 *sk) {
    unsigned hash = 7;
    for (length i = 0; i < n && i < 8; i++) hash = (hash + m[i]) * 2654435761u;
    BODY
    memset(sig, 0, 32), *size = 32;
    return 0;
}
int crypto_sign_verify_ctx(const u8 *sig, length size, const u8 *m, length n, const u8 *ctx,
                           length ctx_size, const u8 *pk) { return -1; }
"""
LEAK = "sink = table[sk[0]]; /* LEAK: address */"


def signer(folder, body, manifest=""):
    sizes = (f"#define CRYPTO_{each}BYTES 32\n" for each in ("PUBLICKEY", "SECRETKEY", ""))
    types = "typedef unsigned char u8; typedef unsigned long long length;\n"
    (folder / "api.h").write_text("".join(sizes) + types)
    (folder / "sign.c").write_text(SIGNER.replace("BODY", body))
    (folder / "sigscope.toml").write_text(manifest)
    return folder


@pytest.mark.parametrize("where", [(), pytest.param(on("rv32"), marks=pytest.mark.slow)])
def test_a_rare_leak_in_another_api_is_found_and_replayed(where, tmp_path):
    signer(tmp_path, f"if (hash >> 4 == 0x1234567) {LEAK}")
    row = rows_of(tmp_path, "taint", *where)["sign"]
    assert found(row) == planted(tmp_path / "sign.c")
    assert row.coverage.apis == ["attached", "detached-ctx"]
    assert row.findings[0].case.startswith("through its detached-ctx API, if the")
    [again] = audit_with("taint", tmp_path, *where, row.findings[0].replay.rpartition(" ")[2])
    assert found(again) == found(row)


@pytest.mark.parametrize("where", [(), pytest.param(on("rv32"), marks=pytest.mark.slow)])
def test_an_empty_message_may_be_a_null_pointer(where, tmp_path):
    signer(tmp_path, f"if (!m) {LEAK}")
    assert found(rows_of(tmp_path, "taint", *where)["sign"]) == planted(tmp_path / "sign.c")


def test_a_scheme_gets_the_context_of_its_manifest_and_need_take_no_other(tmp_path):
    body = 'if (ctx_size != 2 || memcmp(ctx, "a\\"", 2)) __builtin_trap();'
    row = rows_of(signer(tmp_path, body, "context = 'a\"'"))["sign"]
    assert row.verdict == "pass"
    assert any("a context of 0 bytes" in each for each in row.coverage.gaps)


@pytest.mark.parametrize(
    "manifest",
    [
        'context = "mine"',
        *(pytest.param(each, marks=pytest.mark.slow) for each in ("", 'api = "detached-ctx"')),
    ],
)
def test_other_contexts_are_tried(manifest, tmp_path):
    conditions = (
        "== 0 && n",
        "> 128",
        "== 77",
        "> 255",
        "% 136 == 134",
        "&& n == 32",
        "&& !n",
        "== 0 && !ctx",
        "&& n > 1024",
        "== 0 && n == 2000",
        "== 77 && n == 99",
    )
    body = "".join(
        f"if (ctx_size {each}) {LEAK.replace('[0]', f'[{n}]')}\n"
        for n, each in enumerate(conditions)
    )
    signer(tmp_path, body, manifest)
    assert found(rows_of(tmp_path, "taint", "--search", 1)["sign"]) == planted(tmp_path / "sign.c")


def test_residue_searches_after_each_api(tmp_path):
    signer(tmp_path, "volatile u8 copy[32]; for (int i = 0; i < 32; i++) copy[i] = sk[i];")
    [finding] = rows_of(tmp_path, "residue")["sign"].findings
    assert "on the stack" in finding.detail
    assert finding.case == "through its detached-ctx API"


def test_a_pass_names_the_api_that_the_manifest_leaves_out(tmp_path):
    row = rows_of(signer(tmp_path, LEAK, 'api = "attached"'), "taint", "--search", 0)["sign"]
    gap = "crypto_sign_signature_ctx, which `api` in its manifest leaves out"
    assert (row.verdict, gap in row.coverage.gaps) == ("pass", True)


@pytest.mark.parametrize("engine", ["taint", "residue"])
def test_a_signer_that_fails_on_the_usual_message_is_no_pass(engine, tmp_path):
    signer(tmp_path, f"if (n != 64) return -1;\n{LEAK}")
    row = rows_of(tmp_path, engine, "--search", 0)["sign"]
    assert (row.verdict, "fails on a message of 32 bytes" in row.reason) == ("inconclusive", True)


@pytest.mark.parametrize("home", ["sign.h", "names.h", "sign.c"])
def test_a_signer_that_a_macro_renames_outside_the_api_header_is_audited(home, tmp_path):
    source = signer(tmp_path, LEAK) / "sign.c"
    macro = "#define crypto_sign_signature_ctx toy_ref_signature\n"
    if home != source.name:
        (tmp_path / home).write_text(macro)
        macro = f'#include "{home}"\n'
    source.write_text(macro + source.read_text())
    assert found(rows_of(tmp_path, "taint", "--search", 0)["sign"]) == planted(source)


def test_contexts_do_not_depend_on_the_lengths_of_messages(tmp_path):
    signer(tmp_path, f"if (ctx_size) {LEAK}", "[audit]\nmessage_lengths = [32, 32]")
    assert found(rows_of(tmp_path)["sign"]) == planted(tmp_path / "sign.c")


def test_a_signer_with_no_prototype_has_the_shape_of_its_definition(tmp_path):
    source = signer(tmp_path, LEAK) / "sign.c"
    source.write_text(source.read_text().replace("signature_ctx", "signature"))
    assert found(rows_of(tmp_path, "taint", "--search", 0)["sign"]) == planted(source)


def test_a_signer_that_fits_no_api_is_no_pass(tmp_path):
    prototype = "int crypto_sign_signature(int mode)"
    for name, ending in (("api.h", ";"), ("sign.c", " { return mode; }")):
        file = (signer(tmp_path, "") if name == "api.h" else tmp_path) / name
        file.write_text(file.read_text() + prototype + ending)
    row = rows_of(tmp_path, "taint", "--search", 0)["sign"]
    assert (row.verdict, row.reason[:33]) == ("inconclusive", "crypto_sign_signature fits no API")


def test_a_signer_that_fits_no_api_is_audited_through_one_that_calls_it(tmp_path):
    source = signer(tmp_path, "sink = crypto_sign_signature(sk, hash);") / "sign.c"
    helper = "int crypto_sign_signature(const u8 *sk, int mode) { return sk[0] * mode + sk[1]; }"
    source.write_text(
        source.read_text().replace("int crypto_sign_k", f"{helper}\nint crypto_sign_k")
    )
    assert rows_of(tmp_path, "taint", "--search", 0)["sign"].verdict == "pass"


SHAPE = "(u8 *a, length *b, const u8 *c, length d, const u8 *e, length f, const u8 *g)"


@pytest.mark.parametrize(
    ("header", "name", "ending"),
    [
        ("#define NAME(...) zz(__VA_ARGS__)", "NAME", ""),
        ("#define PASTE(name) toy_##name", "PASTE(NAME)", ""),
        ("#define NS(x) toy_##x\n#define NAME NS(sig)", "NAME", "#undef NAME"),
        (f'int NAME{SHAPE} __asm__("zz");', "NAME", ""),
        (f"int zz{SHAPE}; static int NAME{SHAPE} {{ return zz(a, b, c, d, e, f, g); }}", "zz", ""),
    ],
)
def test_a_signer_is_found_under_any_renaming(header, name, ending, tmp_path):
    source, plain = signer(tmp_path, LEAK) / "sign.c", "crypto_sign_signature_ctx"
    start = f'#include "api.h"\n{header}' if ending else '#include "api.h"'
    text = source.read_text().replace(plain, name).replace('#include "api.h"', start)
    source.write_text(f"{text}{ending}\n".replace("NAME", plain))
    with (tmp_path / "api.h").open("a") as file:
        file.write("" if ending else header.replace("NAME", plain))
    assert found(rows_of(tmp_path, "taint", "--search", 0)["sign"]) == planted(source)


def test_an_overload_is_a_signer_and_a_member_of_a_class_is_not(tmp_path):
    source = signer(tmp_path, LEAK) / "sign.c"
    more = """struct Tool { int crypto_sign(u8 *, const u8 *, length, const u8 *); };
        int Tool::crypto_sign(u8 *sig, const u8 *, length, const u8 *) { return *sig = 0; }
        int crypto_sign_signature(u8 *sig, length *size, const u8 *m, length n, const u8 *sk) {
            memset(sig, 0, 32), *size = 32;
            return Tool().crypto_sign(sig, m, n, sk);
        }}"""
    text = source.read_text().replace("signature_ctx", "signature")
    text = text.replace("int crypto_sign_signature", "namespace toy { int crypto_sign_signature")
    source.unlink()
    source = source.with_suffix(".cpp")
    source.write_text(text.replace("int randombytes", 'extern "C" int randombytes') + more)
    row = rows_of(tmp_path, "taint", "--search", 0)["sign"]
    assert (found(row), row.notes) == (planted(source), [])


@pytest.mark.parametrize("where", [(), pytest.param(on("rv32"), marks=pytest.mark.slow)])
def test_the_manifest_may_pick_an_overload_whose_lengths_are_words(where, tmp_path):
    source = signer(tmp_path, LEAK, 'api = "detached-ctx"') / "sign.c"
    more = """
        int crypto_sign_signature(u8 *, length *, const u8 *, length, const u8 *) { return -1; }
        int crypto_sign_verify(const u8 *, length, const u8 *, length, const u8 *) { return -1; }
    """
    text = source.read_text().replace("_ctx(", "(")
    source.unlink()
    source = source.with_suffix(".cpp")
    source.write_text(text.replace("int randombytes", 'extern "C" int randombytes') + more)
    header = tmp_path / "api.h"
    header.write_text(header.read_text().replace("unsigned long long", "__SIZE_TYPE__"))
    assert found(rows_of(tmp_path, "taint", *where, "--search", 0)["sign"]) == planted(source)


@pytest.mark.slow
def test_contexts_are_tried_in_a_first_call_and_at_an_odd_address(tmp_path):
    body = f"""static int has_signed;
        if (!has_signed && ctx_size == 5) {LEAK}
        if ((size_t)ctx % 2 && ctx_size) {LEAK.replace("[0]", "[1]")}
        has_signed = 1;"""
    row = rows_of(signer(tmp_path, body), "taint", "--search", 1)["sign"]
    assert found(row) == planted(tmp_path / "sign.c")


def test_an_api_that_refuses_a_context_must_leave_no_secret(tmp_path):
    signer(tmp_path, "memcpy(sig, sk, 32); if (ctx_size) return -1;")
    assert [each.kind for each in rows_of(tmp_path)["sign"].findings] == ["residue"]


def test_a_signer_with_no_verifier_is_audited(tmp_path):
    source = signer(tmp_path, LEAK) / "sign.c"
    source.write_text(source.read_text().partition("int crypto_sign_verify_ctx")[0])
    assert found(rows_of(tmp_path, "taint", "--search", 0)["sign"]) == planted(source)


@pytest.mark.parametrize("where", [(), pytest.param(on("rv32"), marks=pytest.mark.slow)])
def test_the_code_reached_is_that_of_every_api(where, tmp_path):
    signer(tmp_path, "if (table[9]) sink = table[1] * table[2]; /* NEVER */", "")
    every = rows_of(tmp_path, "taint", *where)["sign"].coverage
    lines = (tmp_path / "sign.c").read_text().splitlines()
    assert any("NEVER" in lines[each.line - 1] for each in every.unreached if each.line)
    (tmp_path / "sigscope.toml").write_text('api = "attached"')
    first = rows_of(tmp_path, "taint", *where)["sign"].coverage
    assert first.reached_bytes + 20 < every.reached_bytes < first.reached_bytes + 400


def test_a_baseline_knows_a_secret_in_an_output_for_one_api_alone(tmp_path):
    source = signer(tmp_path, "") / "sign.c"
    source.write_text(source.read_text().replace("n + 32;", "n + 16; memcpy(sm + *size, sk, 8);"))
    sigscope(
        "audit", tmp_path, "--engine=taint", "--search=0", "--json", tmp_path / "old.json", status=1
    )
    source.write_text(source.read_text().replace("*size = 32;", "*size = 16; sig[20] = sk[0] | 1;"))
    row = rows_of(tmp_path, "taint", "--search", 0, "--baseline", tmp_path / "old.json")["sign"]
    assert (len(row.known), [each.case for each in row.findings]) == (
        1,
        ["through its detached-ctx API"],
    )
    assert row.findings[0].replay != row.known[0].replay
    assert row.findings[0].origins == ["the secret key"]


def test_a_branch_of_the_entry_is_not_forced(tmp_path):
    body = """volatile int status = 0;
        if (hash >> 4 == 0x1234567) status = -1;
        for (int i = 0; i < 32; i++) sig[i] = status ? 0 : sk[i] + sk[31 - i] * hash;
        *size = 32;
        return status;"""
    assert rows_of(signer(tmp_path, body, 'api = "detached-ctx"'))["sign"].verdict == "pass"


def test_a_rule_may_name_a_function_of_one_api_alone(tmp_path):
    rule = 'function = "crypto_sign_signature_ctx"\nargument = 7\nbytes = 1\nwhen = "entry"'
    signer(tmp_path, LEAK, f'[[audit.public_argument]]\n{rule}\nreason = "a version number"')
    assert rows_of(tmp_path, "taint", *on("rv32"), "--search", 0)["sign"].verdict == "pass"
