"""What a function's buffers hold when it is called, and where they lie."""

import pytest

from audit_support import audit_with, found, planted
from cores_support import CORES, by_function, functions, on
from sigscope.host import paths
from support import refusal, results_of

PLACES = [(), *(pytest.param(on(core), marks=pytest.mark.slow) for core in CORES)]
CIPHER = r"""
#include <stdint.h>
#include <string.h>
typedef struct { volatile uint32_t rounds; uint8_t key[16]; } context;
volatile uint8_t table[256], sink;
int randombytes(uint8_t *out, size_t size);
int set_key(context *c, const uint8_t *key) { c->rounds = 10; memcpy(c->key, key, 16); return 0; }
int draw_key(context *c) { c->rounds = 10; return randombytes(c->key, 16); }
void leaky(const context *c) {
    sink = table[c->key[3]]; /* LEAK: address */
}
void clean(const context *c) {
    for (uint32_t i = 0; i < c->rounds; i++) sink ^= c->key[i % 16];
}
"""
SET_KEY = 'prepare = { function = "set_key", arguments = ["argument 1", "secret[16]"] }'
DRAW_KEY = 'prepare = { function = "draw_key", arguments = ["argument 1"] }'


def ciphers(folder):
    contexts = {"out": ("out", SET_KEY), "drawn": ("out", DRAW_KEY)}
    arguments, tables = {}, {}
    for function in ("leaky", "clean"):
        for name, (form, prepare) in contexts.items():
            arguments[f"{function}_{name}"] = [f"{form}[20]"]
            tables[f"{function}_{name}"] = f'function = "{function}"\n{prepare}'
    return functions(folder, "cipher.c", CIPHER, arguments, **tables)


@pytest.mark.parametrize(
    ("engine", "flags"),
    [
        ("taint", ("--search", 0.002)),
        pytest.param("trace", (), marks=pytest.mark.slow),
        pytest.param("taint", (*on(CORES[0]), "--search", 0.002), marks=pytest.mark.slow),
    ],
)
def test_a_prepared_context_is_secret_where_its_key_lies(engine, flags, tmp_path):
    rows = by_function(audit_with(engine, ciphers(tmp_path), *flags))
    assert len(rows) == 4
    for name, row in rows.items():
        wanted = ("leak", planted(tmp_path / "cipher.c")) if "leaky" in name else ("pass", set())
        assert (row.verdict, found(row)) == wanted, name


UNPACKED = r"""
#include <stdint.h>
volatile uint8_t sink, kept[8];
int unpack(uint8_t *bits, const uint8_t *key) {
    for (volatile int i = 0; i < 8; i++) {
        bits[i] = kept[i] = 0;
        if (key[0] >> i & 1) { /* LEAK: branch */
            for (volatile int once = 0; once < 1; once++) bits[i] = kept[i] = 1;
        }
    }
    return 0;
}
void use(const uint8_t *bits, const uint8_t *other) { if (bits[0] | kept[1]) sink = other[0]; }
"""


@pytest.mark.parametrize("where", PLACES[:2])
def test_a_state_that_branches_made_of_a_key_is_no_pass(where, tmp_path):
    places = {"context": ("out[8]", "argument 1"), "static": ("zero[8]", "out[8]")}
    places["declared"] = ("secret[8]", "argument 1")
    places["beside"] = ("public[8]", "argument 1")
    table = 'function = "use"\nprepare = {{ function = "unpack", arguments = ["{}", "secret[1]"] }}'
    arguments = {name: [form, "secret[4]"] for name, (form, _) in places.items()}
    tables = {name: table.format(filled) for name, (_, filled) in places.items()}
    functions(tmp_path, "f.c", UNPACKED, arguments, **tables)
    rows = by_function(audit_with("taint", tmp_path, *where, "--search", 0))
    for name in places:
        in_unpack = [each for each in rows[name].findings if each.function == "unpack"]
        assert found(rows[name]) >= planted(tmp_path / "f.c")
        assert [each.witness for each in in_unpack] == [None]


