/* What detours.c knows of the branches that it may force. All copies of the process share it. */
#ifndef SGS_BRANCHES_H
#define SGS_BRANCHES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* How a detour takes a branch: to its other side when it is first met, or to one side each time.
 * SGS_LATER_TURN + n is a turn after n meetings, from 1 to SGS_LATER_TURNS. */
typedef unsigned sgs_way;
enum { SGS_TURN, SGS_HOLD_UNTAKEN, SGS_HOLD_TAKEN, SGS_LATER_TURN, SGS_LATER_TURNS = 15 };

/* An instruction, with one chain of callers, and a way to take it. */
typedef struct sgs_branch {
    uint64_t key;
    const struct sgs_branch *within;     /* the branch whose detour met it, if no call does */
    const struct sgs_branch *first_turn; /* of a later turn */
    uintptr_t instruction, second_half;
    sgs_way way;
    uint64_t meetings; /* for which it must be held, to come to new code */
    uint8_t sides;     /* that it went, as bits */
    bool is_tried, opens_code, is_forced, needs_counters;
    uint8_t counter_round; /* of its latest try */
    bool has_deferred;     /* some tries within it, to its own second */
    bool is_unfinished;    /* of its detour, which may die at any time */
    bool is_cut_short;     /* of the one that turned at the second half too */
} sgs_branch;

typedef struct {
    /* Of turns, holds and later turns; by whether they nest, and whether they took counters to
     * find. So no kind starves, as a library's many counts of references would have it. */
    size_t tries[3][2][2];
    /* Instructions of this call's detours, by whether they are plain turns. */
    uint64_t followed[2];
} sgs_work_done;

extern sgs_work_done *sgs_work;
/* Of a scout, which marks no counters in the first, and more in each later one. */
extern uint8_t sgs_counter_round;

void sgs_branches_open(void);

/* Each of these is about the calls that are now in progress. Both may return NULL. */
sgs_branch *sgs_note_branch(uintptr_t instruction, sgs_way way, const sgs_branch *within);
sgs_branch *sgs_branch_at(uintptr_t instruction, sgs_way way);

/* In the order in which they were noted, and NULL past the last. */
const sgs_branch *sgs_branch_number(size_t number);
size_t sgs_count_branches(bool (*is_wanted)(const sgs_branch *each));

typedef enum { SGS_NOTING, SGS_TURNING } sgs_meeting;
/* Counts a meeting with it in this process. Returns how many there were before, up to 255. */
unsigned sgs_meet_branch(const sgs_branch *met, sgs_meeting purpose);

/* Notes that a detour has come to this address. True if it is the first to. */
bool sgs_is_first_at(uintptr_t address);

#endif
