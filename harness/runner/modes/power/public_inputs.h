/* What chooses the public values of a call. sigscope/audit/power/public_choices.py is the parent.
 */
#ifndef SGS_POWER_PUBLIC_INPUTS_H
#define SGS_POWER_PUBLIC_INPUTS_H

#include "round.h"

enum { SGS_MOST_PATTERN_WORDS = 8 };

/* The words of `pattern`, if it has any, repeat throughout the random public inputs. Each is one
 * more than the word to write, or 0 to keep the seed's. */
typedef struct {
    uint64_t seed, pattern_words;
    uint64_t pattern[SGS_MOST_PATTERN_WORDS];
} sgs_public_choice;

/* From the arguments `seed` and `pattern`. */
sgs_public_choice sgs_given_public_choice(void);

/* Receives a count and that many choices. The caller frees them. */
sgs_public_choice *sgs_receive_public_choices(uint32_t *count);

/* Fills the public inputs of the step that is prepared. */
void sgs_fill_public_inputs(sgs_round *round, sgs_public_choice choice);

#endif
