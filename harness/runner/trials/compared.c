#include "compared.h"
#include "random.h"
#include "runner.h"

#include <inttypes.h>

enum { PAGE_BYTES = 4096, KEY_BYTES = 16, KEPT_CHAINS = 8 };

uint64_t sgs_callers_of_row[SGS_MAX_COMPARISONS];

/* Of one row, in calls of one shape: its last operands under each chain of callers. */
typedef struct {
    size_t count;
    uint64_t callers[KEPT_CHAINS];
    sgs_comparison_row rows[KEPT_CHAINS];
} row_history;

void sgs_report_comparisons(void) {
    size_t count;
    const sgs_comparison_row *rows = sgs_tracker_comparisons(&count);
    sgs_emit_bytes("compared", rows, count * sizeof *rows);
}

/* The same in each process, wherever the libraries are loaded. */
static uint64_t key_of(uintptr_t instruction, size_t operand) {
    const size_t offset = instruction % PAGE_BYTES;
    const uint8_t *code = (const uint8_t *)instruction; /* NOLINT(performance-no-int-to-ptr) */
    uint64_t key = sgs_random_word(offset, operand);
    for (size_t i = 0; i < KEY_BYTES && offset + i < PAGE_BYTES; i++) {
        key = sgs_random_word(key, code[i]);
    }
    return key;
}

/* At the end of a loop, the counter meets its bound. To mark it would mark all that it indexes. */
static bool ends_loop(const sgs_comparison_row *row) {
    return row->operands[0] == row->operands[1];
}

/* That a block of the heap has moved says nothing of the input. */
static bool has_varied(const sgs_comparison_row *before, const sgs_comparison_row *now,
                       size_t operand) {
    const uint64_t first = before->operands[operand], second = now->operands[operand];
    return first != second && !(ends_loop(before) && ends_loop(now)) &&
           !(sgs_tracker_is_address(first) && sgs_tracker_is_address(second));
}

/* Further chains share the last place, so that a sum which never repeats hides nothing. */
static sgs_comparison_row *earlier_row(row_history *history, const sgs_comparison_row *row,
                                       uint64_t callers) {
    size_t i = 0;
    while (i < history->count && i < KEPT_CHAINS - 1 && history->callers[i] != callers) {
        i++;
    }
    if (i == history->count) {
        history->callers[history->count++] = callers;
        history->rows[i] = *row;
    }
    return &history->rows[i];
}

void sgs_report_variation(uint64_t shape) {
    static row_history histories[SGS_MAX_COMPARISONS];
    static bool is_reported[SGS_MAX_COMPARISONS][2];
    static uint64_t shape_before;
    size_t count;
    const sgs_comparison_row *rows = sgs_tracker_comparisons(&count);
    for (size_t i = 0; i < count; i++) {
        histories[i].count = shape == shape_before ? histories[i].count : 0;
        sgs_comparison_row *before = earlier_row(&histories[i], &rows[i], sgs_callers_of_row[i]);
        for (size_t side = 0; side < 2; side++) {
            if (!is_reported[i][side] && has_varied(before, &rows[i], side)) {
                is_reported[i][side] = true;
                sgs_emit("\"event\":\"varies\",\"key\":%" PRIu64, key_of(rows[i].address, side));
            }
        }
        *before = rows[i];
    }
    shape_before = shape;
}

bool sgs_varies(uintptr_t instruction, size_t operand) {
    static uint64_t keys[2 * SGS_MAX_COMPARISONS];
    static size_t count;
    static bool has_read;
    for (const char *text; !has_read && count < sizeof keys / sizeof *keys &&
                           (text = sgs_option("varies", count)) != NULL;) {
        keys[count++] = sgs_next_number(&text);
    }
    has_read = true;
    const uint64_t key = count ? key_of(instruction, operand) : 0;
    for (size_t i = 0; i < count; i++) {
        if (keys[i] == key) {
            return true;
        }
    }
    return false;
}

static bool is_related(const sgs_comparison_row *row, sgs_relation relation) {
    const unsigned unused = 64 - 8 * (unsigned)row->bytes;
    const uint64_t a = row->operands[0] << unused, b = row->operands[1] << unused;
    const bool answers[] = {false,
                            a == b,
                            a < b,
                            a <= b,
                            (int64_t)a < (int64_t)b,
                            (int64_t)a <= (int64_t)b,
                            (int64_t)(a - b) < 0};
    return answers[relation];
}

uint64_t sgs_distance_of(const sgs_comparison_row *row) {
    const unsigned unused = 64 - 8 * (unsigned)row->bytes;
    const uint64_t forwards = (row->operands[0] - row->operands[1]) << unused;
    return (forwards < -forwards ? forwards : -forwards) >> unused;
}

bool sgs_is_clamped_copy(const sgs_comparison_row *row, int side, uint64_t offer,
                         uint64_t other_offer) {
    const sgs_comparison_row copy = {0, row->bytes, {offer, row->operands[side]}};
    const sgs_comparison_row limit = {0, row->bytes, {other_offer, row->operands[1 - side]}};
    /* Many values are 0 or 1 by chance. */
    return sgs_distance_of(row) > 1 && !sgs_distance_of(&copy) && sgs_distance_of(&limit) <= 1;
}

int sgs_turning_value(sgs_comparison_row *row, sgs_relation relation, bool is_second_fixed,
                      sgs_turned_value wanted) {
    const int side = is_second_fixed || sgs_varies(row->address, 0) ? 0
                     : sgs_varies(row->address, 1)                  ? 1
                                                                    : -1;
    /* A pointer that is moved to another points at what it does not own. */
    if (side < 0 ||
        (sgs_tracker_is_address(row->operands[0]) && sgs_tracker_is_address(row->operands[1]))) {
        return -1;
    }
    const uint64_t limit = row->operands[1 - side];
    const bool answer = is_related(row, relation);
    row->operands[side] = limit;
    const bool is_nearest_below = relation != SGS_EQUAL && is_related(row, relation) == answer;
    const uint64_t below = wanted == SGS_BELOW_NEAREST && is_nearest_below && limit > 1 ? 2
                           : wanted != SGS_NEAREST && limit                             ? 1
                                                                                        : 0;
    const uint64_t values[] = {limit - below, limit, limit + 1, limit - 1};
    for (size_t i = 0; i < sizeof values / sizeof *values; i++) {
        row->operands[side] = values[i];
        if (is_related(row, relation) != answer) {
            return side;
        }
    }
    return -1;
}