REJECTING = r"""
#include <stdint.h>
#ifdef KEEPS
static volatile uint8_t was_rejected;
#else
#define was_rejected key[1]
#endif
int make(volatile uint8_t *key, const uint8_t *seed) {
    key[0] = seed[0];
    while (key[0] > 250) key[0] = was_rejected = 1;
    return 0;
}
int use(const uint8_t *key) { return key[0] * 3 + was_rejected; }
"""


@pytest.mark.parametrize("where", PLACES[:2])
def test_a_preparation_may_branch_only_where_it_can_keep_nothing(where, tmp_path):
    table = (
        'function = "use"\nprepare = { function = "make", arguments = ["argument 1", "secret[1]"] }'
    )
    tables = {"bare": table, "keeps": f'{table}\nflags = ["-DKEEPS"]'}
    functions(tmp_path, "f.c", REJECTING, {name: ["secret[2]"] for name in tables}, **tables)
    rows = by_function(audit_with("taint", tmp_path, *where, "--search", 0))
    assert (rows["bare"].verdict, rows["keeps"].verdict) == ("pass", "leak")


SPARSE = r"""
#include <stdint.h>
#include <string.h>
int randombytes(uint8_t *out, size_t size);
volatile uint8_t table[256], sink, weights[4096];
int expand(uint8_t *sparse, const uint16_t *seed) {
    memset(sparse, 0, 4096);
    sparse[0] = table[seed[1] % 256];
    sparse[seed[0] % 4096] = 1; /* LEAK: address */
    return 0;
}
void draw(void) {
    uint16_t seed;
    randombytes((uint8_t *)&seed, 2);
    weights[seed % 4096] = 1; /* LEAK: address */
}
void use(const uint8_t *sparse) { sink = table[sparse[1] | weights[1]]; }
"""
EXPAND = 'prepare = { function = "expand", arguments = ["argument 1", "secret[4]"] }'


@pytest.mark.parametrize("where", PLACES)
def test_a_state_that_was_stored_at_secret_addresses_is_no_pass(where, tmp_path):
    functions(tmp_path, "f.c", SPARSE, {"use": ["out[4096]"]}, use=f'{EXPAND}\nsetup = "draw"')
    [row] = audit_with("taint", tmp_path, *where, "--search", 0)
    assert found(row) == planted(tmp_path / "f.c")


@pytest.mark.parametrize("where", PLACES[:2])
def test_a_value_can_be_declassified_in_a_preparation(where, tmp_path):
    code = """volatile int sink;
    __attribute__((noipa)) int is_weak(const unsigned char *key) { return !(key[0] | key[1]); }
    int expand(unsigned char *state, const unsigned char *key) {
        if (is_weak(key)) sink++;
        state[0] = key[2];
        return 0;
    }
    int use(const unsigned char *state) { return state[0]; }"""
    rule = '[[audit.public_result]]\nfunction = "is_weak"\nreason = "such a key is refused"'
    functions(tmp_path, "f.c", code, {"use": ["out[1]"]}, use=f"{EXPAND}\n{rule}")
    [row] = audit_with("taint", tmp_path, *where, "--search", 0)
    assert (row.verdict, [each.fired for each in row.declassifications]) == ("pass", [True])


SET_UP = r"""
#include <stdint.h>
#include "marks.h"
int randombytes(uint8_t *out, size_t size);
volatile uint8_t table[256], sink;
static uint8_t key[4], id, tag;
__attribute__((noipa)) int is_weak(const uint8_t *bytes) { return !(bytes[0] | bytes[1]); }
__attribute__((noipa)) void name(uint8_t *out) { *out = key[2]; }
void start(void) {
    do randombytes(key, 4); while (is_weak(key));
    SIGSCOPE_SECRET(key, 4);
    name(&id);
    tag = key[3];
    SIGSCOPE_DECLASSIFY(&tag, 1, "it is sent in the clear");
}
void use(const uint8_t *other) { sink = table[id] ^ table[tag] ^ other[0]; }
"""
SET_UP_RULES = """setup = "start"
include_dirs = ["{marks}"]
[[audit.public_result]]
function = "is_weak"
reason = "such a key is thrown away"
[[audit.public_argument]]
function = "name"
argument = 1
bytes = 1
reason = "it is the key's public name"
"""


