#include "convention.h"

#include <stdio.h>

/* Bit i stands for LOST_NAMES[i]. sgs_guarded_call() sets them. */
__attribute__((used, visibility("hidden"))) uint32_t sgs_lost;

#if defined(__x86_64__)

static const char *const LOST_NAMES[] = {"rbx",
                                         "r12",
                                         "r13",
                                         "r14",
                                         "r15",
                                         "rbp",
                                         "rsp",
                                         "the direction flag",
                                         "the floating-point mode"};

/* The markers are immediates, so that no cache miss falls on a long call and not on an empty one.
 * rbp holds the stack pointer. If the two differ, a marker on the stack tells which is right. The
 * flags are pushed after a comparison, which leaves none that depends on a secret. */
__asm__(".pushsection .text\n"
        ".macro sgs_each_marker action\n"
        "    \\action rbx, -0x5a17c301, 1\n"
        "    \\action r12, -0x4b28d402, 2\n"
        "    \\action r13, -0x3c39e503, 4\n"
        "    \\action r14, -0x2d4af604, 8\n"
        "    \\action r15, -0x1e5b0705, 16\n"
        ".endm\n"
        ".macro sgs_mark name, marker, bit\n"
        "    push %\\name\n"
        "    .cfi_adjust_cfa_offset 8\n"
        "    .cfi_rel_offset %\\name, 0\n"
        "    mov $\\marker, %\\name\n"
        ".endm\n"
        ".macro sgs_test name, marker, bit\n"
        "    cmp $\\marker, %\\name\n"
        "    jne 2f\n"
        ".endm\n"
        ".macro sgs_blame name, marker, bit\n"
        "    cmp $\\marker, %\\name\n"
        "    je 3f\n"
        "    orl $\\bit, sgs_lost(%rip)\n"
        "3:\n"
        ".endm\n"
        ".p2align 6\n"
        ".globl sgs_guarded_call\n"
        ".type sgs_guarded_call, @function\n"
        "sgs_guarded_call:\n"
        "    .cfi_startproc\n"
        "    push %rbp\n"
        "    .cfi_adjust_cfa_offset 8\n"
        "    .cfi_rel_offset %rbp, 0\n"
        "    sgs_each_marker sgs_mark\n"
        "    push %rbx\n"
        "    .cfi_adjust_cfa_offset 8\n"
        "    mov %rsp, %rbp\n"
        "    call *%rdx\n"
        "    sgs_each_marker sgs_test\n"
        "    cmp %rsp, %rbp\n"
        "    jne 2f\n"
        "1:  cmp %rsp, %rsp\n"
        "    pushfq\n"
        "    pop %rcx\n"
        "    test $0x400, %ecx\n"
        "    jnz 5f\n"
        "    pop %rcx\n"
        "    .irp name, r15, r14, r13, r12, rbx, rbp\n"
        "    pop %\\name\n"
        "    .endr\n"
        "    ret\n"
        "2:  sgs_each_marker sgs_blame\n"
        "    cmp %rsp, %rbp\n"
        "    je 1b\n"
        "    cmpq $-0x5a17c301, (%rsp)\n"
        "    jne 4f\n"
        "    orl $32, sgs_lost(%rip)\n"
        "    jmp 1b\n"
        "4:  orl $64, sgs_lost(%rip)\n"
        "    mov %rbp, %rsp\n"
        "    jmp 1b\n"
        "5:  cld\n"
        "    orl $128, sgs_lost(%rip)\n"
        "    jmp 1b\n"
        "    .cfi_endproc\n"
        ".size sgs_guarded_call, . - sgs_guarded_call\n"
        ".popsection\n");

/* The x87 control word, above MXCSR without its six flags of past exceptions. */
static uint64_t float_mode(void) {
    uint32_t vector;
    uint16_t x87;
    __asm__ volatile("stmxcsr %0; fnstcw %1" : "=m"(vector), "=m"(x87));
    return (uint64_t)x87 << 32 | (vector & ~0x3fU);
}

static void set_float_mode(uint64_t mode) {
    const uint32_t vector = (uint32_t)mode;
    const uint16_t x87 = (uint16_t)(mode >> 32);
    __asm__ volatile("ldmxcsr %0; fnclex; fldcw %1" : : "m"(vector), "m"(x87));
}

#elif defined(__aarch64__)

