#include "recording.h"
#include "decode.h"
#include "runner.h"

#include <stdlib.h>
#include <string.h>

/* Past the window's limit: an IT block of four instructions, which each load 32 registers. */
enum { SPARE_POINTS = 512, CHECKED_RUNS = 2 };

typedef struct {
    uint32_t address, place, source, mask; /* `place` gets the register `source`, under `mask` */
} table_row;

typedef struct {
    const sgs_write *first, *end;
    uint32_t address;
    bool is_conditional, is_watched;
    uint8_t checks;
} code_site;

typedef struct {
    uint64_t instruction;
    uint32_t from, to;
} jump;

static sgs_recording recording;
static code_site *sites, nothing;
static uc_engine *engine;
static uint64_t window_start;
static uint32_t *cursor, *limit;
static int32_t latest[SGS_PLACES];

/* Of the call under way. An instruction's writes are read when the next is about to run. */
static code_site *pending;
static uint32_t expected, registers[SGS_BUS];
static uint64_t instructions;
static bool is_reference;
static sgs_guest_observer observer;
static void (*on_watched)(uint32_t address);

static jump *jumps;
static size_t jump_count, jump_room, jumps_seen;

static inline uint32_t read_register(int name) {
    uint32_t value;
    uc_reg_read(engine, name, &value);
    return value;
}

static inline code_site *site_at(uint32_t address) {
    return &sites[(address - SGS_FLASH) / 2];
}

static void *allocated(void *memory) {
    if (!memory) {
        sgs_fail("there is not enough memory for a trace");
    }
    return memory;
}

static void mark_conditional(uint32_t it) {
    uint32_t next = it + 2;
    for (unsigned left = sgs_it_length(it); left > 0 && next < sgs_guest_flash_end(); left--) {
        site_at(next)->is_conditional = true;
        next += sgs_thumb_size(next);
    }
}

/* An instruction that writes nothing has one row, whose mask is 0. */
static void receive_table(void) {
    uint64_t rows = 0;
    sgs_receive(&rows, sizeof rows);
    table_row *table = allocated(calloc(rows + 1, sizeof *table));
    static sgs_write *writes;
    writes = allocated(calloc(rows + 1, sizeof *writes));
    sgs_write *next = writes;
    sgs_receive(table, rows * sizeof *table);
    sites = allocated(calloc((sgs_guest_flash_end() - SGS_FLASH) / 2 + 1, sizeof *sites));
    for (const table_row *row = table; row < table + rows; row++) {
        code_site *site = site_at(row->address);
        const bool is_first = !site->address;
        if (is_first) {
            site->address = row->address;
            site->first = next;
            mark_conditional(row->address);
        }
        if (row->mask) {
            const bool is_read = !is_first && row[-1].source == row->source;
            *next++ =
                (sgs_write){is_read ? 0 : sgs_register_name(row->source), row->mask, row->place};
        }
        site->end = next;
    }
    free(table);
}

const sgs_recording *sgs_recording_open(uint64_t first, size_t most_points) {
    const size_t room = most_points + SPARE_POINTS;
    engine = sgs_guest_engine();
    receive_table();
    window_start = first;
    recording.values =
        (uint32_t *)allocated(calloc(SGS_PLACES + room, sizeof(uint32_t))) + SGS_PLACES;
    recording.points = allocated(calloc(room, sizeof *recording.points));
    recording.earlier = allocated(calloc(room, sizeof *recording.earlier));
    limit = recording.values + most_points;
    return &recording;
}

sgs_writes sgs_recording_writes(uint32_t address) {
    return (sgs_writes){site_at(address)->first, site_at(address)->end};
}

void sgs_recording_on_watched(void (*arrive)(uint32_t address)) {
    on_watched = arrive;
}

void sgs_recording_watch(uint32_t address) {
    if (address >= SGS_FLASH && address < sgs_guest_flash_end()) {
        site_at(address)->is_watched = true;
    }
}

static void note_jump(uint32_t to) {
    const jump mine = {instructions, pending->address, to};
    if (is_reference) {
        if (jump_count == jump_room) {
            jump_room = 2 * jump_room + 1024;
            jumps = allocated(realloc(jumps, jump_room * sizeof *jumps));
        }
        jumps[jump_count++] = mine;
    } else if (!recording.parted) {
        const jump *theirs = jumps_seen < jump_count ? &jumps[jumps_seen++] : NULL;
        if (!theirs || memcmp(theirs, &mine, sizeof mine) != 0) {
            const bool they_left = theirs && theirs->instruction < instructions;
            recording.parted = they_left ? theirs->from : mine.from;
            recording.parted_after = they_left ? theirs->instruction : instructions;
        }
    }
}

static bool is_inside(void) {
    return instructions > window_start && !recording.end;
}

static uint32_t value_before(uint32_t place) {
    if (is_reference || !is_inside()) {
        return recording.values[latest[place]];
    }
    return recording.values[recording.earlier[cursor - recording.values]];
}

