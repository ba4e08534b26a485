"""Rules that outlast edits and hide no more than they say; and baselines."""

import re

import pytest

from audit_support import audit_with, found, kernel, kernel_outcome, planted
from cores_support import functions
from support import refusal, sigscope

HELPER = """
static SGS_NOINLINE void sample(const uint8_t *bytes) {
    if (bytes[0] < 200) sink = 1;
}"""
ONE_CALL = "sample(secret);\n"
TWO_CALLS = ONE_CALL + "sample(secret + 1);\n"
REPEATED = ONE_CALL + "secret++;\n" + ONE_CALL + "sink = 0;\n"
RULE = """[[audit.allow_line]]
function = "sample"
text = "if(bytes[0]<200) sink = 1; // spaces and comments do not count"
reason = "so"
"""
OWN_RULE = '[[audit.allow_line]]\nfunction = "sigscope_kernel"'
NAMING = RULE + 'callers = ["sigscope_kernel: sample(secret);"]'


def audited(tmp_path, **kernels):
    """Each is a prelude, a body and rules."""
    folders = [
        kernel(tmp_path / name, body, prelude=prelude, manifest=rules)
        for name, (prelude, body, rules) in kernels.items()
    ]
    return {row.target: row for row in audit_with("taint", *folders, "--search", 0)}


def test_a_rule_covers_its_text_and_its_callers_alone(tmp_path):
    twice = HELPER.replace("}", "if (bytes[0] < 200) sink = 1;\n}").replace(
        "const", "const volatile"
    )
    rows = audited(
        tmp_path,
        moved=("\n\n\n" + HELPER, ONE_CALL, RULE),
        edited=(HELPER.replace("200", "100"), ONE_CALL, RULE),
        copied=(twice, ONE_CALL, RULE),
        shared=(HELPER, TWO_CALLS, RULE),
        named=(HELPER, TWO_CALLS, NAMING),
        repeated=(HELPER, REPEATED, NAMING),
        quoted=(HELPER.replace("200", '"//b"[2]'), ONE_CALL, RULE.replace("200", '\\"//a\\"[2]')),
    )
    assert {name for name, row in rows.items() if row.verdict != "leak"} == {"moved"}
    assert "never fired" in rows["edited"].reason
    assert len(rows["copied"].findings) == len(rows["shared"].findings) == 2
    assert [each.callers for each in rows["named"].findings] == [
        ["sigscope_kernel: sample(secret + 1);"]
    ]


def test_the_end_of_a_long_line_counts(tmp_path):
    padding = "sink = 0; " * 30
    rule = RULE.replace("if(bytes", f"{padding}if(bytes")
    long = HELPER.replace("if (bytes", f"{padding}if (bytes")
    rows = audited(
        tmp_path, same=(long, ONE_CALL, rule), edited=(long.replace("200", "100"), ONE_CALL, rule)
    )
    assert (rows["same"].verdict, rows["edited"].verdict) == ("pass", "leak")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("inlining", "cc"),
    [
        ("SGS_ALWAYS_INLINE", "gcc"),
        ("SGS_NOINLINE", "gcc"),
        ("SGS_ALWAYS_INLINE", "clang-19"),
        ("SGS_NOINLINE", "clang-19"),
    ],
)
def test_two_calls_on_a_line_are_two_callers_and_an_unrolled_one_is_one(tmp_path, inlining, cc):
    line = "sample(secret); sample(secret + 1);"
    unrolled = '_Pragma("GCC unroll 3") for (int i = 0; i < 3; i++) sample(secret + abs(i));'
    kernels = {
        "unnamed": (line, RULE),
        "named": (line, f"{RULE}callers = {[f'sigscope_kernel: {line}'] * 2}"),
        "unrolled": (unrolled, RULE),
    }
    prelude = HELPER.replace("SGS_NOINLINE", inlining)
    folders = [
        kernel(tmp_path / name, f"{body}\nsink = 0;", prelude=prelude, manifest=rules)
        for name, (body, rules) in kernels.items()
    ]
    rows = audit_with("taint", *folders, "--search", 0, cc=cc)
    assert [row.verdict for row in rows] == ["leak", "pass", "pass"]
    assert rows[0].findings[0].callers == [f"sigscope_kernel: {line}"] * 2


