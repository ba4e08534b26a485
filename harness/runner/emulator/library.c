/* core/library.h for the emulator: loads images, and runs calls into them. */
#define _GNU_SOURCE
#include "library.h"
#include "access.h"
#include "decode.h"
#include "guards.h"
#include "memory.h"
#include "near_code.h"
#include "redzones.h"
#include "runner.h"
#include "services.h"
#include "target.h"

#include <inttypes.h>
#include <limits.h>
#include <setjmp.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* image.ld leaves it empty. Unicorn also looks at the byte before it. */
#define RETURN_ADDRESS (SGS_FLASH + 8)

enum { MAX_IMAGES = 2, THREADS = 2, SHOWN_CALLERS = 8 };
/* What there is to know of an instruction. Most are SEEN and no more. */
enum { SEEN = 1, MARK = 2, CHECKED_ACCESS = 4, GUARDED = 8, RETURN_SITE = 16 };

typedef struct {
    uc_engine *engine;
    uc_context *at_reset;
    sigscope_buffer *buffers;
} processor;

typedef struct {
    const char *path;
    sgs_image_memory memory;
    processor processors[THREADS];
    uint32_t call;
    /* For each halfword of flash. */
    uint8_t *kinds;
    sgs_access *accesses;
    const char **guarded_names;
} image;

static image images[MAX_IMAGES], *current;
static sgs_guest_observer observer;
static uint8_t *kinds; /* of the current image */
static bool has_redzones;
static _Thread_local size_t thread;
static _Thread_local uint32_t reached, caller;
static _Thread_local volatile bool is_running;

static _Thread_local jmp_buf after_diversion;
static _Thread_local uc_err error_of_diversion;

static size_t site_of(uint64_t address) {
    return (address - SGS_FLASH) / 2;
}

void sgs_guest_observe(sgs_guest_observer next) {
    observer = next;
}

uc_engine *sgs_guest_engine(void) {
    return current->processors[thread].engine;
}

size_t sgs_guest_image(void) {
    return (size_t)(current - images);
}

uint32_t sgs_guest_flash_end(void) {
    return current->memory.flash_end;
}

uint32_t sgs_guest_ram_end(void) {
    return current->memory.ram_end;
}

void sgs_guest_fault(const char *kind, const char *format, ...) {
    if (observer.fault) {
        observer.fault();
    }
    char detail[200];
    va_list values;
    va_start(values, format);
    vsnprintf(detail, sizeof detail, format, values);
    va_end(values);
    /* A return address lies just past its call. */
    const char *const event = "\"event\":\"stopped\",\"address\":";
    sgs_emit("%s%" PRIu32, event, caller ? (caller & ~1U) - 2 : reached);
    for (size_t i = 0; i < SHOWN_CALLERS && sgs_guarded_return(i) > RETURN_ADDRESS; i++) {
        sgs_emit("%s%" PRIu32, event, sgs_guarded_return(i) - 2);
    }
    sgs_emit("\"event\":\"fault\",\"kind\":\"%s\",\"detail\":\"%s\"", kind, detail);
    _exit(0);
}

/* The arena's guard pages are the host's own. At any other fault the handler has reset itself. */
static void on_host_fault(int signal_number, siginfo_t *fault, void *context) {
    (void)context;
    const uintptr_t address = (uintptr_t)fault->si_addr;
    if (is_running && fault->si_code > 0 && address >= SGS_ARENA && address < SGS_ARENA_END) {
        sgs_guest_fault("crash", "it went outside a buffer, used a freed one, or wrote to one "
                                 "that is read-only");
    }
    raise(signal_number);
}

/* Unicorn lets most unaligned accesses pass, so those that would fault are checked here. */
static void check_access(uc_engine *engine, const sgs_access *access) {
    if (access->faults && access->mask && sgs_misalignment(engine, access)) {
        sgs_guest_fault("crash", "it made an unaligned access, which faults on this core");
    }
    if (has_redzones) {
        sgs_redzones_check(sgs_accessed_address(engine, access), access->bytes, access->writes);
    }
}

static void learn(size_t site) {
    if (reached >= current->memory.flash_end) {
        sgs_guest_fault("crash", "it ran past the end of its code");
    }
    const sgs_access access = current->accesses[site] = sgs_access_at(reached);
    const bool is_checked = (access.mask && access.faults) || (access.bytes && has_redzones);
    kinds[site] |= SEEN | (is_checked ? CHECKED_ACCESS : 0);
    kinds[site] |= sgs_mark_starts_at(reached) ? MARK : 0;
}

