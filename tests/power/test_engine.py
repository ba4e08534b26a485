"""What keeps the power engine from a false pass or a false alarm, and its outputs."""

import csv

import numpy as np
import pytest

from cores_support import functions, on, thumb
from power_support import power, power_by_function, verdicts
from support import CT_TESTS, refusal, sigscope

GADGETS = CT_TESTS / "power/gadgets"
SHARES = ["out[4]", "shares[2][4]"]
SOURCE = """
#include <sigscope_marks.h>
int randombytes(uint8_t *out, size_t size);
typedef volatile uint32_t word;

void declassified(word *out, word *shares) {
    uint32_t sum = shares[0] ^ shares[1];
    SIGSCOPE_DECLASSIFY(&sum, sizeof sum, "it is public");
    *out = sum * sum;
}
void half_declassified(word *out, word *shares) {
    uint32_t sum = shares[0] ^ shares[1], half = sum & 0xffff;
    SIGSCOPE_DECLASSIFY(&half, sizeof half, "it is public");
    *out = sum + half;
}
void public_output(word *out, word *shares) { *out = shares[0] ^ shares[1]; }
uint32_t public_result(word *out, word *shares) { return shares[0] ^ shares[1]; }
void public_input(word *out, word *shares, word *known) { *out = shares[0] ^ *known; }
void whitened(word *out, word *shares, word *known) {
    uint32_t sum = shares[0] ^ *known;
    __asm__("" : "+r"(sum));
    *out = sum ^ shares[1];
}
void coins(word *out, word *shares) { randombytes((uint8_t *)out, 4); *out = ~*out + *shares; }
void masks(word *out, word *shares) {
    randombytes((uint8_t *)out, 4);
    SIGSCOPE_MASKS((void *)out, 4);
    *out = ~*out + *shares;
}
void splits(word *out, word *secret) {
    out[0] = *secret, out[1] = 0;
    SIGSCOPE_SHARES((void *)out, 2, 4);
    out[0] = ~out[0];
}
void loops(word *out, word *shares) { for (uint32_t i = shares[0] & 3; i--;) *out = 0; }
void idle(word *out, word *shares) { *out = 1; }
"""


def test_what_is_public_raises_no_alarm_and_nothing_else_is_excused(tmp_path):
    known = [*SHARES, "public[4]"]
    tables = dict.fromkeys(
        ("declassified", "half_declassified", "public_result", "coins", "masks", "loops", "idle"),
        SHARES,
    )
    tables |= {"public_output": ["public out[4]", "shares[2][4]"], "public_input": known}
    tables |= {"whitened": known, "splits": ["out[8]", "secret[4]"]}
    folder = functions(tmp_path, "f.c", SOURCE, tables, public_result='returns = "public"')
    rows = power_by_function(folder, "--runs", 2000, "--leakage", "weight", status=1)
    assert verdicts(rows) == {
        **dict.fromkeys(("declassified", "public_output", "public_result"), "pass"),
        **dict.fromkeys(("public_input", "masks", "splits"), "pass"),
        **dict.fromkeys(("half_declassified", "whitened", "coins", "loops"), "leak"),
        "idle": "inconclusive",
    }
    assert "unequal" in rows["loops"].findings[0].detail
    assert "even with the masks off" in rows["idle"].reason
    assert [each.reason for each in rows["declassified"].declassifications] == ["it is public"]
    assert "not traced" in rows["splits"].declassifications[0].reason


def test_a_path_that_a_state_decides_is_no_leak_and_no_pass(tmp_path):
    source = """
    typedef volatile unsigned word;
    static word calls, table[4];
    void fill(void) { for (; calls < 4; calls++) table[calls] = 1; }
    void lazy(word *out, word *x) { fill(); *out = x[0]; }
    void refills(word *out, word *x) { while (++calls % 16 == 0) {} *out = x[0]; }
    """
    tables = dict.fromkeys(("lazy", "refills", "set_up"), SHARES)
    set_up = 'function = "lazy"\nsetup = "fill"'
    folder = functions(tmp_path, "f.c", source, tables, set_up=set_up)
    rows = power_by_function(folder, "--runs", 200, "--leakage", "weight", status=3)
    assert verdicts(rows) == {"lazy": "inconclusive", "refills": "inconclusive", "set_up": "pass"}
    assert "f.c:4, so it keeps a state" in rows["lazy"].reason


def test_masks_that_change_a_public_output_are_coins(tmp_path):
    tables = {"masks": ["public out[4]", "public[4]"]}
    (row,) = power(functions(tmp_path, "f.c", SOURCE, tables), "--runs", 96, status=3)
    assert "Mark only the masks" in row.reason
    assert "only masks" in row.declassifications[0].reason


