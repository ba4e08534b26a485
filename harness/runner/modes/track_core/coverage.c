#include "coverage.h"
#include "emulator.h"
#include "runner.h"
#include "tracker.h"

#include <stdlib.h>

uint8_t sgs_coverage[(SGS_FLASH_END - SGS_FLASH) / 2];

/* The start and end of each instruction that has not been sent. */
static uint64_t (*news)[2];
static size_t new_count;

/* The control has the same addresses, and sigscope's entry lies before the target's code. */
bool sgs_is_targets(uint32_t address) {
    static uint64_t first_own;
    first_own = first_own ? first_own : sgs_option_u64("first_own", SGS_FLASH);
    return sgs_guest_image() == 0 && address >= first_own;
}

bool sgs_may_be_forced(uint32_t address) {
    enum { MAX_ROUTINES = 32 };
    static uint64_t starts[MAX_ROUTINES], sizes[MAX_ROUTINES];
    static size_t count;
    static bool has_read;
    for (const char *text;
         !has_read && count < MAX_ROUTINES && (text = sgs_option("copying", count)) != NULL;
         count++) {
        starts[count] = sgs_next_number(&text);
        sizes[count] = sgs_next_number(&text);
    }
    has_read = true;
    bool copies = false;
    for (size_t i = 0; i < count; i++) {
        copies |= address - starts[i] < sizes[i];
    }
    return !copies && sgs_is_targets(address);
}

void sgs_coverage_add(uint32_t address, uint32_t size) {
    sgs_coverage[(address - SGS_FLASH) / 2] = 1;
    if (!news) {
        news = calloc((sgs_guest_flash_end() - SGS_FLASH) / 2, sizeof *news);
    }
    if (!news) {
        sgs_fail("out of memory");
    }
    if (sgs_is_targets(address)) {
        news[new_count][0] = address;
        news[new_count++][1] = address + size;
    }
}

bool sgs_tracker_has_news(void) {
    return new_count > 0;
}

void sgs_tracker_report_reached(void) {
    sgs_emit_bytes("reached", news, new_count * sizeof *news);
    new_count = 0;
}