static __attribute__((noinline)) void attend(uc_engine *engine, uint32_t size) {
    const size_t site = site_of(reached);
    if (!(kinds[site] & SEEN)) {
        learn(site);
    }
    if (kinds[site] & RETURN_SITE) {
        sgs_guard_leave(reached);
    }
    if (kinds[site] & GUARDED) {
        const uint64_t back = sgs_guest_register(engine, sgs_guest_core()->link) & ~1ULL;
        if (back >= SGS_FLASH && back < current->memory.flash_end) {
            kinds[site_of(back)] |= RETURN_SITE;
            sgs_guard_enter(current->guarded_names[site], (uint32_t)back);
        }
    }
    if (kinds[site] & CHECKED_ACCESS) {
        check_access(engine, &current->accesses[site]);
    }
    if (kinds[site] & MARK) {
        const int holder = sgs_guest_core()->mark_request;
        sgs_serve_request(sgs_guest_register(engine, holder), reached, &observer, &caller);
    }
    if (observer.instruction) {
        observer.instruction(reached, size);
    }
}

/* The only hook on instructions: Unicorn calls one directly, but several through a list. */
static void before_instruction(uc_engine *engine, uint64_t address, uint32_t size, void *unused) {
    (void)unused;
    /* Loads come first, as a CPU that guards against store bypass makes them wait for stores. */
    const uint8_t kind = kinds[site_of(address)];
    void (*const observe)(uint32_t, uint32_t) = observer.instruction;
    reached = (uint32_t)address;
    if (kind != SEEN) {
        attend(engine, size);
    } else if (observe) {
        observe((uint32_t)address, size);
    }
}

static uc_err emulate(uint64_t start) {
    if (setjmp(after_diversion)) {
        return error_of_diversion;
    }
    return uc_emu_start(sgs_guest_engine(), start, RETURN_ADDRESS, 0, 0);
}

static int run(uint32_t function, uint64_t first, uint64_t second) {
    const sgs_core *core = sgs_guest_core();
    uc_engine *engine = sgs_guest_engine();
    const uint64_t top = SGS_STACK_END - thread * ((SGS_STACK_END - SGS_STACK) / THREADS);
    const uint64_t back = RETURN_ADDRESS | (core->set == SGS_THUMB);
    kinds = current->kinds;
    uc_context_restore(engine, current->processors[thread].at_reset);
    uc_reg_write(engine, core->sp, &top);
    uc_reg_write(engine, core->link, &back);
    uc_reg_write(engine, core->first_argument, &first);
    uc_reg_write(engine, core->first_argument + 1, &second);
    is_running = true;
    const uc_err error = emulate(function);
    is_running = false;
    /* A Cortex-M0 faults on every unaligned access, and Unicorn knows it. */
    sgs_access *last = &current->accesses[site_of(reached)];
    if (error == UC_ERR_EXCEPTION && last->mask) {
        last->faults = true;
        check_access(engine, last);
    }
    if (error) {
        sgs_guest_fault("crash", "it met an instruction that traps, or that this core lacks");
    }
    if (sgs_guard_finish(RETURN_ADDRESS) || sgs_guest_register(engine, core->sp) != top) {
        sgs_guest_fault("crash", "it halted, or returned with the wrong stack pointer");
    }
    return (int)sgs_guest_register(engine, core->first_argument);
}

void sgs_guest_jump(uint32_t address) {
    static const int names[] = {
        [SGS_THUMB] = UC_ARM_REG_PC, [SGS_RISCV] = UC_RISCV_REG_PC, [SGS_A64] = UC_ARM64_REG_PC};
    const uint64_t start = address | (sgs_guest_core()->set == SGS_THUMB);
    uc_reg_write(sgs_guest_engine(), names[sgs_guest_core()->set], &start);
}

/* A run within the run, since Unicorn cannot be made to leave an IT block. The outer one never
 * resumes, so to Unicorn all later runs lie within it too. */
void sgs_guest_divert(uint32_t address) {
    const uint64_t start = address | (sgs_guest_core()->set == SGS_THUMB);
    error_of_diversion = uc_emu_start(sgs_guest_engine(), start, RETURN_ADDRESS, 0, 0);
    longjmp(after_diversion, 1);
}

static void make_current(image *next) {
    if (current != next) {
        sgs_memory_park(&current->memory);
        sgs_memory_resume(&next->memory);
        current = next;
    }
}

