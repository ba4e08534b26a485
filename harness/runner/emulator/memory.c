#define _GNU_SOURCE
#include "memory.h"
#include "redzones.h"
#include "runner.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* Any word that code is unlikely to store will do. */
#define PAINT 0x4b2d8f61U
#define IMAGE_BYTES (SGS_RAM_END - SGS_FLASH)
#define PRIVATE (MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE)

static const struct {
    uint32_t start, end, permissions;
} REGIONS[] = {
    {SGS_FLASH, SGS_FLASH_END, UC_PROT_READ | UC_PROT_EXEC},
    {SGS_RAM, SGS_RAM_END, UC_PROT_READ | UC_PROT_WRITE},
    {SGS_STACK, SGS_STACK_END, UC_PROT_READ | UC_PROT_WRITE},
    {SGS_ARENA, SGS_ARENA_END, UC_PROT_READ | UC_PROT_WRITE},
    {SGS_SHADOW + SGS_FLASH / 8, SGS_SHADOW_END, UC_PROT_READ | UC_PROT_WRITE},
};

/* The last is there only with redzones. */
static size_t region_count(void) {
    return sizeof REGIONS / sizeof *REGIONS - !sgs_has_redzones();
}

/* The paint covers the stack from here up. The guest has touched nothing below. */
static uint32_t painted = SGS_STACK_END;

void sgs_memory_claim(uint32_t start, uint32_t end) {
    void *wanted = sgs_guest_pointer(start);
    if (mmap(wanted, end - start, PROT_READ | PROT_WRITE, PRIVATE | MAP_FIXED_NOREPLACE, -1, 0) !=
        wanted) {
        sgs_fail("cannot map the emulated core's memory: %s", strerror(errno));
    }
}

static uint32_t permissions_of(uint64_t address, uint64_t size) {
    for (size_t i = 0; i < region_count(); i++) {
        if (address >= REGIONS[i].start && address < REGIONS[i].end &&
            size <= REGIONS[i].end - address) {
            return REGIONS[i].permissions;
        }
    }
    return 0;
}

bool sgs_guest_has(uint64_t address, uint64_t size) {
    return permissions_of(address, size) != 0;
}

static void paint(uint32_t start, uint32_t end) {
    for (; start < end; start += sizeof(uint32_t)) {
        *(uint32_t *)sgs_guest_pointer(start) = PAINT;
    }
}

size_t sgs_guest_stack_used(void) {
    uint32_t deepest = painted;
    while (deepest < SGS_STACK_END && *(uint32_t *)sgs_guest_pointer(deepest) == PAINT) {
        deepest += sizeof(uint32_t);
    }
    paint(deepest, SGS_STACK_END);
    return SGS_STACK_END - deepest;
}

void sgs_forget_it_state(uc_engine *engine, uc_mem_type access) {
    if (sgs_guest_core()->set == SGS_THUMB && access != UC_MEM_FETCH) {
        const uint64_t status = sgs_guest_register(engine, UC_ARM_REG_CPSR);
        if (status & SGS_IT_BITS) {
            uc_reg_write(engine, UC_ARM_REG_CPSR, &(uint64_t){status & ~SGS_IT_BITS});
        }
    }
}

/* Unicorn asks at the first use of a page. Hooks on memory would slow every access. */
static bool admit_page(uc_engine *engine, uint64_t page, uc_mem_type access, uc_tlb_entry *entry,
                       void *unused) {
    (void)unused;
    sgs_forget_it_state(engine, access);
    const uint32_t permissions = permissions_of(page, 1);
    if (page >= SGS_RAM_END && page < SGS_STACK) {
        sgs_guest_fault("stack-overflow", "it overflowed a stack of %u MiB",
                        (SGS_STACK_END - SGS_STACK) >> 20);
    }
    if (access == UC_MEM_FETCH && !(permissions & UC_PROT_EXEC)) {
        sgs_guest_fault("crash", "it jumped out of flash, to near %#" PRIx64, page);
    }
    if (!permissions) {
        sgs_guest_fault("crash", "it %s near 0x%" PRIx64 ", where there is no memory",
                        access == UC_MEM_WRITE ? "wrote" : "read", page);
    }
    if (access == UC_MEM_WRITE && !(permissions & UC_PROT_WRITE)) {
        sgs_guest_fault("crash", "it wrote to flash");
    }
    if (page >= SGS_STACK && page < painted) {
        paint((uint32_t)page, painted);
        painted = (uint32_t)page;
    }
    *entry = (uc_tlb_entry){page, permissions};
    return true;
}

