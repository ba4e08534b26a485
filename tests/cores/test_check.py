"""What `check` finds on emulated cores: each planted fault has a sound twin."""

import re

import pytest

from cores_support import CORES, by_function, functions, on, thumb
from support import need_tool, results_of

M4 = "cortex-m4"
M4_BY_DEFAULT = [pytest.param(core, marks=[] if core == M4 else pytest.mark.slow) for core in CORES]


def assembly(core, **bodies):
    text = thumb(**bodies)
    return text if "cortex" in core else text.replace(".syntax unified\n.thumb\n", "")


def details(folder, core, check, *more, status=1):
    """Of each function, or None for a pass."""
    rows = results_of("check", folder, *on(core), "--only", check, *more, status=status).checks
    assert {row.verdict for row in rows} <= {"pass", "fail"}
    found = by_function(rows)
    return {name: row.detail if row.verdict == "fail" else None for name, row in found.items()}


# What loses some registers, their names, and what uses them rightly.
CLOBBERS = {
    M4: (
        "movs r4, #0; mov r11, r0; vmov s16, r0; vmov s31, r0; push {r0, r1}; bx lr",
        "r4, r11, s16, s31, sp",
        "push {r4, lr}; vpush {s16}; movs r4, #0; vmov s16, r0; vmov s15, r0; vpop {s16};"
        "pop {r4, pc}",
    ),
    "cortex-m0": ("movs r7, #0; mov r8, r0; bx lr", "r7, r8", "mov r12, r0; bx lr"),
    "rv32": (
        "li s0, 0; li s11, 0; li tp, 0; addi sp, sp, -16; ret",
        "s0, s11, tp, sp",
        "mv t6, s0; li s0, 0; mv s0, t6; ret",
    ),
    "aarch64": (
        "mov w19, w19; mov x29, 0; movi v8.16b, 0; movi v15.16b, 0; sub sp, sp, 16; ret",
        "x19, x29, d8, d15, sp",
        "mov x18, 0; mov v8.d[1], xzr; movi v16.16b, 0; ret",
    ),
}


@pytest.mark.parametrize("core", CORES)
def test_each_lost_register_is_named(core, tmp_path):
    careless, lost, careful = CLOBBERS[core]
    source = assembly(core, careless=careless, careful=careful)
    # So many arguments that sigscope's entry saves registers of its own.
    arguments = ["public[16]", *range(9)]
    folder = functions(tmp_path, "f.S", source, {"careless": arguments, "careful": arguments})
    found = details(folder, core, "calling-convention")
    assert found["careless"].endswith(f"careless did not preserve {lost}")
    assert found["careful"] is None


def test_bench_measures_code_that_loses_a_register_as_pqm4s_ml_kem_does(tmp_path):
    folder = functions(tmp_path, "f.S", thumb(f="vmov s16, r1; bx lr"), {"f": []})
    (row,) = results_of("bench", folder, *on(M4), "--runs", 1).benchmarks
    assert row.events["instructions"].mean == 2


def with_assembly(tmp_path, source, routines, tables):
    folder = functions(tmp_path, "f.c", source, tables)
    (folder / "routines.S").write_text(routines)
    manifest = folder / "sigscope.toml"
    manifest.write_text(manifest.read_text().replace('"f.c"', '"f.c", "routines.S"'))
    return folder


CALLERS = """
void careless(void), careful(void), rounds_up(void);
void hides(void) { __asm__ volatile("" : : : "r8"); careless(); __asm__ volatile(""); }
void keeps_mode(void) { rounds_up(); }
void sound(void) {
    careful();
    __asm__ volatile("bl private" : : : "r8", "lr");
}
"""


def test_assembly_is_held_to_the_convention_though_its_caller_hides_the_loss(tmp_path):
    routines = thumb(
        careless="mov r8, r0; bx lr",
        careful="push {r8, lr}; bl private; pop {r8, pc}",
        private="mov r8, r0; bx lr",
        rounds_up="mov r0, #0x400000; vmsr fpscr, r0; bx lr",
    )
    tables = {"hides": [], "keeps_mode": [], "sound": []}
    found = details(with_assembly(tmp_path, CALLERS, routines, tables), M4, "calling-convention")
    assert found["hides"].endswith("careless did not preserve r8")
    assert found["keeps_mode"].endswith("did not preserve the floating-point mode")
    assert found["sound"] is None


OVERRUNS = """#include <stdlib.h>
#include <string.h>
void store(char *bytes, long at);
char table[13];
void on_stack(int more) { _Alignas(8) char bytes[13]; store(bytes, 12 + more); }
void before(int more) { _Alignas(8) char bytes[13]; store(bytes, -more); }
void of_any_length(int more) { char bytes[13 - more]; store(bytes, 12); }
void in_static(int more) { store(table, 12 + more); }
void on_heap(int more) { char *block = malloc(13); store(block, 12 + more); free(block); }
void copies(int more) { char bytes[16] = {0}; memcpy(bytes, table, 13 + more); store(bytes, 0); }
int shifts(int more) { return 1L << (8 * sizeof(long) - 2 + 2 * more) > 4; }
void sound(int zero) {
    char text[] = "hello";
    store(text, strlen(text));
    on_stack(zero), before(zero), of_any_length(zero), in_static(zero), on_heap(zero);
    copies(zero), shifts(zero);
}
"""
STORES = {
    "rv32": "add a0, a0, a1; sb zero, 0(a0); ret",
    "aarch64": "strb wzr, [x0, x1]; ret",
}
FOUND = {
    "on_stack": r"write of size 1 went outside a buffer on the stack, at .*routines.S:\d+$",
    "before": "outside a buffer on the stack",
    "of_any_length": "outside a buffer on the stack",
    "in_static": "outside a static buffer",
    "on_heap": "outside a heap block",
    "copies": r"read of size 1 went outside a static buffer, at .*f\.c:10$",
    "shifts": r"UBSan found a shift that is too far.*f\.c:11$",
}


