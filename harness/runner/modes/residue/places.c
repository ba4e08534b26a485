#define _GNU_SOURCE
#include "places.h"
#include "journal.h"
#include "runner.h"
#include "stack.h"
#include "wipe.h"
#include "xsave.h"

#include <dlfcn.h>
#include <link.h>
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/mman.h>

enum { PAGE_BYTES = 4096, MAX_THREADS = 4096, SCRATCH_REGISTERS = 9, VECTORS = 32, MASKS = 8 };

static sgs_stack stack;
static size_t runners_objects;

/* The order of their numbers is mirrored in sigscope/audit/residue.py. */
static uint64_t scratch_registers[SCRATCH_REGISTERS];
static _Alignas(64) uint8_t vectors[PAGE_BYTES];

static struct thread {
    void *(*start)(void *);
    void *argument, *stack;
    size_t stack_bytes;
} threads[MAX_THREADS];
static atomic_size_t thread_count;

static void *start_thread(void *argument) {
    struct thread *own = argument;
    pthread_attr_t attributes;
    if (pthread_getattr_np(pthread_self(), &attributes) == 0) {
        pthread_attr_getstack(&attributes, &own->stack, &own->stack_bytes);
        pthread_attr_destroy(&attributes);
    }
    return own->start(own->argument);
}

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
int pthread_create(pthread_t *id, const pthread_attr_t *attributes, void *(*start)(void *),
                   void *argument) {
    __typeof__(pthread_create) *own = dlsym(RTLD_NEXT, "pthread_create");
    struct thread *started = &threads[atomic_fetch_add(&thread_count, 1) % MAX_THREADS];
    *started = (struct thread){start, argument, NULL, 0};
    return own(id, attributes, start_thread, started);
}

static int count_object(struct dl_phdr_info *object, size_t size, void *unused) {
    (void)object, (void)size, (void)unused;
    runners_objects++;
    return 0;
}

void sgs_places_open(void) {
    stack = sgs_stack_create();
    dl_iterate_phdr(count_object, NULL);
}

static void call_and_keep_registers(void *round) {
    sgs_round_call(round);
    __asm__ volatile(".set .Lkept, 0\n"
                     ".irp name, rax, rcx, rdx, rsi, rdi, r8, r9, r10, r11\n"
                     "mov %%\\name, .Lkept(%%rbx)\n"
                     ".set .Lkept, .Lkept + 8\n"
                     ".endr\n"
                     "mov $0xe7, %%eax; xor %%edx, %%edx; xsave %0"
                     : "=m"(vectors)
                     : "b"(scratch_registers)
                     : "rax", "rcx", "rdx", "rsi", "rdi", "r8", "r9", "r10", "r11", "cc", "memory");
}

void sgs_places_call(sgs_round *round) {
    memset(vectors, 0, sizeof vectors);
    sgs_clear_registers();
    sgs_stack_run(&stack, call_and_keep_registers, round);
}

/* Pages that were never touched are not resident, and hold zeros. A stack may be unmapped. */
static void add_stack(sgs_entry_kind kind, uint8_t *low, size_t size) {
    static unsigned char resident[SGS_STACK_BYTES / PAGE_BYTES + 1];
    uint8_t *const high = low + size;
    low = size > SGS_STACK_BYTES ? high - SGS_STACK_BYTES : low;
    low -= (uintptr_t)low % PAGE_BYTES;
    if (mincore(low, (size_t)(high - low), resident) == 0) {
        for (size_t page = 0; low + PAGE_BYTES < high && !(resident[page] & 1); page++) {
            low += PAGE_BYTES;
        }
        sgs_journal_add(kind, low, (size_t)(high - low), 0);
    }
}

/* Without its longer runs of zeros. */
static void add_static(const uint8_t *start, size_t size) {
    static const uint8_t ZEROS[PAGE_BYTES];
    for (size_t first = 0, at = 0; first < size; at += PAGE_BYTES) {
        if (at + PAGE_BYTES > size || memcmp(start + at, ZEROS, PAGE_BYTES) == 0) {
            const size_t end = at + PAGE_BYTES > size ? size : at;
            sgs_journal_add(SGS_STATIC, start + first, end - first, (uintptr_t)(start + first));
            first = at + PAGE_BYTES;
        }
    }
}

static int add_object(struct dl_phdr_info *object, size_t size, void *seen) {
    (void)size;
    const bool is_runners = ++*(size_t *)seen <= runners_objects;
    for (size_t i = 0; !is_runners && i < object->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &object->dlpi_phdr[i];
        if (segment->p_type == PT_LOAD && segment->p_flags & PF_W) {
            /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
            add_static((const uint8_t *)(object->dlpi_addr + segment->p_vaddr), segment->p_memsz);
        } else if (segment->p_type == PT_TLS && object->dlpi_tls_data) {
            add_static(object->dlpi_tls_data, segment->p_memsz);
        }
    }
    return 0;
}

static void add_registers(void) {
    size_t number = 0;
    for (; number < SCRATCH_REGISTERS; number++) {
        sgs_journal_add(SGS_REGISTER, &scratch_registers[number], 8, number);
    }
    /* xsave keeps the parts of a vector apart, and a secret may lie across them. */
    for (size_t vector = 0; vector < VECTORS; vector++) {
        uint8_t whole[64];
        size_t size = 0;
        for (const uint8_t *part;
             size < sizeof whole && (part = sgs_saved_quarter(vectors, vector, size / 16)) != NULL;
             size += 16) {
            memcpy(whole + size, part, 16);
        }
        sgs_journal_add(SGS_REGISTER, whole, size, number++);
    }
    const uint64_t *masks = sgs_saved_masks(vectors);
    for (size_t mask = 0; masks && mask < MASKS; mask++) {
        sgs_journal_add(SGS_REGISTER, masks + mask, sizeof *masks, number + mask);
    }
    sgs_journal_add(SGS_REGISTER, vectors, SGS_XMM_AT, number + MASKS);
}

void sgs_places_add(const sgs_round *round) {
    add_registers();
    add_stack(SGS_STACK, stack.low, (size_t)(stack.high - stack.low));
    madvise(stack.low, (size_t)(stack.high - stack.low), MADV_DONTNEED);
    for (size_t i = 0; i < thread_count && i < MAX_THREADS; i++) {
        size_t earlier = 0;
        while (threads[earlier].stack != threads[i].stack) {
            earlier++;
        }
        if (earlier == i && threads[i].stack) {
            add_stack(SGS_THREAD_STACK, threads[i].stack, threads[i].stack_bytes);
        }
    }
    size_t seen = 0;
    dl_iterate_phdr(add_object, &seen);
    for (size_t i = 0; i < round->target->buffer_count; i++) {
        const sigscope_buffer *output = &round->buffers[i];
        if (sgs_among(round->step->resizes, i)) {
            sgs_journal_add(SGS_TAIL, output->bytes + output->size,
                            round->target->buffers[i].capacity - output->size, i);
        }
    }
}
