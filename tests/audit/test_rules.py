"""Each rule makes public just what it says, with no edit to the source."""

import tomllib

import pytest
from pydantic import ValidationError

from audit_support import found, kernel, outcome_of, planted, rows_of
from sigscope.audit.reports.stanza import stanza
from sigscope.audit.verdicts import doubt_lost_rules
from sigscope.manifest.audit import AuditRules
from sigscope.results.audit import Declassification, Outcome

FUNCTIONS = """
#define CALL static __attribute__((noinline))
CALL void copy(int unused, uint8_t *out, const uint8_t *in, int size) {
    for (int i = 0; i < size; i++) out[i] = in[i] ^ sink;
}
CALL unsigned parity(const uint8_t *in) { return (in[0] ^ in[1]) & 1; }
SGS_NOINLINE double use(long a, long b, long c, long d, long e, long f, uint8_t *bytes, double x) {
    sink = table[bytes[0]];
    sink = table[bytes[1]]; /* LEAK: address */
    return x + a + b + c + d + e + f;
}
"""
BODY = """
    uint8_t coins[2][16], digest[64], late[2] = {secret[40], secret[41]};
    sink = table[secret[4]] + table[secret[7]];
    sink = table[secret[3]]; /* LEAK: address */
    sink = table[secret[8]]; /* LEAK: address */
    randombytes(coins[0], 16);
    randombytes(coins[1], 16);
    sink = table[coins[1][2]] + table[coins[1][5]];
    sink = table[coins[0][2]]; /* LEAK: address */
    sink = table[coins[1][6]]; /* LEAK: address */
    memcpy(digest, secret + 64, sizeof digest);
    copy(0, digest, secret + 100, input_bytes);
    sink = table[digest[0]] + table[digest[31]];
    sink = table[digest[32]]; /* LEAK: address */
    sink = table[secret[100]]; /* LEAK: address */
    if (parity(secret + 20)) sink = 1;
    if (use(1, 2, 3, 4, 5, 6, late, 0.5) != 21.5) abort();
    SIGSCOPE_DECLASSIFY(digest + 40, 1, "a mark's reason");
    sink = table[digest[40]];
"""
RULES = """
[[audit.public_sk]]
range = [4, 8]
reason = "key"
[[audit.public_random]]
op = "sign"
call = 2
range = [2, 6]
reason = "salt"
[[audit.public_argument]]
function = "co*y"
argument = 2
bytes_argument = 4
reason = "digest"
[[audit.public_argument]]
function = "use"
argument = 7
bytes = 1
when = "entry"
reason = "on the stack"
[[audit.public_result]]
function = "parity"
reason = "result"
"""


@pytest.mark.parametrize(
    ("cc", "level"),
    [
        ("gcc", "-O3"),
        ("clang-19", "-O2"),
        pytest.param("gcc", "-O0", marks=pytest.mark.slow),
        pytest.param("clang-19", "-O0", marks=pytest.mark.slow),
    ],
)
def test_rules_reach_their_bytes_and_no_others(tmp_path, cc, level):
    folder = kernel(tmp_path, BODY, prelude=FUNCTIONS, manifest=RULES)
    outcome = outcome_of(folder, cc=cc, cflags=[level])
    assert found(outcome) == planted(folder / "kernel.c")
    reasons = {each.reason for each in outcome.declassifications if each.fired}
    assert reasons == {"key", "salt", "digest", "on the stack", "result", "a mark's reason"}


def test_suggested_stanza_needs_a_reason_and_then_hides_its_own_kind_only(tmp_path):
    body = "if (secret[0] & 1) sink = table[secret[1] | 1]; else sink += table[secret[2]];"
    outcome = outcome_of(kernel(tmp_path, body))
    suggested = stanza([outcome])
    with pytest.raises(ValidationError, match="say why"):
        AuditRules.model_validate(tomllib.loads(suggested)["audit"])
    reasoned = suggested.replace('reason = ""', 'reason = "so"')
    assert outcome_of(kernel(tmp_path, body, manifest=reasoned)).verdict == "pass"
    narrower = reasoned.replace('"address", ', "")
    assert [f.kind for f in outcome_of(kernel(tmp_path, body, manifest=narrower)).findings] == [
        "address"
    ]


def test_a_rule_that_never_fires_is_an_error(tmp_path):
    prelude = "static SGS_ALWAYS_INLINE int low_bit(const uint8_t *s) { return s[0] & 1; }"
    rules = """
        [[audit.public_result]]
        function = "low_bit"
        reason = "inlined"
        [[audit.allow_line]]
        file = "kernel.c"
        line = 1
        reason = "stale"
    """
    body = "if (low_bit(secret)) sink = 1;"
    row = rows_of(kernel(tmp_path, body, prelude=prelude, manifest=rules))["sign"]
    assert row.verdict == "error"
    assert "low_bit never fired: the compiler inlined" in row.reason
    assert "kernel.c:1 never fired" in row.reason


@pytest.mark.parametrize(
    ("fired", "in_matrix", "verdict"),
    [(False, True, "inconclusive"), (True, True, "inconclusive"), (True, False, "leak")],
)
def test_a_cell_that_loses_a_rule_to_inlining_is_inconclusive(fired, in_matrix, verdict):
    rule = Declassification(
        source="manifest", what="f", reason="r", rule="1", fired=fired, inlined=True
    )
    outcome = Outcome(
        op="sign", verdict="leak", findings=[{"kind": "branch"}], declassifications=[rule]
    )
    doubt_lost_rules([outcome], in_matrix=in_matrix)
    assert outcome.verdict == verdict


@pytest.mark.parametrize(
    ("rule", "words"),
    [("[0, 257]", "reaches past"), ("[0, 256]", "no byte of the secret key is left")],
)
def test_ranges_that_leave_nothing_to_check(tmp_path, rule, words):
    manifest = f'[[audit.public_sk]]\nrange = {rule}\nreason = "r"'
    row = rows_of(kernel(tmp_path, "", manifest=manifest))["sign"]
    assert row.verdict != "pass"
    assert words in row.reason


@pytest.mark.parametrize(
    "table",
    [
        {"public_sk": [{"range": [0, 8]}]},
        {"public_sk": [{"range": [8, 8], "reason": "r"}]},
        {"public_argument": [{"function": "f", "argument": 1, "reason": "r"}]},
        {"public_argument": [{"function": "f", "argument": 0, "bytes": 1, "reason": "r"}]},
        {"public_result": [{"function": "f; g", "reason": "r"}]},
        {"allow_line": [{"file": "a.c", "line": 5, "last_line": 4, "reason": "r"}]},
        {"skip_timing": [{"op": "verify", "reason": "r"}]},
    ],
)
def test_malformed_rules_are_refused(table):
    with pytest.raises(ValidationError):
        AuditRules.model_validate(table)
