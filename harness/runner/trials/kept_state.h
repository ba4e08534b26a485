/* What a target keeps from call to call: its static and thread-local data, and the heap. */
#ifndef SGS_KEPT_STATE_H
#define SGS_KEPT_STATE_H

#include "round.h"

typedef struct sgs_state sgs_state;

/* Before any process is copied. */
void sgs_kept_state_open(void);

/* A copy, which is never freed. */
const sgs_state *sgs_state_now(void);
bool sgs_state_has_changed(const sgs_state *since, bool with_heap);
/* Visits what has taken the same step from `first` to `second` as from that to now. False if
 * nothing has. */
bool sgs_each_counter(const sgs_state *first, const sgs_state *second,
                      void (*visit)(uint8_t *bytes, size_t size));

/* Some counters move only on a side that no input takes. So a copy that took one notes the words
 * that have changed. */
void sgs_note_raised_words(const sgs_state *since);
/* After the same call as inputs make it: visits those that it left alone, and those found for
 * earlier calls, unless they are marked. False if none is new to this process. */
bool sgs_each_new_rare_counter(void (*visit)(uint8_t *bytes, size_t size));

/* After each audited call. Each argument `weigh` has the number of one, from 1, that the event
 * "kept" is to follow. */
void sgs_weigh_kept_secrets(const sgs_round *round);
/* With the option `seeks_kept_secret`: the event "keeps_secret", once. */
void sgs_report_if_secret_is_kept(const sgs_round *round);

#endif
