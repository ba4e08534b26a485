#include "scout.h"
#include "recording.h"
#include "runner.h"

#include <stdlib.h>

/* With more outcomes than these, a choice is data, whose every value is rare. That is for sweep.c.
 */
enum { FEW_OUTCOMES = 4, FEW_PATHS = 8 };
/* An outcome that masks bring about half of the time survives them once in 256. */
enum { REPEATS = 8 };

typedef struct {
    uint32_t value;
    uint32_t first, latest; /* the number of a call, and the turn in which it was last seen */
    uint16_t routine_calls, repeats;
} outcome;

typedef struct choice {
    uint32_t count, most; /* `count` is above `most` once it is data */
    struct choice *next;
    outcome outcomes[FEW_PATHS];
} choice;

typedef struct {
    sgs_writes writes;
    uint32_t first;
    choice choices[]; /* the way on, and then each write */
} visited_site;

typedef struct {
    uint64_t instructions, writes, earlier_instructions;
} call_length;

static sgs_public_choice *values;
static visited_site **sites, *pending;
static choice *choices;
static uc_engine *engine;
static uint64_t routine, enough, most_instructions;

/* Of the call under way. Turns count repeats too. */
static uint32_t number, turn;
static uint64_t path;
static call_length length;
static bool is_repeat;

static void *zeroed(size_t size) {
    void *memory = calloc(size + 1, 1);
    if (!memory) {
        sgs_fail("there is not enough memory to scout the public values");
    }
    return memory;
}

static void enlist(choice *added, uint32_t most) {
    *added = (choice){.most = most, .next = choices};
    choices = added;
}

static bool is_data(const choice *at) {
    return at->count > at->most;
}

static void note(choice *at, uint32_t value) {
    outcome *seen = at->outcomes, *const end = seen + at->count;
    if (is_data(at)) {
        return;
    }
    while (seen < end && seen->value != value) {
        seen++;
    }
    if (seen == end) {
        if (is_repeat || ++at->count > at->most) {
            return;
        }
        *seen = (outcome){.value = value, .first = number};
    }
    if (seen->latest != turn) {
        seen->latest = turn;
        seen->routine_calls += !is_repeat && number <= routine;
        seen->repeats += is_repeat && number == seen->first;
    }
}

static visited_site *visit(uint32_t address) {
    visited_site **site = &sites[(address - SGS_FLASH) / 2];
    if (!*site && !is_repeat) {
        const sgs_writes writes = sgs_recording_writes(address);
        const size_t count = 1 + (size_t)(writes.end - writes.first);
        *site = zeroed(sizeof **site + count * sizeof(choice));
        **site = (visited_site){writes, number};
        for (size_t i = 0; i < count; i++) {
            enlist(&(*site)->choices[i], FEW_OUTCOMES);
        }
    }
    return *site;
}

static void require_progress(void) {
    if (length.instructions + length.earlier_instructions > most_instructions) {
        sgs_guest_fault("hang", "it did not return");
    }
}

static void on_earlier_instruction(uint32_t address, uint32_t size) {
    (void)address, (void)size;
    length.earlier_instructions++;
    require_progress();
}

/* An instruction's writes are read when the next is about to run. */
static void on_instruction(uint32_t address, uint32_t size) {
    (void)size;
    if (pending) {
        choice *at = pending->choices;
        note(at++, address);
        length.writes += (uint64_t)(pending->writes.end - pending->writes.first);
        int name = 0;
        for (const sgs_write *each = pending->writes.first; each != pending->writes.end;
             each++, at++) {
            name = each->name ? each->name : name;
            if (!is_data(at)) {
                note(at, (uint32_t)sgs_guest_register(engine, name) & each->mask);
            }
        }
    }
    pending = visit(address);
    path = ((path ^ path >> 29) + address) * 0x9e3779b97f4a7c15;
    length.instructions++;
    require_progress();
}

static void follow(sgs_scouting_call *call, uint64_t mask_salt, choice *paths) {
    turn++;
    is_repeat = mask_salt != 0;
    pending = NULL;
    path = 0;
    length = (call_length){0};
    call(values[number], mask_salt, on_earlier_instruction, on_instruction);
    note(paths, (uint32_t)(path >> 32));
}

/* Marks the first call of each rare outcome that has come back in so many repeats. */
static void mark_rare(bool *is_rare, int repeats) {
    for (const choice *at = choices; at; at = at->next) {
        for (size_t i = 0; !is_data(at) && i < at->count; i++) {
            const outcome *each = &at->outcomes[i];
            is_rare[each->first] |=
                each->first > 0 && each->routine_calls < enough && each->repeats == repeats;
        }
    }
}

/* An outcome is the public values' doing only if it comes back with other masks. */
static void report_rare(sgs_scouting_call *call, uint32_t scouts, choice *paths) {
    bool *is_rare = zeroed(scouts);
    mark_rare(is_rare, 0);
    for (int repeat = 1; repeat <= REPEATS; repeat++) {
        for (number = 0; number < scouts; number++) {
            if (is_rare[number]) {
                follow(call, repeat, paths);
                is_rare[number] = false;
            }
        }
        mark_rare(is_rare, repeat);
    }
    uint32_t *rare = zeroed(scouts * sizeof *rare);
    size_t count = 0;
    for (uint32_t i = 0; i < scouts; i++) {
        if (is_rare[i]) {
            rare[count++] = i;
        }
    }
    sgs_emit_bytes("rare", rare, count * sizeof *rare);
    free(rare);
    free(is_rare);
}

static void report_reached(size_t site_count) {
    uint32_t(*rows)[2] = zeroed(site_count * sizeof *rows);
    size_t count = 0;
    for (uint32_t i = 0; i < site_count; i++) {
        if (sites[i]) {
            rows[count][0] = SGS_FLASH + 2 * i;
            rows[count++][1] = sites[i]->first;
        }
    }
    sgs_emit_bytes("reached", rows, count * sizeof *rows);
    free(rows);
}

static void report_constants(size_t site_count) {
    size_t room = 0, count = 0;
    for (const choice *at = choices; at; at = at->next) {
        room++;
    }
    uint32_t(*rows)[2] = zeroed(room * sizeof *rows);
    for (uint32_t i = 0; i < site_count; i++) {
        const visited_site *site = sites[i];
        for (ptrdiff_t write = 1; site && write <= site->writes.end - site->writes.first; write++) {
            if (site->choices[write].count == 1) {
                rows[count][0] = SGS_FLASH + 2 * i;
                rows[count++][1] = site->choices[write].outcomes[0].value;
            }
        }
    }
    sgs_emit_bytes("constants", rows, count * sizeof *rows);
    free(rows);
}

void sgs_scout(sgs_scouting_call *call) {
    uint32_t scouts;
    values = sgs_receive_public_choices(&scouts);
    const size_t site_count = (sgs_guest_flash_end() - SGS_FLASH) / 2 + 1;
    static choice paths;
    enlist(&paths, FEW_PATHS);
    routine = sgs_option_u64("routine", 0);
    enough = sgs_option_u64("enough", 0);
    most_instructions = sgs_option_u64("most_instructions", UINT64_MAX);
    engine = sgs_guest_engine();
    sites = (visited_site **)zeroed(site_count * sizeof *sites);
    call_length *lengths = zeroed(scouts * sizeof *lengths);
    for (number = 0; number < scouts; number++) {
        follow(call, 0, &paths);
        lengths[number] = length;
    }
    report_reached(site_count);
    report_constants(site_count);
    report_rare(call, scouts, &paths);
    sgs_emit_bytes("lengths", lengths, scouts * sizeof *lengths);
    free(lengths);
}
