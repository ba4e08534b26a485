/* What the followed code learns from the CPU and the kernel. */
#ifndef SGS_SERVED_H
#define SGS_SERVED_H

#include <stdbool.h>
#include <stdint.h>

/* Whether it is rdrand, rdseed or syscall, or one that disguise.h answers. */
bool sgs_is_served(const uint8_t *instruction);
/* Does its work on the parked registers. True if it was a system call. */
bool sgs_serve(const uint8_t *instruction);
extern bool sgs_is_loading;

/* The system call in the parked registers: its arguments, and making it. */
uint64_t *sgs_system_argument(int position);
void sgs_make_system_call(void);

#endif
