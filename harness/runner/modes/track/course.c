#include "course.h"
#include "effect.h"
#include "runner.h"

#include <inttypes.h>

/* The rest of an address differs from process to process. */
enum { PAGE_BYTES = 4096 };

bool sgs_takes_course;
static uint64_t digest;

static uint64_t added(uint64_t sum, uint64_t value) {
    return (sum << 5 | sum >> 59) + value % PAGE_BYTES;
}

void sgs_add_to_course(const sgs_block *block, const sgs_selection *selection,
                       const uint64_t *record) {
    uint64_t sum = added(digest, (uintptr_t)block->address);
    sum = added(sum, selection->is_present ? sgs_outcomes_of(selection, record) : 0);
    const sgs_effect *effects = block->notes;
    for (const sgs_effect *each = effects; each < effects + block->note_count; each++) {
        if (each->has_address && each->address_word != SGS_NO_WORD) {
            sum = added(sum, record[each->address_word]);
        }
    }
    digest = sum * 0x9e3779b97f4a7c15;
}

void sgs_report_course(void) {
    sgs_emit("\"event\":\"course\",\"digest\":%" PRIu64, digest);
    digest = 0;
}
