/* Each marked line leaks. Every other line holds a secret where it does no harm. */
// clang-format off
#include "sigscope_kernel.h"

#include <string.h>

/* ymm0 is secret in one 32-bit lane, with values below 16 or with any; ymm1 is all ones. */
#define RUN(lane, bits, text)                                                                      \
    memset(vector, 0, sizeof vector);                                                              \
    vector[lane] = word & (bits);                                                                  \
    __asm__ volatile("vmovdqu %[vector], %%ymm0; vpcmpeqd %%ymm1, %%ymm1, %%ymm1;" text            \
                     :                                                                             \
                     : [vector] "m"(vector), [table] "r"(table)                                    \
                     : "xmm0", "xmm1", "xmm2", "rdi", "memory")

static uint32_t table[64], vector[8];

void sigscope_kernel(uint8_t output[SIGSCOPE_OUTPUT_BYTES],
                     const uint8_t secret[SIGSCOPE_SECRET_BYTES], const uint8_t *input,
                     size_t input_bytes) {
    (void)input, (void)input_bytes;
    uint32_t word;
    memcpy(&word, secret, sizeof word);

    RUN(7, 15, "vpgatherdd %%ymm1, (%[table],%%ymm0,4), %%ymm2"); /* LEAK: address */
    RUN(6, 15, "vpgatherqd %%xmm1, (%[table],%%ymm0,4), %%xmm2"); /* LEAK: address */
    RUN(3, 15, "vgatherdpd %%ymm1, (%[table],%%xmm0,4), %%ymm2"); /* LEAK: address */
    RUN(2, 15, "vpgatherdq %%xmm1, (%[table],%%xmm0,4), %%xmm2");
    RUN(7, 15, "vpsrlq $32, %%ymm1, %%ymm1; vpgatherdd %%ymm1, (%[table],%%ymm0,4), %%ymm2");
    RUN(7, ~0U, "vpgatherdd %%ymm0, 4(%[table],%%ymm1,4), %%ymm2"); /* LEAK: address */
    RUN(7, 15, "vpgatherdd %%ymm0, 4(%[table],%%ymm1,4), %%ymm2");

    RUN(6, ~0U, "vpmaskmovd (%[table]), %%ymm0, %%ymm2"); /* LEAK: address */
    RUN(7, ~0U, "vmaskmovpd %%ymm1, %%ymm0, (%[table])"); /* LEAK: address */
    RUN(6, ~0U, "vpmaskmovq (%[table]), %%ymm0, %%ymm2");
    RUN(6, ~0U, "vmaskmovps %%ymm0, %%ymm1, (%[table])");
    RUN(3, 128, "mov %[table], %%rdi; vmaskmovdqu %%xmm0, %%xmm1"); /* LEAK: address */

    RUN(7, 15, "vdivps %%ymm0, %%ymm1, %%ymm2");    /* LEAK: division */
    RUN(7, 15, "vdivpd %%ymm1, %%ymm0, %%ymm2");    /* LEAK: division */
    RUN(7, 15, "vsqrtps %[vector], %%ymm2");        /* LEAK: division */
    RUN(1, 15, "vdivss %%xmm0, %%xmm0, %%xmm2");
    RUN(0, 15, "vsqrtsd %%xmm1, %%xmm0, %%xmm2");
    output[0] = 0;
}
