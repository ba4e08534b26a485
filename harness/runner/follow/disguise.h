/* The CPU as the followed code sees it, which may be another than this one.
 *
 * Each argument `disguise` is a leaf and subleaf of cpuid, a register from 0 for eax to 3 for edx,
 * bits to clear, and bits to set. xgetbv and the C library's own record answer in kind. */
#ifndef SGS_DISGUISE_H
#define SGS_DISGUISE_H

#include <stdbool.h>
#include <stdint.h>

/* Whether it is cpuid, xgetbv, or the start of the function behind <sys/platform/x86.h>. */
bool sgs_asks_cpu(const uint8_t *instruction);
/* Does its work on the parked registers, and moves on. */
void sgs_answer_for_cpu(const uint8_t *instruction);
extern bool sgs_has_asked_cpu;

#endif
