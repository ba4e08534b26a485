#include "sides.h"
#include "decode.h"

#define BITS SGS_BITS

/* Any other choice is the ITSTATE of the next instruction: its condition, and a mask that is never
 * 0. See A7.3 of the ARMv7-M manual. */
enum { BRANCH = 0xf0 };
enum { V = 1, C = 2, Z = 4, N = 8, FLAGS_SHIFT = 28 };

uint8_t sgs_choices[(SGS_FLASH_END - SGS_FLASH) / 2];

void sgs_sides_learn(uint32_t address) {
    if (sgs_aim_of_branch(address)) {
        sgs_choices[(address - SGS_FLASH) / 2] = BRANCH;
    } else if (sgs_guest_core()->set == SGS_THUMB && sgs_it_length(address)) {
        for (unsigned state = *sgs_guest_pointer(address); BITS(state, 3, 0);
             state = (state & 0xe0) | BITS(state << 1, 4, 0)) {
            sgs_choices[(address - SGS_FLASH) / 2] = (uint8_t)state;
            address += sgs_thumb_size(address);
        }
    }
}

/* Of eq, cs, mi, vs, hi, ge, gt and al. Each odd condition is the opposite of the one before. */
static bool holds(unsigned pair, unsigned flags) {
    const bool n = flags & N, z = flags & Z, c = flags & C, v = flags & V;
    const bool outcomes[] = {z, c, n, v, c && !z, n == v, !z && n == v, true};
    return outcomes[pair];
}

/* With the fewest changes that give the condition its other outcome. */
static unsigned reversed(unsigned pair, unsigned flags) {
    static const unsigned changes[] = {C, N, Z, V, C | Z, N | Z};
    for (size_t i = 0; i < sizeof changes / sizeof *changes; i++) {
        if (holds(pair, flags ^ changes[i]) != holds(pair, flags)) {
            return flags ^ changes[i];
        }
    }
    return flags;
}

bool sgs_take_other_side(uint32_t address, uint32_t end, bool has_jumped) {
    const unsigned state = sgs_choices[(address - SGS_FLASH) / 2];
    if (state == BRANCH) {
        return sgs_guest_divert(has_jumped ? end : sgs_aim_of_branch(address));
    }
    /* What has been skipped since `end` has had no effect, so the block can go on from there. */
    uc_engine *engine = sgs_guest_engine();
    uint32_t status = (uint32_t)sgs_guest_register(engine, UC_ARM_REG_CPSR);
    const uint32_t flags = reversed(BITS(state, 7, 5), status >> FLAGS_SHIFT);
    status = BITS(status, FLAGS_SHIFT - 1, 0) & ~SGS_IT_BITS;
    status |= flags << FLAGS_SHIFT | BITS(state, 1, 0) << 25 | BITS(state, 7, 2) << 10;
    uc_reg_write(engine, UC_ARM_REG_CPSR, &(uint64_t){status});
    return sgs_guest_divert(end);
}