def test_a_leak_that_one_secret_in_256_shows_is_found(tmp_path):
    """A multiplicative mask hides every byte but zero. Here that is a key byte plus a constant."""
    source = """
    typedef volatile unsigned char byte;
    static unsigned times(unsigned a, unsigned b) {
        unsigned sum = 0;
        for (int i = 0; i < 8; i++, a = a << 1 ^ (0x11b & -(a >> 7))) sum ^= a & -(b >> i & 1);
        return sum;
    }
    void split(byte *out, byte *key, unsigned *mask) {
        out[0] = times(key[0] ^ key[1] ^ 0x63, 1 + *mask % 255);
    }
    int f(byte *in) { return *in >> 8; }
    """
    prepare = 'function = "split", arguments = ["argument 1", "secret[2]", "random[4]"]'
    table = f"returns = 0\nprepare = {{ {prepare} }}"
    folder = functions(tmp_path, "f.c", source, {"f": ["secret[1]"]}, f=table)
    (row,) = power(folder, "--leakage", "weight", "--runs", 30_000, status=1)
    assert "`ldrb" in row.findings[0].detail


def test_a_special_secret_is_tried_unless_the_function_refuses_it(tmp_path):
    source = """
    typedef volatile unsigned word;
    int checks(word *flag, word *key) { *flag = *key == ~0u; return 0; }
    int refuses(word *flag, word *key) { *flag = *key == ~0u; return *flag || !*key; }
    int uses(word *flag, word *shares) { *flag = *flag + *shares; return 0; }
    """
    arguments = ["secret[4]", "shares[2][4]"]
    tables = {
        name: f'function = "uses"\nreturns = 0\nprepare = {{ function = "{name}", returns = 0, '
        'arguments = ["argument 1", "secret[4]"] }'
        for name in ("checks", "refuses")
    }
    folder = functions(tmp_path, "f.c", source, dict.fromkeys(tables, arguments), **tables)
    rows = power_by_function(folder, "--leakage", "weight", "--runs", 2000, status=1)
    assert verdicts(rows) == {"checks": "leak", "refuses": "pass"}


def test_only_a_true_copy_of_a_public_value_is_excused(tmp_path):
    """`flag` is 0 for all but one secret, as a byte of the public output always is."""
    source = """
    typedef volatile unsigned word;
    void is_zero(word *flag, word *key) { *flag = *key == 0; }
    void hidden(word *flag, word *x, word *out) { *out = 0; *x = *flag + *x; }
    void shown(word *flag, word *x, word *out) { *out = *flag; *x = ~*x; }
    """
    prepare = 'prepare = { function = "is_zero", arguments = ["argument 1", "secret[4]"] }'
    tables = {key: ["secret[4]", "shares[2][4]", "public out[4]"] for key in ("hidden", "shown")}
    folder = functions(tmp_path, "f.c", source, tables, hidden=prepare, shown=prepare)
    rows = power_by_function(folder, "--leakage", "weight", "--runs", 800, status=1)
    assert verdicts(rows) == {"hidden": "leak", "shown": "pass"}


def test_the_manifests_rules_make_values_public_too(tmp_path):
    source = """
    typedef volatile unsigned word;
    __attribute__((noipa)) unsigned join(word *shares) { return shares[0] ^ shares[1]; }
    __attribute__((noipa)) void put(word *out, word *shares) { *out = shares[0] ^ shares[1]; }
    void f(word *out, word *shares) { *out = 77 * join(shares); put(out, shares); *out *= 77; }
    """
    rules = """
    [audit]
    public_result = [{ function = "join", reason = "so" }]
    public_argument = [{ function = "put", argument = 1, bytes = 4, reason = "so" }]
    """
    folder = functions(tmp_path, "f.c", source, {"f": ["out[4]", "shares[2][4]"]}, f=rules)
    manifest = folder / "sigscope.toml"
    (row,) = power(folder, "--runs", 800, "--leakage", "weight", status=0)
    assert [each.fired for each in row.declassifications] == [True, True]
    manifest.write_text(manifest.read_text().replace("bytes = 4", "bytes = 1"))
    # Another secret, or the first rule would still cover the whole word.
    (folder / "f.c").write_text(source.replace("*out = shares[0]", "*out = ~shares[0]"))
    power(folder, "--runs", 800, "--leakage", "weight", status=1)


def test_every_kind_of_write_is_seen(tmp_path):
    """Each joins the shares in one place only."""
    load = "ldr r2, [r1]; push {r0}; pop {r0}; ldr r3, [r1, #4];"
    bodies = {
        "in_float": load + "vmov s3, r2; vmov s3, r3; bx lr",
        "in_double": load + "vmov d1, r0, r2; vmov d1, r0, r3; bx lr",
        "second_result": load + "mov r12, #-1; umull r0, r2, r3, r12; bx lr",
        "byte_on_bus": load + "push {r0}; strb r2, [r0]; strb r3, [r0]; pop {r0}; bx lr",
        "skipped": load + "cmp r2, r3; it lo; movlo r0, #255; bx lr",
        "twin": load + "vmov s3, r2; vmov s4, r3; lsls r2, #1; it mi; movmi r0, #255; bx lr",
    }
    folder = functions(tmp_path, "f.S", thumb(**bodies), dict.fromkeys(bodies, SHARES))
    rows = power_by_function(folder, "--runs", 2000, status=1)
    details = {name: [each.detail for each in row.findings] for name, row in rows.items()}
    assert details.pop("twin") == []
    places = ("s3", "s3", "r2", "the bus", "r0")
    for (name, found), place in zip(details.items(), places, strict=True):
        assert f" {place} at " in found[0], name


