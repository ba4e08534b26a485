/* Tests rules against the emulated core. No target is loaded.
 *
 * A trial runs a few bytes of code, with their rules, on a random state with a few secret bits. It
 * then runs them again with only secret bits changed. Unless a rule reported something, both runs
 * must go to the same place and agree on every bit that the rules call public, and the rules must
 * have known every page that the core touched.
 *
 * Each argument `cell` is SLOT:REGISTER:SHIFT:MASK. A request is a `snippet` and then its rules.
 * The answer is an event "tested". sigscope/platforms/emulator/tracking/differential.py asks.
 */
#define _GNU_SOURCE
#include "memory.h"
#include "random.h"
#include "replay.h"
#include "runner.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* Every page of data is the same one, so any register will do as an address. */
enum { PAGE = 4096, MAX_CODE = 24, MAX_PAGES = 128 };
/* Code that has not run after so many trials never will. */
enum { PATIENCE = 60 };
#define CODE (SGS_FLASH + PAGE / 2)
#define DATA SGS_RAM

typedef struct {
    uint64_t trials, size;
    uint8_t code[MAX_CODE];
} snippet;

typedef struct {
    uint64_t slot, name, shift, mask;
} cell;

typedef struct {
    uint64_t cells[SGS_REGISTER_SLOTS];
    uint64_t memory[PAGE / 8];
    uint64_t went_to;
} state;

static cell cells[SGS_REGISTER_SLOTS];
static size_t cell_count;
static snippet tested;
static const sgs_rule_step *rules[MAX_CODE / 2];
static sgs_replay replay;
static uc_context *at_reset;
static _Alignas(PAGE) uint8_t data[PAGE];

static struct {
    bool follows_rules, was_reported;
    uint64_t went_to;
    unsigned instructions;
    uint32_t pages[2][MAX_PAGES]; /* by the core, and by the rules */
    size_t page_counts[2];
} now;

static uint64_t next_random(void) {
    static uint64_t index;
    return sgs_random_word(1, index++);
}

static void note_page(size_t who, uint32_t address) {
    now.pages[who][now.page_counts[who]++ % MAX_PAGES] = address / PAGE;
}

static void note_access(uint32_t address, size_t size) {
    note_page(1, address);
    note_page(1, address + (uint32_t)size - 1);
}

static void note_report(const sgs_rule_step *step) {
    now.was_reported |= step->code != SGS_CALL && step->code != SGS_SELECT;
}

static bool admit_page(uc_engine *engine, uint64_t page, uc_mem_type access, uc_tlb_entry *entry,
                       void *unused) {
    (void)unused;
    sgs_forget_it_state(engine, access);
    if (page / PAGE == CODE / PAGE) {
        *entry = (uc_tlb_entry){page, UC_PROT_READ | UC_PROT_EXEC};
    } else if (access == UC_MEM_FETCH) {
        now.went_to = page;
    } else {
        *entry = (uc_tlb_entry){DATA + page % PAGE, UC_PROT_READ | UC_PROT_WRITE};
        note_page(0, (uint32_t)page);
    }
    return access == UC_MEM_READ || (access == UC_MEM_FETCH) == (page / PAGE == CODE / PAGE);
}

static void before_instruction(uc_engine *engine, uint64_t address, uint32_t size, void *unused) {
    (void)size, (void)unused;
    const sgs_rule_step *rule = address - CODE < tested.size ? rules[(address - CODE) / 2] : NULL;
    if (!rule || now.went_to || (address == CODE && now.instructions > 0)) {
        now.went_to = now.went_to ? now.went_to : address;
        uc_emu_stop(engine);
    } else if (now.instructions++, now.follows_rules) {
        sgs_replay_run(&replay, rule);
    }
}

static void set_registers(const state *from) {
    uint64_t words[2] = {0};
    for (size_t i = 0; i < cell_count; i++) {
        words[cells[i].shift / 64] |= from->cells[i] << cells[i].shift % 64;
        if (i + 1 == cell_count || cells[i + 1].name != cells[i].name) {
            uc_reg_write(replay.engine, (int)cells[i].name, words);
            words[0] = words[1] = 0;
        }
    }
}

static void get_registers(state *to) {
    for (size_t i = 0; i < cell_count; i++) {
        uint64_t words[2] = {0};
        uc_reg_read(replay.engine, (int)cells[i].name, words);
        to->cells[i] = words[cells[i].shift / 64] >> cells[i].shift % 64 & cells[i].mask;
    }
}