@pytest.mark.parametrize("where", PLACES[:2])
def test_a_value_can_be_declassified_in_the_set_up(where, tmp_path):
    rules = SET_UP_RULES.format(marks=paths.IMPL / "common")
    functions(tmp_path, "f.c", SET_UP, {"use": ["secret[1]"]}, use=rules)
    [row] = audit_with("taint", tmp_path, *where, "--search", 0)
    trusted = [(each.source, each.fired) for each in row.declassifications]
    assert row.verdict == "pass"
    assert sorted(trusted) == [("manifest", True), ("manifest", True), ("mark", True)]


BORROWED = r"""
#include <stdint.h>
volatile uint8_t table[256], sink;
typedef struct { const uint8_t *key; uint8_t *scratch, copy; } context;
int lend(context *c, const uint8_t *key, uint8_t *scratch) {
    c->key = key, c->scratch = scratch, c->copy = scratch[0] = key[1], scratch[1] = 7;
    return 0;
}
int by_key(context *c) { return sink = table[c->key[0]]; } /* LEAK: address */
int by_scratch(context *c) { return sink = table[c->scratch[0]]; } /* LEAK: address */
int clean(context *c) { return sink = table[c->scratch[1]] + (c->key[1] ^ c->copy); }
"""
LEND = 'prepare = { function = "lend", arguments = ["argument 1", "secret[2]", "out[2]"] }'


def borrowers(folder, **more):
    names = ("by_key", "by_scratch", "clean")
    tables = dict.fromkeys(names, LEND) | more
    return functions(folder, "f.c", BORROWED, {name: ["out[24]"] for name in names}, **tables)


@pytest.mark.parametrize(
    ("engine", "where"),
    [
        ("taint", ()),
        pytest.param("taint", on(CORES[0]), marks=pytest.mark.slow),
        pytest.param("trace", (), marks=pytest.mark.slow),
    ],
)
def test_a_secret_that_a_preparation_only_points_to_stays_secret(engine, where, tmp_path):
    search = ("--search", 0) if engine == "taint" else ()
    rows = by_function(audit_with(engine, borrowers(tmp_path), *where, *search))
    assert found(rows["by_key"]) | found(rows["by_scratch"]) == planted(tmp_path / "f.c")
    assert not rows["clean"].findings


@pytest.mark.parametrize("where", PLACES[:2])
def test_check_keeps_the_buffers_that_a_preparation_points_to(where, tmp_path):
    borrowers(tmp_path, clean=f"{LEND}\nreturns = 0")
    checks = results_of("check", f"{tmp_path}:clean", *where).checks
    assert {each.verdict for each in checks} == {"pass"}


def test_a_call_that_gets_nothing_of_a_preparations_secret_is_no_pass(tmp_path):
    code = """int make(char *out, const char *key) { return *out = *key, 0; }
    int use(const char *in) { return *in; }"""
    prepare = 'prepare = { function = "make", arguments = ["argument 1", "secret[1]"] }'
    functions(tmp_path, "f.c", code, {"use": ["public[1]"]}, use=prepare)
    [row] = audit_with("taint", tmp_path, "--search", 0)
    assert (row.verdict, "no secret went in" in row.reason) == ("inconclusive", True)


RARE_STATES = r"""
#include <stdint.h>
#include <string.h>
volatile uint8_t table[256], sink;
int start(volatile uint8_t *state, const uint8_t *key, const uint8_t *nonce) {
    uint32_t word;
    memcpy(&word, nonce, 4);
    state[0] = state[1] = state[2] = state[3] = key[0];
    if (word * 2654435761u >> 4 == 0x7654321) return -1;
    state[0] = state[1] = state[2] = 0;
    if (word == 0) state[0] = key[1];
    if (word * 2654435761u >> 4 == 0x1234567) state[1] = key[2];
    return 0;
}
void on_zeros(const uint8_t *state) { sink = table[state[0]]; } /* LEAK: address */
void on_a_hash(const uint8_t *state) { sink = table[state[1]]; } /* LEAK: address */
void on_failure(const uint8_t *state) { sink = table[state[2]]; }
"""