/* Any instruction's writes, anywhere. One that an IT block skips leaves each place as it was, so
 * that it is a leak and not a shorter trace. */
static void take_slowly(const code_site *site, bool is_skipped) {
    uint32_t read = 0;
    for (const sgs_write *each = site->first; each != site->end && !recording.end; each++) {
        read = each->name ? read_register(each->name) : read;
        const uint32_t value = is_skipped ? value_before(each->place) : read & each->mask;
        if (!is_inside()) {
            recording.values[latest[each->place]] = value;
            continue;
        }
        if (is_reference) {
            const int32_t index = (int32_t)(cursor - recording.values);
            const uint32_t number = (uint32_t)(instructions - 1 - window_start);
            recording.points[index] = (sgs_point){site->address, number, each->place};
            recording.earlier[index] = latest[each->place];
            latest[each->place] = index;
        }
        *cursor++ = value;
    }
}

static __attribute__((noinline)) void cross_gap(uint32_t address) {
    for (; expected && expected != address && site_at(expected)->is_conditional;
         expected += sgs_thumb_size(expected)) {
        instructions++;
        take_slowly(site_at(expected), true);
    }
    if (expected && expected != address) {
        note_jump(address);
    }
}

static inline void move_on(uint32_t address, uint32_t size) {
    if (address != expected) {
        cross_gap(address);
    }
    pending = site_at(address);
    expected = address + size;
    instructions++;
    if (pending->is_watched) {
        on_watched(address);
    }
}

static void switch_to(void (*instruction)(uint32_t, uint32_t)) {
    observer.instruction = instruction;
    sgs_guest_observe(observer);
}

/* Not within an IT block, where the calls of different traces are not in step. */
static bool may_end_window(uint32_t address) {
    return cursor >= limit && !site_at(address)->is_conditional;
}

static void after_window(uint32_t address, uint32_t size) {
    move_on(address, size);
}

static __attribute__((noinline)) void end_window(uint32_t address) {
    if (may_end_window(address)) {
        recording.end = instructions - 1;
        switch_to(after_window);
    }
}

static void inside_window(uint32_t address, uint32_t size) {
    uint32_t read = 0;
    for (const sgs_write *each = pending->first, *end = pending->end; each != end; each++) {
        read = each->name ? read_register(each->name) : read;
        *cursor++ = read & each->mask;
    }
    move_on(address, size);
    if (cursor >= limit) {
        end_window(address);
    }
}

static void read_registers(uint32_t out[SGS_BUS]) {
    for (uint32_t place = 0; place < SGS_BUS; place++) {
        out[place] =
            place == SGS_SP || place == SGS_PC ? 0 : read_register(sgs_register_name(place));
    }
}

/* The table comes from a disassembly, and a write that it lacked would be a leak unseen. */
static void check_table(void) {
    uint32_t now[SGS_BUS];
    read_registers(now);
    for (const sgs_write *each = pending->first; each != pending->end; each++) {
        if (each->place != SGS_BUS) {
            now[each->place] = registers[each->place];
        }
    }
    if (memcmp(now, registers, sizeof now) != 0) {
        sgs_fail("the instruction at %#x wrote a register that it was not known to write",
                 pending->address);
    }
    pending->checks++;
}

static void with_care(uint32_t address, uint32_t size) {
    if (is_reference && pending != &nothing && pending->checks < CHECKED_RUNS) {
        check_table();
    }
    take_slowly(pending, false);
    move_on(address, size);
    if (!pending->address) {
        sgs_fail("the instruction at %#x is not in the disassembly", address);
    }
    if (is_reference && pending->checks < CHECKED_RUNS) {
        read_registers(registers);
    }
    if (!is_reference && is_inside()) {
        switch_to(inside_window);
    }
    end_window(address);
}

void sgs_recording_start(bool reference, void (*on_mark)(const sgs_guest_mark *, uint32_t)) {
    const bool is_again = observer.instruction != NULL;
    uint32_t *const initial = recording.values - SGS_PLACES;
    memset(initial, 0, SGS_PLACES * sizeof *initial);
    if (is_again) {
        read_registers(initial);
    }
    for (int32_t place = 0; place < SGS_PLACES; place++) {
        latest[place] = place - SGS_PLACES;
    }
    is_reference = reference;
    jump_count = reference ? 0 : jump_count;
    jumps_seen = instructions = recording.end = recording.parted = expected = 0;
    cursor = recording.values;
    pending = &nothing;
    observer.mark = on_mark;
    switch_to(with_care);
}

void sgs_recording_stop(void) {
    observer = (sgs_guest_observer){0};
    sgs_guest_observe(observer);
    if (is_reference) {
        recording.count = (size_t)(cursor - recording.values);
        recording.total = instructions;
    } else if (!recording.parted && jumps_seen < jump_count) {
        recording.parted = jumps[jumps_seen].from;
        recording.parted_after = jumps[jumps_seen].instruction;
    }
    recording.end = recording.end ? recording.end : instructions;
}