/* With a pointer below 4 GiB, a sigscope_buffer has the same bytes on every core as here. */
static int call_image(image *which, unsigned operation, sigscope_buffer *buffers) {
    sigscope_buffer *copy = which->processors[thread].buffers;
    const size_t bytes = buffers ? SGS_MAX_BUFFERS * sizeof *buffers : 0;
    make_current(which);
    if (buffers) {
        memcpy(copy, buffers, bytes);
    }
    if (buffers && observer.passed) {
        observer.passed((uint8_t *)copy, (const uint8_t *)buffers, bytes);
    }
    const int status = run(which->call, operation, (uintptr_t)copy);
    if (operation != SIGSCOPE_SET_UP && sgs_option("guarded", 0)) {
        sgs_guard_float_mode();
    }
    for (size_t i = 0; buffers && i < SGS_MAX_BUFFERS; i++) {
        buffers[i].size = copy[i].size;
    }
    return status;
}

static int call_first(unsigned operation, sigscope_buffer *buffers) {
    return call_image(&images[0], operation, buffers);
}

static int call_second(unsigned operation, sigscope_buffer *buffers) {
    return call_image(&images[1], operation, buffers);
}

static void start_processor(processor *loaded) {
    const sgs_core *core = sgs_guest_core();
    uc_hook hook;
    if (uc_open(core->arch, core->mode, &loaded->engine) ||
        uc_ctl_set_cpu_model(loaded->engine, core->model) || sgs_place_code_near(loaded->engine) ||
        uc_hook_add(loaded->engine, &hook, UC_HOOK_CODE, before_instruction, NULL, 1, 0) ||
        uc_context_alloc(loaded->engine, &loaded->at_reset) ||
        uc_context_save(loaded->engine, loaded->at_reset)) {
        sgs_fail("Unicorn cannot emulate %s", core->name);
    }
    sgs_memory_attach(loaded->engine);
    loaded->buffers = sgs_pages(SGS_MAX_BUFFERS * sizeof *loaded->buffers);
    const struct sigaction action = {.sa_sigaction = on_host_fault,
                                     .sa_flags = (int)(SA_SIGINFO | SA_RESETHAND)};
    sigaction(SIGSEGV, &action, NULL);
}

void sgs_guest_become_thread(size_t index) {
    thread = index;
    if (!sgs_guest_engine()) {
        start_processor(&current->processors[thread]);
    }
}

/* Each argument `guarded` is the number of an image, the address of a function and its name. */
static void read_guarded(size_t index) {
    const char *text;
    for (size_t i = 0; (text = sgs_option("guarded", i)) != NULL; i++) {
        const bool is_ours = sgs_next_number(&text) == index;
        const uint64_t address = sgs_next_number(&text);
        if (is_ours && address >= SGS_FLASH && address < current->memory.flash_end) {
            current->kinds[site_of(address)] |= GUARDED;
            current->guarded_names[site_of(address)] = text;
        }
    }
}

void *sgs_library_open(const char *path) {
    size_t index = 0;
    while (index < MAX_IMAGES && sgs_option("library", index) != path) {
        index++;
    }
    if (index == MAX_IMAGES) {
        sgs_fail("the emulator holds at most %d targets", MAX_IMAGES);
    }
    if (current) {
        sgs_memory_park(&current->memory);
    }
    current = &images[index];
    current->path = path;
    sgs_memory_load(&current->memory, path);
    const size_t sites = site_of(current->memory.flash_end) + 1;
    current->kinds = calloc(site_of(SGS_FLASH_END), sizeof *current->kinds);
    current->accesses = calloc(sites, sizeof *current->accesses);
    current->guarded_names = (const char **)calloc(sites, sizeof *current->guarded_names);
    has_redzones = sgs_has_redzones();
    read_guarded(index);
    start_processor(&current->processors[0]);
    current->call = (uint32_t)run(current->memory.entry, 0, 0);
    return current;
}

void *sgs_library_symbol(void *library, const char *name) {
    sigscope_entry *entry = library == &images[0] ? call_first : call_second;
    return strcmp(name, "sigscope_call") == 0 ? (void *)entry : NULL;
}

uintptr_t sgs_library_base(const char *path) {
    for (size_t i = 0; i < MAX_IMAGES; i++) {
        if (images[i].path && strcmp(images[i].path, path) == 0) {
            return i * SGS_IMAGE_SPACING;
        }
    }
    sgs_fail("%s is not loaded", path);
}

void sgs_report_objects(void) {
    static char text[2 * PATH_MAX];
    for (size_t i = 0; i < MAX_IMAGES && images[i].path; i++) {
        const uint64_t base = i * SGS_IMAGE_SPACING;
        snprintf(text, sizeof text, "%" PRIu64 " %" PRIu64 " %" PRIu64 " %s", base,
                 base + SGS_FLASH, base + SGS_RAM_END, images[i].path);
        sgs_emit_bytes("object", text, strlen(text));
    }
}