@pytest.mark.parametrize("where", PLACES)
def test_the_rare_paths_of_a_preparation_are_followed_into_the_call(where, tmp_path):
    names = ("on_zeros", "on_a_hash", "on_failure")
    start = 'prepare = { function = "start", arguments = ["argument 1", "secret[3]", "public[4]"] }'
    arguments = {name: ["out[4]"] for name in names}
    functions(tmp_path, "f.c", RARE_STATES, arguments, **dict.fromkeys(names, start))
    rows = by_function(audit_with("taint", tmp_path, *where, "--search", 0.002))
    assert found(rows["on_zeros"]) | found(rows["on_a_hash"]) == planted(tmp_path / "f.c")
    [by_input] = rows["on_zeros"].findings
    assert (by_input.forced, rows["on_failure"].verdict) == (False, "pass")
    token = by_input.replay.rpartition(" ")[2]
    [again] = audit_with("taint", tmp_path, *where, "--search", 0.002, token)
    assert found(again) == found(rows["on_zeros"])


OVERFLOWS = r"""
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
static void fill(const uint8_t *from, volatile size_t size, int wipes) {
    volatile uint8_t *volatile block = malloc(16);
    for (size_t i = 0; i < size; i++) block[i] = from[i % 16];
    for (size_t i = 0; wipes && i < size; i++) block[i] = 0;
    if (wipes) free((void *)block);
}
static volatile size_t size;
static size_t size_for(const uint8_t *input, size_t rare_size) {
    uint32_t word;
    memcpy(&word, input, 4);
    size = 16;
    if (word * 2654435761u >> 4 == 0x1234567) size = rare_size; /* LEAK: address */
    return size;
}
void by_input(const uint8_t *key, const uint8_t *in) { fill(key, in[0] == 0 ? 17 : 16, 1); }
void kept(const uint8_t *key, const uint8_t *in) { fill(key, size_for(in, 17), 0); }
void wiped(const uint8_t *key, const uint8_t *in) { fill(key, size_for(in, 40), 1); }
void far(const uint8_t *key, const uint8_t *in) { fill(key, size_for(in, 900), 0); }
"""


@pytest.mark.parametrize("where", PLACES[:2])
@pytest.mark.slow
def test_a_rare_write_past_a_heap_block_is_no_pass(where, tmp_path):
    names = ("by_input", "kept", "wiped", "far")
    functions(tmp_path, "f.c", OVERFLOWS, {name: ["secret[16]", "public[4]"] for name in names})
    rows = by_function(audit_with("taint", tmp_path, *where, "--search", 0.002))
    assert "writes past the end of a heap block of 16 bytes" in rows["by_input"].reason
    for name in names[1:]:
        assert found(rows[name]) == planted(tmp_path / "f.c"), name


BEYOND = r"""
#include <stdint.h>
#include <stdlib.h>
volatile uint8_t sink;
void by_offset(const uint8_t *key, const uint8_t *mode) {
    static const uint8_t offsets[256] = {[2] = 40};
    sink = key[offsets[mode[0]]];
}
void on_heap(const uint8_t *key, const uint8_t *mode) {
    volatile uint8_t *volatile block = malloc(12);
    for (int i = 0; i < 13; i++) block[i] = key[i];
    free((void *)block);
}
void in_list(const uint8_t *key, const uint8_t *mode) {
    static struct node { struct node *next; uint8_t byte; } *volatile head;
    for (int i = 0; i < 12; i++) {
        struct node *added = malloc(sizeof *added);
        if (added) *added = (struct node){head, key[i]}, head = added;
    }
}
"""


@pytest.mark.parametrize("where", PLACES[:2])
def test_what_lies_beyond_the_tracker_is_no_pass(where, tmp_path):
    causes = {"by_offset": "runs past the 32 bytes", "on_heap": "write of size 1"}
    causes["in_list"] = "secrets pile up"
    functions(tmp_path, "f.c", BEYOND, {name: ["secret[32]", "public[4]"] for name in causes})
    rows = by_function(audit_with("taint", tmp_path, *where, "--search", 0.1))
    for name, cause in causes.items():
        assert (rows[name].verdict, cause in rows[name].reason) == ("inconclusive", True), name


