#define _GNU_SOURCE
#include "served.h"
#include "disguise.h"
#include "follow.h"
#include "machine.h"
#include "random.h"
#include "runner.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <unistd.h>

/* NOLINTBEGIN(performance-no-int-to-ptr): the target's registers hold addresses. */

enum { STATUS_FLAGS = 0x8d5, FIRST_OF_GLIBC = 32, LAST_OF_GLIBC = 33 };
/* /dev/random and /dev/urandom, in the kernel's devices.txt. */
enum { MEMORY_DEVICES = 1, RANDOM_DEVICE = 8, URANDOM_DEVICE = 9 };

bool sgs_is_loading;

bool sgs_is_served(const uint8_t *instruction) {
    if (sgs_asks_cpu(instruction) || (instruction[0] == 0x0f && instruction[1] == 0x05)) {
        return true;
    }
    instruction += instruction[0] == 0x66;
    instruction += (instruction[0] & 0xf0) == 0x40;
    return instruction[0] == 0x0f && instruction[1] == 0xc7 && instruction[2] >= 0xf0;
}

static void draw_into_register(const ZydisDecodedOperand *operand) {
    uint64_t *value = &SGS_PARKED(sgs_whole(operand->reg.value));
    if (operand->size == 32) {
        *value = 0;
        sgs_follower_wrote(value, sizeof *value);
    }
    randombytes((uint8_t *)value, operand->size / 8U);
    sgs_machine->flags = (sgs_machine->flags & ~(uint64_t)STATUS_FLAGS) | ZYDIS_CPUFLAG_CF;
    sgs_follower_wrote(&sgs_machine->flags, sizeof sgs_machine->flags);
}

uint64_t *sgs_system_argument(int position) {
    static const ZydisRegister IN_ORDER[] = {ZYDIS_REGISTER_RDI, ZYDIS_REGISTER_RSI,
                                             ZYDIS_REGISTER_RDX, ZYDIS_REGISTER_R10,
                                             ZYDIS_REGISTER_R8,  ZYDIS_REGISTER_R9};
    return &SGS_PARKED(IN_ORDER[position]);
}

void sgs_make_system_call(void) {
    const long result = syscall((long)SGS_TARGET(RAX), SGS_TARGET(RDI), SGS_TARGET(RSI),
                                SGS_TARGET(RDX), SGS_TARGET(R10), SGS_TARGET(R8), SGS_TARGET(R9));
    SGS_TARGET(RAX) = (uint64_t)(result == -1 ? -errno : result);
}

static bool is_random_device(int descriptor) {
    struct stat file;
    return fstat(descriptor, &file) == 0 && S_ISCHR(file.st_mode) &&
           major(file.st_rdev) == MEMORY_DEVICES &&
           (minor(file.st_rdev) == RANDOM_DEVICE || minor(file.st_rdev) == URANDOM_DEVICE);
}

static bool holds_copied_code(uint64_t start, uint64_t size) {
    const sgs_block *block;
    for (size_t i = 0; (block = sgs_block_number(i)) != NULL; i++) {
        if ((uintptr_t)block->address - start < size) {
            return true;
        }
    }
    return false;
}

/* A copy of code that has changed would be stale, and a handler would run outside the cache. */
static void refuse_what_escapes(uint64_t number) {
    const bool is_executable =
        (number == SYS_mmap || number == SYS_mprotect) && SGS_TARGET(RDX) & PROT_EXEC;
    const bool is_from_file =
        number == SYS_mmap && !(SGS_TARGET(R10) & MAP_ANONYMOUS) && !(SGS_TARGET(RDX) & PROT_WRITE);
    if (is_executable && !is_from_file && !sgs_is_loading) {
        sgs_refuse("makes code as it runs");
    }
    if (number == SYS_munmap && !sgs_is_loading &&
        holds_copied_code(SGS_TARGET(RDI), SGS_TARGET(RSI))) {
        sgs_refuse("unloads code as it runs");
    }
    const bool is_glibcs = SGS_TARGET(RDI) == FIRST_OF_GLIBC || SGS_TARGET(RDI) == LAST_OF_GLIBC;
    /* 0 and 1 are SIG_DFL and SIG_IGN. */
    if (number == SYS_rt_sigaction && !is_glibcs && SGS_TARGET(RSI) &&
        *(const uint64_t *)SGS_TARGET(RSI) > 1) {
        sgs_refuse("sets a signal handler");
    }
}

static void serve_system_call(void) {
    const uint64_t number = SGS_TARGET(RAX);
    const bool draws =
        number == SYS_getrandom || (number == SYS_read && is_random_device((int)SGS_TARGET(RDI)));
    refuse_what_escapes(number);
    sgs_follower_wrote(&SGS_TARGET(RAX), sizeof(uint64_t));
    sgs_follower_wrote(&SGS_TARGET(RCX), sizeof(uint64_t));
    sgs_follower_wrote(&SGS_TARGET(R11), sizeof(uint64_t));
    if (draws) {
        const int buffer = number == SYS_read;
        SGS_TARGET(RAX) = *sgs_system_argument(buffer + 1);
        randombytes((uint8_t *)*sgs_system_argument(buffer), SGS_TARGET(RAX));
    } else {
        sgs_follower_system_call();
    }
}

bool sgs_serve(const uint8_t *instruction) {
    if (sgs_asks_cpu(instruction)) {
        sgs_answer_for_cpu(instruction);
        return false;
    }
    sgs_instruction decoded;
    sgs_decode(&decoded, instruction);
    sgs_machine->next = instruction + decoded.is.length;
    if (decoded.is.mnemonic == ZYDIS_MNEMONIC_SYSCALL) {
        serve_system_call();
    } else {
        draw_into_register(&decoded.operands[0]);
    }
    return decoded.is.mnemonic == ZYDIS_MNEMONIC_SYSCALL;
}

/* NOLINTEND(performance-no-int-to-ptr) */
