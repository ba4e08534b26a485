#include "jump_tables.h"

#include <string.h>

static uintptr_t offset_in(const sgs_jump_table *table, uintptr_t entry) {
    const unsigned unused = 64 - 8U * table->entry_bytes;
    uint64_t value = 0;
    /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
    memcpy(&value, (const void *)entry, table->entry_bytes);
    return table->scale *
           (table->is_signed ? (uint64_t)((int64_t)(value << unused) >> unused) : value);
}

uintptr_t sgs_base_of_table(const sgs_jump_table *table) {
    return table->aim - offset_in(table, table->entry);
}

static sgs_entry_verdict judge(const sgs_jump_table *table, uintptr_t entry) {
    return table->judge(table, entry, sgs_base_of_table(table) + offset_in(table, entry));
}

/* 0 if the jump did not lead to a case itself, as with a pointer to a function. */
static uintptr_t start_of_addresses(const sgs_jump_table *table) {
    uintptr_t start = 0;
    for (uintptr_t entry = table->entry; judge(table, entry) != SGS_PAST_TABLE;
         entry -= table->entry_bytes) {
        start = entry;
        if (table->is_taken_by_function(table, start)) {
            break;
        }
    }
    return start;
}

size_t sgs_other_cases(const sgs_jump_table *table, uintptr_t *aims, size_t most) {
    const uintptr_t start = table->start ? table->start : start_of_addresses(table);
    size_t count = 0;
    /* A table amid the code ends at the first case after it. */
    for (uintptr_t entry = start, end = UINTPTR_MAX; start && entry < end && count < most;
         entry += table->entry_bytes) {
        const uintptr_t aim = sgs_base_of_table(table) + offset_in(table, entry);
        const sgs_entry_verdict verdict = table->judge(table, entry, aim);
        if (verdict == SGS_PAST_TABLE || (aim >= start && aim <= entry) ||
            (entry != start && table->is_taken_by_function(table, entry))) {
            break;
        }
        end = aim > entry && aim < end ? aim : end;
        if (verdict == SGS_SOUND_CASE && aim != table->aim) {
            aims[count++] = aim;
        }
    }
    return count;
}
