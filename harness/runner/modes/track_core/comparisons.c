#include "comparisons.h"
#include "calls.h"
#include "compared.h"
#include "decode.h"

enum { UNSEEN, OTHER, FIRST_ROW };

/* For each halfword of flash: one of the above, where each later row counts on. */
static uint16_t kinds[(SGS_FLASH_END - SGS_FLASH) / 2];
static sgs_comparison decoded[SGS_MAX_COMPARISONS];
static sgs_comparison_row rows[SGS_MAX_COMPARISONS];
static size_t row_count;

static uint16_t kind_at(uint32_t address) {
    const sgs_comparison found = sgs_comparison_at(address);
    if (!found.bytes || row_count == SGS_MAX_COMPARISONS) {
        return OTHER;
    }
    decoded[row_count] = found;
    rows[row_count].address = address;
    rows[row_count].bytes = found.bytes;
    return (uint16_t)(FIRST_ROW + row_count++);
}

void sgs_comparisons_note(uint32_t address) {
    uint16_t *kind = &kinds[(address - SGS_FLASH) / 2];
    if (*kind == UNSEEN) {
        *kind = kind_at(address);
    }
    if (*kind == OTHER) {
        return;
    }
    const size_t row = *kind - FIRST_ROW;
    const sgs_comparison *sides = &decoded[row];
    uc_engine *engine = sgs_guest_engine();
    rows[row].operands[0] = sgs_guest_register(engine, sides->left);
    rows[row].operands[1] =
        sides->right ? sgs_guest_register(engine, sides->right) : (uint64_t)sides->number;
}

const sgs_comparison_row *sgs_tracker_comparisons(size_t *count) {
    *count = row_count;
    return rows;
}

bool sgs_tracker_is_address(uint64_t value) {
    const uint64_t negative = sgs_guest_core()->word_bytes == 4 ? (uint32_t)-value : -value;
    return sgs_guest_has(value, 1) || sgs_guest_has(negative, 1);
}

bool sgs_compares_varying(uint32_t address) {
    return sgs_comparison_at(address).bytes && (sgs_varies(address, 0) || sgs_varies(address, 1));
}

void sgs_mark_varying(uint32_t address, uint64_t *slots) {
    const sgs_comparison sides = sgs_comparison_at(address);
    const int names[] = {sides.left, sides.right};
    for (size_t i = 0; i < 2; i++) {
        if (sgs_varies(address, i)) {
            slots[sgs_slot_of_register(names[i])] = sides.bytes == 8 ? UINT64_MAX : UINT32_MAX;
        }
    }
}