/* Unicorn ignores some names of registers, and the test would then be blind to them. */
static void require_cells_to_hold(void) {
    static state written, read;
    for (int round = 0; round < 16; round++) {
        for (size_t i = 0; i < cell_count; i++) {
            written.cells[i] = next_random() & cells[i].mask;
        }
        set_registers(&written);
        get_registers(&read);
        if (memcmp(written.cells, read.cells, sizeof read.cells) != 0) {
            sgs_fail("Unicorn does not keep what is written to a register");
        }
    }
}

/* False if the code trapped. */
static bool run(const state *from, state *to, bool follows_rules) {
    const sgs_core *core = sgs_guest_core();
    uc_context_restore(replay.engine, at_reset);
    set_registers(from);
    memcpy(data, from->memory, PAGE);
    now.follows_rules = follows_rules;
    if (now.page_counts[0] > 0) { /* Or it would not ask for those pages again. */
        uc_ctl_flush_tlb(replay.engine);
    }
    now.went_to = now.instructions = now.page_counts[0] = 0;
    uc_emu_start(replay.engine, CODE | (core->set == SGS_THUMB), SGS_FLASH + 8, 0, 0);
    get_registers(to);
    memcpy(to->memory, data, PAGE);
    to->went_to = now.went_to;
    return now.went_to != 0;
}

/* Carries, saturation and equality turn on values that uniform ones never are. */
static uint64_t likely_value(uint64_t other) {
    const uint64_t bits = next_random();
    const uint64_t one = (uint64_t)1 << bits % 64;
    const uint64_t choices[] = {
        0,       UINT64_MAX, bits % 70, other,          other,
        one - 1, one,        -one,      bits << 8 >> 4, bits & ~(uint64_t)15};
    const uint64_t pick = next_random() % 14;
    return pick < sizeof choices / sizeof *choices ? choices[pick] : bits;
}

static uint64_t likely_shadow(unsigned sparseness) {
    const uint64_t pick = next_random();
    if (pick % sparseness != 0) {
        return 0;
    }
    const uint64_t bit = (uint64_t)1 << (pick >> 8) % 64;
    return pick >> 62 ? bit | bit >> 32 | (pick >> 16 & 1) : next_random();
}

/* Memory changes every few trials only: most instructions do not use it. */
static void draw(state *first, state *secret, uint64_t trial) {
    const unsigned sparseness = 2 + (unsigned)(next_random() % 6);
    const uint64_t common = likely_value(0);
    for (size_t i = 0; i < cell_count; i++) {
        first->cells[i] =
            (cells[i].mask == 1 ? next_random() : likely_value(common)) & cells[i].mask;
        secret->cells[i] = likely_shadow(sparseness) & cells[i].mask;
    }
    for (size_t i = 0; trial % 16 == 0 && i < PAGE / 8; i++) {
        first->memory[i] = likely_value(common);
        secret->memory[i] = likely_shadow(2);
    }
}

static bool rules_know_the_pages(void) {
    for (size_t i = 0; i < now.page_counts[0] && i < MAX_PAGES; i++) {
        bool is_known = false;
        for (size_t j = 0; j < now.page_counts[1] && j < MAX_PAGES; j++) {
            is_known |= now.pages[0][i] == now.pages[1][j];
        }
        if (!is_known) {
            return false;
        }
    }
    return true;
}

enum { SOUND = -1, SKIPPED = -2, IN_MEMORY = -3, IN_ADDRESS = -4, IN_BRANCH = -5 };

/* One of the above, or the index of a cell that differs. */
static int compare(const state *one, const state *other) {
    if (one->went_to != other->went_to) {
        return IN_BRANCH;
    }
    for (size_t i = 0; i < cell_count; i++) {
        if ((one->cells[i] ^ other->cells[i]) & ~replay.slots[cells[i].slot]) {
            return (int)i;
        }
    }
    uint64_t differences = 0;
    for (size_t i = 0; i < PAGE / 8; i++) {
        differences |= (one->memory[i] ^ other->memory[i]) & ~((const uint64_t *)replay.shadow)[i];
    }
    return differences ? IN_MEMORY : SOUND;
}

