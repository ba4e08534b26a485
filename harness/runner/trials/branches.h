/* What detours.c knows of the branches that it may force. All copies of the process share it. */
#ifndef SGS_BRANCHES_H
#define SGS_BRANCHES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* How a detour takes a branch: to its other side when it is first met, to one side each time, or to
 * its other side after `number` meetings. A release holds it for `number` meetings, and then takes
 * the other side once. A jump through a table is taken to the case at `aim`. */
typedef enum {
    SGS_TURN,
    SGS_HOLD_UNTAKEN,
    SGS_HOLD_TAKEN,
    SGS_LATER_TURN,
    SGS_RELEASE,
    SGS_CASE,
    SGS_WAYS
} sgs_way;

enum { SGS_BOTH_SIDES = 3 };

/* A count of lanes. A selection chooses without a jump, and has one unless it is of vectors. */
enum { SGS_JUMP = 0 };

/* An instruction, with one chain of callers, and a way to take it. */
typedef struct sgs_branch {
    uint64_t key;
    const struct sgs_branch *within; /* the branch whose detour met it, if no call does */
    struct sgs_branch *first_turn;   /* of a later turn, or the hold of a release */
    struct sgs_branch *turn;         /* of the branch that a hold is of */
    struct sgs_branch *by_lane;      /* of a vector: the turn whose rounds each force one lane */
    struct sgs_branch *next_case;    /* of its table; a record with no aim heads them */
    uintptr_t instruction, second_half, aim;
    sgs_way way;
    uint8_t lanes;
    uint32_t number;
    uint32_t rounds, latest_round; /* the most meetings in a call, and the last that was tried */
    uint64_t spent_on_rounds;      /* in instructions */
    uint64_t meetings;             /* for which it must be held, to come to new code */
    uint8_t sides;                 /* that it went, as bits */
    bool opens_code, needs_next_call, is_forced, needs_counters;
    bool needs_restart;   /* to be met */
    bool was_forced;      /* before the restart */
    bool is_known_choice; /* a selection that went both ways, in any calls or lanes */
    bool is_clamp;        /* at each meeting */
    bool is_by_lane;
    bool may_overrun;              /* a public block, if it is forced */
    bool has_turned;               /* a hold or a release, at some meeting */
    uint8_t ending_holds;          /* as bits: those after which something else ended its loop */
    bool is_direct;                /* steered by more than a value that the search saw vary */
    uint8_t rises, falls;          /* of the value that it compares, from one meeting to the next */
    bool is_paid_by_work;          /* of a later round, and not by a count of tries */
    unsigned tries, counter_round; /* the second is of its latest try */
    bool lacks_retry;              /* which new counters called for, when the tries had run out */
    bool has_deferred;             /* some tries within it, to its own second */
    bool is_unfinished;            /* of its detour, which may die at any time */
    bool is_cut_short;             /* of the one that turned at the second half too */
} sgs_branch;

/* Of a scout, which marks no counters in the first, and more in each later one. */
extern unsigned sgs_counter_round;
/* As in restart.h. */
extern bool sgs_is_restarted;

void sgs_branches_open(void);

/* Each of these is about the calls that are now in progress. Both may return NULL. */
sgs_branch *sgs_note_branch(uintptr_t instruction, sgs_way way, const sgs_branch *within);
sgs_branch *sgs_branch_at(uintptr_t instruction, sgs_way way);
/* The same for another way to take a known branch, within the same detour. */
sgs_branch *sgs_note_variant(const sgs_branch *of, sgs_way way, uint32_t number);
sgs_branch *sgs_variant_of(const sgs_branch *of, sgs_way way, uint32_t number);

/* In the order in which they were noted, and NULL past the last. */
sgs_branch *sgs_branch_number(size_t number);
size_t sgs_count_branches(bool (*is_wanted)(const sgs_branch *each));
bool sgs_any_branch(bool (*is_wanted)(const sgs_branch *each));

/* Counts a meeting with it in this call and process. Returns how many there were before. */
uint32_t sgs_meet_branch(const sgs_branch *met);
/* When a call has ended. */
void sgs_forget_meetings(void);

/* Notes that a detour has come to this address. True if it is the first to. */
bool sgs_is_first_at(uintptr_t address);

#endif
