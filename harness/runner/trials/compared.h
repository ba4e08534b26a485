/* What the search for paths learns from the operands of the target's comparisons.
 *
 * A count that only branches raise, as in `if (hint[i]) n++`, holds no bit of an input, so no
 * shadow leads to it. But it differs from one call to the next, and a setting does not. The search
 * sends the event "varies" for each such operand, with a `key`. A tracking process gets those keys
 * as the arguments `varies`, and its scouts mark the operands as they mark an input. A helper that
 * gets another constant from each of its callers has no operand that varies. */
#ifndef SGS_COMPARED_H
#define SGS_COMPARED_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The platform's tracker keeps the operands up to date, while the search runs. */
typedef struct {
    uint64_t address;
    uint64_t bytes; /* 0 if equal operands mean nothing special, as in a test of bits */
    uint64_t operands[2];
} sgs_comparison_row;

enum { SGS_MAX_COMPARISONS = 1 << 14 };

/* The tracker defines these two. There are `count` rows so far, and later ones go at the end. */
const sgs_comparison_row *sgs_tracker_comparisons(size_t *count);
/* Whether the value may be an address in the heap, or the negative of one. */
bool sgs_tracker_is_address(uint64_t value);

/* For each row, the sum of the return addresses when it last ran. That tells one chain of callers
 * from another, at a cost that the search can bear. */
extern uint64_t sgs_callers_of_row[SGS_MAX_COMPARISONS];

/* Sends the rows as the bytes of the event "compared". The search finds magic values by them. */
void sgs_report_comparisons(void);
/* After each call of the search. Only calls whose buffers have the same `shape` are compared. */
void sgs_report_variation(uint64_t shape);
/* Whether the search saw this operand vary, which is 0 or 1 as in a row. */
bool sgs_varies(uintptr_t instruction, size_t operand);

/* What a branch asks of two operands, whichever answer makes it jump. */
typedef enum {
    SGS_NO_RELATION,
    SGS_EQUAL,
    SGS_BELOW,
    SGS_AT_MOST, /* unsigned */
    SGS_LESS,
    SGS_NO_GREATER,
    SGS_NEGATIVE /* of their difference */
} sgs_relation;

/* A clamp makes the same of its limit on both sides, and `x < 3 ? x : 2` of the value below it. So
 * a selection shuns the limit, and a hold takes another value than the turn of its jump. */
typedef enum { SGS_NEAREST, SGS_BELOW_LIMIT, SGS_BELOW_NEAREST } sgs_turned_value;

/* A forced branch would disagree with any later test of the same value, such as a caller's test of
 * a status. So this gives one operand a value with the other answer: the wanted one, or else the
 * nearest. Returns which operand, or -1 if it cannot tell a variable from its limit. */
int sgs_turning_value(sgs_comparison_row *row, sgs_relation relation, bool is_second_fixed,
                      sgs_turned_value wanted);

/* Whether a move is the clamp of this side of the row, and this offer a copy of it. The copy must
 * then change with it. */
bool sgs_is_clamped_copy(const sgs_comparison_row *row, int side, uint64_t offer,
                         uint64_t other_offer);

/* Between its operands. */
uint64_t sgs_distance_of(const sgs_comparison_row *row);

#endif