def test_shares_that_a_preparation_made_keep_their_masks(tmp_path):
    source = """
    void split(unsigned *share, unsigned *secret, unsigned *mask) { *share = *secret - *mask; }
    void join(unsigned *share, unsigned *mask) { *share += *mask; }
    """
    arguments = ["argument 1", "secret[4]", "argument 2"]
    prepare = f'prepare = {{ function = "split", arguments = {arguments} }}'
    folder = functions(tmp_path, "f.c", source, {"join": ["secret[4]", "random[4]"]}, join=prepare)
    (row,) = power(folder, "--runs", 800, "--leakage", "weight", status=1)
    assert "`add" in row.findings[0].detail


def test_a_leak_in_the_c_library_is_reported_at_each_line_that_calls_it(tmp_path):
    source = """#include <string.h>
    volatile size_t size = 4;
    void copies(char *out, char *secret) {
        memcpy(out, secret, size);
        memcpy(out + 4, secret + 4, size);
        out[0] = 0;
    }
    void compares(char *out, char *secret) {
        *out = !memcmp(secret, secret + 4, size);
    }
    """
    tables = {name: ["out[8]", "secret[8]"] for name in ("copies", "compares")}
    folder = functions(tmp_path, "f.c", source, tables)
    rows = power_by_function(folder, "--leakage", "weight", "--runs", 200, status=1)
    lines = {name: [each.line for each in row.findings] for name, row in rows.items()}
    assert lines == {"copies": [4, 5], "compares": [9]}


def test_three_shares_pass_the_second_order(tmp_path):
    body = "ldr r2, [r1]; push {r0}; ldr r3, [r1, #4]; pop {r0}; ldr r12, [r1, #8]; bx lr"
    folder = functions(tmp_path, "f.S", thumb(f=body), {"f": ["out[4]", "shares[3][4]"]})
    (row,) = power(folder, "--order", 2, "--runs", 10_000, status=0)
    assert "no first- or second-order leak" in row.summary


def test_a_leak_in_a_later_window_is_found_from_the_value_before_it(tmp_path):
    body = "ldr r3, [r1]; movw r2, #3000; 1: push {r0}; pop {r0}; subs r2, #1; bne 1b;"
    body += "ldr r3, [r1, #4]; bx lr"
    folder = functions(tmp_path, "f.S", thumb(f=body), {"f": SHARES})
    shrink = "import sigscope.audit.power.source as s; s._WINDOW_SAMPLES = 10_000"
    words = ("audit", folder, "--engine", "power", *on("cortex-m4"), "--runs", 200)
    said = sigscope(*words, before=shrink, status=1).stdout
    assert "the distance on r3 at `ldr r3, [r1, #4]`" in said
    sigscope(*words, "--leakage", "weight", before=shrink)


def test_a_short_budget_is_no_pass():
    (row,) = power(f"{GADGETS}:masked", "--budget", 1e-6, status=3)
    assert "--budget" in row.reason


def test_traces_are_exported_and_t_is_plotted(tmp_path):
    words = (f"{GADGETS}:recombined", "--runs", 800, "--traces", tmp_path, "--out", tmp_path)
    power(*words, status=1)
    traces, classes = (
        np.load(tmp_path / f"gadgets-recombined-call.{name}.npy") for name in ("traces", "classes")
    )
    with (tmp_path / "gadgets-recombined-call.samples.csv").open() as file:
        samples = list(csv.DictReader(file))
    assert traces.shape == (800, len(samples))
    assert np.bincount(classes).tolist() == [100, 100, 100, 100, 400]
    joined = next(index for index, each in enumerate(samples) if each["text"] == "eor r1, r3, ip")
    assert set(traces[classes == 3, joined]) == {0}
    assert 15 < traces[classes == 4, joined].mean() < 17
    assert "recombined" in (tmp_path / "power-gadgets-recombined-call.csv").read_text()


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (("--engine", "power"), "--platform cortex-m4"),
        (("--order", 2), "--engine power"),
        (("--engine", "power", "--leakage", "heat"), "weight, distance"),
        (("--engine", "power", "--platform", "cortex-m4", "--runs", 3), "at least 96"),
    ],
)
def test_a_wrong_call_is_refused(words, message):
    on("cortex-m4")
    assert message in refusal("audit", GADGETS, *words)
