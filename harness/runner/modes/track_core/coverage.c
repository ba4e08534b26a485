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