void sgs_memory_attach(uc_engine *engine) {
    static bool has_stack;
    if (!has_stack) {
        sgs_memory_claim(SGS_STACK, sgs_has_redzones() ? SGS_SHADOW_END : SGS_STACK_END);
        has_stack = true;
    }
    /* The core's own MMU calls all RAM executable, and Unicorn then checks each store for
     * self-modifying code. That would make it eight times slower. */
    uc_hook hook;
    uc_err error = uc_ctl_tlb_mode(engine, UC_TLB_VIRTUAL);
    error = error ? error : uc_hook_add(engine, &hook, UC_HOOK_TLB_FILL, admit_page, NULL, 1, 0);
    for (size_t i = 0; !error && i < region_count(); i++) {
        error = uc_mem_map_ptr(engine, REGIONS[i].start, REGIONS[i].end - REGIONS[i].start,
                               REGIONS[i].permissions, sgs_guest_pointer(REGIONS[i].start));
    }
    if (error) {
        sgs_fail("Unicorn cannot map memory: %s", uc_strerror(error));
    }
}

static void read_at(int file, void *out, size_t size, uint64_t offset) {
    if (pread(file, out, size, (off_t)offset) != (ssize_t)size) {
        sgs_fail("cannot read an image");
    }
}

static void load_segment(sgs_image_memory *image, int file, uint64_t address, uint64_t offset,
                         uint64_t size, uint64_t size_in_memory) {
    if (address >= SGS_RAM && sgs_guest_has(address, size_in_memory) &&
        address + size_in_memory > image->ram_end) {
        image->ram_end = (uint32_t)(address + size_in_memory);
    }
    if (size == 0) {
        return;
    }
    if (address >= SGS_RAM_END || !sgs_guest_has(address, size)) {
        sgs_fail("an image has a segment outside flash and RAM");
    }
    read_at(file, sgs_guest_pointer(address), size, offset);
    if (address < SGS_FLASH_END && address + size > image->flash_end) {
        image->flash_end = (uint32_t)(address + size);
    }
}

#define LOAD_ELF(Ehdr, Phdr)                                                                       \
    do {                                                                                           \
        Ehdr header;                                                                               \
        read_at(file, &header, sizeof header, 0);                                                  \
        image->entry = (uint32_t)header.e_entry;                                                   \
        for (size_t i = 0; i < header.e_phnum; i++) {                                              \
            Phdr part;                                                                             \
            read_at(file, &part, sizeof part, header.e_phoff + i * sizeof part);                   \
            if (part.p_type == PT_LOAD) {                                                          \
                load_segment(image, file, part.p_vaddr, part.p_offset, part.p_filesz,              \
                             part.p_memsz);                                                        \
            }                                                                                      \
        }                                                                                          \
    } while (0)

void sgs_memory_load(sgs_image_memory *image, const char *path) {
    sgs_memory_claim(SGS_FLASH, SGS_RAM_END);
    image->ram_end = SGS_RAM;
    const int file = open(path, O_RDONLY);
    if (file < 0) {
        sgs_fail("cannot open %s: %s", path, strerror(errno));
    }
    if (sgs_guest_core()->word_bytes == 4) {
        LOAD_ELF(Elf32_Ehdr, Elf32_Phdr);
    } else {
        LOAD_ELF(Elf64_Ehdr, Elf64_Phdr);
    }
    close(file);
}

static void move_image(void *from, void *to) {
    if (to == MAP_FAILED ||
        mremap(from, IMAGE_BYTES, IMAGE_BYTES, MREMAP_MAYMOVE | MREMAP_FIXED, to) != to) {
        sgs_fail("cannot move an image: %s", strerror(errno));
    }
}

void sgs_memory_park(sgs_image_memory *image) {
    image->parked = mmap(NULL, IMAGE_BYTES, PROT_NONE, PRIVATE, -1, 0);
    move_image(sgs_guest_pointer(SGS_FLASH), image->parked);
}

void sgs_memory_resume(sgs_image_memory *image) {
    move_image(image->parked, sgs_guest_pointer(SGS_FLASH));
}
