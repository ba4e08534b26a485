"""Rare paths that no repeated call meets: of set-up, of a first call, and of key generation."""

import shutil

import pytest

from audit_support import audit_with, found, planted, rows_of
from cores_support import CORES, by_function, functions, on
from sigscope.host import paths

PLACES = [(), *(pytest.param(on(core), marks=pytest.mark.slow) for core in CORES[::2])]
PRELUDE = r"""
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include "marks.h"
int randombytes(uint8_t *out, size_t size);
volatile uint8_t table[256], sink;
static volatile uint8_t key[16], picked;
static int is_rare(const void *bytes) {
    uint32_t word;
    memcpy(&word, bytes, 4);
    return word * 2654435761u >> 4 == 0x1234567;
}
static int draws_a_rare_id(void) {
    uint8_t id[4];
    randombytes((uint8_t *)key, 16), randombytes(id, 4);
    SIGSCOPE_DECLASSIFY(id, 4, "it is published");
    return is_rare(id);
}
"""
ONCE = r"""
static volatile uint8_t *block, mode, has_started, hidden;
int keeps(void) { if (draws_a_rare_id()) picked = key[0]; return 0; }
int allocates(void) { block = calloc(1, 1); if (draws_a_rare_id()) *block = key[0]; return 0; }
int switches(void) { if (draws_a_rare_id()) mode = 1; return 0; }
int fails(void) { if (draws_a_rare_id()) { picked = key[0]; return -1; } return 0; }
int mends(void) { while (draws_a_rare_id()) picked = key[0]; picked = 0; return 0; }
int lends(void) { randombytes((uint8_t *)&hidden, 1); return 0; }
#define CALL(name) void name(const uint8_t *secret, const uint8_t *input)
CALL(kept) { sink = table[picked]; } /* LEAK: address */
CALL(allocated) { sink = table[*block]; } /* LEAK: address */
CALL(switched) { if (mode) sink = table[*secret]; } /* LEAK: address */
CALL(failed) { sink = table[picked]; }
CALL(mended) { sink = table[picked]; }
CALL(first_and_rare) {
    if (is_rare(input) && !has_started) sink = table[*secret]; /* LEAK: address */
    has_started = 1;
}
CALL(wiped_by_first) {
    if (is_rare(input)) sink = table[hidden]; /* LEAK: address */
    hidden = 0;
}
CALL(lazy) {
    if (!has_started && draws_a_rare_id()) picked = key[0];
    has_started = 1;
    sink = table[picked]; /* LEAK: address */
}
CALL(lazy_and_clean) {
    if (!has_started && draws_a_rare_id()) picked = input[0];
    has_started = 1;
    sink = table[picked];
}
"""
SET_UPS = {
    "kept": "keeps",
    "allocated": "allocates",
    "switched": "switches",
    "failed": "fails",
    "mended": "mends",
    "wiped_by_first": "lends",
    **dict.fromkeys(("first_and_rare", "lazy", "lazy_and_clean")),
}


def target(
    folder,
    source,
    set_ups,
):
    shutil.copy(paths.IMPL / "common/marks.h", folder)
    arguments = {each: ["secret[1]", "public[4]"] for each in set_ups}
    tables = {each: f'setup = "{set_up}"' for each, set_up in set_ups.items() if set_up}
    return functions(folder, "f.c", source, arguments, **tables)


@pytest.mark.parametrize("where", PLACES)
def test_rare_paths_of_set_up_and_of_a_first_call_are_followed(where, tmp_path):
    target(tmp_path, PRELUDE + ONCE, SET_UPS)
    rows = by_function(audit_with("taint", tmp_path, *where, "--search", 0.002))
    assert set().union(*map(found, rows.values())) == planted(tmp_path / "f.c")
    clean = {name for name, row in rows.items() if row.verdict == "pass"}
    assert clean == {"failed", "mended", "lazy_and_clean"}
    [finding] = rows["kept"].findings
    assert "kept since set-up" in finding.origins[0]
    token = finding.replay.rpartition(" ")[2]
    [again] = audit_with("taint", tmp_path, *where, "--search", 0.002, token)
    assert found(again) == found(rows["kept"])


HOSTED = r"""
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>
static __thread volatile uint8_t has_started;
static volatile uint8_t *early;
static void *idle(void *unused) { for (;;) usleep(1000); }
__attribute__((constructor)) static void load(void) { early = calloc(1, 1); }
int locks(void) {
    FILE *file = fopen("/proc/self/exe", "r");
    if (draws_a_rare_id()) picked = key[0];
    if (fgetc(file) != 0x7f || fclose(file)) picked = 0;
    mlock((void *)key, 16);
    return !getpid();
}
int starts_a_thread(void) {
    pthread_t thread;
    if (draws_a_rare_id()) picked = key[0];
    return pthread_create(&thread, NULL, idle, NULL);
}
int moves(void) {
    early = realloc((void *)early, 100);
    if (draws_a_rare_id()) *early = key[0];
    return 0;
}
int opens(void) { return dlopen("libresolv.so.2", RTLD_NOW) ? 0 : -1; }
#define CALL(name) void name(const uint8_t *secret, const uint8_t *input)
CALL(locked) { sink = table[picked]; } /* LEAK: address */
CALL(moved) { sink = table[*early]; } /* LEAK: address */
CALL(plain) { sink = *secret; }
CALL(threaded) { sink = table[picked]; } /* LEAK: address */
CALL(thread_local_flag) {
    if (is_rare(input) && !has_started) sink = table[*secret]; /* LEAK: address */
    has_started = 1;
}
CALL(flag_on_the_heap) {
    if (is_rare(input) && !*early) sink = table[*secret]; /* LEAK: address */
    *early = 1;
}
"""