@pytest.mark.slow
@pytest.mark.parametrize("cc", ["gcc", "clang-19"])
@pytest.mark.parametrize("core", CORES)
def test_one_byte_too_far_is_a_memory_error_in_assembly_too(core, cc, tmp_path):
    need_tool(cc)
    routines = assembly(core, store=STORES.get(core, "movs r2, #0; strb r2, [r0, r1]; bx lr"))
    tables = {name: [1] for name in FOUND} | {"sound": [0]}
    folder = with_assembly(tmp_path, OVERRUNS, routines, tables)
    found = details(folder, core, "memory-errors", "--cc", cc, "--runs", 1)
    assert found.pop("sound") is None
    assert {
        name: text for name, text in found.items() if not re.search(FOUND[name], text or "")
    } == {}


@pytest.mark.parametrize("core", M4_BY_DEFAULT)
def test_a_scheme_that_overruns_an_array_of_its_own_fails(core, toy):
    work = "char part[13]; volatile size_t size = {}; memcpy(part, sk, size); sm[0] = part[1];"
    fits, overruns = (toy(f"of-{size}", sign=work.format(size)) for size in (13, 14))
    only = ("--only", "memory-errors", "--runs", 1, "--budget", 0.1)
    rows = results_of("check", fits, overruns, *on(core), *only, status=1).checks
    assert [row.verdict for row in rows] == ["pass", "fail"]
    assert re.search(r"write of size 1 went outside a buffer on the stack.*toy\.c", rows[1].detail)


ALIGNED = """
typedef struct { _Alignas(32) char bytes[13]; } wide;
__attribute__((noinline)) void store(volatile char *bytes, int at) { bytes[at] = 0; }
void local(int at) { wide pair[2]; store(pair[1].bytes, at); }
void lasting(int at) { static wide one; wide *volatile to = &one; store(to->bytes, at); }
"""


@pytest.mark.parametrize("core", M4_BY_DEFAULT)
def test_memory_errors_is_no_pass_where_gcc_leaves_an_aligned_array_bare(core, tmp_path):
    folder = functions(tmp_path, "f.c", ALIGNED, {"local": [0], "lasting": [0]})
    only = ("--only", "memory-errors", "--runs", 1)
    rows = by_function(results_of("check", folder, *on(core), *only, status=3).checks)
    assert (rows["local"].verdict, rows["lasting"].verdict) == ("not-run", "pass")
    assert "no redzones to `pair` in local" in rows["local"].detail


@pytest.mark.slow
@pytest.mark.parametrize("core", CORES)
def test_clang_guards_an_aligned_array(core, tmp_path):
    folder = functions(tmp_path, "f.c", ALIGNED, {"local": [32]})
    found = details(folder, core, "memory-errors", "--cc", need_tool("clang-19"), "--runs", 1)
    assert "outside a buffer on the stack" in found["local"]


@pytest.mark.slow
def test_memory_errors_is_no_pass_where_only_the_heap_has_redzones(tmp_path):
    start = "push {r4, lr}; movs r0, #13; bl malloc;"
    bodies = {f"at_{at}": f"{start} strb r0, [r0, #{at}]; pop {{r4, pc}}" for at in (12, 13)}
    folder = functions(tmp_path, "f.S", thumb(**bodies), {name: [] for name in bodies})
    only = ("--only", "memory-errors", "--runs", 1)
    rows = by_function(results_of("check", folder, *on(M4), *only, status=1).checks)
    assert (rows["at_12"].verdict, rows["at_13"].verdict) == ("not-run", "fail")
    assert rows["at_12"].detail.startswith("only the heap has redzones")


@pytest.mark.parametrize("core", M4_BY_DEFAULT)
def test_one_byte_past_the_callers_buffer_is_a_fault(core, tmp_path):
    source = "void fill(volatile char *out, int size) { while (size--) out[size] = 1; }"
    tables = {"fits": ["out[13]", 13], "overruns": ["out[13]", 14]}
    same = dict.fromkeys(tables, 'function = "fill"')
    found = details(functions(tmp_path, "f.c", source, tables, **same), core, "guard-pages")
    assert found["fits"] is None
    assert "outside a buffer" in found["overruns"]


def test_a_leak_fails_and_shared_scratch_space_warns(toy):
    work = "{0} volatile char key[16]; for (int i = 0; i < 16; i++) key[i] = sk[i];"
    work += "for (int i = 0; i < 16; i++) if (key[i] != (char)sk[i]) return -1;"
    work += "void *volatile block = malloc(24); {1}"
    careless = toy("careless", sign=work.format("static", ""))
    careful = toy("careful", sign=work.format("", "free(block);"))
    only = ("--only", "heap-growth", "--only", "threads")
    rows = results_of("check", careless, careful, *on("rv32"), *only, status=1).checks
    assert {(row.target, row.name): row.verdict for row in rows} == {
        ("careless", "heap-growth"): "fail",
        ("careless", "threads"): "warning",
        ("careful", "heap-growth"): "pass",
        ("careful", "threads"): "pass",
    }
    assert any("leaks about 24 bytes" in (row.detail or "") for row in rows)
