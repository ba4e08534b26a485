"""What the tracker sees, and the cases in which silence must not be a pass."""

import shlex
import subprocess

import pytest

from audit_support import audit, audit_with, found, kernel, kernel_outcome, planted, rows_of
from support import first_on_path, need_tool, shell_script, sigscope

DIVISIONS = r"""
    static volatile uint32_t seven = 7;
    uint64_t wide;
    memcpy(&wide, secret, sizeof wide);
    sink = (secret[8] | 256u) / seven; /* LEAK: division */
    sink = 1000u / (secret[9] | 1u); /* LEAK: division */
    sink = ((secret[10] & 1u) << 30 | 5) % seven; /* LEAK: division */
    sink = (int64_t)wide / (int64_t)seven; /* LEAK: division */
    sink = input[0] / seven;
    uint64_t a = (uint64_t)secret[11] << 32 | 100, d = 0;
    __asm__ volatile("nop; divl %2" : "+a"(a), "+d"(d) : "m"(seven));
    a = 100;
    __asm__ volatile("div %b1" : "+a"(a) : "c"(secret[12] | 1)); /* LEAK: division */
    a = 100;
    __asm__ volatile("div %b1" : "+a"(a) : "c"(secret[13] << 8 | 3));
    sink = divide(secret[14], 3) + divide_intel(3, secret[15] | 1);
"""
PREPROCESSED = """#define DIVISOR %rsi
    .globl divide
divide: mov %rdi, %rax; xor %edx, %edx
    divq DIVISOR /* LEAK: division */
    ret
"""
INTEL = """    .intel_syntax noprefix
    .globl divide_intel
divide_intel:
    mov eax, edi
    xor edx, edx
    mov [rsp - 8], esi
    DIV dword ptr [rsp - 8] # LEAK: division
    ret
"""


@pytest.mark.parametrize(
    ("cc", "level"),
    [
        ("gcc", "-O3"),
        ("clang-19", "-Oz"),
        pytest.param("gcc", "-O0", marks=pytest.mark.slow),
        pytest.param("clang-19", "-O0", marks=pytest.mark.slow),
    ],
)
def test_each_secret_operand_is_found_and_no_public_one(tmp_path, cc, level):
    prelude = "uint64_t divide(uint64_t, uint64_t), divide_intel(uint64_t, uint64_t);"
    folder = kernel(tmp_path / "a b", DIVISIONS, prelude=prelude, sources=["att.S", "intel.s"])
    (folder / "att.S").write_text(PREPROCESSED)
    (folder / "intel.s").write_text(INTEL)
    outcome = kernel_outcome(folder, cc=cc, cflags=[level])
    assert found(outcome) == planted(*folder.glob("*.[cSs]"))
    assert not outcome.notes


def test_the_binary_that_is_timed_is_audited(toy, tmp_path):
    folder, log = toy(sign="static volatile int d = 7; d = 1000 / d;"), tmp_path / "log"
    compiler = str(shell_script(tmp_path / "bin/cc", f"""echo "$*" >> '{log}'; exec cc "$@" """))
    sigscope("bench", folder, "--runs", 1, "--cc", compiler)
    assert "toy.c" in log.read_text()
    log.write_text("")
    assert rows_of(folder, cc=compiler)["sign"].verdict == "pass"
    assert "toy.c" not in log.read_text()


UNSEEN = {
    "stray": ("uint8_t *volatile p = malloc(8); sink = p[8]; free(p);", "Invalid read"),
    "xlat": ('__asm__ volatile("xor %%eax, %%eax; xlat" : : "b"(input) : "rax");', "runs xlat"),
    "getppid": ("sink = getppid();", "system call 110"),
    "fork": ("if (!fork()) _exit(0); wait(NULL);", "starts a process"),
    "handler": ("signal(SIGUSR1, exit);", "signal handler"),
    "write": (
        'int f = open("/dev/null", O_WRONLY); sink = write(f, secret, 1); close(f);',
        "writes a secret",
    ),
    "jit": ("munmap(mmap(0, 1, 7, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 1);", "makes code"),
}


def test_what_taint_cannot_see_is_inconclusive(tmp_path):
    headers = ("unistd", "fcntl", "signal", "sys/mman", "sys/wait")
    prelude = "".join(f"#include <{name}.h>\n" for name in headers)
    folders = [kernel(tmp_path / name, UNSEEN[name][0], prelude=prelude) for name in UNSEEN]
    rows = audit_with("taint", *folders, "--search", 0)
    assert [row.target for row in rows] == list(UNSEEN)
    for row in rows:
        assert row.verdict == "inconclusive"
        assert UNSEEN[row.target][1] in row.reason


