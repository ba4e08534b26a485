#include "rules.h"
#include "marks.h"
#include "random.h"
#include "runner.h"

#define ANY UINT64_MAX
/* In place of an operation. */
#define SET_UP UINT64_MAX
/* memcheck.h: VG_USERREQ__MAKE_MEM_DEFINED_IF_ADDRESSABLE. */
#define REQUEST_DEFINED_IF_ADDRESSABLE 0x4d43000b

enum { MAX_ROWS = 4096 };
enum { ON_ENTRY, ON_RETURN, ON_RESULT };
/* A variable is in the register; or at the register plus the offset; or behind a pointer there. */
enum { IN_REGISTER, AT_OFFSET, BEHIND_POINTER };

/* Each is one argument's numbers, in order. */
typedef struct {
    uint64_t buffer, start, end;
} span;
typedef struct {
    uint64_t rule, operation, call, start, end;
} random_rule;
/* For a result, `bytes` counts its registers. */
typedef struct {
    uint64_t rule, operation, file, function, moment, slot, offset, bytes, bytes_slot;
} hook;
typedef struct {
    uint64_t rule, operation, file, instruction, where, base, offset,
        bytes; /* base ANY: the file */
} variable;

static span secret_parts[MAX_ROWS];
static random_rule public_random[MAX_ROWS];
static hook hooks[MAX_ROWS];
static variable variables[MAX_ROWS];
static size_t secret_part_count, public_random_count, hook_count, variable_count;
static bool fired[MAX_ROWS], is_setting_up, has_preparation;

static const sgs_target *ruled;
static sgs_observer listener;
static const sgs_round *current;

static size_t read_table(const char *name, void *table, size_t row_bytes) {
    uint64_t *next = table;
    size_t rows = 0;
    for (const char *text; (text = sgs_option(name, rows)) != NULL; rows++) {
        if (rows == MAX_ROWS) {
            sgs_fail("more than %d rules of one kind", MAX_ROWS);
        }
        for (size_t column = 0; column < row_bytes / sizeof *next; column++) {
            *next++ = sgs_next_number(&text);
        }
    }
    return rows;
}

void sgs_rules_watch_set_up(sgs_observer observer) {
    listener = observer;
    is_setting_up = true;
}

void sgs_rules_begin_set_up(void) {
    is_setting_up = true;
}

void sgs_rules_open(const sgs_target *target, sgs_observer observer) {
    ruled = target;
    is_setting_up = false;
    listener = observer;
    has_preparation = sgs_option("has_preparation", 0) != NULL;
    secret_part_count = read_table("secret_part", secret_parts, sizeof *secret_parts);
    public_random_count = read_table("public_random", public_random, sizeof *public_random);
    hook_count = read_table("hook", hooks, sizeof *hooks);
    for (size_t i = 0; i < hook_count; i++) {
        hooks[i].function += sgs_library_base(sgs_option("code_file", hooks[i].file));
    }
    variable_count = read_table("variable", variables, sizeof *variables);
    for (variable *each = variables; each < variables + variable_count; each++) {
        const uintptr_t base = sgs_library_base(sgs_option("code_file", each->file));
        each->instruction += base;
        each->offset += each->base == ANY ? base : 0;
    }
}

static bool applies(uint64_t operation) {
    return current ? current->target == ruled && current->step->operation == operation
                   : is_setting_up && operation == SET_UP;
}

/* An earlier operation of a scheme has an audit of its own, but a set-up or a preparation has none.
 */
static bool is_audited(void) {
    return current ? has_preparation || sgs_is_at_last_step(current) : is_setting_up;
}

static void note_fired(uint64_t rule) {
    fired[rule % MAX_ROWS] |= is_audited();
}

void sgs_rules_begin(const sgs_round *round) {
    current = round;
    sgs_rules_observe(round, round->step->reads);
}

void sgs_rules_observe(const sgs_round *round, sgs_buffers which) {
    for (size_t i = 0; round->target != ruled && i < round->target->buffer_count; i++) {
        if (sgs_among(which & round->target->secrets, i)) {
            listener.secret(round->buffers[i].bytes, round->buffers[i].size, i, NULL);
        }
    }
    for (size_t i = 0; round->target == ruled && i < secret_part_count; i++) {
        const span *part = &secret_parts[i];
        if (sgs_among(which, part->buffer)) {
            listener.secret(round->buffers[part->buffer].bytes + part->start,
                            part->end - part->start, part->buffer, NULL);
        }
    }
}

