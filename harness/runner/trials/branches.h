/* What detours.c knows of the branches that it may force. All copies of the process share it. */
#ifndef SGS_BRANCHES_H
#define SGS_BRANCHES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* How a detour takes a branch: once to its other side, or to one side each time that it is met. */
typedef enum { SGS_TURN, SGS_HOLD_UNTAKEN, SGS_HOLD_TAKEN } sgs_way;

/* An instruction, with one chain of callers, and a way to take it. */
typedef struct sgs_branch {
    uint64_t key;
    const struct sgs_branch *within; /* the branch whose detour met it, if no call does */
    uintptr_t instruction, second_half;
    sgs_way way;
    uint64_t meetings; /* for which it must be held, to come to new code */
    uint8_t sides;     /* that it went, as bits */
    bool is_tried, opens_code, is_forced;
    uint8_t counter_round; /* of its latest try */
    bool has_deferred;     /* holds within it, to its second try */
    bool is_unfinished;    /* of its detour, which may die at any time */
    bool is_cut_short;     /* of the one that turned at the second half too */
} sgs_branch;

typedef struct {
    size_t tries[2][2];   /* by whether they hold and whether they nest, so that no kind starves */
    uint64_t followed[2]; /* instructions of this call's detours, by whether they are plain turns */
} sgs_work_done;

extern sgs_work_done *sgs_work;

void sgs_branches_open(void);

/* Each of these is about the calls that are now in progress. Both may return NULL. */
sgs_branch *sgs_note_branch(uintptr_t instruction, sgs_way way, const sgs_branch *within);
sgs_branch *sgs_branch_at(uintptr_t instruction, sgs_way way);

/* In the order in which they were noted, and NULL past the last. */
const sgs_branch *sgs_branch_number(size_t number);
size_t sgs_count_branches(bool (*is_wanted)(const sgs_branch *each));

/* Notes that a detour has come to this address. True if it is the first to. */
bool sgs_is_first_at(uintptr_t address);

#endif
