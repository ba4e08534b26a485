/* Runs the rules that sigscope/platforms/emulator/tracking makes, one for each instruction.
 *
 * A rule is a list of steps on slots of 64 bits. Some slots are the shadows of registers, with a 1
 * for each secret bit, and the others are scratch. It runs just before its instruction does.
 */
#ifndef SGS_REPLAY_H
#define SGS_REPLAY_H

#include "emulator.h"

/* A step sets slot `to` from slot `a` and a second operand, which is slot `b` | `number`. */
typedef enum {
    SGS_END,
    SGS_OR,
    SGS_AND,
    SGS_XOR,
    SGS_ADD,
    SGS_SUB,
    SGS_SHL,
    SGS_SHR,
    SGS_SAR,
    SGS_ANY,       /* `number` if a has any bit, and else 0 */
    SGS_UPWARDS,   /* the bits of `number`, from the lowest bit of a upwards */
    SGS_VALUE,     /* of the register that Unicorn calls `number` */
    SGS_LOAD,      /* the shadow of `size` bytes at a + `number` */
    SGS_STORE,     /* sets that to slot b */
    SGS_CHECK,     /* tells the listener, if a has any bit; `number` is what it steers */
    SGS_CALL,      /* tells the listener */
    SGS_UNCOVERED, /* tells the listener; `number` holds the letters of a mnemonic */
    SGS_SELECT,    /* tells the listener of a choice without a branch: see below */
} sgs_step_code;

/* In SGS_SELECT, a is the shadow of the condition, and `size` is one of these. */
enum {
    /* In an IT block. Register `to`, if any, is 0 whenever the block is skipped. */
    SGS_BY_SKIPPING,
    /* `number` is the condition. Register `to`, if any, gets a sum with a carry. */
    SGS_BY_FLAGS,
    /* The outcome is the bit `number` of register `to`. */
    SGS_BY_RESULT,
    /* The outcomes are in vector `to`, whose halves slots a and b shadow. The low half of `number`
     * counts its bytes, and the high half its lanes. */
    SGS_BY_LANES,
    /* It leaves the bits `number` of the source `to`, as in trials/truth_bits.h. b has flags. */
    SGS_BY_BITS,
    /* An `and` into register `to`, which chooses if a source holds a single bit. The halves of
     * `number` name the sources, and slots a and b shadow them. */
    SGS_BY_MASK,
};
/* For the first two, each byte of `number` after the lowest may name a register on offer. */
/* Slot b says whether the shadow marks a value on offer: for any of its results, and for each. */
enum { SGS_OFFERS_ANY = 1, SGS_OFFERS_ALL = 2 };
enum { SGS_KEEPS_SOURCE = 1, SGS_IS_SIGNED = 2 };

typedef struct {
    uint8_t code, size;
    uint16_t to, a, b;
    uint64_t number;
} sgs_rule_step;

enum { SGS_REGISTER_SLOTS = 256 };

typedef struct {
    uc_engine *engine;
    /* The shadow of address x is shadow[x & address_mask], and 8 more bytes follow the last. */
    uint8_t *shadow;
    uint32_t address_mask;
    void (*listener)(const sgs_rule_step *step);
    /* If set, it hears of every access. */
    void (*on_access)(uint32_t address, size_t size);
    uint32_t last_access;
    uint64_t slots[UINT16_MAX + 1];
} sgs_replay;

/* From a rule's first step. */
void sgs_replay_run(sgs_replay *replay, const sgs_rule_step *step);

/* Reads a 64-bit size and then that many bytes of rules from `source`. Each is a 32-bit address,
 * a 32-bit count, and that many steps. rules[(address - first) / 2] is set to each that is new and
 * lies before `end`. Returns the memory that holds them. */
void *sgs_replay_learn(int source, const sgs_rule_step **rules, uint32_t first, uint32_t end);

#endif