@pytest.mark.slow
def test_a_restart_undoes_threads_and_the_heap_and_goes_past_private_system_calls(tmp_path):
    set_ups = {"locked": "locks", "threaded": "starts_a_thread", "moved": "moves"}
    set_ups |= dict.fromkeys(("thread_local_flag", "flag_on_the_heap"))
    target(tmp_path, PRELUDE + HOSTED, set_ups)
    rows = audit_with("taint", tmp_path, "--search", 0.002)
    assert set().union(*map(found, rows)) == planted(tmp_path / "f.c")


def test_code_that_cannot_start_again_is_no_pass_until_its_library_loads_early(tmp_path):
    target(tmp_path, PRELUDE + HOSTED, {"plain": "opens"})
    [row] = audit_with("taint", tmp_path, "--search", 0.002)
    assert (row.verdict, row.reason[:26]) == ("inconclusive", "it cannot be started again")
    early = "__attribute__((constructor)) static void open_early(void) { opens(); }"
    (tmp_path / "f.c").write_text(PRELUDE + HOSTED + early)
    assert audit_with("taint", tmp_path, "--search", 0.002)[0].verdict == "pass"


def signer(folder, in_keygen="", in_signing=""):
    shutil.copy(paths.IMPL / "common/marks.h", folder)
    (folder / "api.h").write_text(
        "".join(f"#define CRYPTO_{each}BYTES 16\n" for each in ("PUBLICKEY", "SECRETKEY", ""))
    )
    (folder / "sign.c").write_text(f"""{PRELUDE}
        typedef unsigned long long length;
        int crypto_sign_keypair(uint8_t *pk, uint8_t *sk) {{
            randombytes(sk, 16), randombytes(pk, 16);
            SIGSCOPE_DECLASSIFY(pk, 16, "it is the public key");
            {in_keygen}
            return 0;
        }}
        int crypto_sign(uint8_t *sm, length *size, const uint8_t *m, length n, const uint8_t *sk) {{
            {in_signing}
            memmove(sm + 16, m, n), memset(sm, 0, 16), *size = n + 16;
            return 0;
        }}
        int crypto_sign_open(uint8_t *m, length *n, const uint8_t *sm, length size,
                             const uint8_t *pk) {{ return -1; }}""")
    return folder


@pytest.mark.parametrize("where", PLACES)
def test_a_rare_path_of_key_generation_is_followed_into_signing(where, tmp_path):
    leak = "sink = table[picked]; /* LEAK: address */"
    signer(tmp_path, "if (is_rare(pk)) picked = sk[0];", leak)
    rows = rows_of(tmp_path, "taint", *where, "--search", 0.002)
    assert (rows["keygen"].verdict, found(rows["sign"])) == ("pass", planted(tmp_path / "sign.c"))


@pytest.mark.parametrize("where", PLACES)
def test_signing_is_tried_in_a_process_that_made_no_key(where, tmp_path):
    signer(tmp_path, "picked = 1;", "if (!picked) sink = table[sk[0]]; /* LEAK: address */")
    row = rows_of(tmp_path, "taint", *where, "--search", 0.002)["sign"]
    assert found(row) == planted(tmp_path / "sign.c")
    assert row.findings[0].case == "in a process that has made no key itself"
    assert row.findings[0].line not in {each.line for each in row.coverage.unreached}


@pytest.mark.slow
def test_a_process_that_made_no_key_goes_on_signing(tmp_path):
    body = """static volatile int uses;
        if (!picked && uses++ == 9) sink = table[sk[0]]; /* LEAK: address */
        if (!picked && uses > 1 && n > 3 && is_rare(m)) sink = table[sk[1]]; /* LEAK: address */"""
    row = rows_of(signer(tmp_path, "picked = 1;", body))["sign"]
    assert found(row) == planted(tmp_path / "sign.c")


def test_such_a_process_has_no_thread_specific_value_and_may_be_refused(tmp_path):
    made = "pthread_setspecific(slot, &slot);"
    source = (
        signer(tmp_path, made, "if (!pthread_getspecific(slot)) prctl(PR_SET_DUMPABLE, 1);")
        / "sign.c"
    )
    start = """#include <pthread.h>\n#include <sys/prctl.h>\nstatic pthread_key_t slot;
        __attribute__((constructor)) static void load(void) { pthread_key_create(&slot, 0); }"""
    source.write_text(start + source.read_text())
    rows = audit_with("taint", tmp_path, "--search", 0.002)
    assert any("makes system call" in (row.reason or "") for row in rows if row.op == "sign")


def test_a_constructor_whose_paths_cannot_be_forced_is_no_pass(tmp_path):
    source = """__attribute__((constructor)) static void load(void) { draws_a_rare_id(); }
        void plain(const uint8_t *secret, const uint8_t *input) { sink = *secret; }"""
    [row] = audit_with("taint", target(tmp_path, PRELUDE + source, {"plain": None}))
    assert (row.verdict, row.reason[:13]) == ("inconclusive", "a constructor")


def test_a_leak_of_key_generation_stays_in_its_own_row(tmp_path):
    signer(tmp_path, "sink = table[sk[0]];\nif (is_rare(pk)) picked = table[sk[1]];")
    rows = rows_of(tmp_path, "taint", "--search", 0.002)
    assert (len(rows["keygen"].findings), rows["sign"].verdict) == (2, "pass")


def test_other_lengths_are_tried_as_a_first_call(tmp_path):
    leak = "if (!picked && n > 500) sink = table[sk[0]]; /* LEAK: address */\npicked = 1;"
    row = rows_of(signer(tmp_path, in_signing=leak), "taint")["sign"]
    assert found(row) == planted(tmp_path / "sign.c")
    assert (row.findings[0].forced, row.findings[0].origins) == (False, ["the secret key"])