static int try_once(uint64_t trial) {
    static state first, second, secret, results[2];
    draw(&first, &secret, trial);
    for (size_t i = 0; i < cell_count; i++) {
        replay.slots[cells[i].slot] = secret.cells[i];
        const uint64_t flips = trial % 2 ? UINT64_MAX : next_random();
        second.cells[i] = first.cells[i] ^ (secret.cells[i] & flips);
    }
    for (size_t i = 0; i < PAGE / 8; i++) {
        second.memory[i] = first.memory[i] ^ secret.memory[i];
    }
    memcpy(replay.shadow, secret.memory, PAGE);
    now.was_reported = false;
    now.page_counts[1] = 0;
    if (!run(&first, &results[0], true) || now.was_reported) {
        return SKIPPED;
    }
    if (!rules_know_the_pages()) {
        return IN_ADDRESS;
    }
    return !run(&second, &results[1], false) ? SKIPPED
           : !rules_know_the_pages()         ? IN_ADDRESS
                                             : compare(&results[0], &results[1]);
}

/* Twice in a row, so that an access may wrap around as it does in `data`. */
static uint8_t *map_shadow(void) {
    const size_t size = (size_t)sysconf(_SC_PAGESIZE);
    const int file = memfd_create("shadow", 0);
    uint8_t *pages = mmap(NULL, 2 * size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    bool failed = size != PAGE || file < 0 || pages == MAP_FAILED || ftruncate(file, PAGE) != 0;
    for (size_t i = 0; !failed && i < 2; i++) {
        failed = mmap(pages + i * PAGE, PAGE, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, file,
                      0) == MAP_FAILED;
    }
    if (failed) {
        sgs_fail("the differential test needs pages of %d bytes", PAGE);
    }
    return pages;
}

static void start(void) {
    const sgs_core *core = sgs_guest_core();
    for (const char *text; (text = sgs_option("cell", cell_count)) != NULL; cell_count++) {
        uint64_t *fields = &cells[cell_count].slot;
        for (size_t i = 0; i < sizeof(cell) / sizeof *fields; i++) {
            fields[i] = sgs_next_number(&text);
        }
    }
    uc_engine *engine;
    uc_hook hook;
    if (uc_open(core->arch, core->mode, &engine) || uc_ctl_set_cpu_model(engine, core->model) ||
        uc_ctl_tlb_mode(engine, UC_TLB_VIRTUAL) ||
        uc_hook_add(engine, &hook, UC_HOOK_TLB_FILL, admit_page, NULL, 1, 0) ||
        uc_hook_add(engine, &hook, UC_HOOK_CODE, before_instruction, NULL, 1, 0) ||
        uc_mem_map(engine, SGS_FLASH, PAGE, UC_PROT_ALL) ||
        uc_mem_map_ptr(engine, DATA, PAGE, UC_PROT_READ | UC_PROT_WRITE, data) ||
        uc_context_alloc(engine, &at_reset) || uc_context_save(engine, at_reset)) {
        sgs_fail("Unicorn cannot emulate %s", core->name);
    }
    replay.engine = engine;
    replay.shadow = map_shadow();
    replay.address_mask = PAGE - 1;
    replay.listener = note_report;
    replay.on_access = note_access;
}

/* Around it lie jumps to themselves, which keep each translation short. */
static void place_code(void) {
    static const uint32_t loops[] = {
        [SGS_THUMB] = 0xe7fee7fe, [SGS_RISCV] = 0xa001a001, [SGS_A64] = 0x14000000};
    uint32_t page[PAGE / 4];
    for (size_t i = 0; i < PAGE / 4; i++) {
        page[i] = loops[sgs_guest_core()->set];
    }
    memcpy((uint8_t *)page + CODE % PAGE, tested.code, tested.size);
    uc_ctl_remove_cache(replay.engine, (uint64_t)CODE, (uint64_t)CODE + MAX_CODE);
    uc_mem_write(replay.engine, SGS_FLASH, page, PAGE);
}

void sgs_run_mode(void) {
    start();
    require_cells_to_hold();
    while (sgs_receive(&tested, sizeof tested) && tested.trials > 0) {
        memset((void *)rules, 0, sizeof rules);
        void *memory =
            sgs_replay_learn((int)sgs_option_u64("request_fd", 0), rules, CODE, CODE + MAX_CODE);
        place_code();
        uint64_t compared = 0;
        int outcome = SOUND;
        for (uint64_t trial = 0; trial < tested.trials && (outcome == SOUND || outcome == SKIPPED);
             trial++) {
            outcome = try_once(trial);
            compared += outcome != SKIPPED;
            if (trial == PATIENCE && compared == 0) {
                break;
            }
        }
        sgs_emit("\"event\":\"tested\",\"compared\":%" PRIu64 ",\"outcome\":%d", compared,
                 outcome == SKIPPED ? SOUND : outcome);
        free(memory);
    }
}