def test_a_second_caller_may_be_in_another_operation(toy):
    prelude = HELPER.replace("SGS_NOINLINE", "__attribute__((noinline))")
    folder = toy(prelude=f"volatile int sink;{prelude}", keygen="sample(sk);", sign="sample(sk);")
    (folder / "sigscope.toml").write_text(RULE)
    assert [row.verdict for row in audit_with("taint", folder, "--search", 0)] == ["leak"] * 2


DIFFERING = """#define MEM(name) mem##name
#define DIFFERS(a) MEM(cmp)(a, input, 32)
int (*volatile compare)(const void *, const void *, size_t) = memcmp;
"""


@pytest.mark.parametrize(
    "test",
    [
        "DIFFERS(secret)",
        *(
            pytest.param(f"{name}(secret, input, 32)", marks=pytest.mark.slow)
            for name in ("memcmp", "compare")
        ),
    ],
)
def test_a_rule_on_a_branch_hides_no_early_exit(test, tmp_path):
    line = f"if ({test}) sink = 1;"

    def run(rules, status):
        folder = kernel(tmp_path, line, prelude=DIFFERING, manifest=rules)
        return sigscope("audit", folder, "--engine", "taint", "--search", 0, status=status).stdout

    said = run(f'{OWN_RULE}\ntext = "{line}"\nreason = "the result is public"', 1)
    assert "shows where it stops" in " ".join(said.split())
    stanza = re.search(r'(?ms)^# If a finding.*^reason = ""$', said)[0]
    assert "callers =" not in stanza
    assert "branch or early exit at" in run(stanza.replace('reason = ""', 'reason = "so"'), 0)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "test"),
    [
        ("f.c", "CHECK(\nmemcmp(a, b, 32));"),
        ("f.cpp", "if (std::string_view(a, 32) != std::string_view(b, 32)) fails = 1;"),
    ],
)
def test_an_early_exit_that_its_line_does_not_name(name, test, tmp_path):
    start = '#include <string_view>\nextern "C"' if name == "f.cpp" else ""
    (tmp_path / name).write_text(
        "#include <string.h>\n#define CHECK(x) if (x) fails = 1\nvolatile int fails;\n"
        f"{start} void f(const char *a, const char *b) {{\n{test}\n}}\n"
    )
    (tmp_path / "sigscope.toml").write_text(
        f'sources = ["{name}"]\nfunctions.f.arguments = ["secret[32]", "public[32]"]'
    )
    [row] = audit_with("taint", tmp_path, "--search", 0)
    assert {each.early_exit for each in row.findings} == {"memcmp"}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("test", "stops_early"),
    [
        ("std::all_of(a, a + 16, [](char each) { return !each; })", True),
        ("std::lexicographical_compare(a, a + 4, b, b + 4)", True),
        ("find(a, a + 16, b[0]) != a + 16", True),
        ("std::max(a[0], a[1]) == 7", False),
    ],
)
def test_the_loops_of_the_standard_library_are_early_exits(test, stops_early, tmp_path):
    (tmp_path / "f.cpp").write_text(
        "#include <algorithm>\nusing namespace std;\nvolatile int fails;\n"
        f'extern "C" void f(const char *a, const char *b) {{\nif ({test}) fails = 1;\n}}\n'
    )
    (tmp_path / "sigscope.toml").write_text(
        'sources = ["f.cpp"]\nfunctions.f.arguments = ["secret[32]", "public[32]"]'
    )
    [row] = audit_with("taint", tmp_path, "--search", 0)
    assert {bool(each.early_exit) for each in row.findings} == {stops_early}


