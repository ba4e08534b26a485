#include "machine.h"
#include "convention.h"
#include "runner.h"
#include "xsave.h"

#include <cpuid.h>
#include <string.h>

/* x87, SSE, AVX and AVX-512: all that the runner's own code may change. */
enum { XSAVE_PARTS = 0xe7, XSAVE_BYTES = 576 };

static const ZydisRegister CALLEE_SAVED[] = {ZYDIS_REGISTER_RBX, ZYDIS_REGISTER_RBP,
                                             ZYDIS_REGISTER_R12, ZYDIS_REGISTER_R13,
                                             ZYDIS_REGISTER_R14, ZYDIS_REGISTER_R15};
enum { CALLEE_SAVED_COUNT = sizeof CALLEE_SAVED / sizeof *CALLEE_SAVED };

sgs_machine_state *sgs_machine;
static const uint8_t *enter, *leave;

void sgs_put_park(ZydisRegister name) {
    SGS_PUT(MOV, SGS_VARIABLE(SGS_PARKED(name)), sgs_register(name));
}

void sgs_put_unpark(ZydisRegister name) {
    SGS_PUT(MOV, sgs_register(name), SGS_VARIABLE(SGS_PARKED(name)));
}

void sgs_put_leave(void) {
    sgs_put_jump(leave);
}

static void put_vector_move(ZydisMnemonic mnemonic) {
    SGS_PUT(MOV, SGS_REG(EAX), sgs_number(XSAVE_PARTS));
    SGS_PUT(MOV, SGS_REG(EDX), sgs_number(0));
    sgs_put(mnemonic, SGS_OPERANDS(sgs_memory(ZYDIS_REGISTER_NONE, (intptr_t)sgs_machine->vectors,
                                              XSAVE_BYTES)));
}

static void write_enter(void) {
    enter = sgs_here();
    for (size_t i = 0; i < CALLEE_SAVED_COUNT; i++) {
        SGS_PUT(PUSH, sgs_register(CALLEE_SAVED[i]));
    }
    SGS_PUT(MOV, SGS_VARIABLE(sgs_machine->runner_stack), SGS_REG(RSP));
    put_vector_move(ZYDIS_MNEMONIC_XRSTOR64);
    SGS_PUT(PUSH, SGS_VARIABLE(sgs_machine->flags));
    SGS_PUT(POPFQ, {0});
    for (ZydisRegister name = ZYDIS_REGISTER_RAX; name <= ZYDIS_REGISTER_R15; name++) {
        sgs_put_unpark(name);
    }
    SGS_PUT(JMP, SGS_VARIABLE(sgs_machine->entry));
}

static void write_leave(void) {
    leave = sgs_here();
    SGS_PUT(MOV, SGS_VARIABLE(sgs_machine->next), SGS_REG(RAX));
    for (ZydisRegister name = ZYDIS_REGISTER_RDX; name <= ZYDIS_REGISTER_R15; name++) {
        sgs_put_park(name);
    }
    SGS_PUT(MOV, SGS_REG(RSP), SGS_VARIABLE(sgs_machine->runner_stack));
    SGS_PUT(PUSHFQ, {0});
    SGS_PUT(POP, SGS_VARIABLE(sgs_machine->flags));
    SGS_PUT(CLD, {0});
    put_vector_move(ZYDIS_MNEMONIC_XSAVE64);
    for (size_t i = CALLEE_SAVED_COUNT; i-- > 0;) {
        SGS_PUT(POP, sgs_register(CALLEE_SAVED[i]));
    }
    SGS_PUT(RET, {0});
}

void sgs_machine_empty_buckets(void) {
    for (size_t i = 0; i < SGS_BUCKETS; i++) {
        sgs_machine->buckets[i] = leave;
    }
}

void sgs_machine_open(void) {
    unsigned eax, ebx, ecx, edx;
    if (!__get_cpuid(1, &eax, &ebx, &ecx, &edx) || !(ecx & bit_OSXSAVE)) {
        sgs_fail("the code cache needs a CPU with xsave");
    }
    sgs_assembler_open();
    sgs_machine = sgs_low_pages(sizeof *sgs_machine, 0);
    write_enter();
    write_leave();
    sgs_machine_empty_buckets();
}

void sgs_machine_reset(void) {
    const uint32_t mxcsr = (uint32_t)sgs_kept_float_mode();
    const uint16_t x87_control = (uint16_t)(sgs_kept_float_mode() >> 32);
    memset(sgs_machine, 0, offsetof(sgs_machine_state, next));
    memcpy(sgs_machine->vectors + SGS_MXCSR_AT, &mxcsr, sizeof mxcsr);
    memcpy(sgs_machine->vectors, &x87_control, sizeof x87_control);
    /* Without this, xrstor gives the x87 its defaults. */
    sgs_machine->vectors[SGS_XSAVE_HEADER_AT] = 1 << SGS_X87_PART;
}

void sgs_machine_run(const uint8_t *code) {
    sgs_machine->entry = code;
    ((void (*)(void))enter)();
}
