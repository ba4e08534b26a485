#define _GNU_SOURCE
#include "disguise.h"
#include "follow.h"
#include "machine.h"
#include "runner.h"

#include <cpuid.h>
#include <dlfcn.h>

/* The first register of STATE_LEAF has the bits of XCR0. */
enum { ANY_SUBLEAF = 0xff, STATE_LEAF = 0xd, CPUID_OPCODE = 0xa2 };

/* As in glibc's <bits/platform/x86.h>. */
typedef struct {
    uint32_t present[4], active[4];
} glibc_leaf;
typedef const glibc_leaf *glibc_query(unsigned index);
static const uint32_t LEAVES_OF_GLIBC[][2] = {
    {1, 0}, {7, 0}, {0x80000001, 0}, {STATE_LEAF, 1}, {0x80000007, 0}, {0x80000008, 0}, {7, 1}};
enum { GLIBC_LEAVES = sizeof LEAVES_OF_GLIBC / sizeof *LEAVES_OF_GLIBC };

bool sgs_has_asked_cpu;

/* NULL before glibc 2.33. */
static glibc_query *query_of_glibc(void) {
    static glibc_query *query;
    static bool is_known;
    if (!is_known) {
        query = dlsym(RTLD_NEXT, "__x86_get_cpuid_feature_leaf");
        is_known = true;
    }
    return query;
}

bool sgs_asks_cpu(const uint8_t *instruction) {
    const bool asks =
        instruction[0] == 0x0f &&
        (instruction[1] == CPUID_OPCODE || (instruction[1] == 0x01 && instruction[2] == 0xd0));
    return asks || instruction == (const uint8_t *)query_of_glibc();
}

static void disguise(uint32_t leaf, uint32_t subleaf, uint32_t answer[4]) {
    const char *text;
    for (size_t i = 0; (text = sgs_option("disguise", i)) != NULL; i++) {
        const uint64_t its_leaf = sgs_next_number(&text), its_subleaf = sgs_next_number(&text);
        const uint64_t which = sgs_next_number(&text) % 4;
        if (its_leaf == leaf && (its_subleaf == subleaf || its_subleaf == ANY_SUBLEAF)) {
            answer[which] &= ~(uint32_t)sgs_next_number(&text);
            answer[which] |= (uint32_t)sgs_next_number(&text);
        }
    }
}

static void answer_cpuid(void) {
    const uint32_t leaf = (uint32_t)SGS_TARGET(RAX), subleaf = (uint32_t)SGS_TARGET(RCX);
    uint32_t answer[4];
    __cpuid_count(leaf, subleaf, answer[0], answer[1], answer[2], answer[3]);
    disguise(leaf, subleaf, answer);
    SGS_TARGET(RAX) = answer[0], SGS_TARGET(RBX) = answer[1];
    SGS_TARGET(RCX) = answer[2], SGS_TARGET(RDX) = answer[3];
    sgs_follower_wrote(&SGS_TARGET(RAX), 4 * sizeof(uint64_t));
    sgs_machine->next += 2;
}

static void answer_xgetbv(void) {
    uint32_t answer[4] = {0};
    __asm__ volatile("xgetbv" : "=a"(answer[0]), "=d"(answer[3]) : "c"(SGS_TARGET(RCX)));
    disguise(STATE_LEAF, 0, answer);
    SGS_TARGET(RAX) = answer[0], SGS_TARGET(RDX) = answer[3];
    sgs_follower_wrote(&SGS_TARGET(RAX), sizeof(uint64_t));
    sgs_follower_wrote(&SGS_TARGET(RDX), sizeof(uint64_t));
    sgs_machine->next += 3;
}

static const glibc_leaf *leaf_of_glibc(unsigned index) {
    static glibc_leaf copies[GLIBC_LEAVES];
    const glibc_leaf *real = query_of_glibc()(index);
    if (index >= GLIBC_LEAVES) {
        return real;
    }
    copies[index] = *real;
    disguise(LEAVES_OF_GLIBC[index][0], LEAVES_OF_GLIBC[index][1], copies[index].present);
    for (size_t i = 0; i < 4; i++) {
        copies[index].active[i] &= copies[index].present[i];
    }
    return &copies[index];
}

void sgs_answer_for_cpu(const uint8_t *instruction) {
    sgs_has_asked_cpu = true;
    if (instruction == (const uint8_t *)query_of_glibc()) {
        sgs_follow_return((uintptr_t)leaf_of_glibc((unsigned)SGS_TARGET(RDI)));
    } else if (instruction[1] == CPUID_OPCODE) {
        answer_cpuid();
    } else {
        answer_xgetbv();
    }
}
