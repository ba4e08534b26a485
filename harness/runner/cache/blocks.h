/* Copies of the target's straight-line blocks, which run on the real CPU and record as they go.
 *
 * Each run of a block appends a record to the chunk: the words that the mode chose to record, and
 * then the address of the block that follows. */
#ifndef SGS_BLOCKS_H
#define SGS_BLOCKS_H

#include "assembler.h"

#include <stdbool.h>

/* A block ends once its record has SGS_LONG_RECORD words. No instruction adds as many again. */
enum {
    SGS_MAX_BLOCKS = 1 << 20,
    SGS_LONG_RECORD = 128,
    SGS_MAX_RECORD_WORDS = 2 * SGS_LONG_RECORD
};

typedef struct sgs_block {
    const uint8_t *address, *last; /* the target's first and last instruction */
    const uint8_t *end;            /* the address after the last */
    const void *function;          /* its start, if the mode sets that */
    const uint8_t *code;
    const struct sgs_block *older; /* in the same bucket */
    void *notes;                   /* the mode's own, on how to read the record */
    uint32_t note_count, instructions;
    uint16_t words;      /* before the address that ends its record */
    int8_t depth_change; /* 1 if it ends in a call, and -1 in a return */
    bool stops, ends_in_jump, jumps_by_register;
    bool is_stub; /* an entry of the procedure linkage table */
} sgs_block;

/* The runner regains control before each instruction for which stops_at() is true. */
void sgs_blocks_open(bool (*stops_at)(const uint8_t *instruction));
/* From now on, each instruction for which starts_block() is true is the first of its block. */
void sgs_blocks_split(bool (*starts_block)(const sgs_instruction *instruction));
/* NULL if the instruction there is unknown to Zydis, or would leave the cache. */
const sgs_block *sgs_block_at(const uint8_t *address);

/* In the order of their making, and NULL past the last. */
const sgs_block *sgs_block_number(size_t number);
/* Drops every block, so that the code is copied afresh when it next runs. */
void sgs_blocks_forget(void);
/* False if Zydis does not know the instruction. */
bool sgs_decode(sgs_instruction *instruction, const uint8_t *address);

/* The mode defines these. As a block is copied, they may write code that adds to its record. */
void sgs_instrument_start(sgs_block *started);
void sgs_instrument_before(const sgs_instruction *instruction);
/* Not called for a branch, which ends the block. */
void sgs_instrument_after(const sgs_instruction *instruction);

#endif