@pytest.mark.parametrize(
    "body",
    [
        "if (a[0] == input[0] && differ(a)) sink = 1",
        *(
            pytest.param(each, marks=pytest.mark.slow)
            for each in (
                "if (a[0] != UINT8_MAX) sink = 2; if (differ(a)) sink = 1",
                "for (int i = 0; i < 8; i++) if (differ(a + i)) { sink = 1; break; }",
            )
        ),
    ],
)
def test_a_macro_that_gains_a_test_is_news_to_a_rule_and_a_baseline(body, tmp_path):
    line, earlier = "CHECK(secret); /* if && for */", tmp_path / "earlier.json"
    rule = f'{OWN_RULE}\ntext = "CHECK(secret);"\nreason = "the result is public"'

    def run(macro, manifest, *flags, status):
        prelude = (
            f"#define differ(a) ((a)[1] ^ (a)[2])\n#define CHECK(a) do {{ {macro}; }} while (0)"
        )
        folder = kernel(tmp_path / "k", line, prelude=prelude, manifest=manifest)
        sigscope("audit", folder, "--engine", "taint", "--search", 0, *flags, status=status)

    run("if (differ(a)) sink = 1", "", "--json", earlier, status=1)
    for macro, status in (("if (differ(a) != UINT8_MAX) sink = 1", 0), (body, 1)):
        run(macro, rule, status=status)
        run(macro, "", "--baseline", earlier, status=status)


@pytest.mark.slow
def test_a_forced_finding_is_news_to_a_baseline_once_an_input_shows_it(tmp_path):
    def run(condition, *flags, status):
        folder = kernel(tmp_path / "k", f"if ({condition})\nsink = table[secret[0]];")
        sigscope("audit", folder, "--engine", "taint", "--search", 0.002, *flags, status=status)

    rare = "*(const uint32_t *)input * *(const volatile uint32_t *)input == 54323"
    forced, real = tmp_path / "forced.json", tmp_path / "real.json"
    run(rare, "--json", forced, status=1)
    run(rare, "--baseline", forced, status=0)
    run("input", "--baseline", forced, "--json", real, status=1)
    run(rare, "--baseline", real, status=0)


@pytest.mark.slow
def test_an_early_exit_is_news_to_a_baseline(tmp_path):
    line, earlier = "if (memcmp(secret, input, 32)) sink = 1;", tmp_path / "earlier.json"
    folder = kernel(tmp_path / "k", line, prelude="#define memcmp(a, b, n) (a[0] ^ b[0])")
    command = ("audit", folder, "--engine", "taint", "--search", 0)
    sigscope(*command, "--json", earlier, status=1)
    sigscope(*command, "--baseline", earlier)
    kernel(folder, line)
    sigscope(*command, "--baseline", earlier, status=1)


@pytest.mark.slow
def test_the_stanza_works_as_printed_and_a_baseline_fails_only_news(tmp_path):
    body = TWO_CALLS + 'sink = table[secret[2]] + "[b]\\\\"[0];\n' * 2
    folder, earlier = kernel(tmp_path / "k", body, prelude=HELPER), tmp_path / "earlier.json"
    command = ("audit", folder, "--engine", "taint", "--runs", 1, "--search", 0)
    said = sigscope(*command, "--json", earlier, status=1, env={"COLUMNS": "40"}).stdout
    stanza = re.search(r'(?ms)^# If a finding.*^reason = ""$', said)[0]
    kernel(folder, body, prelude=HELPER, manifest=stanza.replace('reason = ""', 'reason = "so"'))
    sigscope(*command)

    kernel(folder, TWO_CALLS, prelude=f"\n\n{HELPER}")
    said = sigscope(*command, "--baseline", earlier).stdout
    assert "1 known from the baseline" in said
    assert re.search("gone since the baseline: .*an address depends", said)
    for news in (
        ONE_CALL + "sample(secret + 2);",
        TWO_CALLS + "secret += 2;\n" + ONE_CALL,
        TWO_CALLS + "sink = table[secret[3]];",
    ):
        kernel(folder, news, prelude=HELPER)
        sigscope(*command, "--baseline", earlier, status=1)
    assert "kernel.c" in refusal(*command, "--baseline", folder / "kernel.c")


@pytest.mark.slow
def test_one_stanza_fits_each_of_several_targets(tmp_path):
    leak = "if (secret[4] < 9) sink = 2;"
    bodies = {"twice": REPEATED, "once": f"sample(secret + 3);\n{leak}\n{leak} // again"}
    prelude = HELPER.replace("SGS_NOINLINE", "__attribute__((noinline))")

    def run(rules, status):
        folders = [
            kernel(
                tmp_path / name,
                f"volatile const uint8_t *key = secret;\n{body.replace('secret[', 'key[')}",
                prelude=prelude,
                manifest=rules if name == "once" else rules.partition(OWN_RULE)[0],
            )
            for name, body in bodies.items()
        ]
        options = ("--engine", "taint", "--runs", 1, "--search", 0)
        return sigscope("audit", *folders, *options, status=status).stdout

    stanza = re.search(r'(?ms)^# If a finding.*^reason = ""$', run("", 1))[0]
    assert "count" not in stanza.partition(OWN_RULE)[0]
    run(stanza.replace('reason = ""', 'reason = "so"'), 0)