def test_prebuilt_library(toy, tmp_path):
    folder = toy(
        prelude="volatile unsigned char table[256], seven = 7;",
        keygen="table[0] = table[sk[0]];",
        sign="table[0] = sk[0] / seven;",
    )
    library = tmp_path / "toy.so"
    subprocess.run(["gcc", "-O2", "-shared", "-fPIC", folder / "toy.c", "-o", library], check=True)
    (tmp_path / "api.h").write_text((folder / "api.h").read_text())
    rows = rows_of(library)
    assert rows["keygen"].verdict == "leak"
    [finding] = rows["keygen"].findings
    assert (finding.function, finding.file) == ("crypto_sign_keypair", None)
    assert finding.offset > 0
    assert [(each.kind, each.function) for each in rows["sign"].findings] == [
        ("division", "crypto_sign")
    ]


def test_library_calls_dead_loads_and_large_frames(tmp_path):
    prelude = """static SGS_NOINLINE void deep(const uint8_t *secret) {
        volatile uint8_t frame[8 << 20];
        frame[0] = secret[0];
        (void)table[frame[0]]; /* LEAK: address */
    }"""
    body = "deep(secret);\nsink = memcmp(secret, input, input_bytes % 256); /* LEAK: branch */"
    outcome = kernel_outcome(kernel(tmp_path, body, prelude=prelude))
    assert found(outcome) == planted(tmp_path / "kernel.c")
    assert [frame.function for frame in outcome.findings[0].stack] == ["sigscope_kernel"]
    assert outcome.findings[1].witness.rival == "a copy of the public input"
    assert not outcome.notes


def test_a_tail_call_into_the_library_is_one_finding(tmp_path):
    prelude = """__attribute__((noinline)) int differs(const void *a, const void *b, size_t size) {
        return memcmp(a, b, size); /* LEAK: branch */
    }"""
    folder = kernel(tmp_path, "sink = differs(secret, input, input_bytes);", prelude=prelude)
    assert found(kernel_outcome(folder)) == planted(folder / "kernel.c")


def test_a_blind_memcheck_is_no_second_opinion(tmp_path):
    blind = f'exec {need_tool("valgrind")} --undef-value-errors=no "$@"'
    env = first_on_path(shell_script(tmp_path / "bin/valgrind", blind))
    [gap] = kernel_outcome(kernel(tmp_path, ""), env=env).coverage.gaps
    assert "memcheck: it missed the leaks planted in its control" in gap


def test_a_control_that_shows_nothing_spoils_the_pass(tmp_path):
    tamed = """case "$*" in *control.c*) exec cc -Dvolatile= "$@";; esac; exec cc "$@" """
    outcome = kernel_outcome(
        kernel(tmp_path, ""), cc=str(shell_script(tmp_path / "bin/tamed", tamed))
    )
    assert outcome.verdict == "inconclusive"
    assert "planted in its control" in outcome.reason


def test_a_run_that_ends_early_is_an_error(toy):
    row = rows_of(toy(sign="exit(0);"))["sign"]
    assert row.verdict == "error"
    assert "exit(0)" in row.reason


def test_no_secret_no_pass(toy):
    folder = toy(prelude="#define randombytes(out, size) memset(out, 7, size)")
    assert {row.verdict for row in rows_of(folder).values()} == {"inconclusive"}


def test_public_coins_leave_key_generation_with_no_secret(toy):
    folder = toy()
    (folder / "sigscope.toml").write_text('[[audit.public_random]]\nop = "keygen"\nreason = "so"')
    row = rows_of(folder)["keygen"]
    assert row.verdict == "inconclusive"
    assert "no secret went into key generation" in row.reason


GENERATORS = r"""
    uint8_t coin;
    sink = getrandom(&coin, 1, 0), sink = table[coin]; /* LEAK: address */
    sink = getentropy(&coin, 1), sink = table[coin]; /* LEAK: address */
    syscall(SYS_getrandom, &coin, 1, 0), sink = table[coin]; /* LEAK: address */
    int device = open("/dev/urandom", O_RDONLY);
    sink = read(device, &coin, 1), sink = table[coin]; /* LEAK: address */
    close(device), device = open("/dev/zero", O_RDONLY);
    sink = read(device, &coin, 1), sink = table[coin];
    close(device);
    RAND_bytes(&coin, 1), sink = table[coin]; /* LEAK: address */
    sink = table[rand() & 255]; /* LEAK: address */
    unsigned word;
    __asm__ volatile("1: rdrand %0; jnc 1b" : "=r"(word));
    sink = table[word & 255]; /* LEAK: address */
    sink = table[pool[0]]; /* LEAK: address */
"""


