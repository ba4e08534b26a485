/* The cases of a `switch` that a compiler has made a table of.
 *
 * Nothing in a binary gives the length of such a table, and a compiler leaves out the test of the
 * index where it knows the range. So a table ends where its entries stop making sense, or at the
 * next address that its function takes. */
#ifndef SGS_JUMP_TABLES_H
#define SGS_JUMP_TABLES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef enum { SGS_PAST_TABLE, SGS_DOUBTFUL_CASE, SGS_SOUND_CASE } sgs_entry_verdict;

/* As one jump has used it. An entry leads to some base plus `scale` times its value. */
typedef struct sgs_jump_table {
    uintptr_t jump, entry, aim;
    uintptr_t start; /* or 0, if the entries are plain addresses */
    uint8_t entry_bytes, scale;
    bool is_signed;
    sgs_entry_verdict (*judge)(const struct sgs_jump_table *table, uintptr_t entry, uintptr_t aim);
    bool (*is_taken_by_function)(const struct sgs_jump_table *table, uintptr_t address);
} sgs_jump_table;

uintptr_t sgs_base_of_table(const sgs_jump_table *table);
/* Stores where each sound entry leads, but for the case that was taken. Returns how many. */
size_t sgs_other_cases(const sgs_jump_table *table, uintptr_t *aims, size_t most);

#endif