void sgs_rules_end(void) {
    current = NULL;
    is_setting_up = false;
}

/* Whether byte `start` of the latest draw is public. Lowers *end to where that may change. */
static bool is_public(size_t start, size_t *end) {
    bool covered = false;
    for (size_t i = 0; i < public_random_count; i++) {
        const random_rule *rule = &public_random[i];
        if (!applies(rule->operation) || (rule->call != ANY && rule->call != sgs_random_calls()) ||
            rule->end <= start) {
            continue;
        }
        uint64_t edge = rule->start > start ? rule->start : rule->end;
        *end = edge < *end ? edge : *end;
        if (rule->start <= start) {
            covered = true;
            note_fired(rule->rule);
        }
    }
    return covered;
}

int randombytes(uint8_t *out, size_t size) {
    sgs_random_draw_bytewise(out, size);
    for (size_t start = 0, end = size; (current || is_setting_up) && start < size;
         start = end, end = size) {
        if (is_public(start, &end)) {
            listener.declassify(out + start, end - start);
        } else {
            listener.secret(out + start, end - start, SGS_FROM_GENERATOR,
                            __builtin_return_address(0));
        }
    }
    return 0;
}

void sgs_rules_mark(const sgs_mark *mark, const uint8_t *site) {
    if (mark->code == SIGSCOPE_REQUEST_SECRET) {
        listener.secret(mark->bytes, mark->size, SGS_FROM_MARK, site);
    } else if (mark->code == SIGSCOPE_REQUEST_DECLASSIFY ||
               mark->code == REQUEST_DEFINED_IF_ADDRESSABLE) {
        if (is_audited()) {
            sgs_note_mark(mark, site);
        }
        listener.declassify(mark->bytes, mark->size);
    }
}

bool sgs_rules_has_hook(uintptr_t function) {
    for (size_t i = 0; i < hook_count; i++) {
        if (hooks[i].function == function) {
            return true;
        }
    }
    return false;
}

static void apply_hooks(const sgs_call *call, uint64_t moment, uint64_t *result) {
    for (size_t i = 0; i < hook_count; i++) {
        const hook *rule = &hooks[i];
        if (!applies(rule->operation) || rule->moment != moment ||
            rule->function != call->function) {
            continue;
        }
        if (moment == ON_RESULT) {
            for (size_t word = 0; word < rule->bytes; word++) {
                listener.declassify((uint8_t *)&result[word], sizeof *result);
            }
            note_fired(rule->rule);
        } else if (call->slots[rule->slot] != 0) {
            /* A length may be an int, whose register has anything in its upper half. */
            size_t size =
                rule->bytes_slot == ANY ? rule->bytes : (uint32_t)call->slots[rule->bytes_slot];
            /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
            listener.declassify((uint8_t *)call->slots[rule->slot] + rule->offset, size);
            note_fired(rule->rule);
        }
    }
}

void sgs_rules_enter(const sgs_call *call) {
    apply_hooks(call, ON_ENTRY, NULL);
}

void sgs_rules_leave(const sgs_call *call, uint64_t *result) {
    apply_hooks(call, ON_RETURN, NULL);
    apply_hooks(call, ON_RESULT, result);
}

bool sgs_rules_has_site(uintptr_t instruction) {
    for (size_t i = 0; i < variable_count; i++) {
        if (variables[i].instruction == instruction) {
            return true;
        }
    }
    return false;
}

void sgs_rules_pass_site(uintptr_t instruction, uint64_t *(*register_at)(uint64_t number)) {
    for (const variable *each = variables; each < variables + variable_count; each++) {
        if (each->instruction != instruction || !applies(each->operation)) {
            continue;
        }
        uint64_t *base = each->base == ANY ? NULL : register_at(each->base);
        uintptr_t address =
            each->where == IN_REGISTER ? (uintptr_t)base : (base ? *base : 0) + each->offset;
        /* NOLINTBEGIN(performance-no-int-to-ptr) */
        address = each->where == BEHIND_POINTER ? *(const uintptr_t *)address : address;
        if (address) {
            listener.declassify((uint8_t *)address, each->bytes);
            note_fired(each->rule);
        }
        /* NOLINTEND(performance-no-int-to-ptr) */
    }
}

void sgs_rules_report(void) {
    for (size_t i = 0; i < MAX_ROWS; i++) {
        if (fired[i]) {
            sgs_emit("\"event\":\"fired\",\"rule\":%zu", i);
        }
    }
}