def test_every_generator_gives_secrets(tmp_path):
    headers = ("unistd", "fcntl", "sys/random", "sys/syscall", "openssl/rand")
    prelude = "".join(f"#include <{name}.h>\n" for name in headers)
    prelude += "uint8_t pool[8]; int seed_pool(void) { return randombytes(pool, 8); }"
    folder = kernel(tmp_path, GENERATORS, prelude=prelude)
    manifest = folder / "sigscope.toml"
    manifest.write_text(f'libraries = ["crypto"]\nsetup = "seed_pool"\n{manifest.read_text()}')
    outcome = kernel_outcome(folder, "taint", "--search", 0)
    assert found(outcome) == planted(folder / "kernel.c")
    assert outcome.findings[0].origins == [f"random bytes drawn at {outcome.findings[0].place}"]


def test_a_key_that_is_kept_in_static_memory_stays_secret(toy):
    folder = toy(
        prelude="static volatile unsigned char table[256], kept_pk[16], kept_sk;",
        keygen="kept_sk = sk[0]; for (int i = 0; i < 16; i++) kept_pk[i] = pk[i];",
        sign="table[0] = table[kept_pk[3]];\ntable[0] = table[kept_sk]; /* LEAK: address */",
    )
    row = rows_of(folder)["sign"]
    assert found(row) == planted(folder / "toy.c")
    assert row.findings[0].origins[0].endswith("kept since key generation")
    assert row.findings[0].witness.rival == "another random secret"


MACHINE = r"""
    uint64_t words[2], borrow, i = 0, n = 2;
    memcpy(words, secret, 16);
    __asm__ volatile("clc; 1: sbbq $5, (%3,%2,8); lea 1(%2), %2; dec %1; jnz 1b; sbb %0, %0"
                     : "=&r"(borrow), "+r"(n), "+r"(i) : "r"(words) : "memory");
    if (borrow) sink = 1; /* LEAK: branch */
    __builtin_prefetch((const uint8_t *)table + secret[0]); /* LEAK: address */
    uint8_t looked_up = table[secret[1]]; /* LEAK: address */
    if (looked_up) sink = 2; /* LEAK: branch */
    static volatile double x, y = 3;
    static volatile long double z;
    memcpy(output, secret, 8), x = *(volatile double *)output;
    z = y / 7, y = z;
    x = __builtin_sqrt(x); /* LEAK: division */
    x = x * 3; /* LEAK: float */
    z = x, z = z * 3; /* LEAK: float */
    volatile uint32_t mixed = secret[2] << 8 | 7;
    if ((mixed & 255) == input[0]) sink = 3;
    uint8_t *volatile block = malloc(1 << 20), text[32] = "public";
    memcpy(block, secret, 32), memcpy(text + 8, secret, 24);
    block = realloc(block, 1 << 22);
    sink = table[block[9]]; /* LEAK: address */
    free(block);
    __asm__ volatile("" : : "r"(text) : "memory");
    sink = strlen((char *)text);
    block = malloc(secret[3] + 1); /* LEAK: address */
    free(block);
    static _Alignas(64) uint8_t area[4096];
    uint32_t one, other;
    __asm__ volatile("movd (%3), %%xmm7; pxor %%xmm6, %%xmm6; xsave (%2);"
                     "pxor %%xmm7, %%xmm7; movd (%3), %%xmm6; xrstor (%2);"
                     "movd %%xmm7, %0; movd %%xmm6, %1"
                     : "=r"(one), "=r"(other) : "r"(area), "r"(secret), "a"(7), "d"(0)
                     : "xmm6", "xmm7", "memory");
    sink = table[one & 255]; /* LEAK: address */
    sink = table[other & 255];
"""


def test_carries_floats_and_the_c_library(tmp_path):
    folder = kernel(tmp_path, MACHINE)
    outcome = kernel_outcome(folder, cflags=["-fno-math-errno"])
    assert found(outcome) == planted(folder / "kernel.c")
    assert all(each.witness.secrets >= 8 for each in outcome.findings)


THREADS = r"""
static pthread_barrier_t all;
static _Thread_local uint8_t own;
static void *work(void *byte) {
    own = *(const uint8_t *)byte;
    pthread_barrier_wait(&all);
    return (void *)(uintptr_t)own;
}"""
JOINED = r"""
    pthread_t ids[2];
    void *results[2];
    pthread_barrier_init(&all, NULL, 2);
    for (int i = 0; i < 2; i++) pthread_create(&ids[i], NULL, work, (void *)(i ? input : secret));
    for (int i = 0; i < 2; i++) pthread_join(ids[i], &results[i]);
    sink = 1000 / ((uintptr_t)results[1] | 1);
"""


