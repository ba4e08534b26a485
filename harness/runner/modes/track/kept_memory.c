/* Where a target keeps its state on this CPU. */
#define _GNU_SOURCE
#include "follow.h"
#include "heap.h"
#include "outputs.h"
#include "shadow.h"
#include "track.h"
#include "tracker.h"
#include "trial.h"
#include "unowned.h"

#include <errno.h>
#include <limits.h>
#include <link.h>
#include <pthread.h>
#include <string.h>
#include <unistd.h>

typedef struct {
    sgs_region *regions;
    size_t most, count, objects;
} listing;

static size_t runners_objects;

static int add_object(struct dl_phdr_info *object, size_t size, void *argument) {
    (void)size;
    listing *found = argument;
    const bool is_targets = found->objects++ >= runners_objects;
    for (size_t i = 0; is_targets && i < object->dlpi_phnum && found->count < found->most; i++) {
        const ElfW(Phdr) *segment = &object->dlpi_phdr[i];
        /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
        uint8_t *loaded = (uint8_t *)(object->dlpi_addr + segment->p_vaddr);
        uint8_t *bytes = segment->p_type == PT_TLS ? object->dlpi_tls_data : loaded;
        if (bytes && (segment->p_type == PT_TLS ||
                      (segment->p_type == PT_LOAD && segment->p_flags & PF_W))) {
            found->regions[found->count++] = (sgs_region){bytes, segment->p_memsz, false};
        }
    }
    return 0;
}

size_t sgs_count_objects(void) {
    listing none = {.most = 0};
    dl_iterate_phdr(add_object, &none);
    return none.objects;
}

void sgs_kept_memory_open(void) {
    sgs_heap_open();
    runners_objects = sgs_count_objects();
}

static int reset_thread_locals(struct dl_phdr_info *object, size_t size, void *objects) {
    (void)size;
    uint8_t *data = (*(size_t *)objects)++ >= runners_objects ? object->dlpi_tls_data : NULL;
    for (size_t i = 0; data && i < object->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &object->dlpi_phdr[i];
        if (segment->p_type == PT_TLS) {
            memset(data, 0, segment->p_memsz);
            /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
            memcpy(data, (const void *)(object->dlpi_addr + segment->p_vaddr), segment->p_filesz);
            sgs_tracker_set(data, segment->p_memsz, false);
        }
    }
    return 0;
}

static void *specific_values[PTHREAD_KEYS_MAX];

void sgs_note_thread_locals(void) {
    for (pthread_key_t key = 0; key < PTHREAD_KEYS_MAX; key++) {
        specific_values[key] = pthread_getspecific(key);
    }
}

void sgs_reset_thread_locals(void) {
    for (pthread_key_t key = 0; key < PTHREAD_KEYS_MAX; key++) {
        pthread_setspecific(key,
                            specific_values[key]); /* glibc refuses a key that is not in use. */
    }
    dl_iterate_phdr(reset_thread_locals, &(size_t){0});
}

size_t sgs_tracker_heap_left(const uint8_t *start) {
    return (size_t)((uint8_t *)sbrk(0) - start);
}

size_t sgs_tracker_regions(sgs_region *regions, size_t most) {
    listing found = {regions, most, .count = 2};
    regions[0] = sgs_heap_region();
    regions[1] = (sgs_region){(uint8_t *)&errno, sizeof errno, false};
    dl_iterate_phdr(add_object, &found);
    return found.count;
}

size_t sgs_tracker_kept_secrets(const sgs_round *round) {
    const sgs_stack *stack = &sgs_followed_stack;
    size_t passing = sgs_shadow_count((uintptr_t)stack->low, (size_t)(stack->high - stack->low));
    passing += sgs_shadow_count((uintptr_t)round, sizeof *round);
    passing += sgs_trial_count_in_buffers(round, SGS_MARGIN_BYTES, sgs_shadow_count);
    return sgs_shadow_count_all() - passing - sgs_heap_unowned_secrets();
}

static int search_object(struct dl_phdr_info *object, size_t size, void *round) {
    (void)size;
    for (size_t i = 0; object->dlpi_name[0] && i < object->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &object->dlpi_phdr[i];
        /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
        const uint8_t *start = (const uint8_t *)(object->dlpi_addr + segment->p_vaddr);
        if (segment->p_type == PT_LOAD && segment->p_flags & PF_W) {
            sgs_declassify_kept_outputs(round, start, segment->p_memsz);
        }
    }
    return 0;
}

void sgs_declassify_outputs_in_libraries(const sgs_round *round) {
    dl_iterate_phdr(search_object, (void *)round);
}