static const char *const LOST_NAMES[] = {
    "x19", "x20", "x21", "x22", "x23", "x24", "x25",
    "x26", "x27", "x28", "d8",  "d9",  "d10", "d11",
    "d12", "d13", "d14", "d15", "x29", "sp",  "the floating-point mode"};

/* x29 holds the stack pointer. If the two differ, a marker on the stack tells which is right. */
__asm__(".pushsection .text\n"
        ".macro sgs_each_marker action\n"
        "    .set sgs_index, 0\n"
        "    .irp number, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28\n"
        "    \\action x\\number, mov\n"
        "    .set sgs_index, sgs_index + 1\n"
        "    .endr\n"
        "    .irp number, 8, 9, 10, 11, 12, 13, 14, 15\n"
        "    \\action d\\number, fmov\n"
        "    .set sgs_index, sgs_index + 1\n"
        "    .endr\n"
        ".endm\n"
        ".macro sgs_mark name, move\n"
        "    str \\name, [sp, 32 + 8 * sgs_index]\n"
        "    movn x9, 0x5a00 + sgs_index, lsl 16\n"
        "    \\move \\name, x9\n"
        ".endm\n"
        ".macro sgs_restore name, move\n"
        "    \\move x10, \\name\n"
        "    movn x9, 0x5a00 + sgs_index, lsl 16\n"
        "    cmp x9, x10\n"
        "    cset w9, ne\n"
        "    orr w11, w11, w9, lsl #sgs_index\n"
        "    ldr \\name, [sp, 32 + 8 * sgs_index]\n"
        ".endm\n"
        ".p2align 6\n"
        ".globl sgs_guarded_call\n"
        ".type sgs_guarded_call, %function\n"
        "sgs_guarded_call:\n"
        "    .cfi_startproc\n"
        "    stp x29, x30, [sp, -176]!\n"
        "    .cfi_def_cfa_offset 176\n"
        "    .cfi_offset x29, -176\n"
        "    .cfi_offset x30, -168\n"
        "    mov x29, sp\n"
        "    str x29, [sp, 16]\n"
        "    sgs_each_marker sgs_mark\n"
        "    blr x2\n"
        "    mov w11, 0\n"
        "    mov x10, sp\n"
        "    cmp x10, x29\n"
        "    b.eq 1f\n"
        "    mov w11, 1 << 18\n"
        "    ldr x9, [sp, 16]\n"
        "    cmp x9, x10\n"
        "    b.eq 1f\n"
        "    mov w11, 1 << 19\n"
        "    mov sp, x29\n"
        "1:  sgs_each_marker sgs_restore\n"
        "    cbz w11, 2f\n"
        "    adrp x9, sgs_lost\n"
        "    ldr w10, [x9, :lo12:sgs_lost]\n"
        "    orr w10, w10, w11\n"
        "    str w10, [x9, :lo12:sgs_lost]\n"
        "2:  ldp x29, x30, [sp], 176\n"
        "    ret\n"
        "    .cfi_endproc\n"
        ".size sgs_guarded_call, . - sgs_guarded_call\n"
        ".popsection\n");

static uint64_t float_mode(void) {
    uint64_t mode;
    __asm__ volatile("mrs %0, fpcr" : "=r"(mode));
    return mode;
}

static void set_float_mode(uint64_t mode) {
    __asm__ volatile("msr fpcr, %0" : : "r"(mode));
}

#else
#error "the runner supports x86-64 and aarch64"
#endif

enum { NAME_COUNT = sizeof LOST_NAMES / sizeof *LOST_NAMES, FLOAT_MODE = NAME_COUNT - 1 };

static uint64_t kept_float_mode;

void sgs_convention_start(void) {
    kept_float_mode = float_mode();
}

uint64_t sgs_kept_float_mode(void) {
    return kept_float_mode;
}

const char *sgs_convention_breach(void) {
    static char words[256];
    if (float_mode() != kept_float_mode) {
        set_float_mode(kept_float_mode);
        sgs_lost |= 1U << FLOAT_MODE;
    }
    if (!sgs_lost) {
        return NULL;
    }
    int length = sprintf(words, "it breaks the calling convention: it did not preserve");
    for (size_t i = 0; i < NAME_COUNT; i++) {
        if (sgs_lost >> i & 1) {
            length += sprintf(words + length, " %s,", LOST_NAMES[i]);
        }
    }
    words[length - 1] = '\0';
    sgs_lost = 0;
    return words;
}