def test_threads_are_tracked(tmp_path):
    leak = "sink = 1000 / ((uintptr_t)results[0] | 1); /* LEAK: division */"
    prelude = f"#include <pthread.h>\n{THREADS}"
    folders = [
        kernel(tmp_path / n, JOINED + leak * (n == "leaky"), prelude=prelude)
        for n in ("clean", "leaky")
    ]
    clean, leaky = audit_with("taint", *folders, "--search", 0.01)
    assert (clean.verdict, found(leaky)) == ("pass", planted(folders[1] / "kernel.c"))
    assert leaky.findings[0].witness.rival == "its complement"


def test_a_thread_that_outlasts_the_call_is_tracked(tmp_path):
    prelude = """#include <pthread.h>
static void *work(void *byte) {
    sink = 1000 / ((uintptr_t)byte | 1); /* LEAK: division */
    return NULL;
}"""
    body = "pthread_t id;\npthread_create(&id, NULL, work, (void *)(uintptr_t)secret[0]);"
    outcome = kernel_outcome(kernel(tmp_path, body, prelude=prelude), "taint", "--search", 0)
    assert found(outcome) == planted(tmp_path / "kernel.c")
    assert outcome.findings[0].witness.rival


def test_fread_is_no_leak_and_a_kept_secret_is_replayed(tmp_path):
    body = """
    static volatile uint8_t kept;
    FILE *device = fopen("/dev/urandom", "rb");
    if (fread(output, 1, 4, device) != 4) abort();
    fclose(device);
    sink = table[kept]; /* LEAK: address */
    kept = output[3];"""
    folder = kernel(tmp_path, body, prelude="#include <stdio.h>")
    outcome = kernel_outcome(folder, "taint", "--runs", 2, "--search", 0)
    [again] = audit(*shlex.split(outcome.findings[0].replay)[2:])
    assert found(outcome) == found(again) == planted(folder / "kernel.c")
    assert outcome.findings[0].witness.rival


def test_the_48_family_is_secret_and_libgcc_is_shown_at_its_caller(tmp_path):
    body = "".join(
        f"sink = table[(uint8_t)(long)({call})]; /* LEAK: address */\n"
        for call in ("lrand48()", "mrand48()")
    )
    body += (
        "double drawn = drand48();\nsink = table[*(volatile uint8_t *)&drawn]; /* LEAK: address */"
    )
    body += "\nsink = *(unsigned __int128 *)secret % (sink | 1); /* LEAK: division */"
    outcome = kernel_outcome(kernel(tmp_path, body), "taint", "--search", 0)
    expected = planted(tmp_path / "kernel.c")
    assert expected <= found(outcome)
    assert {each[:2] for each in found(outcome)} == {each[:2] for each in expected}


THROWING = """
#include <cstdint>
#include <cstddef>
volatile uint8_t sink, table[256];
__attribute__((noinline)) void inner() { if (!sink) throw 1; }
__attribute__((noinline)) void outer() { inner(); sink = 0; }
__attribute__((noinline)) void leak(uint8_t index) {
    sink = table[index]; /* LEAK: address */
}
extern "C" void sigscope_kernel(uint8_t *, const uint8_t *secret, const uint8_t *, size_t) {
    try { outer(); } catch (int) { sink = table[secret[1]]; }
    leak(secret[0]);
    sink = 0;
}
"""


@pytest.mark.parametrize("engine", ["taint", pytest.param("trace", marks=pytest.mark.slow)])
def test_calls_that_an_exception_left_are_no_callers(tmp_path, engine):
    (tmp_path / "kernel.cpp").write_text(THROWING)
    (tmp_path / "sigscope.toml").write_text('sources = ["kernel.cpp"]\n[audit.kernel]')
    outcome = kernel_outcome(tmp_path, engine, "--search", 0)
    after, inside = sorted(outcome.findings, key=lambda each: each.line)
    assert ([each.function for each in after.stack], inside.stack) == (["sigscope_kernel"], [])


@pytest.mark.parametrize("engine", ["taint", "trace"])
def test_a_tail_call_into_the_c_library_has_its_line(engine, tmp_path):
    body = "memset(output, 0, *(volatile uint8_t *)secret & 31); /* LEAK: address */"
    folder = kernel(tmp_path, body)
    findings = kernel_outcome(folder, engine, "--runs", 8, cflags=["-fno-builtin"]).findings
    assert {each.line for each in findings} == {each[1] for each in planted(folder / "kernel.c")}
    assert engine == "trace" or findings[0].witness.rival