UNOWNED = r"""
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
volatile uint8_t table[256], sink;
static uint8_t *copy_of(const uint8_t *key, size_t size) {
    uint8_t *volatile block = malloc(size);
    memcpy(block, key, size);
    return block;
}
static void (*volatile const release)(void *) = free;
static int is_rare(const uint8_t *input) {
    uint32_t word;
    memcpy(&word, input, 4);
    return word * 2654435761u >> 4 == 0x1234567;
}
void past_key(const uint8_t *key, const uint8_t *input) {
    if (is_rare(input)) sink = table[key[50]]; /* LEAK: address */
}
void past_block(const uint8_t *key, const uint8_t *input) {
    uint8_t *block = copy_of(key, 13);
    if (input[0] == 0) sink = table[block[13]]; /* LEAK: address */
    if (is_rare(input)) sink = table[block[40]]; /* LEAK: address */
    free(block);
}
void used_again(const uint8_t *key, const uint8_t *input) {
    release(copy_of(key, 48));
    uint8_t *volatile block = malloc(48);
    if (is_rare(input)) sink = table[block[30]]; /* LEAK: address */
    free(block);
}
void made_late(const uint8_t *key, const uint8_t *input) {
    if (is_rare(input)) sink = table[copy_of(key, 16)[16]]; /* LEAK: address */
}
void filled_late(const uint8_t *key, const uint8_t *input) {
    uint8_t *volatile block = calloc(16, 1);
    if (is_rare(input)) {
        memcpy(block, key, 16);
        sink = table[block[16]]; /* LEAK: address */
    }
    free(block);
}
void before_block(const uint8_t *key, const uint8_t *input) {
    uint8_t *one = copy_of(key, 16), *other = copy_of(input, 4);
    if (is_rare(input)) sink = table[other[-24]]; /* LEAK: address */
    free(one), free(other);
}
void dangling(const uint8_t *key, const uint8_t *input) {
    uint8_t *block = copy_of(key, 48);
    release(block);
    if (input[0] == 0) sink = table[block[30]]; /* LEAK: address */
    if (is_rare(input)) sink = table[block[31]]; /* LEAK: address */
}
void public_string(const uint8_t *key, const uint8_t *input) {
    volatile uint8_t *string = malloc(3);
    string[2] = input[0];
    string[0] = string[1] = 'a' + string[2] - string[2];
    string[2] = 0;
    volatile int length = 0;
    do length++; while (string[length - 1]);
    if (length < 3) sink = 1;
    if (is_rare(input)) sink = 2;
    free((void *)string);
}
void clean(const uint8_t *key, const uint8_t *input) {
    static uint8_t *kept, *large;
    release(copy_of(key, 48));
    uint8_t *volatile block = calloc(48, 1);
    block = realloc(block, 60);
    kept = kept ? kept : calloc(5, 1);
    large = large ? large : calloc(1 << 20, 1);
    sink = table[block[47] + kept[0]++ % 2 + large[9]];
    free(block);
}
"""


@pytest.mark.parametrize("where", PLACES)
@pytest.mark.slow
def test_memory_that_the_code_does_not_own_may_be_secret(where, tmp_path):
    names = ("past_key", "past_block", "used_again", "made_late", "filled_late", "dangling")
    names += ("before_block", "public_string", "clean")
    functions(tmp_path, "f.c", UNOWNED, {name: ["secret[48]", "public[4]"] for name in names})
    rows = by_function(audit_with("taint", tmp_path, *where, "--search", 0.002))
    assert set().union(*map(found, rows.values())) == planted(tmp_path / "f.c")
    for name, origin in (
        ("past_key", "past the end"),
        ("used_again", "argument 1, left in a heap"),
    ):
        [[shown]] = (each.origins for each in rows[name].findings)
        assert origin in shown
    assert rows["clean"].verdict == "pass"
    assert not any("keeps" in gap for gap in rows["clean"].coverage.gaps)