INLINED = """
static SGS_ALWAYS_INLINE void spread(const uint8_t *seed, unsigned index) {
    volatile uint8_t hidden = seed[7];
    {
        volatile uint8_t hidden = seed[6];
        sink = table[index];
        sink = table[hidden];
    }
    sink = table[hidden]; /* LEAK: address */
    for (int i = 0; i < 4; i++) sink = table[((const volatile uint8_t *)seed)[i]];
}"""
SPREADING = """
    uint8_t digest[8];
    memcpy(digest, secret, 8);
    spread(digest, ((const volatile uint32_t *)secret)[3] >> 24);
    sink = table[digest[4]]; /* LEAK: address */
    sink = table[secret[15]]; /* LEAK: address */
"""
VARIABLES = "".join(
    f'[[audit.public_variable]]\nfunction = "spread"\ntext = "sink = table[index];"\n'
    f'{key}\nreason = "so"\n'
    for key in ('variable = "index"', 'variable = "hidden"', 'variable = "seed"\nbytes = 4')
)


@pytest.mark.parametrize(("cc", "level"), [("gcc", "-O2"), ("gcc", "-O0"), ("clang-19", "-O0")])
def test_values_in_inlined_code(tmp_path, cc, level):
    folder = kernel(tmp_path, SPREADING, prelude=INLINED, manifest=VARIABLES)
    outcome = kernel_outcome(folder, "taint", "--search", 0, cc=cc, cflags=[level])
    assert (outcome.reason, found(outcome)) == (None, planted(folder / "kernel.c"))


LOOKED_UP = r"""
static void one(void) { sink = 1; }
static void two(void) { sink = 2; }
void (*steps[2])(void) = {one, two};
uint32_t moduli[2] = {3, 3329};
double scales[2] = {1, 1e-310};"""


@pytest.mark.parametrize("flag", ["-O0", "-O2"])
def test_a_rule_on_an_address_leaves_what_the_same_instruction_does(flag, tmp_path):
    lines = {
        "sink = (uint32_t)input_bytes / moduli[secret[0] & 1];": "division",
        "steps[secret[1] & 1]();": "branch",
        "*(volatile double *)output = *(const double *)input * scales[secret[2] & 1];": "float",
    }
    body = "".join(f"{line} /* LEAK: {kind} */\n" for line, kind in lines.items())
    rules = "".join(
        f'{OWN_RULE}\ntext = "{line}"\nkinds = ["address"]\nreason = "one cache line"\n'
        for line in lines
    )
    folder = kernel(tmp_path, body, prelude=LOOKED_UP, manifest=rules)
    outcome = kernel_outcome(folder, "taint", "--search", 0, cflags=[flag])
    assert found(outcome) == planted(folder / "kernel.c")


@pytest.mark.slow
def test_the_printed_rule_answers_a_finding_in_an_installed_library(tmp_path):
    code = """void *sodium_malloc(unsigned long), sodium_free(void *);
    void guarded(const char *key) { sodium_free(sodium_malloc(32)); }"""
    setup = 'libraries = ["sodium"]\nsetup = "sodium_init"'
    manifest = functions(tmp_path, "f.c", code, {"guarded": ["secret[1]"]}, guarded=setup)
    manifest /= "sigscope.toml"
    command = ("audit", tmp_path, "--engine", "taint", "--runs", 1, "--search", 0)
    said = sigscope(*command, status=1).stdout
    stanza = re.search(r'(?ms)^# If a finding.*^reason = ""$', said)[0]
    assert 'place = "sodium_free+0x' in stanza
    ruled = f"{manifest.read_text()}\n{stanza}".replace('reason = ""', 'reason = "a canary"')
    manifest.write_text(ruled)
    sigscope(*command)
    manifest.write_text(ruled.replace("sodium_free+0x", "sodium_free+0x1"))
    assert "never fired" in sigscope(*command, status=1).stdout