STRINGS = r"""
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>
int parse(const unsigned char *key) {
    char *volatile text = strdup("AES-128,gcm"), *volatile set = strdup(",-");
    char *volatile out = calloc(9, 1);
    wchar_t *volatile wide = wcsdup(L"abc");
    int is_right = strcspn(text, set) == 3 && strspn(text + 3, set) == 1 &&
        strpbrk(text + 4, set) == text + 7 && !strpbrk(text + 8, set) &&
        strstr(text, text + 8) == text + 8 && !strstr(text, set) &&
        !strcasecmp(text, "aes-128,GCM") && strncasecmp(text, "aet", 9) < 0 &&
        memrchr(text, '-', 11) == text + 3 && rawmemchr(text, 'm') == text + 10 &&
        stpncpy(out, set, 5) == out + 2 && !strcmp(strncat(out, text, 3), ",-AES") &&
        wcslen(wide) == 3;
    char *library = strdup("libm.so.6"), *name = strdup("cos");
    is_right &= dlsym(dlopen(library, RTLD_NOW), name) != NULL;
    free(library), free(name), free(text), free(set), free(out), free(wide);
    return is_right;
}
"""


def test_string_functions_read_no_further_than_their_strings(tmp_path):
    functions(tmp_path, "f.c", STRINGS, {"parse": ["secret[1]"]}, parse="returns = 1")
    [row] = audit_with("taint", tmp_path, "--cflags=-fno-builtin", "--search", 0)
    assert row.verdict == "pass"


def test_a_long_sequence_that_never_returns_is_no_pass(tmp_path):
    code = """volatile unsigned char sink;
    void hang(const unsigned char *key) {
        static volatile unsigned calls;
        sink = key[0];
        while (++calls * 2654435761u == 5000 * 2654435761u) calls--;
    }"""
    functions(tmp_path, "f.c", code, {"hang": ["secret[1]"]})
    [row] = audit_with("taint", tmp_path, "--search", 0.1)
    assert (row.verdict, "does not return" in row.reason) == ("inconclusive", True)


def test_a_constant_cannot_be_prepared(tmp_path):
    functions(tmp_path, "cipher.c", CIPHER, {"leaky": ["zero[20]"]}, leaky=SET_KEY)
    assert "Write out[N] if it may get a secret" in refusal("audit", tmp_path)


FALLBACKS = r"""
#include <stdint.h>
volatile uint8_t table[256], sink;
void any_odd(const uint8_t *a, const uint8_t *b) {
    if (((uintptr_t)a | (uintptr_t)b) % 4)
        sink = table[a[0]]; /* LEAK: address */
}
void unlike(const uint8_t *a, const uint8_t *b) {
    if (((uintptr_t)a ^ (uintptr_t)b) % 4)
        sink = table[a[1]]; /* LEAK: address */
}
void needs_words(const uint8_t *a, const uint8_t *b) {
    if ((uintptr_t)a % 4) __builtin_trap();
    sink = a[0] ^ b[0];
}
void needs_one(const uint8_t *a, const uint8_t *b) {
    if ((uintptr_t)a % 4) __builtin_trap();
    if ((uintptr_t)b % 4)
        sink = table[a[2]]; /* LEAK: address */
}
void in_words(const uint8_t *a, const uint8_t *b) {
    if ((uintptr_t)a % 4) __builtin_trap();
    if ((uintptr_t)a % 8)
        sink = table[a[3]]; /* LEAK: address */
}
void overruns(const uint8_t *a, const uint8_t *b) {
    if ((uintptr_t)a % 4)
        sink = a[19];
}
"""


@pytest.mark.parametrize("where", PLACES)
def test_buffers_at_odd_addresses_are_tried(where, tmp_path):
    names = ("any_odd", "unlike", "needs_words", "needs_one", "in_words", "overruns")
    functions(tmp_path, "f.c", FALLBACKS, {name: ["secret[16]", "public[16]"] for name in names})
    rows = by_function(audit_with("taint", tmp_path, *where, "--search", 0.002))
    assert set().union(*map(found, rows.values())) == planted(tmp_path / "f.c")
    assert "past the 16 bytes of `argument 1`" in rows["overruns"].reason
    assert rows["needs_words"].verdict == "pass"
    assert any("buffers at odd addresses" in gap for gap in rows["needs_words"].coverage.gaps)
